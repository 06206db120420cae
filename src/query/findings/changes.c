// The findings of a comparison: the functions whose cost changed beyond sampling noise.
//
// Shares add up to 100%, so when one function grows, all others seem to shrink. After each finding
// its stacks are set aside on both sides, and a further change must show among those that are left.
#include <math.h>

#include "base/escape.h"
#include "profile/quality.h"
#include "query/findings/hotspots.h"
#include "query/numbers.h"
#include "query/significance.h"

#define MOST_CHANGES 3
#define LEAST_CHANGE 0.02 // of the whole

struct search {
	struct pfz_analysis *analysis;
	struct pfz_hunt hunts[PFZ_SIDES];
	bool of_waits;
};

// One function's ids on the two sides. Either may be PFZ_NONE.
struct pair {
	uint32_t functions[PFZ_SIDES];
	const char *name;
	double score;
	bool grew;
};

static void search_fini(struct search *search)
{
	for (size_t side = 0; side < PFZ_SIDES; side++)
		pfz_hunt_fini(&search->hunts[side]);
}

// Scores a change by its size and by its ratio, so that a function that went from 0% to 50% is the
// news, and not the one that went from 100% to 50% beside it.
static void score_pair(const struct search *search, const struct pfz_comparison *comparison,
		       struct pair *pair)
{
	struct pfz_tally totals[PFZ_SIDES] = { 0 };
	double scores[PFZ_SIDES] = { 0 }, scales[PFZ_SIDES], nearness[PFZ_SIDES] = { 0 };
	for (size_t side = 0; side < PFZ_SIDES; side++) {
		const struct pfz_hunt *hunt = &search->hunts[side];
		scales[side] =
			1 / (double)PFZ_MAX(comparison->absolute
						    ? PFZ_MAX(search->hunts[PFZ_AFTER].all.weight,
							      search->hunts[PFZ_BEFORE].all.weight)
						    : hunt->rest.weight,
					    1);
		if (pair->functions[side] == PFZ_NONE ||
		    !hunt->costs[pair->functions[side]].total.weight)
			continue;
		const struct pfz_cost *cost = &hunt->costs[pair->functions[side]];
		bool is_glue = pfz_is_glue(hunt->reading, cost->node);
		double part = is_glue ? (double)cost->visible / (double)cost->total.weight : 1;
		totals[side] = (struct pfz_tally){ is_glue ? cost->visible : cost->total.weight,
						   (uint64_t)((double)cost->total.samples * part),
						   cost->total.squares * part };
		scores[side] = pfz_hunt_score(hunt, pair->functions[side]);
		nearness[side] = (is_glue ? (double)cost->visible
					  : fmax(cost->nearness, (double)cost->own)) *
				 scales[side];
	}
	double after = (double)totals[PFZ_AFTER].weight * scales[PFZ_AFTER],
	       before = (double)totals[PFZ_BEFORE].weight * scales[PFZ_BEFORE];
	pair->grew = after > before;
	size_t larger = pair->grew ? PFZ_AFTER : PFZ_BEFORE;
	double of_all = comparison->absolute
				? 1
				: (double)search->hunts[larger].rest.weight /
					  (double)PFZ_MAX(search->hunts[larger].all.weight, 1);
	if (fabs(after - before) * of_all < LEAST_CHANGE || !(scores[larger] > 0) ||
	    !pfz_compare(comparison, totals).significant)
		return;
	pair->score = (nearness[larger] - nearness[!larger]) *
		      (comparison->absolute ? 1 : fabs(log((after + 0.01) / (before + 0.01))));
}

static struct pair find_largest_change(const struct search *search)
{
	const struct pfz_hunt *hunts = search->hunts;
	size_t functions = 0;
	for (uint32_t i = 0; i < hunts->reading->profile->strings.items.len; i++)
		functions += hunts->costs[i].total.weight > 0;
	struct pfz_comparison comparison = { { hunts[PFZ_AFTER].rest, hunts[PFZ_BEFORE].rest },
					     search->analysis->request->absolute,
					     pfz_critical_value(2 * functions) };
	// The noise in a weight does not depend on what else is left.
	for (size_t side = 0; comparison.absolute && side < PFZ_SIDES; side++)
		comparison.whole[side] =
			hunts[side].all.weight ? hunts[side].all : hunts[!side].all;
	struct pair best = { 0 };
	for (size_t side = 0; side < PFZ_SIDES; side++) {
		const struct pfz_profile *profile = hunts[side].reading->profile;
		for (uint32_t i = 0; i < profile->strings.items.len; i++) {
			if (hunts[side].costs[i].total.weight <= hunts[side].all.weight / 100)
				continue;
			struct pair pair = { .name = pfz_text(profile, i) };
			pair.functions[side] = i;
			pair.functions[!side] =
				pfz_intern_find(&hunts[!side].reading->profile->strings, pair.name,
						strlen(pair.name));
			score_pair(search, &comparison, &pair);
			if (pair.score > best.score || (best.name && pair.score >= best.score &&
							strcmp(pair.name, best.name) < 0))
				best = pair;
		}
	}
	return best;
}

static void put_value(struct pfz_finding *finding, const struct search *search, uint64_t weight,
		      uint64_t whole)
{
	const struct pfz_reading *reading = search->hunts->reading;
	const struct pfz_event *event = &reading->profile->events.at[search->hunts->event];
	if (!search->analysis->request->absolute)
		pfz_finding_percent(finding, weight, whole);
	else if (event->weighted && !reading->side->by_samples)
		pfz_put_weight(&finding->text, (double)weight, event->unit);
	else
		pfz_put_counted(&finding->text, weight, "sample");
}

static void put_measure(struct pfz_finding *finding, const struct search *search)
{
	const struct pfz_profile *profile = search->hunts->reading->profile;
	const struct pfz_event *event = &profile->events.at[search->hunts->event];
	pfz_buf_puts(&finding->text, search->analysis->request->absolute ? " of " : " of the ");
	if (search->of_waits) {
		pfz_buf_puts(&finding->text, "time in which threads ran or were held up");
	} else if (event->kind == PFZ_EVENT_CPU || event->kind == PFZ_EVENT_WALL) {
		pfz_buf_puts(&finding->text, "CPU time");
	} else {
		pfz_buf_puts(&finding->text,
			     pfz_starts_with(pfz_text(profile, event->name), "sample") ? ""
										       : "event ");
		pfz_escape_visible(&finding->text, pfz_text(profile, event->name));
	}
}

static const char *kind_of(const struct search *search)
{
	enum pfz_event_kind kind =
		search->hunts->reading->profile->events.at[search->hunts->event].kind;
	return search->of_waits						 ? "wait"
	       : kind == PFZ_EVENT_ALLOCATED || kind == PFZ_EVENT_IN_USE ? "allocation"
									 : "cpu";
}

static uint64_t waiting_left(const struct pfz_hunt *hunt)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < hunt->reading->profile->stacks.len; i++)
		if (hunt->left[i] && hunt->reading->waits[i].state != PFZ_STATE_RUNNING)
			sum += pfz_stack_tally(hunt->reading, i).weight;
	return sum;
}

// A wait's share grows when other work shrinks. It has changed only if it also takes another part
// of the recording's time.
static bool waits_as_before(const struct search *search, size_t larger, uint64_t more,
			    uint64_t less)
{
	uint64_t durations[PFZ_SIDES];
	for (size_t side = 0; side < PFZ_SIDES; side++)
		durations[side] = search->hunts[side].reading->profile->about.duration_ns;
	return !search->analysis->request->absolute && durations[PFZ_AFTER] &&
	       durations[PFZ_BEFORE] &&
	       pfz_percent(more, durations[larger]) < 1.25 * pfz_percent(less, durations[!larger]);
}

static void add_change(struct search *search, struct pair pair)
{
	size_t larger = pair.grew ? PFZ_AFTER : PFZ_BEFORE;
	struct pfz_hunt *hunt = &search->hunts[larger], *other = &search->hunts[!larger];
	uint64_t waiting = waiting_left(hunt);
	AUTO_HOTSPOT struct pfz_hotspot spot = pfz_hunt_take(hunt, pair.functions[larger]);
	// The function may have become a library's door.
	const char *name = pfz_text(hunt->reading->profile, spot.function);
	uint32_t twin = pfz_intern_find(&other->reading->profile->strings, name, strlen(name));
	AUTO_HOTSPOT struct pfz_hotspot smaller = { 0 };
	if (twin != PFZ_NONE && other->costs[twin].total.weight)
		smaller = pfz_hunt_take(other, twin);
	// The event of CPU time tells of the functions that mostly compute.
	if (search->of_waits && (waiting - waiting_left(hunt) <= spot.weight / 2 ||
				 waits_as_before(search, larger, spot.weight, smaller.weight)))
		return;
	struct pfz_finding *finding = pfz_finding_add(search->analysis, kind_of(search),
						      PFZ_RANK_COST, search->hunts->event);
	finding->weight = pair.grew ? spot.weight : smaller.weight;
	finding->base_weight = pair.grew ? smaller.weight : spot.weight;
	finding->whole = search->hunts[PFZ_AFTER].whole;
	finding->base_whole = search->hunts[PFZ_BEFORE].whole;
	finding->impact = search->analysis->request->absolute
				  ? pfz_percent(spot.weight - PFZ_MIN(spot.weight, smaller.weight),
						PFZ_MAX(finding->whole, finding->base_whole))
				  : fabs(pfz_percent(finding->weight, finding->whole) -
					 pfz_percent(finding->base_weight, finding->base_whole));
	finding->filter = search->of_waits				   ? "--no-idle"
			  : search->hunts->event == search->analysis->wall ? "--no-waits"
									   : NULL;
	pfz_put_hotspot(finding, hunt, &spot);
	pfz_buf_puts(&finding->text, pair.grew ? " grew from " : " shrank from ");
	put_value(finding, search, finding->base_weight, finding->base_whole);
	pfz_buf_puts(&finding->text, " to ");
	put_value(finding, search, finding->weight, finding->whole);
	put_measure(finding, search);
	pfz_put_callers(finding, hunt, &spot);
	pfz_buf_puts(&finding->text, search->of_waits ? ". It mostly waits." : ".");
	if (pair.grew)
		pfz_put_inside(finding, &spot);
}

// The older side's event that goes with `event`, or PFZ_NONE.
static uint32_t base_event(const struct pfz_analysis *analysis, uint32_t event)
{
	const struct pfz_side *sides = analysis->request->sides;
	if (event == sides->event)
		return sides[PFZ_BEFORE].event;
	const struct pfz_profile *base = sides[PFZ_BEFORE].profile;
	const struct pfz_event *now = &sides->profile->events.at[event];
	for (uint32_t i = 0; i < base->events.len; i++)
		if (strcmp(pfz_text(base, base->events.at[i].name),
			   pfz_text(sides->profile, now->name)) == 0 &&
		    base->events.at[i].weighted == now->weighted &&
		    base->events.at[i].rate == now->rate)
			return i;
	return PFZ_NONE;
}

static void find_in_event(struct pfz_analysis *analysis, uint32_t event, bool of_waits)
{
	AUTO(search_fini) struct search search = { .analysis = analysis, .of_waits = of_waits };
	const uint32_t events[PFZ_SIDES] = { event, base_event(analysis, event) };
	unsigned states = 1U << PFZ_STATE_RUNNING | (of_waits ? 1U << PFZ_STATE_WAITING : 0);
	for (size_t side = 0; side < PFZ_SIDES; side++)
		search.hunts[side] =
			pfz_hunt_start(analysis, &analysis->sides[side], events[side], states);
	for (size_t i = 0; i < MOST_CHANGES; i++) {
		for (size_t side = 0; side < PFZ_SIDES; side++)
			pfz_hunt_weigh(&search.hunts[side]);
		struct pair pair = find_largest_change(&search);
		if (!pair.name)
			break;
		add_change(&search, pair);
	}
}

void pfz_find_changes(struct pfz_analysis *analysis)
{
	const struct pfz_side *side = analysis->request->sides;
	uint32_t running = side->event;
	if (pfz_event_has_waits(&side->profile->events.at[side->event])) {
		find_in_event(analysis, side->event, true);
		uint32_t cpu = pfz_event_of_kind(analysis, PFZ_EVENT_CPU);
		running = cpu != PFZ_NONE && base_event(analysis, cpu) != PFZ_NONE ? cpu : running;
	}
	find_in_event(analysis, running, false);
	if (analysis->findings.len)
		return;
	struct pfz_finding *finding = pfz_finding_add(analysis, "cpu", PFZ_RANK_COST, side->event);
	finding->view = "hist";
	pfz_buf_puts(
		&finding->text,
		analysis->request->absolute
			? "No named function's cost changed by 2% of the total or more, beyond sampling noise."
			: "No named function's share changed by 2 points or more, beyond sampling noise. If both runs did the same work, --absolute compares their times.");
}
