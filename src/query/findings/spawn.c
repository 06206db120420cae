// Findings of the kind `spawn`: processes or threads that are started so often that it costs.
#include <math.h>

#include "base/escape.h"
#include "profile/quality.h"
#include "query/findings/analysis.h"
#include "query/numbers.h"

#define MOST_PROGRAMS 3
#define LEAST_STARTS 50
#define LEAST_ORIGIN_SAMPLES 3
#define MS 1e6
// A process that computes for longer than this is started for its work, as a compiler is.
#define SHORT_PROCESS (60 * MS)
// A pool is started once, and its threads stay.
#define MOST_STAYING 0.2
#define LEAST_THREAD_RATE 50 // a second

struct search {
	struct pfz_analysis *analysis;
	struct pfz_reading *reading;
	uint32_t event;
	const char *marker;
	double seconds; // of the recording, or 0
};

static const char *program_of(const struct pfz_profile *profile, const struct pfz_stack *stack)
{
	return pfz_text(profile, profile->threads.at[stack->thread].program);
}

static bool is_start(const struct search *search, const struct pfz_stack *stack, uint32_t event)
{
	return stack->event == event && stack->node &&
	       strcmp(pfz_name_at(search->reading, stack->node), search->marker) == 0;
}

// The nanoseconds of a program, or of all if it is NULL, in an event. Without weights, a sample is
// taken to be a millisecond.
static double time_of(const struct pfz_reading *reading, enum pfz_event_kind kind,
		      const char *program)
{
	const struct pfz_profile *profile = reading->profile;
	double sum = 0;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		const struct pfz_event *event = &profile->events.at[stack->event];
		if (event->kind == kind && (!program || program_of(profile, stack) == program))
			sum += event->unit == PFZ_UNIT_NANOSECONDS ? (double)stack->weight
								   : (double)stack->samples * MS;
	}
	return sum;
}

// A sample inside the call that starts a child shows its caller beyond doubt, but there are few.
static void sample_origins(const struct search *search, struct pfz_shares *functions)
{
	static const char *const for_threads[] = { "pthread_create", NULL };
	static const char *const for_processes[] = { "fork", "posix_spawn", "popen", "system",
						     NULL };
	struct pfz_reading *reading = search->reading;
	const struct pfz_profile *profile = reading->profile;
	const char *const *calls =
		strcmp(search->marker, PFZ_MARK_NEW_THREAD) == 0 ? for_threads : for_processes;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		uint32_t door = reading->outlines[stack->node].door;
		if (profile->events.at[stack->event].kind != PFZ_EVENT_CPU || !door)
			continue;
		for (const char *const *call = calls; *call; call++) {
			uint32_t step = strstr(pfz_name_at(reading, door), *call)
						? pfz_waiter_of(reading, i)
						: PFZ_ROOT;
			if (step && !reading->outlines[stack->node].obscured)
				pfz_shares_add(functions, pfz_name_at(reading, step),
					       stack->samples);
		}
	}
}

// Appends who started most of the children, if any one function or program did.
static void put_origin(struct pfz_finding *finding, const struct search *search)
{
	struct pfz_reading *reading = search->reading;
	const struct pfz_profile *profile = reading->profile;
	uint32_t event = pfz_event_of_kind(search->analysis, PFZ_EVENT_SPAWN_ORIGIN);
	AUTO_SHARES struct pfz_shares sampled = { 0 }, waiting = { 0 }, programs = { 0 };
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		if (!is_start(search, stack, event))
			continue;
		uint32_t step = reading->outlines[stack->node].obscured ? PFZ_ROOT
									: pfz_waiter_of(reading, i);
		pfz_shares_add(&programs, program_of(profile, stack), stack->samples);
		if (step)
			pfz_shares_add(&waiting, pfz_name_at(reading, step), stack->samples);
	}
	sample_origins(search, &sampled);
	const struct pfz_share *function = pfz_shares_top(
		&sampled, PFZ_MAX(LEAST_ORIGIN_SAMPLES, sampled.sum - sampled.sum / 3));
	function = function ? function : pfz_shares_top(&waiting, programs.sum - programs.sum / 3);
	const struct pfz_share *program =
		pfz_shares_top(&programs, programs.sum - programs.sum / 3);
	if (program && *program->name && strcmp(search->marker, PFZ_MARK_NEW_PROCESS) == 0) {
		pfz_buf_puts(&finding->text, ", by ");
		pfz_escape_visible(&finding->text, program->name);
	}
	if (function) {
		pfz_buf_puts(&finding->text, ", from ");
		pfz_finding_name(finding, function->name);
		finding->event = event == PFZ_NONE ? finding->event : event;
	}
}

static struct pfz_shares count_starts(const struct search *search)
{
	const struct pfz_profile *profile = search->reading->profile;
	struct pfz_shares programs = { 0 };
	for (size_t i = 0; i < profile->stacks.len; i++)
		if (is_start(search, &profile->stacks.at[i], search->event))
			pfz_shares_add(&programs, program_of(profile, &profile->stacks.at[i]),
				       profile->stacks.at[i].samples);
	pfz_shares_top(&programs, 0);
	return programs;
}

static struct pfz_finding *add(const struct search *search, double impact, uint64_t all)
{
	struct pfz_finding *finding =
		pfz_finding_add(search->analysis, "spawn", PFZ_RANK_COST, search->event);
	finding->impact = impact;
	finding->whole = all;
	finding->view = "tree";
	return finding;
}

static void put_count(struct pfz_finding *finding, uint64_t count)
{
	pfz_buf_puts(&finding->text, "about ");
	pfz_put_times(&finding->text, (uint64_t)pfz_two_digits((double)count));
}

static void find_processes(const struct search *search)
{
	AUTO_SHARES struct pfz_shares programs = count_starts(search);
	struct pfz_share brief[MOST_PROGRAMS];
	size_t count = 0;
	double time = 0, all = time_of(search->reading, PFZ_EVENT_CPU, NULL);
	for (size_t i = 0; i < programs.list.len && count < MOST_PROGRAMS; i++) {
		struct pfz_share program = programs.list.at[i];
		if (program.weight < PFZ_MAX(LEAST_STARTS, programs.list.at->weight / 10))
			break;
		double its = time_of(search->reading, PFZ_EVENT_CPU, program.name);
		if (its > SHORT_PROCESS * (double)program.weight)
			continue;
		brief[count++] = program;
		time += its;
	}
	// Their parent's cost, and its waits for them, come on top of their own time.
	double impact = 400 * time / fmax(fmax(all, search->seconds * 1e9), 1);
	if (impact < 20)
		return;
	struct pfz_finding *finding = add(search, fmin(impact, 101), programs.sum);
	// Then no function is to blame, and it does not matter if the functions have no names.
	if (impact > 100 && time > all / 2)
		finding->rank = PFZ_RANK_CERTAIN;
	for (size_t i = 0; i < count; i++) {
		pfz_buf_puts(&finding->text, !i ? "" : i + 1 < count ? ", " : " and ");
		pfz_escape_visible(&finding->text,
				   *brief[i].name ? brief[i].name : PFZ_PROGRAM_UNKNOWN);
		pfz_buf_puts(&finding->text, i ? " " : " was started ");
		put_count(finding, brief[i].weight);
		finding->weight += brief[i].weight;
	}
	put_origin(finding, search);
	pfz_buf_puts(&finding->text, ". Those processes took ");
	pfz_finding_percent(finding, (uint64_t)time, (uint64_t)all);
	pfz_buf_puts(&finding->text, " of the CPU time.");
}

static void find_threads(const struct search *search)
{
	AUTO_SHARES struct pfz_shares programs = count_starts(search);
	const struct pfz_share *top = pfz_shares_top(&programs, (uint64_t)4 * LEAST_STARTS);
	if (!top)
		return;
	double rate =
		search->seconds > 0 ? (double)top->weight / search->seconds : LEAST_THREAD_RATE;
	double alive = time_of(search->reading, PFZ_EVENT_WALL, top->name) / 1e9;
	if (rate < LEAST_THREAD_RATE ||
	    (search->seconds > 0 && alive > MOST_STAYING * (double)top->weight * search->seconds))
		return;
	struct pfz_finding *finding = add(search, fmin(15 + rate / 10, 101), programs.sum);
	finding->weight = top->weight;
	pfz_escape_visible(&finding->text, *top->name ? top->name : PFZ_PROGRAM_UNKNOWN);
	pfz_buf_puts(&finding->text, " started a thread ");
	put_count(finding, top->weight);
	put_origin(finding, search);
	pfz_buf_putc(&finding->text, '.');
}

void pfz_find_spawns(struct pfz_analysis *analysis)
{
	struct search search = { analysis, analysis->sides,
				 pfz_event_of_kind(analysis, PFZ_EVENT_SPAWN), PFZ_MARK_NEW_PROCESS,
				 (double)analysis->sides->profile->about.duration_ns / 1e9 };
	if (search.event == PFZ_NONE)
		return;
	find_processes(&search);
	search.marker = PFZ_MARK_NEW_THREAD;
	find_threads(&search);
}
