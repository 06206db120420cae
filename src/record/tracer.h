// Sampling running threads by stopping them with ptrace. It is used only when the user asks.
//
// A stop can cut a system call short, so a blocked thread is never stopped. One thread at a time is
// traced, and the supervisor does nothing else until it has let that thread go. So the thread is
// held only while its stack is copied. And an exec, which waits for the tracer of each thread that
// it ends, never waits for a supervisor that is waiting for the exec.
#ifndef PFZ_RECORD_TRACER_H
#define PFZ_RECORD_TRACER_H

#include "record/threads.h"

// Starts zeroed.
struct pfz_tracer {
	struct pfz_pids waiting; // the threads that this pass has yet to try
	pid_t pid, tid;		 // of the thread that was told to stop; or 0
	uint64_t interval;	 // since that thread was last tried
	bool has_stopped;	 // any thread
	int error;		 // why one could not be traced, or 0
};

// Begins a pass over the threads that have run since the last round.
void pfz_tracer_begin_pass(struct pfz_tracer *tracer, struct pfz_threads *threads);
// Tells the next running thread of the pass to stop. Returns whether a thread is being traced.
bool pfz_tracer_advance(struct pfz_tracer *tracer, struct pfz_threads *threads);
// For each status that waitpid() reports. At a stop, it samples the thread and lets it go.
void pfz_tracer_hear(struct pfz_tracer *tracer, struct pfz_threads *threads, pid_t tid, int status);

#endif
