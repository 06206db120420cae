// Events whose weights are amounts: bytes, or time spent waiting.
//
// Their sample counts say little, for one sample may be a gigabyte or a minute. So they keep their
// weights where CPU time does not. But one sample's weight is then a fact about the program's data,
// such as the length of a message, and so it is rounded. So is all that the recorder derives, such
// as the number of processes that were started, which may be the number of files or of requests.
#include "redact/redaction.h"

// The finest steps that remain, however small the amount.
#define BYTE_STEP 100
#define NANOSECOND_STEP 1000

bool pfz_is_amount(const struct pfz_profile *profile, const struct pfz_event *event)
{
	if (!event->weighted || event->unit != PFZ_UNIT_NANOSECONDS)
		return event->weighted && event->unit == PFZ_UNIT_BYTES;
	struct pfz_event named = *event; // the redactor asks before it has added the event
	pfz_event_classify(&named, pfz_text(profile, event->name));
	return named.kind == PFZ_EVENT_WALL || named.kind == PFZ_EVENT_OFF_CPU ||
	       named.kind == PFZ_EVENT_WAIT || pfz_event_is_derived(&named);
}

// To a whole number of steps, which grow tenfold until there are at most `most`; never to zero.
static uint64_t rounded(uint64_t weight, uint64_t step, uint64_t most)
{
	while (weight / step >= most)
		step *= 10;
	uint64_t steps = (weight + step / 2) / step;
	return PFZ_MAX(steps, weight > 0) * step;
}

bool pfz_round_amounts(struct pfz_redactor *work)
{
	struct pfz_profile *to = work->to;
	bool coarse = pfz_policy_keeps_least(work->policy, PFZ_SET_AMOUNTS), changed = false;
	if (pfz_policy_keeps(work->policy, PFZ_SET_AMOUNTS))
		return false;
	for (size_t i = 0; i < to->stacks.len; i++) {
		struct pfz_stack *stack = &to->stacks.at[i];
		struct pfz_event *event = &to->events.at[stack->event];
		bool in_bytes = event->unit == PFZ_UNIT_BYTES,
		     derived = pfz_event_is_derived(event);
		if (!derived && !((in_bytes || coarse) && pfz_is_amount(to, event)))
			continue;
		uint64_t step = in_bytes			? BYTE_STEP
				: event->unit == PFZ_UNIT_COUNT ? 1
								: NANOSECOND_STEP;
		uint64_t weight = rounded(stack->weight, step, coarse || derived ? 100 : 1000);
		uint64_t samples = derived ? rounded(stack->samples, 1, 100) : stack->samples;
		changed |= weight != stack->weight || samples != stack->samples;
		event->weight += weight - stack->weight;
		event->samples += samples - stack->samples;
		stack->weight = weight;
		stack->samples = samples;
		if (event->weight > PFZ_MAX_TOTAL || event->samples > PFZ_MAX_TOTAL) {
			pfz_error_set(&to->fault, PFZ_LIMIT,
				      "once rounded, an event's total is past the limit of 2^63");
			return false;
		}
	}
	work->log->removed |= changed ? PFZ_REMOVAL_BIT(PFZ_REMOVED_EXACT_AMOUNTS) : 0;
	return changed;
}
