#include "query/findings/analysis.h"

#include "base/escape.h"
#include "profile/quality.h"
#include "profile/shorten.h"
#include "query/walk.h"

#define LONGEST_WHOLE_NAME 48
#define LONGEST_NAME 100
#define MOST_LISTED 3

// What a frame is, packed for the loops over all nodes.
struct frame_facts {
	uint8_t role, chore;
	bool starts_holder; // the frames after it are another thread's
};

static enum pfz_chore chore_of(struct pfz_roles *roles, uint32_t frame, enum pfz_role role)
{
	const struct pfz_profile *profile = roles->profile;
	if (pfz_frame_module(profile, frame)->flags & PFZ_MODULE_KERNEL ||
	    profile->frames.at[frame].origin == PFZ_ORIGIN_KERNEL)
		return PFZ_CHORE_KERNEL;
	if (role == PFZ_ROLE_MARKER || role == PFZ_ROLE_UNNAMED)
		return PFZ_CHORE_NONE;
	// A script may well have a method called free.
	if (role == PFZ_ROLE_OWN && pfz_frame_is_script(profile, frame))
		return PFZ_CHORE_NONE;
	return pfz_frame_has(roles, frame, PFZ_TRAIT_ALLOCATES)	      ? PFZ_CHORE_ALLOCATION
	       : pfz_frame_has(roles, frame, PFZ_TRAIT_COPIES)	      ? PFZ_CHORE_COPYING
	       : pfz_frame_has(roles, frame, PFZ_TRAIT_THROWS)	      ? PFZ_CHORE_EXCEPTIONS
	       : pfz_frame_has(roles, frame, PFZ_TRAIT_ENTERS_KERNEL) ? PFZ_CHORE_KERNEL
								      : PFZ_CHORE_NONE;
}

static bool is_actionable(struct frame_facts facts)
{
	return !facts.chore && (facts.role == PFZ_ROLE_OWN || facts.role == PFZ_ROLE_LIBRARY);
}

static bool is_own_code(struct frame_facts facts)
{
	return is_actionable(facts) || facts.role == PFZ_ROLE_UNNAMED;
}

// Says for each node whether the program's own code lies above it or below it.
static bool *find_own_code(const struct pfz_trie *tree, const struct frame_facts *frames)
{
	const struct pfz_node *nodes = tree->nodes.at;
	AUTO_FREE bool *above = pfz_array(tree->nodes.len, sizeof(*above));
	bool *near = pfz_array(tree->nodes.len, sizeof(*near));
	for (size_t i = tree->nodes.len - 1; i > 0; i--)
		near[nodes[i].parent] |= near[i] || is_own_code(frames[nodes[i].key]);
	for (size_t i = 1; i < tree->nodes.len; i++) {
		above[i] = above[nodes[i].parent] || is_own_code(frames[nodes[i].key]);
		near[i] |= above[i];
	}
	return near;
}

// A runtime's functions are steps only where there is nothing better, as in an interpreter whose
// scripts have no names.
static void outline_nodes(struct pfz_reading *reading, const struct frame_facts *frames)
{
	const struct pfz_trie *tree = &reading->profile->tree;
	AUTO_FREE bool *near_own_code = find_own_code(tree, frames);
	for (uint32_t i = 1; i < tree->nodes.len; i++) {
		struct frame_facts facts = frames[tree->nodes.at[i].key];
		struct pfz_outline it = reading->outlines[tree->nodes.at[i].parent];
		if (!it.chore && facts.chore) {
			it.chore = facts.chore;
			it.chore_start = i;
		}
		if (!it.chore &&
		    (is_actionable(facts) || (facts.role == PFZ_ROLE_RUNTIME && !near_own_code[i])))
			it = (struct pfz_outline){ .step = i };
		else if (facts.role == PFZ_ROLE_UNNAMED && !it.chore)
			it = (struct pfz_outline){ .step = it.step, .obscured = true };
		else if (!it.door && facts.role != PFZ_ROLE_MARKER &&
			 facts.role != PFZ_ROLE_UNNAMED &&
			 reading->profile->frames.at[tree->nodes.at[i].key].origin !=
				 PFZ_ORIGIN_UNNAMED &&
			 !pfz_is_glue(reading, i))
			it.door = i;
		reading->outlines[i] = facts.starts_holder ? (struct pfz_outline){ 0 } : it;
	}
}

static void mark_outermost(struct pfz_reading *reading, const struct frame_facts *frames)
{
	// The holder of a lock is another thread than its waiter, so its calls are counted apart.
	size_t functions = reading->profile->strings.items.len;
	AUTO_FREE uint32_t *counts = pfz_array(2 * functions, sizeof(*counts));
	uint32_t *open = counts;
	AUTO_WALK struct pfz_walk walk = pfz_walk_of(&reading->profile->tree, NULL, NULL);
	while (pfz_walk_next(&walk)) {
		struct pfz_outline *it = &reading->outlines[walk.node];
		if (walk.node && frames[pfz_frame_at_node(reading, walk.node)].starts_holder)
			open = walk.leaving ? counts : counts + functions;
		if (it->step != walk.node)
			continue;
		if (walk.leaving)
			open[pfz_function_at(reading, walk.node)]--;
		else
			it->outermost = open[pfz_function_at(reading, walk.node)]++ == 0;
	}
}

// The function in which the thread of a stack started, or PFZ_NO_TEXT.
static uint32_t thread_function(const struct pfz_reading *reading, size_t stack)
{
	uint32_t step = reading->outlines[reading->profile->stacks.at[stack].node].step;
	while (step && pfz_step_above(reading, step))
		step = pfz_step_above(reading, step);
	return step ? pfz_function_at(reading, step) : PFZ_NO_TEXT;
}

static bool sleeps_for_certain(struct pfz_wait wait)
{
	return wait.state == PFZ_STATE_WAITING && wait.cause == PFZ_CAUSE_SLEEP && !wait.doubtful;
}

// A thread that sleeps, and does next to none of the program's work, is probably a timer. That is
// not so if threads like it wait for a lock meanwhile.
static void doubt_timers(struct pfz_reading *reading)
{
	const struct pfz_profile *profile = reading->profile;
	bool any = false;
	for (size_t i = 0; i < profile->stacks.len; i++)
		any |= sleeps_for_certain(reading->waits[i]);
	if (!any)
		return;
	AUTO_FREE struct thread_sums {
		uint64_t running, asleep, locked_out;
	} *threads = pfz_array(profile->strings.items.len, sizeof(*threads));
	uint64_t running = 0;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		struct pfz_wait wait = reading->waits[i];
		const struct pfz_event *event = &profile->events.at[profile->stacks.at[i].event];
		if (!pfz_event_has_waits(event) && event->kind != PFZ_EVENT_CPU)
			continue;
		struct thread_sums *thread = &threads[thread_function(reading, i)];
		uint64_t samples = profile->stacks.at[i].samples;
		running += wait.state == PFZ_STATE_RUNNING ? samples : 0;
		thread->running += wait.state == PFZ_STATE_RUNNING ? samples : 0;
		thread->asleep += sleeps_for_certain(wait) ? samples : 0;
		thread->locked_out +=
			wait.state == PFZ_STATE_WAITING && wait.cause == PFZ_CAUSE_LOCK ? samples
											: 0;
	}
	for (size_t i = 0; i < profile->stacks.len; i++) {
		if (!sleeps_for_certain(reading->waits[i]))
			continue;
		const struct thread_sums *thread = &threads[thread_function(reading, i)];
		reading->waits[i].doubtful =
			thread->locked_out <= thread->asleep / 10 &&
			(thread->running < running / 5 || thread->running <= thread->asleep / 200);
	}
}

void pfz_reading_init(struct pfz_reading *reading, const struct pfz_side *side)
{
	const struct pfz_profile *profile = side->profile;
	*reading = (struct pfz_reading){ side, profile, pfz_roles_of(profile) };
	reading->waits = pfz_judge_waits(&reading->roles);
	reading->outlines = pfz_array(profile->tree.nodes.len, sizeof(*reading->outlines));
	AUTO_FREE struct frame_facts *frames = pfz_array(profile->frames.len, sizeof(*frames));
	for (uint32_t i = 0; i < profile->frames.len; i++) {
		enum pfz_role role = pfz_frame_role(&reading->roles, i);
		enum pfz_chore chore = chore_of(&reading->roles, i, role);
		// A stripped runtime hides nothing of the program's own code.
		if (role == PFZ_ROLE_UNNAMED &&
		    profile->frames.at[i].origin == PFZ_ORIGIN_UNNAMED &&
		    reading->roles.modules[profile->frames.at[i].module] == PFZ_ROLE_RUNTIME)
			role = PFZ_ROLE_HELPER;
		frames[i] = (struct frame_facts){
			(uint8_t)role, (uint8_t)chore,
			role == PFZ_ROLE_MARKER && pfz_is_holder_marker(pfz_frame_name(profile, i))
		};
	}
	outline_nodes(reading, frames);
	mark_outermost(reading, frames);
	doubt_timers(reading);
}

void pfz_reading_fini(struct pfz_reading *reading)
{
	pfz_roles_fini(&reading->roles);
	free(reading->waits);
	free(reading->outlines);
}

uint32_t pfz_waiter_of(struct pfz_reading *reading, size_t stack)
{
	uint32_t waiter = PFZ_ROOT;
	for (uint32_t step = reading->outlines[reading->profile->stacks.at[stack].node].step; step;
	     step = pfz_step_above(reading, step)) {
		uint32_t frame = pfz_frame_at_node(reading, step);
		bool is_own = pfz_role_at(reading, step) == PFZ_ROLE_OWN;
		if (waiter && pfz_is_glue(reading, step) &&
		    (!is_own || pfz_role_at(reading, waiter) == PFZ_ROLE_LIBRARY))
			break;
		if (!waiter || pfz_role_at(reading, step) != PFZ_ROLE_RUNTIME)
			waiter = step;
		if (is_own && !pfz_frame_has(&reading->roles, frame, PFZ_TRAIT_WRAPS_WAIT) &&
		    !pfz_frame_has(&reading->roles, frame, PFZ_TRAIT_TAKES_LOCK))
			break;
	}
	return waiter;
}

uint32_t pfz_telling_caller(struct pfz_reading *reading, uint32_t step)
{
	uint32_t caller = pfz_step_above(reading, step);
	while (caller && (pfz_is_glue(reading, caller) ||
			  pfz_function_at(reading, caller) == pfz_function_at(reading, step)))
		caller = pfz_step_above(reading, caller);
	return caller;
}

struct pfz_activity_sums pfz_sum_activity(const struct pfz_reading *reading, uint32_t event)
{
	const struct pfz_profile *profile = reading->profile;
	const struct pfz_event *facts = &profile->events.at[event];
	struct pfz_activity_sums sums = { 0 };
	if (facts->weighted && facts->unit == PFZ_UNIT_NANOSECONDS && !reading->side->by_samples)
		sums.one_thread = profile->about.duration_ns;
	else if (!facts->weighted || reading->side->by_samples)
		sums.one_thread = (uint64_t)PFZ_MIN(
			(double)profile->about.duration_ns / 1e9 * (double)facts->rate, 0x1p62);
	for (size_t i = 0; i < profile->stacks.len; i++) {
		struct pfz_wait wait = reading->waits[i];
		uint64_t weight = profile->stacks.at[i].event == event
					  ? pfz_stack_tally(reading, i).weight
					  : 0;
		sums.all += weight;
		if (wait.state == PFZ_STATE_RUNNING)
			sums.running += weight;
		else if (wait.state == PFZ_STATE_WAITING && wait.cause == PFZ_CAUSE_CPU)
			sums.queued += weight;
		else if (wait.state == PFZ_STATE_WAITING && !wait.doubtful)
			sums.held_up += weight;
	}
	return sums;
}

bool pfz_event_is_wanted(const struct pfz_analysis *analysis, uint32_t event)
{
	const struct pfz_side *side = analysis->request->sides;
	return side->source->events.at[event].samples | side->source->events.at[event].weight &&
	       (event == side->event || !analysis->request->one_event);
}

uint32_t pfz_event_of_kind(const struct pfz_analysis *analysis, enum pfz_event_kind kind)
{
	const struct pfz_side *side = analysis->request->sides;
	const struct pfz_event *events = side->source->events.at;
	uint32_t best = PFZ_NONE;
	for (uint32_t i = 0; i < side->source->events.len; i++) {
		if (events[i].kind != kind || !pfz_event_is_wanted(analysis, i))
			continue;
		if (i == side->event)
			return i;
		// Bytes say more than a count of objects.
		int order = best == PFZ_NONE ? 1 : PFZ_COMPARE(events[i].unit, events[best].unit);
		order = order ? order : PFZ_COMPARE(events[i].samples, events[best].samples);
		order = order ? order
			      : strcmp(pfz_text(side->source, events[best].name),
				       pfz_text(side->source, events[i].name));
		best = order > 0 ? i : best;
	}
	return best;
}

struct pfz_finding *pfz_finding_add(struct pfz_analysis *analysis, const char *kind,
				    enum pfz_rank rank, uint32_t event)
{
	VEC_PUSH(&analysis->findings,
		 (struct pfz_finding){ .kind = kind, .rank = rank, .event = event });
	return &analysis->findings.at[analysis->findings.len - 1];
}

// A long name loses its template arguments, and if need be its start.
void pfz_finding_name(struct pfz_finding *finding, const char *function)
{
	AUTO_BUF struct pfz_buf bare = { 0 };
	if (strlen(function) > LONGEST_WHOLE_NAME)
		pfz_symbol_shorten(&bare, function, true);
	const char *shown = bare.len ? bare.data : function;
	if (strlen(shown) > LONGEST_NAME) {
		pfz_buf_puts(&finding->text, "...");
		shown += strlen(shown) - LONGEST_NAME;
	}
	pfz_escape_visible(&finding->text, shown);
	for (size_t i = 0; i < finding->function_count; i++)
		if (strcmp(finding->functions[i], function) == 0)
			return;
	if (finding->function_count < PFZ_MOST_NAMED)
		finding->functions[finding->function_count++] = function;
}

void pfz_finding_percent(struct pfz_finding *finding, uint64_t part, uint64_t whole)
{
	double percent = pfz_percent(part, whole);
	if (part && percent < 0.5)
		pfz_buf_puts(&finding->text, "under 1%");
	else
		pfz_buf_printf(&finding->text, "%.0f%%", percent);
}

void pfz_shares_fini(struct pfz_shares *shares)
{
	free(shares->list.at);
	pfz_map_fini(&shares->positions);
}

// A profile holds each string once, so its address identifies it.
void pfz_shares_add(struct pfz_shares *shares, const char *name, uint64_t weight)
{
	uint32_t position = pfz_map_get(&shares->positions, (uintptr_t)name);
	if (position >= shares->list.len) {
		position = (uint32_t)shares->list.len;
		pfz_map_put(&shares->positions, (uintptr_t)name, position);
		VEC_PUSH(&shares->list, (struct pfz_share){ name });
	}
	shares->list.at[position].weight += weight;
	shares->sum += weight;
}

static int compare_shares(const void *left, const void *right)
{
	const struct pfz_share *a = left, *b = right;
	return a->weight != b->weight ? PFZ_COMPARE(b->weight, a->weight)
				      : strcmp(a->name, b->name);
}

const struct pfz_share *pfz_shares_top(struct pfz_shares *shares, uint64_t least)
{
	VEC_SORT(&shares->list, compare_shares);
	return shares->list.len && shares->list.at->weight >= least ? shares->list.at : NULL;
}

void pfz_finding_list(struct pfz_finding *finding, struct pfz_shares *shares, uint64_t whole)
{
	pfz_shares_top(shares, 0);
	size_t count = PFZ_MIN(shares->list.len, MOST_LISTED);
	while (count > 1 && shares->list.at[count - 1].weight < shares->list.at->weight / 20)
		count--;
	for (size_t i = 0; i < count; i++) {
		pfz_buf_puts(&finding->text, !i ? "" : i + 1 < count ? ", " : " and ");
		pfz_finding_name(finding, shares->list.at[i].name);
		pfz_buf_puts(&finding->text, " (");
		pfz_finding_percent(finding, shares->list.at[i].weight, whole);
		pfz_buf_putc(&finding->text, ')');
	}
}
