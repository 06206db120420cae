#include "query/findings/hotspots.h"

#include <math.h>

#include "base/escape.h"

#define LEAST_SHARE 0.10 // of the whole, for a function to be named
#define PASSES_ON 0.75	 // of its total, that a function hands to one callee
#define FADING 0.75	 // what is left of a cost's nearness, one step further up
#define LITTLE_OF_ITS_OWN 0.1
#define LARGE_CALLEE 0.15 // of the whole
#define NEARLY_ALL 0.9
#define MANY_CALLERS 4

struct pfz_hunt pfz_hunt_start(const struct pfz_analysis *analysis, struct pfz_reading *reading,
			       uint32_t event, unsigned states)
{
	const struct pfz_profile *profile = reading->profile;
	struct pfz_hunt hunt = { .reading = reading, .event = event };
	hunt.left = pfz_array(profile->stacks.len, sizeof(*hunt.left));
	hunt.costs = pfz_array(profile->strings.items.len, sizeof(*hunt.costs));
	for (size_t i = 0; i < profile->stacks.len; i++) {
		struct pfz_wait wait = reading->waits[i];
		bool queued = wait.state == PFZ_STATE_WAITING && wait.cause == PFZ_CAUSE_CPU;
		hunt.left[i] = profile->stacks.at[i].event == event && !queued &&
			       (states >> wait.state & 1);
		if (hunt.left[i])
			pfz_tally_add(&hunt.all, pfz_stack_tally(reading, i));
	}
	// With a matcher, shares are of the whole profile, as they are in every view.
	const struct pfz_event *source = &reading->side->source->events.at[event];
	bool is_whole = analysis->request->relative || pfz_event_has_waits(source);
	hunt.whole = is_whole			 ? hunt.all.weight
		     : reading->side->by_samples ? source->samples
						 : source->weight;
	return hunt;
}

void pfz_hunt_fini(struct pfz_hunt *hunt)
{
	free(hunt->left);
	free(hunt->costs);
}

// Of one step, with all the steps below it.
struct step_sums {
	struct pfz_tally total;
	double nearness;
};

static void weigh_stacks(struct pfz_hunt *hunt, struct step_sums *steps)
{
	const struct pfz_reading *reading = hunt->reading;
	for (size_t i = 0; i < reading->profile->stacks.len; i++) {
		if (!hunt->left[i])
			continue;
		const struct pfz_outline *outline =
			&reading->outlines[reading->profile->stacks.at[i].node];
		struct pfz_tally tally = pfz_stack_tally(reading, i);
		pfz_tally_add(&hunt->rest, tally);
		if (!outline->step)
			continue;
		pfz_tally_add(&steps[outline->step].total, tally);
		steps[outline->step].nearness += (double)tally.weight;
		struct pfz_cost *cost = &hunt->costs[pfz_function_at(reading, outline->step)];
		cost->own += tally.weight;
		cost->visible += outline->obscured ? 0 : tally.weight;
	}
}

// Only a function that is large enough to be named needs its largest callee.
static void weigh_calls(struct pfz_hunt *hunt, const struct step_sums *steps)
{
	const struct pfz_reading *reading = hunt->reading;
	AUTO(pfz_map_fini) struct pfz_map positions = { 0 };
	AUTO_VEC VEC(uint64_t) calls = { 0 };
	for (uint32_t node = 1; node < reading->profile->tree.nodes.len; node++) {
		uint32_t above = steps[node].total.weight && reading->outlines[node].outermost
					 ? pfz_step_above(reading, node)
					 : PFZ_ROOT;
		if (!above)
			continue;
		struct pfz_cost *caller = &hunt->costs[pfz_function_at(reading, above)];
		if (caller->total.weight < hunt->all.weight / 100)
			continue;
		uint64_t key =
			pfz_pair(pfz_function_at(reading, above), pfz_function_at(reading, node));
		uint32_t position = pfz_map_get(&positions, key);
		if (position >= calls.len) {
			position = (uint32_t)calls.len;
			pfz_map_put(&positions, key, position);
			VEC_PUSH(&calls, 0);
		}
		calls.at[position] += steps[node].total.weight;
		caller->largest_callee = PFZ_MAX(caller->largest_callee, calls.at[position]);
	}
}

void pfz_hunt_weigh(struct pfz_hunt *hunt)
{
	const struct pfz_reading *reading = hunt->reading;
	const struct pfz_profile *profile = reading->profile;
	AUTO_FREE struct step_sums *steps = pfz_array(profile->tree.nodes.len, sizeof(*steps));
	memset(hunt->costs, 0, profile->strings.items.len * sizeof(*hunt->costs));
	hunt->rest = (struct pfz_tally){ 0 };
	weigh_stacks(hunt, steps);
	for (uint32_t node = (uint32_t)profile->tree.nodes.len - 1; node > 0; node--) {
		if (pfz_tally_empty(steps[node].total))
			continue;
		uint32_t above = pfz_step_above(reading, node);
		bool outermost = reading->outlines[node].outermost;
		pfz_tally_add(&steps[above].total, steps[node].total);
		steps[above].nearness += steps[node].nearness * (outermost ? FADING : 1);
		if (!outermost)
			continue;
		struct pfz_cost *cost = &hunt->costs[pfz_function_at(reading, node)];
		pfz_tally_add(&cost->total, steps[node].total);
		cost->nearness += steps[node].nearness;
		cost->node = node;
	}
	weigh_calls(hunt, steps);
}

double pfz_hunt_score(const struct pfz_hunt *hunt, uint32_t function)
{
	const struct pfz_cost *cost = &hunt->costs[function];
	double total = (double)cost->total.weight, all = (double)hunt->all.weight,
	       callee = (double)cost->largest_callee;
	if (!cost->total.weight)
		return 0;
	if (pfz_is_glue(hunt->reading, cost->node))
		return (double)cost->visible;
	bool only_dispatches =
		(double)cost->own < LITTLE_OF_ITS_OWN * total &&
		(callee >= total / 3 || callee >= LARGE_CALLEE * all || total >= NEARLY_ALL * all);
	return callee >= PASSES_ON * total || only_dispatches
		       ? 0
		       : fmax(cost->nearness, (double)cost->own);
}

// A count of n samples is uncertain by about its square root. A sample of an amount, such as
// memory, stands for itself.
static bool is_large(const struct pfz_hunt *hunt, const struct pfz_cost *cost)
{
	const struct pfz_profile *profile = hunt->reading->profile;
	const struct pfz_event *event = &profile->events.at[hunt->event];
	double weight = (double)cost->total.weight, least = LEAST_SHARE * (double)hunt->all.weight;
	if (weight < least || !cost->total.weight)
		return false;
	double part = pfz_is_glue(hunt->reading, cost->node) ? (double)cost->visible / weight : 1;
	bool is_of_dump = event->kind == PFZ_EVENT_LOCK_HOLDER && event->unit == PFZ_UNIT_COUNT;
	bool is_exact = event->unit == PFZ_UNIT_BYTES || event->kind == PFZ_EVENT_THREADS ||
			is_of_dump || profile->about.approximate;
	return weight * part *
		       (is_exact ? 1 : 1 - 2 / sqrt(fmax((double)cost->total.samples * part, 1))) >=
	       least;
}

uint32_t pfz_hunt_best(const struct pfz_hunt *hunt)
{
	const struct pfz_profile *profile = hunt->reading->profile;
	uint32_t best = PFZ_NONE;
	double highest = 0;
	for (uint32_t function = 0; function < profile->strings.items.len; function++) {
		double score = is_large(hunt, &hunt->costs[function])
				       ? round(pfz_hunt_score(hunt, function) * 16)
				       : 0;
		if (score > highest ||
		    (score > 0 && score >= highest &&
		     strcmp(pfz_text(profile, function), pfz_text(profile, best)) < 0)) {
			best = function;
			highest = score;
		}
	}
	return best;
}

// Where one function lies in a stack.
struct sighting {
	uint32_t outermost; // its step, or PFZ_ROOT if the stack does not hold it
	uint32_t inside;    // the first telling frame below its innermost step, or PFZ_ROOT
};

static struct sighting sight(struct pfz_reading *reading, size_t stack, uint32_t function,
			     bool own_cost_only)
{
	const struct pfz_outline *outline =
		&reading->outlines[reading->profile->stacks.at[stack].node];
	struct sighting seen = { 0 };
	uint32_t innermost = outline->step;
	while (innermost && pfz_function_at(reading, innermost) != function)
		innermost = own_cost_only ? PFZ_ROOT : pfz_step_above(reading, innermost);
	if (!innermost || (own_cost_only && outline->obscured))
		return seen;
	seen.inside = outline->door;
	for (uint32_t step = outline->step; step != innermost; step = pfz_step_above(reading, step))
		seen.inside = pfz_is_glue(reading, step) ? seen.inside : step;
	for (seen.outermost = innermost; !reading->outlines[seen.outermost].outermost ||
					 pfz_function_at(reading, seen.outermost) != function;)
		seen.outermost = pfz_step_above(reading, seen.outermost);
	return seen;
}

// The function through which a library was entered, if `function` has at least half of its cost.
// A reader can change how a library is called more easily than the library itself.
static uint32_t door_of(struct pfz_hunt *hunt, uint32_t function)
{
	struct pfz_reading *reading = hunt->reading;
	const struct pfz_cost *cost = &hunt->costs[function];
	AUTO_SHARES struct pfz_shares doors = { 0 };
	for (size_t i = 0; i < reading->profile->stacks.len; i++) {
		uint32_t door =
			hunt->left[i] ? sight(reading, i, function, false).outermost : PFZ_ROOT;
		if (!door)
			continue;
		for (uint32_t above; (above = pfz_step_above(reading, door)) &&
				     pfz_role_at(reading, above) == PFZ_ROLE_LIBRARY &&
				     !pfz_is_glue(reading, above);)
			door = above;
		pfz_shares_add(&doors, pfz_name_at(reading, door),
			       pfz_stack_tally(reading, i).weight);
	}
	const struct pfz_share *top = pfz_shares_top(&doors, cost->total.weight / 4 * 3);
	uint32_t door =
		top ? pfz_intern_find(&reading->profile->strings, top->name, strlen(top->name))
		    : function;
	return hunt->costs[door].total.weight / 2 <= cost->total.weight ? door : function;
}

struct pfz_hotspot pfz_hunt_take(struct pfz_hunt *hunt, uint32_t function)
{
	struct pfz_reading *reading = hunt->reading;
	const struct pfz_profile *profile = reading->profile;
	uint32_t node = hunt->costs[function].node;
	struct pfz_hotspot spot = { .function = function, .is_glue = pfz_is_glue(reading, node) };
	if (pfz_role_at(reading, node) == PFZ_ROLE_LIBRARY && !spot.is_glue) {
		spot.function = door_of(hunt, function);
		node = hunt->costs[spot.function].node;
		spot.library = pfz_text(
			profile, pfz_frame_module(profile, pfz_frame_at_node(reading, node))->name);
	}
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		if (stack->event != hunt->event ||
		    (!hunt->left[i] && reading->waits[i].state != PFZ_STATE_RUNNING))
			continue;
		struct sighting seen = sight(reading, i, spot.function, spot.is_glue);
		uint64_t weight = seen.outermost ? pfz_stack_tally(reading, i).weight : 0;
		spot.full_weight += weight;
		if (!seen.outermost || !hunt->left[i])
			continue;
		hunt->left[i] = false;
		spot.weight += weight;
		spot.chores[reading->outlines[stack->node].chore] += weight;
		pfz_shares_add(&spot.programs,
			       pfz_text(profile, profile->threads.at[stack->thread].program),
			       weight);
		uint32_t caller = pfz_telling_caller(reading, seen.outermost);
		if (caller)
			pfz_shares_add(&spot.callers, pfz_name_at(reading, caller), weight);
		if (spot.function != function)
			seen.inside = sight(reading, i, function, false).outermost;
		if (seen.inside)
			pfz_shares_add(&spot.inside, pfz_name_at(reading, seen.inside), weight);
	}
	return spot;
}

void pfz_hotspot_fini(struct pfz_hotspot *spot)
{
	pfz_shares_fini(&spot->callers);
	pfz_shares_fini(&spot->inside);
	pfz_shares_fini(&spot->programs);
}

void pfz_put_hotspot(struct pfz_finding *finding, const struct pfz_hunt *hunt,
		     const struct pfz_hotspot *spot)
{
	pfz_finding_name(finding, pfz_text(hunt->reading->profile, spot->function));
	finding->subjects = 1;
	finding->view = "tree-callers";
	if (spot->is_glue)
		pfz_buf_puts(&finding->text, " itself");
	if (spot->library) {
		pfz_buf_puts(&finding->text, " (");
		pfz_escape_visible(&finding->text, spot->library);
		pfz_buf_putc(&finding->text, ')');
	}
}

static bool shares_the_event(const struct pfz_hunt *hunt, const char *program)
{
	const struct pfz_profile *profile = hunt->reading->profile;
	uint64_t others = 0;
	for (size_t i = 0; i < profile->stacks.len; i++)
		if (profile->stacks.at[i].event == hunt->event &&
		    hunt->reading->waits[i].state == PFZ_STATE_RUNNING &&
		    pfz_text(profile, profile->threads.at[profile->stacks.at[i].thread].program) !=
			    program)
			others += pfz_stack_tally(hunt->reading, i).weight;
	return others > hunt->all.weight / 50;
}

void pfz_put_callers(struct pfz_finding *finding, const struct pfz_hunt *hunt,
		     struct pfz_hotspot *spot)
{
	const struct pfz_share *program = pfz_shares_top(&spot->programs, spot->weight / 10 * 9);
	if (program && *program->name && shares_the_event(hunt, program->name)) {
		pfz_buf_puts(&finding->text, ", in the program ");
		pfz_escape_visible(&finding->text, program->name);
	}
	const struct pfz_share *top =
		pfz_shares_top(&spot->callers, spot->weight - spot->weight / 2);
	if (top) {
		pfz_buf_puts(&finding->text, top->weight >= spot->weight - spot->weight / 10
						     ? ", under "
						     : ", mostly under ");
		pfz_finding_name(finding, top->name);
	} else if (spot->callers.list.len >= MANY_CALLERS &&
		   spot->callers.sum >= spot->weight / 2) {
		pfz_buf_printf(&finding->text, ", spread over %zu callers", spot->callers.list.len);
	}
}

void pfz_put_inside(struct pfz_finding *finding, struct pfz_hotspot *spot)
{
	const struct pfz_share *top = pfz_shares_top(&spot->inside, PFZ_MAX(spot->weight / 3, 1));
	if (!top)
		return;
	pfz_buf_putc(&finding->text, ' ');
	pfz_finding_percent(finding, top->weight, spot->weight);
	pfz_buf_puts(&finding->text, " of that is in ");
	pfz_finding_name(finding, top->name);
	pfz_buf_putc(&finding->text, '.');
}
