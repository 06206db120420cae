// Sampling by going round the threads: blocked ones for `wall`, and running ones where perf events
// are refused.
//
// The scheduler counts how long each thread has run, and waited for a CPU. The rest of its time it
// was blocked. Those counts give the weights, so a late round costs detail and never time. A thread
// whose counts stand still is where it was, and its stack is not copied again.
//
// Only a running thread is ever stopped, and only with a `trace_period`. A blocked one is just
// read.
#ifndef PFZ_RECORD_THREADS_H
#define PFZ_RECORD_THREADS_H

#include "record/family.h"
#include "record/snapshot.h"

// Set the first group, and leave the rest zero.
struct pfz_threads {
	struct pfz_family *family;
	struct pfz_stream *stream;
	size_t dump;
	uint64_t wall_period;  // or 0
	uint64_t trace_period; // or 0, where perf events sample the running threads
	bool kernel_unseen;    // and those may not look into the kernel

	VEC(struct pfz_watched) all;
	struct pfz_map by_tid;
	uint64_t started_at;
	size_t stopping;  // threads that were told to stop, and have not yet
	bool has_stopped; // any
	int trace_error;  // why one could not be, or 0
};

void pfz_threads_fini(struct pfz_threads *threads);
// Takes up the family's new threads. False when memory runs out.
bool pfz_threads_update(struct pfz_threads *threads);
void pfz_threads_visit(struct pfz_threads *threads);
// For each stop that waitpid() reports: samples the thread and lets it go.
void pfz_threads_take_stop(struct pfz_threads *threads, pid_t tid, int status);
// Writes the waits that are still going on.
void pfz_threads_finish(struct pfz_threads *threads);

#endif
