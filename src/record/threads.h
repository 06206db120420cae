// The table of watched threads, and what the sampler's parts know of each.
//
// A thread that has perf events enters and leaves the table by the kernel's records, however short
// its life. Any other is found by listing /proc, and is seen to have ended when its files are gone.
#ifndef PFZ_RECORD_THREADS_H
#define PFZ_RECORD_THREADS_H

#include "record/family.h"
#include "record/futex.h"
#include "record/plan.h"
#include "record/python/python.h"
#include "record/python/trail.h"
#include "record/stalls.h"

// What the last switch record said of a thread.
enum pfz_turn {
	PFZ_TURN_UNKNOWN,
	PFZ_TURN_ON_CPU,
	PFZ_TURN_PREEMPTED,
	PFZ_TURN_BLOCKED,
};

// The wait in which a thread was last seen.
struct pfz_wait {
	struct pfz_snapshot *stack; // or NULL, if none has been seen
	enum pfz_activity activity;
	bool ongoing; // its time has yet to be written
	uint64_t since, seen_at;
	uint64_t site; // the same for each wait at one point of the code
	bool is_home;  // see stalls.h

	struct pfz_awaited lock;
	pid_t blocker; // the owner of that lock, if the wait has no time limit; or 0
	uint64_t blocker_since;
	enum pfz_activity deadlock; // its part in one, once that is confirmed; or 0
};

// A thread's time since it was found. For accounts.c.
struct pfz_account {
	struct pfz_schedule first, last; // the scheduler's counts, which were last read at:
	uint64_t counted_at;
	bool first_unknown;  // it was found by a record, after it had begun to run
	uint64_t active;     // on a CPU or in the run queue, until then
	bool has_blocked;    // at any time
	uint64_t ran_since;  // on a CPU since then, by the switch records
	uint64_t preempted;  // in the run queue after losing the CPU, by the switch records
	uint64_t woken;	     // the rest of the time in the run queue
	uint64_t blocked;    // that has been written
	int64_t cpu_owed;    // time on a CPU that no sample stands for
	uint64_t queue_owed; // the part of `preempted` that has not been written
	// For each kind of wall-clock time, what is left over from its last whole period.
	uint64_t running_rest, queued_rest, blocked_rest;
};

struct pfz_watched {
	pid_t pid, tid;
	char name[16]; // as the reader knows it, for a thread without events
	bool has_events;
	bool is_described; // without events: the reader knows its code
	bool moved;	   // it may have run since it was last looked at
	bool closed;	   // all its time has been written
	enum pfz_turn turn;
	uint64_t turn_since, woke_at;
	uint64_t found_at, ended_at; // the second is 0 while it lives
	int counts_fd, call_fd;	     // kept open while there are descriptors to spare; or -1

	struct pfz_snapshot *sample; // its last on a CPU, or NULL
	struct pfz_wait wait;
	struct pfz_account account;
	struct pfz_rhythm rhythm;
	struct pfz_trail trail;
	pid_t inner_tid; // in its own pid namespace; or 0, if that has not been read

	// For locks.c:
	uint64_t
		lock_owed[2]; // time that it waited while the holder ran, and while that waited too

	// For spawns.c:
	bool is_new;		     // it was started during the recording
	uint64_t unplaced_spawns[2]; // threads and processes that it has started, and has no stack
				     // for
	uint64_t spawned_at;

	// For rings.c, which gives an event of its own to a thread that keeps starting others:
	pid_t creator;
	unsigned children_ended;
	int own_event; // or -1

	VEC(uint64_t) event_ids; // for drain.c: by ring, the event whose samples count

	// For tracer.c:
	uint64_t traced_at, found_running, traced_in_kernel;
};

// Set the first group, and leave the rest zero.
struct pfz_threads {
	const struct pfz_plan *plan;
	struct pfz_family *family;
	struct pfz_stream *stream;
	int notices;
	int last_spare_fd; // descriptors above this one are not kept open

	VEC(struct pfz_watched *) all;
	struct pfz_map by_tid;
	uint64_t started_at;
	uint64_t round_due; // when the latest round was meant to begin
	unsigned seed;
	struct pfz_pythons pythons;

	// For accounts.c:
	uint64_t cpu_known; // the CPU time of all threads that has been counted
	int64_t cpu_rest;   // what threads left owing when they ended, if less than a period
	uint64_t lost_at;   // when the kernel last dropped samples, or 0
};

// The newest thread with that id, which may have ended; or NULL.
struct pfz_watched *pfz_threads_find(const struct pfz_threads *threads, pid_t tid);
struct pfz_watched *pfz_threads_add(struct pfz_threads *threads, pid_t pid, pid_t tid,
				    uint64_t time);
// Tells the user something at once.
PFZ_PRINTF(2, 3) void pfz_threads_notice(const struct pfz_threads *threads, const char *fmt, ...);
// A random number below `limit`.
uint64_t pfz_threads_random(struct pfz_threads *threads, uint64_t limit);
// Releases the threads that are `closed`.
void pfz_threads_prune(struct pfz_threads *threads);
// Appends the family's threads that are not in the table, each as its pid and then its tid.
void pfz_threads_list_new(const struct pfz_threads *threads, struct pfz_pids *found);
// Adds those of them that are still not in the table, and are not ending.
void pfz_threads_adopt(struct pfz_threads *threads, const struct pfz_pids *found);

// The thread's id in its own pid namespace.
pid_t pfz_thread_inner_id(struct pfz_watched *thread);
// Whether its process runs a CPython whose frames can be read.
bool pfz_thread_runs_python(struct pfz_threads *threads, const struct pfz_watched *thread);
// Reads the Python frames of a thread that runs, for its trail.
void pfz_thread_follow_python(struct pfz_threads *threads, struct pfz_watched *thread);
// Adds its Python frames, if it has any, to the snapshot of a thread that is blocked or stopped.
// `flags` are of enum pfz_python_flag. Gives the id of the innermost location, or 0.
uint32_t pfz_thread_add_python(struct pfz_threads *threads, struct pfz_watched *thread,
			       unsigned flags, struct pfz_snapshot **stack);

// These two return false if the thread has ended, or may not be read.
bool pfz_thread_counts(const struct pfz_threads *threads, struct pfz_watched *thread,
		       struct pfz_schedule *counts);
bool pfz_thread_call(const struct pfz_threads *threads, struct pfz_watched *thread,
		     struct pfz_call *call);
// Tells the reader of a new name, library or exec, if the thread has no events to report them.
void pfz_thread_describe(struct pfz_threads *threads, struct pfz_watched *thread);
// Writes a sample of the thread. If the credit has no time, it gets that of the stack.
void pfz_thread_write(struct pfz_threads *threads, const struct pfz_watched *thread,
		      const struct pfz_snapshot *stack, struct pfz_credit credit);

#endif
