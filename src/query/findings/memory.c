// The finding of the kind `memory`: resident memory that grew all through the recording.
//
// It blames no function. The allocator hands fresh pages to whoever asks next, which need not be
// the code that leaks. A heap profile does show that code, so the finding says how to get one.
#include <stdio.h>

#include "base/escape.h"
#include "profile/quality.h"
#include "query/findings/analysis.h"
#include "query/numbers.h"

#define FAST 1e6 // bytes a second

static const struct recipe {
	const char *words, *command;
} recipes[PFZ_RUNTIME_COUNT] = {
	[PFZ_RUNTIME_OTHER] = { "start the program under jemalloc as below, and give pfbundle the newest heap.*.heap",
				"LD_PRELOAD=libjemalloc.so.2 MALLOC_CONF=prof:true,lg_prof_interval:25,prof_prefix:heap PROGRAM" },
	[PFZ_RUNTIME_GO] = { "fetch it from the program's net/http/pprof handler",
			     "curl -s http://localhost:PORT/debug/pprof/heap | pfbundle - -o safe.pfz" },
	// node writes no profile if a signal ends it.
	[PFZ_RUNTIME_NODE] = { "start node as below, stop it with Ctrl-C once it has grown, and give pfbundle heap.heapprofile",
			       "node --heap-prof --heap-prof-name=heap.heapprofile --import 'data:text/javascript,process.on(\"SIGINT\",()=>process.exit())' PROGRAM" },
	[PFZ_RUNTIME_JVM] = { "record allocations as below, and then give pfbundle heap.jfr",
			      "jcmd PID JFR.start settings=profile duration=30s filename=$PWD/heap.jfr" },
};

void pfz_find_memory(struct pfz_analysis *analysis)
{
	const struct pfz_profile *profile = analysis->sides->profile;
	uint32_t event = pfz_event_of_kind(analysis, PFZ_EVENT_MEMORY_GROWTH);
	AUTO_SHARES struct pfz_shares programs = { 0 };
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		if (stack->event == event)
			pfz_shares_add(
				&programs,
				pfz_text(profile, profile->threads.at[stack->thread].program),
				stack->weight);
	}
	const struct pfz_share *top = pfz_shares_top(&programs, 1);
	if (!top)
		return;
	struct pfz_finding *finding = pfz_finding_add(analysis, "memory", PFZ_RANK_COST, event);
	finding->weight = top->weight;
	finding->whole = programs.sum;
	// A batch job that computes all the time may well build up its result as it goes.
	bool is_busy = pfz_percent(analysis->activity.running + analysis->activity.queued,
				   analysis->activity.one_thread) > 90 ||
		       analysis->wall == PFZ_NONE;
	finding->impact = is_busy || (double)top->weight < FAST ? 30 : 80;
	pfz_buf_puts(&finding->text, "The resident memory of ");
	pfz_escape_visible(&finding->text, *top->name ? top->name : PFZ_PROGRAM_UNKNOWN);
	pfz_buf_puts(&finding->text, " grew all through the recording");
	if (profile->events.at[event].unit == PFZ_UNIT_BYTES) {
		double rate = pfz_two_digits((double)top->weight /
					     (double)PFZ_MAX(analysis->sides->side->inputs, 1));
		pfz_buf_printf(&finding->text, ", by about %g %s a second",
			       rate / (rate < 1e6 ? 1e3 : 1e6), rate < 1e6 ? "kB" : "MB");
	}
	AUTO_FREE uint8_t *runtimes = pfz_runtimes_of_programs(profile);
	const struct recipe *recipe = &recipes[runtimes[pfz_intern_find(
		&profile->strings, top->name, strlen(top->name))]];
	recipe = recipe->words ? recipe : &recipes[PFZ_RUNTIME_OTHER];
	pfz_buf_printf(&finding->text, ". A heap profile shows where it goes: %s.", recipe->words);
	snprintf(finding->command, sizeof(finding->command), "%s", recipe->command);
}
