// Findings of the kind `cpu`: the functions that compute. Where the computing is the allocator's,
// the kind is `allocation`. An event that only counts, such as cache misses, is treated alike.
#include "base/escape.h"
#include "profile/quality.h"
#include "query/findings/hotspots.h"

#define MOST_HOTSPOTS 3
#define LEAST_SAMPLES 10
#define LEAST_IMPACT 5 // for any finding but the first
#define IDLE_BELOW 10  // percent of one CPU
#define BUSY_FROM 30   // likewise
#define FLAT_BELOW 10  // percent, for the function with most cost of its own

static const struct {
	const char *subject, *activity;
	double least_percent;
} chores[PFZ_CHORE_COUNT] = {
	[PFZ_CHORE_ALLOCATION] = { "Allocating and freeing memory", "allocating and freeing memory",
				   15 },
	[PFZ_CHORE_COPYING] = { "Copying memory", "copying memory", 15 },
	[PFZ_CHORE_EXCEPTIONS] = { "Throwing exceptions", "throwing exceptions", 10 },
	[PFZ_CHORE_KERNEL] = { "The kernel", "work of the kernel", 30 },
};

struct search {
	struct pfz_analysis *analysis;
	struct pfz_hunt hunt;
	struct pfz_buf measure; // "the CPU time"
	double importance;	// the impact of all of the event
	size_t first;		// among the analysis's findings, the first of this search
};

static void search_fini(struct search *search)
{
	pfz_hunt_fini(&search->hunt);
	pfz_buf_fini(&search->measure);
}

// Returns NULL for a cost that is too small to matter beside what is already found.
static struct pfz_finding *add(struct search *search, const char *kind, uint64_t weight)
{
	struct pfz_analysis *analysis = search->analysis;
	double impact = search->importance * (double)weight / (double)search->hunt.all.weight;
	if (impact < LEAST_IMPACT && analysis->findings.len &&
	    (analysis->activity.held_up || analysis->findings.len > search->first))
		return NULL;
	struct pfz_finding *finding =
		pfz_finding_add(analysis, kind, PFZ_RANK_COST, search->hunt.event);
	finding->impact = impact;
	finding->weight = weight;
	finding->whole = search->hunt.whole;
	finding->filter = search->hunt.event == analysis->wall ? "--no-waits" : NULL;
	return finding;
}

static void put_share(struct search *search, struct pfz_finding *finding, const char *verb)
{
	pfz_buf_printf(&finding->text, " %s ", verb);
	pfz_finding_percent(finding, finding->weight, finding->whole);
	pfz_buf_printf(&finding->text, " of %s", pfz_buf_text(&search->measure));
}

// The function that asked for a stack's chore, or PFZ_ROOT if that is not known.
static uint32_t client_of(struct pfz_reading *reading, const struct pfz_outline *outline)
{
	if (!outline->step || pfz_role_at(reading, outline->step) == PFZ_ROLE_RUNTIME)
		return PFZ_ROOT;
	return outline->obscured && pfz_is_glue(reading, outline->step) ? PFZ_ROOT : outline->step;
}

static bool does_chore(const struct pfz_hunt *hunt, size_t stack, enum pfz_chore chore)
{
	return hunt->left[stack] &&
	       hunt->reading->outlines[hunt->reading->profile->stacks.at[stack].node].chore ==
		       chore;
}

// A chore that one function asks for is that function's cost. One that many ask for is a finding
// of its own.
static void find_chore(struct search *search, enum pfz_chore chore)
{
	struct pfz_hunt *hunt = &search->hunt;
	struct pfz_reading *reading = hunt->reading;
	AUTO_SHARES struct pfz_shares clients = { 0 }, calls = { 0 };
	struct pfz_tally sum = { 0 };
	for (size_t i = 0; i < reading->profile->stacks.len; i++) {
		if (!does_chore(hunt, i, chore))
			continue;
		const struct pfz_outline *outline =
			&reading->outlines[reading->profile->stacks.at[i].node];
		struct pfz_tally tally = pfz_stack_tally(reading, i);
		uint32_t client = client_of(reading, outline);
		// The kernel's work goes by the system call that asked for it.
		uint32_t call = outline->chore_start;
		if (chore == PFZ_CHORE_KERNEL && outline->door != call && outline->door)
			call = outline->door;
		else if (chore == PFZ_CHORE_KERNEL && outline->step && !client &&
			 !outline->obscured)
			call = outline->step;
		pfz_tally_add(&sum, tally);
		pfz_shares_add(&calls, pfz_name_at(reading, call), tally.weight);
		if (client)
			pfz_shares_add(&clients, pfz_name_at(reading, client), tally.weight);
	}
	if (pfz_percent(sum.weight, hunt->all.weight) < chores[chore].least_percent ||
	    sum.samples < LEAST_SAMPLES || pfz_shares_top(&clients, sum.weight / 5 * 3))
		return;
	for (size_t i = 0; i < reading->profile->stacks.len; i++)
		hunt->left[i] &= !does_chore(hunt, i, chore);
	struct pfz_finding *finding =
		add(search, chore == PFZ_CHORE_ALLOCATION ? "allocation" : "cpu", sum.weight);
	if (!finding)
		return;
	pfz_buf_puts(&finding->text, chores[chore].subject);
	put_share(search, finding, "takes");
	// A kernel that may not be sampled is one marker, with no calls to tell of. That gives the
	// reader nothing to act on, so a named cost of like size comes first.
	const struct pfz_share *top = pfz_shares_top(&calls, sum.weight / 2);
	if (top && strcmp(top->name, PFZ_MARK_KERNEL) == 0) {
		finding->impact /= 3;
	} else {
		pfz_buf_puts(&finding->text, ", in ");
		pfz_finding_list(finding, &calls, hunt->whole);
	}
	finding->subjects = finding->function_count;
	finding->view = finding->subjects ? "tree-callers" : "hist";
	pfz_buf_putc(&finding->text, '.');
	if (clients.sum < sum.weight / 4)
		return;
	if (clients.list.len > 3)
		pfz_buf_printf(&finding->text, " It is spread over %zu callers, led by ",
			       clients.list.len);
	else
		pfz_buf_puts(&finding->text, " It is called from ");
	pfz_finding_list(finding, &clients, hunt->whole);
	pfz_buf_putc(&finding->text, '.');
}

static void add_hotspot(struct search *search, uint32_t function)
{
	struct pfz_cost cost = search->hunt.costs[function];
	AUTO_HOTSPOT struct pfz_hotspot spot = pfz_hunt_take(&search->hunt, function);
	enum pfz_chore chore = PFZ_CHORE_NONE;
	for (enum pfz_chore other = PFZ_CHORE_ALLOCATION; other < PFZ_CHORE_COUNT; other++)
		chore = spot.chores[other] > spot.weight / 2 ? other : chore;
	struct pfz_finding *finding =
		add(search, chore == PFZ_CHORE_ALLOCATION ? "allocation" : "cpu", spot.weight);
	if (!finding)
		return;
	bool overlaps = spot.weight < spot.full_weight / 5 * 4;
	finding->weight = overlaps ? spot.weight : spot.full_weight;
	pfz_put_hotspot(finding, &search->hunt, &spot);
	put_share(search, finding, overlaps ? "takes a further" : "takes");
	pfz_put_callers(finding, &search->hunt, &spot);
	pfz_buf_putc(&finding->text, '.');
	pfz_put_inside(finding, &spot);
	if (chore)
		pfz_buf_printf(&finding->text, " Most of its cost is %s.", chores[chore].activity);
	else if (spot.is_glue && spot.inside.sum < spot.weight / 3)
		pfz_buf_puts(&finding->text,
			     " That includes any functions that were inlined into it.");
	else if (cost.own < spot.weight / 3 && !pfz_shares_top(&spot.inside, spot.weight / 3))
		pfz_buf_puts(&finding->text, " Below it the profile is flat.");
}

// The call into a library that has most of the cost, or PFZ_NONE. It is worth naming even if
// nothing inside the library stands out.
static uint32_t main_library_call(const struct pfz_hunt *hunt)
{
	const struct pfz_profile *profile = hunt->reading->profile;
	uint32_t best = PFZ_NONE;
	for (uint32_t i = 0; i < profile->strings.items.len; i++) {
		const struct pfz_cost *cost = &hunt->costs[i];
		if (cost->total.weight <= hunt->all.weight / 2 ||
		    pfz_role_at(hunt->reading, cost->node) != PFZ_ROLE_LIBRARY ||
		    pfz_is_glue(hunt->reading, cost->node))
			continue;
		uint32_t above = pfz_step_above(hunt->reading, cost->node);
		if ((!above || pfz_role_at(hunt->reading, above) == PFZ_ROLE_OWN) &&
		    (best == PFZ_NONE || strcmp(pfz_text(profile, i), pfz_text(profile, best)) < 0))
			best = i;
	}
	return best;
}

// Says so if the named functions have most of the cost, and none of them has much of it.
static bool add_if_flat(struct search *search, uint32_t best)
{
	const struct pfz_hunt *hunt = &search->hunt;
	const struct pfz_profile *profile = hunt->reading->profile;
	AUTO_SHARES struct pfz_shares functions = { 0 };
	for (uint32_t i = 0; i < profile->strings.items.len; i++) {
		const struct pfz_cost *cost = &hunt->costs[i];
		if (cost->own && (cost->visible || !pfz_is_glue(hunt->reading, cost->node)))
			pfz_shares_add(&functions, pfz_text(profile, i),
				       pfz_is_glue(hunt->reading, cost->node) ? cost->visible
									      : cost->own);
	}
	if (functions.sum < hunt->all.weight / 2 || hunt->all.samples < 5 * LEAST_SAMPLES ||
	    (best != PFZ_NONE &&
	     (hunt->costs[best].total.weight >= hunt->all.weight / 2 ||
	      pfz_shares_top(&functions, hunt->all.weight / 100 * FLAT_BELOW + 1))))
		return false;
	struct pfz_finding *finding = add(search, "cpu", functions.sum);
	if (!finding)
		return true;
	// Whatever does stand out says more.
	for (size_t i = search->first; i + 1 < search->analysis->findings.len; i++)
		finding->impact =
			PFZ_MIN(finding->impact, search->analysis->findings.at[i].impact * 0.99);
	pfz_buf_printf(&finding->text, "The %s is flat: no single function stands out. ",
		       hunt->rest.weight < hunt->all.weight ? "rest of the profile" : "profile");
	pfz_finding_percent(finding, functions.sum, hunt->whole);
	pfz_buf_printf(&finding->text, " of %s is spread over %zu functions, led by ",
		       pfz_buf_text(&search->measure), functions.list.len);
	pfz_finding_list(finding, &functions, hunt->whole);
	pfz_buf_putc(&finding->text, '.');
	finding->view = "tree";
	finding->filter =
		finding->filter ? "--no-waits --tree-min-percent 5" : "--tree-min-percent 5";
	return true;
}

static bool runs_go(const struct pfz_profile *profile)
{
	AUTO_FREE uint8_t *runtimes = pfz_runtimes_of_programs(profile);
	for (size_t i = 0; i < profile->threads.len; i++)
		if (runtimes[profile->threads.at[i].program] == PFZ_RUNTIME_GO)
			return true;
	return false;
}

// Whether the stacks show all that the program did, and that was little. A matcher or --no-idle
// leaves out some of it.
static bool is_mostly_idle(const struct pfz_analysis *analysis)
{
	const struct pfz_activity_sums *activity = &analysis->activity;
	const struct pfz_side *side = analysis->sides->side;
	uint64_t busy = activity->running + activity->queued;
	if (!activity->all || side->matched.weight < side->all.weight)
		return false;
	if (!activity->one_thread)
		return !busy && !activity->held_up;
	return pfz_percent(busy, activity->one_thread) < BUSY_FROM &&
	       activity->held_up < activity->one_thread / 10 &&
	       activity->all >= activity->one_thread / 10 * 9;
}

// In a dump, a wait for a signal that will never come looks just like a wait for work.
static void put_waiters(struct pfz_finding *finding, struct pfz_analysis *analysis)
{
	struct pfz_reading *reading = analysis->sides;
	AUTO_SHARES struct pfz_shares waiters = { 0 };
	for (size_t i = 0; i < reading->profile->stacks.len; i++) {
		uint32_t waiter = pfz_waiter_of(reading, i);
		if (reading->profile->stacks.at[i].event == analysis->wall && waiter &&
		    pfz_role_at(reading, waiter) == PFZ_ROLE_OWN)
			pfz_shares_add(&waiters, pfz_name_at(reading, waiter),
				       pfz_stack_tally(reading, i).weight);
	}
	pfz_buf_puts(&finding->text, "No thread runs or waits for a lock.");
	if (!waiters.sum)
		return;
	pfz_buf_puts(&finding->text, " If it hangs, look at the threads that wait in ");
	pfz_finding_list(finding, &waiters, analysis->activity.all);
	pfz_buf_putc(&finding->text, '.');
}

// A program that is hardly busy has no CPU problem, and its first finding must not suggest one.
static void tell_of_idleness(struct search *search)
{
	struct pfz_analysis *analysis = search->analysis;
	const struct pfz_activity_sums *activity = &analysis->activity;
	struct pfz_finding *finding = NULL;
	for (size_t i = search->first; i < analysis->findings.len; i++)
		if (!finding || analysis->findings.at[i].impact > finding->impact)
			finding = &analysis->findings.at[i];
	analysis->found_only_idleness = !analysis->findings.len;
	if (!finding) {
		finding = pfz_finding_add(analysis, "cpu", PFZ_RANK_COST, analysis->wall);
		finding->view = "tree";
	}
	bool is_dump =
		analysis->sides->profile->events.at[analysis->wall].kind == PFZ_EVENT_THREADS;
	AUTO_BUF struct pfz_buf rest = finding->text;
	finding->text = (struct pfz_buf){ 0 };
	if (pfz_percent(activity->running, activity->one_thread) >= 1) {
		pfz_buf_puts(&finding->text, "The program was mostly idle, and used ");
		pfz_finding_percent(finding, activity->running, activity->one_thread);
		pfz_buf_puts(&finding->text, " of one CPU. ");
	} else {
		pfz_buf_puts(&finding->text,
			     is_dump ? "The program looks idle. " : "The program was idle. ");
	}
	if (rest.len)
		pfz_buf_puts(&finding->text, rest.data);
	else if (is_dump)
		put_waiters(finding, analysis);
	else if (activity->one_thread && runs_go(analysis->sides->profile))
		pfz_buf_puts(
			&finding->text,
			"A recording does not show the goroutines that wait; a goroutine dump does.");
	else
		pfz_buf_puts(&finding->text, "If it is slow at other times, record it then.");
}

static uint32_t choose_event(struct search *search)
{
	const struct pfz_analysis *analysis = search->analysis;
	const struct pfz_side *side = analysis->request->sides;
	const struct pfz_event *shown = &side->source->events.at[side->event];
	if (shown->kind == PFZ_EVENT_OTHER ||
	    (shown->kind == PFZ_EVENT_NATIVE && analysis->request->one_event) ||
	    (shown->kind == PFZ_EVENT_WAIT && !pfz_event_has_waits(shown))) {
		const char *name = pfz_text(side->source, shown->name);
		pfz_buf_puts(&search->measure,
			     pfz_starts_with(name, "sample") ? "the " : "the event ");
		pfz_escape_visible(&search->measure, name);
		return side->event;
	}
	uint32_t event = pfz_event_of_kind(analysis, PFZ_EVENT_CPU);
	event = event == PFZ_NONE ? analysis->wall : event;
	bool is_dump =
		event != PFZ_NONE && side->source->events.at[event].kind == PFZ_EVENT_THREADS;
	pfz_buf_puts(&search->measure, is_dump ? "the running threads" : "the CPU time");
	return event;
}

// The little that a program does while it is idle is no profile of its work. It is then enough to
// name a function that has most of it.
static void find_in_event(struct search *search, uint32_t event, bool is_idle)
{
	struct pfz_hunt *hunt = &search->hunt;
	*hunt = pfz_hunt_start(search->analysis, search->analysis->sides, event,
			       1U << PFZ_STATE_RUNNING);
	if (!hunt->all.weight)
		return;
	for (enum pfz_chore chore = PFZ_CHORE_ALLOCATION; chore < PFZ_CHORE_COUNT && !is_idle;
	     chore++)
		find_chore(search, chore);
	for (size_t i = 0; i < MOST_HOTSPOTS; i++) {
		pfz_hunt_weigh(hunt);
		uint32_t best = pfz_hunt_best(hunt);
		if (best == PFZ_NONE || hunt->costs[best].total.weight < hunt->all.weight / 4) {
			uint32_t call = main_library_call(hunt);
			best = call == PFZ_NONE ? best : call;
		}
		if ((!i && !is_idle && add_if_flat(search, best)) || best == PFZ_NONE ||
		    (is_idle && hunt->costs[best].total.weight < hunt->all.weight / 2))
			break;
		add_hotspot(search, best);
	}
}

void pfz_find_cpu(struct pfz_analysis *analysis)
{
	AUTO(search_fini)
	struct search search = { .analysis = analysis,
				 .importance = 100,
				 .first = analysis->findings.len };
	const struct pfz_activity_sums *activity = &analysis->activity;
	uint64_t busy = activity->running + activity->queued;
	if (activity->all)
		search.importance =
			pfz_percent(busy, PFZ_MAX(busy + activity->held_up, activity->one_thread));
	uint32_t event = choose_event(&search);
	bool is_idle = activity->one_thread && activity->all >= activity->one_thread &&
		       pfz_percent(busy, activity->one_thread) < IDLE_BELOW;
	if (event != PFZ_NONE)
		find_in_event(&search, event, is_idle);
	if (is_mostly_idle(analysis))
		tell_of_idleness(&search);
}
