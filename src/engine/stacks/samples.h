// From sample records to counted stacks.
//
//   samples   makes a job of each sample, on the reading thread
//   workers   hands the jobs to threads, and counts the stacks that they find
//   walk      finds the stack of one job: from its call chain, or else with the help of
//             walk_dump (stack dumps), walk_blocked (blocked threads) and walk_powerpc
//   python    puts the Python frames that come with a sample into that stack
//   scout     unwinds the usual stack dumps of the next jobs, several at a time
//   walker    a thread's state, with which all of those turn an address into frames
#ifndef PFZ_ENGINE_STACKS_SAMPLES_H
#define PFZ_ENGINE_STACKS_SAMPLES_H

#include "engine/process/processes.h"
#include "engine/stacks/workers.h"

// A sample whose user frames are still to come.
struct perf_deferred {
	struct perf_job job;
	uint64_t cookie;
	uint32_t older; // the thread's previous one, or the next unused entry; or PFZ_NONE
};

struct perf_samples {
	struct perf_description *description;
	struct perf_processes *processes;
	unsigned threads;

	bool started; // other threads may be at work, so what they read must not change
	struct perf_constants constants;
	struct perf_workers workers;
	uint64_t first_time, last_time;

	struct pfz_intern counter_keys;
	VEC(uint64_t) counters; // for each key, the last value that a group's leader read

	VEC(struct perf_deferred) deferred;
	struct pfz_map newest_deferred; // from a tid to an index plus one, or to 0
	uint32_t unused_deferred;
	size_t deferred_bytes;
};

// `samples` must be zeroed. `threads` is as for perf_workers_init().
void perf_samples_init(struct perf_samples *samples, struct perf_processes *processes,
		       unsigned threads);
void perf_samples_fini(struct perf_samples *samples);
bool perf_take_sample(struct perf_samples *samples, const struct perf_record *record,
		      const struct perf_attr *attr, struct pfz_error *err);
bool perf_take_deferred_chain(struct perf_samples *samples, const struct perf_record *record,
			      uint32_t tid, struct pfz_error *err);
// Counts all that is left, including samples whose user frames never came, and ends the threads.
bool perf_samples_finish(struct perf_samples *samples, struct pfz_error *err);

#endif
