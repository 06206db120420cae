// The finding of the kind `deadlock`: threads that wait for each other in a circle, and their
// victims.
#include "query/findings/analysis.h"
#include "query/numbers.h"

#define MOST_MEMBERS 16
#define MOST_VICTIMS 3

struct party {
	uint64_t threads;
	struct pfz_shares functions, callers;
};

static void party_fini(struct party *party)
{
	pfz_shares_fini(&party->functions);
	pfz_shares_fini(&party->callers);
}

static struct party gather(struct pfz_reading *reading, uint32_t event, const char *marker)
{
	const struct pfz_profile *profile = reading->profile;
	struct party party = { 0 };
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		if (stack->event != event || !stack->node ||
		    strcmp(pfz_name_at(reading, stack->node), marker) != 0)
			continue;
		party.threads += stack->samples;
		uint32_t step = pfz_waiter_of(reading, i);
		uint32_t caller = step ? pfz_step_above(reading, step) : PFZ_ROOT;
		while (caller && pfz_function_at(reading, caller) == pfz_function_at(reading, step))
			caller = pfz_step_above(reading, caller);
		if (step)
			pfz_shares_add(&party.functions, pfz_name_at(reading, step),
				       stack->samples);
		if (caller)
			pfz_shares_add(&party.callers, pfz_name_at(reading, caller),
				       stack->samples);
	}
	return party;
}

// Appends `before` and "a, b and c", if there are any.
static void put_names(struct pfz_finding *finding, const char *before, struct pfz_shares *names,
		      size_t most)
{
	pfz_shares_top(names, 0);
	size_t count = PFZ_MIN(names->list.len, most);
	for (size_t i = 0; i < count; i++) {
		pfz_buf_puts(&finding->text, !i			       ? before
					     : i + 1 < names->list.len ? ", "
								       : " and ");
		pfz_finding_name(finding, names->list.at[i].name);
	}
	if (count < names->list.len)
		pfz_buf_puts(&finding->text, " and others");
}

void pfz_find_deadlocks(struct pfz_analysis *analysis)
{
	uint32_t event = pfz_event_of_kind(analysis, PFZ_EVENT_DEADLOCK);
	if (event == PFZ_NONE || !analysis->sides->profile->events.at[event].samples)
		return;
	AUTO(party_fini) struct party members = gather(analysis->sides, event, PFZ_MARK_DEADLOCKED);
	AUTO(party_fini)
	struct party victims = gather(analysis->sides, event, PFZ_MARK_BEHIND_DEADLOCK);
	struct pfz_finding *finding =
		pfz_finding_add(analysis, "deadlock", PFZ_RANK_CERTAIN, event);
	finding->view = "tree";
	finding->weight = members.threads;
	finding->whole = members.threads + victims.threads;
	pfz_buf_puts(&finding->text, "Deadlock: ");
	if (members.threads > 1) {
		pfz_put_counted(&finding->text, members.threads, "thread");
		pfz_buf_puts(&finding->text, " wait for each other");
	} else {
		// A rule may have taken the markers of some members, or of all.
		pfz_buf_puts(&finding->text,
			     "a thread waits for a lock that will never be released");
	}
	put_names(finding, ", in ", &members.functions, MOST_MEMBERS);
	// Where members share a function, their callers tell them apart.
	if (members.functions.list.len < members.threads)
		put_names(finding, ", under ", &members.callers, MOST_MEMBERS);
	pfz_buf_putc(&finding->text, '.');
	if (!victims.threads)
		return;
	pfz_buf_putc(&finding->text, ' ');
	pfz_put_counted(&finding->text, victims.threads, "other thread");
	pfz_buf_printf(&finding->text, " %s stuck behind the deadlock",
		       victims.threads > 1 ? "are" : "is");
	put_names(finding, ", in ", &victims.functions, MOST_VICTIMS);
	pfz_buf_putc(&finding->text, '.');
}
