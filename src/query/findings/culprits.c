#include "query/findings/culprits.h"

#include "profile/quality.h"

#define LEAST_SAMPLES 5
#define LEAST_SEEN 10  // percent of the waiting, for which a holder must have been seen
#define MOSTLY_SEEN 40 // likewise, for it to stand for all of it
#define MOST_HOLDERS 3
#define CERTAIN_IMPACT 2 // a finding that knows its cause counts for this much more

static const char *const doings[PFZ_CAUSE_COUNT] = {
	[PFZ_CAUSE_CPU] = "waiting for a CPU",
	[PFZ_CAUSE_LOCK] = "waiting for a lock",
	[PFZ_CAUSE_SOCKET] = "waiting for a socket",
	[PFZ_CAUSE_DISK] = "waiting for the disk",
	[PFZ_CAUSE_READ] = "waiting to read",
	[PFZ_CAUSE_WRITE] = "waiting to write",
	[PFZ_CAUSE_SLEEP] = "asleep",
	[PFZ_CAUSE_THREAD] = "waiting for another thread",
	[PFZ_CAUSE_COMMAND] = "waiting for a command",
	[PFZ_CAUSE_OTHER] = "waiting",
};

struct pfz_culprits pfz_culprits_of(struct pfz_analysis *analysis, uint32_t event, bool for_gil)
{
	struct pfz_reading *reading = analysis->sides;
	const struct pfz_profile *profile = reading->profile;
	struct pfz_culprits culprits = {
		.running = pfz_hunt_start(analysis, reading, event, 1U << PFZ_STATE_RUNNING),
		.waiting = pfz_array(profile->stacks.len, sizeof(bool)),
	};
	culprits.running.all = (struct pfz_tally){ 0 };
	for (size_t i = 0; i < profile->stacks.len; i++) {
		struct pfz_wait wait = reading->waits[i];
		bool counts = profile->stacks.at[i].event == event && !wait.in_deadlock &&
			      !wait.is_unproven && wait.for_gil == for_gil;
		culprits.running.left[i] &= counts;
		culprits.waiting[i] = counts && !culprits.running.left[i];
		if (counts)
			pfz_tally_add(&culprits.all, pfz_stack_tally(reading, i));
		if (culprits.running.left[i])
			pfz_tally_add(&culprits.running.all, pfz_stack_tally(reading, i));
	}
	return culprits;
}

void pfz_culprits_fini(struct pfz_culprits *culprits)
{
	pfz_hunt_fini(&culprits->running);
	free(culprits->waiting);
}

static const char *waiter_name(struct pfz_reading *reading, size_t stack)
{
	uint32_t step = pfz_waiter_of(reading, stack);
	return step ? pfz_name_at(reading, step) : NULL;
}

static const char *usual(struct pfz_shares *callers, uint64_t weight)
{
	const struct pfz_share *top = pfz_shares_top(callers, weight - weight / 3);
	return top ? top->name : NULL;
}

static struct pfz_culprit take_waiting(struct pfz_culprits *culprits, const char *function)
{
	struct pfz_reading *reading = culprits->running.reading;
	struct pfz_culprit culprit = { function };
	uint64_t causes[PFZ_CAUSE_COUNT] = { 0 };
	enum pfz_cause most = PFZ_CAUSE_OTHER;
	AUTO_SHARES struct pfz_shares callers = { 0 };
	for (size_t i = 0; i < reading->profile->stacks.len; i++) {
		if (!culprits->waiting[i] || waiter_name(reading, i) != function)
			continue;
		enum pfz_cause cause = reading->waits[i].cause;
		culprits->waiting[i] = false;
		culprit.step = pfz_waiter_of(reading, i);
		culprit.weight += pfz_stack_tally(reading, i).weight;
		causes[cause] += pfz_stack_tally(reading, i).weight;
		uint32_t caller =
			culprit.step ? pfz_telling_caller(reading, culprit.step) : PFZ_ROOT;
		if (caller)
			pfz_shares_add(&callers, pfz_name_at(reading, caller),
				       pfz_stack_tally(reading, i).weight);
		most = causes[cause] > causes[most] ? cause : most;
	}
	culprit.caller = usual(&callers, culprit.weight);
	culprit.awaits_partner =
		most == PFZ_CAUSE_THREAD || most == PFZ_CAUSE_READ || most == PFZ_CAUSE_WRITE;
	culprit.doing = doings[most];
	return culprit;
}

static struct pfz_culprit take_running(struct pfz_hunt *hunt, uint32_t function)
{
	const struct pfz_profile *profile = hunt->reading->profile;
	if (function == PFZ_NONE) {
		memset(hunt->left, 0, profile->stacks.len * sizeof(*hunt->left));
		return (struct pfz_culprit){ .weight = hunt->rest.weight, .doing = "computing" };
	}
	AUTO_HOTSPOT struct pfz_hotspot spot = pfz_hunt_take(hunt, function);
	return (struct pfz_culprit){ pfz_text(profile, spot.function),
				     usual(&spot.callers, spot.weight),
				     hunt->costs[spot.function].node, spot.weight,
				     .doing = spot.chores[PFZ_CHORE_KERNEL] > spot.weight / 2
						      ? "in the kernel"
						      : "computing" };
}

struct pfz_culprit pfz_culprits_take(struct pfz_culprits *culprits)
{
	struct pfz_hunt *hunt = &culprits->running;
	struct pfz_reading *reading = hunt->reading;
	AUTO_SHARES struct pfz_shares waiters = { 0 };
	uint64_t nameless = 0;
	for (size_t i = 0; i < reading->profile->stacks.len; i++) {
		const char *name = culprits->waiting[i] ? waiter_name(reading, i) : NULL;
		if (name)
			pfz_shares_add(&waiters, name, pfz_stack_tally(reading, i).weight);
		else if (culprits->waiting[i])
			nameless += pfz_stack_tally(reading, i).weight;
	}
	const struct pfz_share *waiter = pfz_shares_top(&waiters, nameless);
	pfz_hunt_weigh(hunt);
	uint32_t best = pfz_hunt_best(hunt);
	uint64_t running = best == PFZ_NONE ? hunt->rest.weight : hunt->costs[best].total.weight;
	return running > (waiter ? waiter->weight : nameless)
		       ? take_running(hunt, best)
		       : take_waiting(culprits, waiter ? waiter->name : NULL);
}

void pfz_put_culprit(struct pfz_finding *finding, const struct pfz_culprit *culprit)
{
	if (culprit->function) {
		pfz_buf_puts(&finding->text, "in ");
		pfz_finding_name(finding, culprit->function);
		pfz_buf_puts(&finding->text, culprit->caller ? " under " : "");
		if (culprit->caller)
			pfz_finding_name(finding, culprit->caller);
		pfz_buf_puts(&finding->text, ", ");
	}
	pfz_buf_puts(&finding->text, culprit->doing);
	if (!culprit->function)
		pfz_buf_puts(&finding->text, " where no function can be named");
}

static bool is_inferred(const struct pfz_reading *reading, uint32_t event)
{
	uint64_t weights[2] = { 0 };
	for (size_t i = 0; i < reading->profile->stacks.len; i++) {
		struct pfz_wait wait = reading->waits[i];
		if (reading->profile->stacks.at[i].event == event && !wait.in_deadlock &&
		    !wait.is_unproven)
			weights[wait.is_inferred] += pfz_stack_tally(reading, i).weight;
	}
	return weights[true] > weights[false] / 10;
}

bool pfz_put_holders(struct pfz_finding *finding, struct pfz_analysis *analysis, bool for_gil)
{
	uint32_t event = pfz_event_of_kind(analysis, PFZ_EVENT_LOCK_HOLDER);
	if (event == PFZ_NONE)
		return false;
	AUTO_CULPRITS struct pfz_culprits holders = pfz_culprits_of(analysis, event, for_gil);
	double seen = pfz_percent(holders.all.weight, finding->weight);
	bool is_sampled = analysis->sides->profile->events.at[event].unit == PFZ_UNIT_NANOSECONDS;
	if (seen < LEAST_SEEN || (is_sampled && holders.all.samples < LEAST_SAMPLES))
		return false;
	pfz_buf_printf(&finding->text, " %s %sholder was ",
		       seen < MOSTLY_SEEN ? "Where it was seen, its" : "Its",
		       is_inferred(analysis->sides, event) ? "likely " : "");
	for (size_t i = 0; i < MOST_HOLDERS; i++) {
		struct pfz_culprit holder = pfz_culprits_take(&holders);
		if (i && holder.weight < holders.all.weight / 5 + 1)
			break;
		pfz_buf_puts(&finding->text, i ? "; or " : "");
		pfz_put_culprit(finding, &holder);
		if (holder.weight >= holders.all.weight - holders.all.weight / 5)
			break;
		pfz_buf_puts(&finding->text, " (");
		pfz_finding_percent(finding, holder.weight, holders.all.weight);
		pfz_buf_putc(&finding->text, ')');
	}
	pfz_buf_putc(&finding->text, '.');
	finding->event = event;
	finding->weight = holders.all.weight;
	finding->filter = NULL;
	finding->explains = true;
	finding->impact *= CERTAIN_IMPACT;
	return true;
}
