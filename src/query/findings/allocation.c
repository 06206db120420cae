// Findings of the kind `allocation`, from a heap profile: the functions that ask for the memory.
#include "profile/quality.h"
#include "query/findings/hotspots.h"
#include "query/numbers.h"

#define MOST_HOTSPOTS 3
// Every program allocates, so beside a profile of time these findings count for less.
#define SIDE_EVENT_IMPORTANCE 0.25

static void put_amount(struct pfz_finding *finding, const struct pfz_hunt *hunt)
{
	const struct pfz_event *event = &hunt->reading->profile->events.at[hunt->event];
	bool in_bytes = event->unit == PFZ_UNIT_BYTES && event->weighted &&
			!hunt->reading->side->by_samples;
	pfz_finding_percent(finding, finding->weight, finding->whole);
	pfz_buf_printf(&finding->text, " of the %s %s", in_bytes ? "memory" : "objects",
		       event->kind == PFZ_EVENT_IN_USE ? "still in use" : "allocated in all");
	if (in_bytes) {
		pfz_buf_puts(&finding->text, " (");
		pfz_put_weight(&finding->text, (double)finding->weight, PFZ_UNIT_BYTES);
		pfz_buf_putc(&finding->text, ')');
	}
}

static bool is_mostly_named(const struct pfz_hunt *hunt)
{
	uint64_t named = 0;
	for (size_t i = 0; i < hunt->reading->profile->strings.items.len; i++)
		named += hunt->costs[i].visible;
	return named > hunt->all.weight / 2;
}

static void find_in_event(struct pfz_analysis *analysis, uint32_t event)
{
	AUTO_HUNT struct pfz_hunt hunt =
		pfz_hunt_start(analysis, analysis->sides, event, 1U << PFZ_STATE_RUNNING);
	bool is_shown = event == analysis->sides->side->event;
	for (size_t i = 0; i < (is_shown ? MOST_HOTSPOTS : 1); i++) {
		pfz_hunt_weigh(&hunt);
		uint32_t best = pfz_hunt_best(&hunt);
		if (best == PFZ_NONE && (i || !is_shown || !is_mostly_named(&hunt)))
			break;
		struct pfz_finding *finding =
			pfz_finding_add(analysis, "allocation", PFZ_RANK_COST, event);
		finding->whole = hunt.whole;
		if (best == PFZ_NONE) {
			pfz_buf_puts(
				&finding->text,
				"The profile is flat: no named function allocates as much as a tenth of the memory.");
			finding->view = "hist";
			finding->impact = 100;
			break;
		}
		AUTO_HOTSPOT struct pfz_hotspot spot = pfz_hunt_take(&hunt, best);
		finding->weight = spot.weight;
		finding->impact = pfz_percent(spot.weight, hunt.all.weight) *
				  (is_shown ? 1 : SIDE_EVENT_IMPORTANCE);
		pfz_put_hotspot(finding, &hunt, &spot);
		pfz_buf_puts(&finding->text, spot.weight < spot.full_weight
						     ? " asked for a further "
						     : " asked for ");
		put_amount(finding, &hunt);
		pfz_put_callers(finding, &hunt, &spot);
		pfz_buf_putc(&finding->text, '.');
		pfz_put_inside(finding, &spot);
	}
}

void pfz_find_allocations(struct pfz_analysis *analysis)
{
	static const enum pfz_event_kind kinds[] = { PFZ_EVENT_IN_USE, PFZ_EVENT_ALLOCATED };
	for (size_t i = 0; i < PFZ_COUNT(kinds); i++) {
		uint32_t event = pfz_event_of_kind(analysis, kinds[i]);
		if (event != PFZ_NONE)
			find_in_event(analysis, event);
	}
}
