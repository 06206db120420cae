// Findings of the kind `stall`: what a thread did when it stayed away from its usual wait for far
// longer than usual. The recorder has kept those stacks apart, in an event of their own.
#include <math.h>

#include "profile/quality.h"
#include "query/findings/culprits.h"
#include "query/numbers.h"

#define MOST_STALLS 3
#define MS 1e6
#define LEAST_TIME (40 * MS)
// A burst of requests also keeps a loop from waiting, and then its stacks are the usual ones. So a
// function that has most of the work at other times needs longer stalls to be blamed.
#define LEAST_FOR_USUAL_WORK (150 * MS)

// The weight of the event's stacks that hold the function. Stacks that wait are left out if
// `running_only` is set, and NULL stands for any function.
static uint64_t weight_in(const struct pfz_reading *reading, uint32_t event, const char *function,
			  bool running_only)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < reading->profile->stacks.len; i++) {
		const struct pfz_stack *stack = &reading->profile->stacks.at[i];
		if (stack->event != event ||
		    (running_only && reading->waits[i].state != PFZ_STATE_RUNNING))
			continue;
		uint32_t step = reading->outlines[stack->node].step;
		while (step && function && pfz_name_at(reading, step) != function)
			step = pfz_step_above(reading, step);
		sum += step || !function ? stack->weight : 0;
	}
	return sum;
}

static bool is_usual_work(const struct pfz_analysis *analysis, uint32_t event, const char *function)
{
	const struct pfz_reading *reading = analysis->sides;
	double its = (double)weight_in(reading, analysis->wall, function, true) -
		     (double)weight_in(reading, event, function, true);
	double all = (double)weight_in(reading, analysis->wall, NULL, true) -
		     (double)weight_in(reading, event, NULL, true);
	return weight_in(reading, event, function, true) && its > all / 4;
}

static bool is_worth_telling(struct pfz_analysis *analysis, uint32_t event,
			     const struct pfz_culprit *culprit, uint64_t count, double length)
{
	// In a busy batch job or pipeline, the thread that feeds the workers often has to wait for
	// them.
	const struct pfz_activity_sums *activity = &analysis->activity;
	if (culprit->awaits_partner &&
	    activity->running + activity->queued > activity->one_thread / 10 * 9)
		return false;
	// Without a name, one stall says nothing that the reader could use.
	if (!culprit->function)
		return count > 1 && length >= LEAST_FOR_USUAL_WORK;
	// A runtime's own threads, such as a JIT compiler's, have jobs of all lengths.
	if (pfz_role_at(analysis->sides, culprit->step) == PFZ_ROLE_RUNTIME)
		return false;
	bool is_usual = is_usual_work(analysis, event, culprit->function) &&
			(!culprit->caller || is_usual_work(analysis, event, culprit->caller));
	return length >= (is_usual ? LEAST_FOR_USUAL_WORK : LEAST_TIME);
}

static void add_stall(struct pfz_analysis *analysis, const struct pfz_culprits *stalls,
		      const struct pfz_culprit *culprit)
{
	const struct pfz_reading *reading = analysis->sides;
	uint32_t event = stalls->running.event;
	uint32_t counts = pfz_event_of_kind(analysis, PFZ_EVENT_STALL_COUNT);
	uint64_t count =
		culprit->function ? weight_in(reading, counts, culprit->function, false) : 0;
	// Each stall is counted at one of its stacks, which may be another function's.
	if (!count)
		count = (uint64_t)fmax(1, round((double)weight_in(reading, counts, NULL, false) *
						pfz_percent(culprit->weight, stalls->all.weight) /
						100));
	double length = (double)culprit->weight / (double)count;
	if (!is_worth_telling(analysis, event, culprit, count, length))
		return;
	struct pfz_finding *finding = pfz_finding_add(analysis, "stall", PFZ_RANK_COST, event);
	finding->impact = fmin(100, 20 + length / (3 * MS)) * (count > 1 ? 1 : 0.6);
	finding->weight = culprit->weight;
	finding->whole = stalls->all.weight;
	finding->view = "tree";
	finding->explains = count > 1;
	pfz_buf_puts(&finding->text, "A thread that usually answers at once stalled ");
	pfz_put_times(&finding->text, count);
	pfz_buf_printf(&finding->text, ", for about %.0f ms%s. It was ",
		       pfz_two_digits(length / MS), count > 1 ? " each" : "");
	pfz_put_culprit(finding, culprit);
	finding->subjects = culprit->function != NULL;
	pfz_buf_putc(&finding->text, '.');
}

void pfz_find_stalls(struct pfz_analysis *analysis)
{
	const struct pfz_reading *reading = analysis->sides;
	uint32_t event = pfz_event_of_kind(analysis, PFZ_EVENT_STALL);
	if (event == PFZ_NONE || reading->side->by_samples ||
	    reading->profile->events.at[event].unit != PFZ_UNIT_NANOSECONDS)
		return;
	AUTO_CULPRITS struct pfz_culprits stalls = pfz_culprits_of(analysis, event, false);
	for (size_t i = 0; i < MOST_STALLS; i++) {
		struct pfz_culprit culprit = pfz_culprits_take(&stalls);
		if (culprit.weight <= stalls.all.weight / 6)
			break;
		add_stall(analysis, &stalls, &culprit);
	}
}
