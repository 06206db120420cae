// Findings of the kinds `wait` and `lock`: where threads were held up, and by what. profile/waits.h
// decides which waits those are.
#include <math.h>

#include "base/escape.h"
#include "profile/quality.h"
#include "query/findings/culprits.h"
#include "query/numbers.h"

#define LEAST_IMPACT 10
#define LEAST_SAMPLES 5
#define MOST_FOR_A_CAUSE 2
#define DOUBTFUL_IMPACT 8 // at most, so that any real work of the program comes first

static const char *const verbs[PFZ_CAUSE_COUNT] = {
	[PFZ_CAUSE_LOCK] = "waited for a lock",
	[PFZ_CAUSE_SOCKET] = "waited for a socket",
	[PFZ_CAUSE_DISK] = "waited for the disk",
	[PFZ_CAUSE_READ] = "waited to read from a file, pipe or socket",
	[PFZ_CAUSE_WRITE] = "waited to write to a file, pipe or socket",
	[PFZ_CAUSE_SLEEP] = "slept",
	[PFZ_CAUSE_THREAD] = "waited for another thread",
	[PFZ_CAUSE_COMMAND] = "waited for a command",
	[PFZ_CAUSE_OTHER] = "waited",
};

// Which stacks one finding is about.
struct search {
	struct pfz_analysis *analysis;
	struct pfz_reading *reading;
	uint32_t event;
	struct pfz_activity_sums activity;
	enum pfz_cause cause;
	bool doubtful;
	bool for_gil; // waits for Python's GIL are a finding apart from those for other locks
};

static bool counts(const struct search *search, size_t stack)
{
	const struct pfz_reading *reading = search->reading;
	struct pfz_wait wait = reading->waits[stack];
	if (reading->profile->stacks.at[stack].event != search->event ||
	    wait.cause != search->cause || wait.in_deadlock || wait.for_gil != search->for_gil)
		return false;
	// Whoever opens a profile of one sort of wait wants to see all of it.
	if (reading->profile->events.at[search->event].kind == PFZ_EVENT_WAIT &&
	    search->event == reading->side->event)
		return !search->doubtful && wait.state != PFZ_STATE_RUNNING;
	return wait.state == PFZ_STATE_WAITING && wait.doubtful == search->doubtful &&
	       !(wait.doubtful && wait.seeks_work);
}

// What the waits of one finding have in common.
struct waits {
	struct pfz_tally sum;
	uint64_t long_ones;
	uint64_t obscured; // the function that waited is an unnamed one below the waiter
	struct pfz_shares waiters, callers, calls, inner_steps, programs;
};

static void waits_fini(struct waits *waits)
{
	pfz_shares_fini(&waits->waiters);
	pfz_shares_fini(&waits->callers);
	pfz_shares_fini(&waits->calls);
	pfz_shares_fini(&waits->inner_steps);
	pfz_shares_fini(&waits->programs);
}

// Gathers the waits of the function `only`, or of all functions if that is NULL.
static struct waits gather(const struct search *search, const char *only)
{
	struct pfz_reading *reading = search->reading;
	const struct pfz_profile *profile = reading->profile;
	struct waits waits = { 0 };
	for (size_t i = 0; i < profile->stacks.len; i++) {
		if (!counts(search, i))
			continue;
		uint32_t waiter = pfz_waiter_of(reading, i);
		if (only && (!waiter || pfz_name_at(reading, waiter) != only))
			continue;
		const struct pfz_outline *outline = &reading->outlines[profile->stacks.at[i].node];
		struct pfz_tally tally = pfz_stack_tally(reading, i);
		pfz_tally_add(&waits.sum, tally);
		waits.obscured += outline->obscured && outline->step == waiter ? tally.weight : 0;
		waits.long_ones += reading->waits[i].is_long ? tally.weight : 0;
		pfz_shares_add(&waits.programs,
			       pfz_text(profile,
					profile->threads.at[profile->stacks.at[i].thread].program),
			       tally.weight);
		const struct {
			struct pfz_shares *shares;
			uint32_t node;
		} parts[] = {
			{ &waits.waiters, waiter },
			{ &waits.callers, waiter ? pfz_telling_caller(reading, waiter) : PFZ_ROOT },
			{ &waits.calls, outline->door },
			{ &waits.inner_steps, outline->step == waiter ? PFZ_ROOT : outline->step }
		};
		for (size_t j = 0; j < PFZ_COUNT(parts); j++)
			if (parts[j].node)
				pfz_shares_add(parts[j].shares, pfz_name_at(reading, parts[j].node),
					       tally.weight);
	}
	return waits;
}

static double impact_of(const struct search *search, uint64_t weight)
{
	const struct pfz_activity_sums *activity = &search->activity;
	uint64_t busy = activity->running + activity->queued;
	uint64_t active = busy + PFZ_MAX(activity->held_up, weight);
	return pfz_percent(weight, PFZ_MAX(active, activity->one_thread));
}

static bool is_dump(const struct search *search)
{
	return search->reading->profile->events.at[search->event].kind == PFZ_EVENT_THREADS;
}

// The number of threads that waited from start to end, or 0 if the waits were not like that.
static unsigned stuck_threads(const struct search *search, const struct waits *waits)
{
	double threads = pfz_percent(waits->sum.weight, search->activity.one_thread) / 100,
	       whole = round(threads);
	return waits->long_ones >= waits->sum.weight / 20 * 19 &&
			       fabs(threads - whole) <= 0.05 * whole && whole < 1e9
		       ? (unsigned)whole
		       : 0;
}

static void put_who(struct pfz_finding *finding, const struct search *search,
		    const struct waits *waits)
{
	unsigned stuck = stuck_threads(search, waits);
	if (is_dump(search)) {
		pfz_finding_percent(finding, waits->sum.weight, search->activity.all);
		pfz_buf_puts(&finding->text, " of the threads");
	} else if (stuck) {
		pfz_put_counted(&finding->text, stuck, "thread");
	} else {
		pfz_buf_puts(&finding->text, waits->sum.weight > search->activity.one_thread
						     ? "Threads"
						     : "The program");
	}
}

static void put_how_long(struct pfz_finding *finding, const struct search *search,
			 const struct waits *waits)
{
	const struct pfz_activity_sums *activity = &search->activity;
	uint64_t weight = waits->sum.weight;
	if (is_dump(search))
		return;
	if (stuck_threads(search, waits)) {
		pfz_buf_puts(&finding->text, ", all through the recording");
	} else if (activity->one_thread && weight > activity->one_thread) {
		pfz_buf_printf(&finding->text, ", %.1f of them at a time on average",
			       (double)weight / (double)activity->one_thread);
	} else if (activity->one_thread) {
		pfz_buf_puts(&finding->text, ", for ");
		pfz_finding_percent(finding, weight, activity->one_thread);
		pfz_buf_puts(&finding->text, " of the recording");
	} else {
		pfz_buf_printf(&finding->text,
			       ", for %.0f%% of the time in which threads ran or were held up",
			       impact_of(search, weight));
	}
}

// Appends `before` and the name that has most of the waits, if one has.
static bool put_usual(struct pfz_finding *finding, const char *before, struct pfz_shares *shares,
		      const struct waits *waits)
{
	const struct pfz_share *top = pfz_shares_top(shares, waits->sum.weight / 2 + 1);
	if (top) {
		pfz_buf_puts(&finding->text, before);
		pfz_finding_name(finding, top->name);
	}
	return top;
}

static void put_call(struct pfz_finding *finding, struct waits *waits)
{
	const struct pfz_share *call = pfz_shares_top(&waits->calls, 0);
	if (!call)
		return;
	if (call->weight >= waits->sum.weight - waits->sum.weight / 10) {
		put_usual(finding, " The call is ", &waits->calls, waits);
		put_usual(finding, ", from ", &waits->inner_steps, waits);
	} else {
		pfz_buf_puts(&finding->text,
			     waits->calls.list.len > 1 ? " The calls are " : " One call is ");
		pfz_finding_list(finding, &waits->calls, waits->sum.weight);
		put_usual(finding, ", mostly from ", &waits->inner_steps, waits);
	}
	pfz_buf_putc(&finding->text, '.');
}

static void put_where(struct pfz_finding *finding, struct waits *waits)
{
	const struct pfz_share *program = pfz_shares_top(&waits->programs, waits->sum.weight / 2);
	if (waits->waiters.sum < waits->sum.weight / 2) {
		pfz_buf_puts(&finding->text, " in code without names");
		if (program && *program->name) {
			pfz_buf_puts(&finding->text, " of ");
			pfz_escape_visible(&finding->text, program->name);
		}
		return;
	}
	pfz_buf_puts(&finding->text, waits->obscured > waits->sum.weight / 2
					     ? " in code without names below "
					     : " in ");
	if (pfz_shares_top(&waits->waiters, waits->sum.weight - waits->sum.weight / 20))
		pfz_finding_name(finding, waits->waiters.list.at->name);
	else
		pfz_finding_list(finding, &waits->waiters, waits->sum.weight);
	finding->subjects = finding->function_count;
	if (finding->subjects == 1)
		put_usual(finding, ", under ", &waits->callers, waits);
}

static void add_finding(const struct search *search, struct waits *waits)
{
	const struct pfz_activity_sums *activity = &search->activity;
	double impact = impact_of(search, waits->sum.weight);
	bool is_sampled = search->reading->profile->events.at[search->event].kind == PFZ_EVENT_WALL;
	if (impact < LEAST_IMPACT || (is_sampled && waits->sum.samples < LEAST_SAMPLES))
		return;
	// Beside a busy CPU, a long wait for input is as likely to be a quiet connection.
	bool for_input = search->cause == PFZ_CAUSE_SOCKET || search->cause == PFZ_CAUSE_READ ||
			 search->cause == PFZ_CAUSE_SLEEP;
	uint64_t busy = activity->running + activity->queued;
	if (for_input && activity->one_thread && busy >= activity->one_thread / 2 &&
	    waits->long_ones > waits->sum.weight / 2)
		impact = fmin(impact, impact_of(search, busy) * 0.4);
	bool for_lock = search->cause == PFZ_CAUSE_LOCK && !search->doubtful;
	struct pfz_finding *finding = pfz_finding_add(search->analysis, for_lock ? "lock" : "wait",
						      PFZ_RANK_COST, search->event);
	finding->impact = search->doubtful ? impact / 100 * DOUBTFUL_IMPACT : impact;
	finding->weight = waits->sum.weight;
	finding->whole = activity->all;
	finding->view = "tree";
	put_who(finding, search, waits);
	pfz_buf_printf(&finding->text, " %s",
		       search->for_gil ? "waited for Python's GIL" : verbs[search->cause]);
	put_where(finding, waits);
	finding->filter = finding->subjects ? NULL : "--no-idle";
	put_how_long(finding, search, waits);
	pfz_buf_putc(&finding->text, '.');
	if (!for_lock || search->event != search->analysis->wall ||
	    !pfz_put_holders(finding, search->analysis, search->for_gil)) {
		put_call(finding, waits);
		if (for_lock && is_dump(search))
			pfz_buf_puts(&finding->text, " The dump does not say who holds the lock.");
	}
	if (search->doubtful)
		pfz_buf_puts(&finding->text, search->cause == PFZ_CAUSE_SLEEP
						     ? " That may only be a timer."
						     : " That may only be a wait for work.");
}

// All the waiters for locks are one finding, since they may well wait for each other. Any other
// cause has a finding for each function that has much of it.
static void find_for_cause(const struct search *search)
{
	AUTO(waits_fini) struct waits all = gather(search, NULL);
	if (search->cause == PFZ_CAUSE_LOCK ||
	    !pfz_shares_top(&all.waiters, all.sum.weight / 3 + 1)) {
		add_finding(search, &all);
		return;
	}
	for (size_t i = 0; i < PFZ_MIN(all.waiters.list.len, MOST_FOR_A_CAUSE); i++) {
		AUTO(waits_fini) struct waits some = gather(search, all.waiters.list.at[i].name);
		add_finding(search, &some);
	}
}

static void find_in_event(struct pfz_analysis *analysis, uint32_t event)
{
	struct search search = { analysis, analysis->sides, event,
				 pfz_sum_activity(analysis->sides, event) };
	size_t before = analysis->findings.len;
	for (search.cause = PFZ_CAUSE_LOCK; search.cause < PFZ_CAUSE_COUNT; search.cause++)
		find_for_cause(&search);
	search.cause = PFZ_CAUSE_LOCK;
	search.for_gil = true;
	find_for_cause(&search);
	search.for_gil = false;
	// A doubtful wait is worth telling only of a program that did next to nothing else.
	uint64_t busy = search.activity.running + search.activity.queued;
	if (analysis->findings.len > before ||
	    busy > (search.activity.one_thread ? search.activity.one_thread / 20
					       : search.activity.all / 1000))
		return;
	search.doubtful = true;
	for (search.cause = PFZ_CAUSE_LOCK; search.cause < PFZ_CAUSE_COUNT; search.cause++)
		find_for_cause(&search);
}

void pfz_find_waits(struct pfz_analysis *analysis)
{
	const struct pfz_profile *profile = analysis->sides->profile;
	if (analysis->wall != PFZ_NONE)
		find_in_event(analysis, analysis->wall);
	// Other events would show the same waits again.
	for (uint32_t event = 0; event < profile->events.len; event++)
		if (event != analysis->wall && pfz_event_has_waits(&profile->events.at[event]) &&
		    pfz_event_is_wanted(analysis, event) &&
		    (analysis->wall == PFZ_NONE || event == analysis->sides->side->event))
			find_in_event(analysis, event);
}
