// What the built-in sampler adds to perf's stream format. `record` writes it and `engine` reads it.
// It exists only in the pipe between the two, and is no file format.
#ifndef PFZ_BASE_SAMPLED_H
#define PFZ_BASE_SAMPLED_H

#include <stdint.h>

// The type of the event `wall`. A sample's period is a whole multiple of the event's, and the
// sample counts as that many.
#define PFZ_WALL_EVENT 0x70667a00U

// What a thread was doing, in the `misc` of a sample of `wall`.
enum pfz_activity {
	PFZ_ACTIVITY_RUNNING,
	PFZ_ACTIVITY_IN_KERNEL, // running where it may not be sampled, so with no stack
	PFZ_ACTIVITY_RUNNABLE,	// waiting for a CPU; it has a stack only where that is known
	PFZ_ACTIVITY_BLOCKED,	// for a reason that is none of the following
	PFZ_ACTIVITY_LOCK,
	PFZ_ACTIVITY_IO,
	PFZ_ACTIVITY_SLEEP,
	PFZ_ACTIVITY_POLL,
	PFZ_ACTIVITY_CHILD,
	PFZ_ACTIVITY_COUNT,
	// Running, but ptrace never caught it at that. This alone is also in samples of CPU time.
	PFZ_ACTIVITY_MISSED,
};

#define PFZ_ACTIVITY_SHIFT 8
#define PFZ_ACTIVITY_MASK 15
#define PFZ_MISC_LONG_WAIT (1 << 12) // one wait of a second, or of most of a shorter recording

#define PFZ_UNKNOWN_REGISTER UINT64_MAX

// The stream's last record. Times are nanoseconds.
#define PFZ_RECORD_TIMES 0x7066
struct pfz_times {
	uint64_t elapsed;
	uint64_t busy;	       // the part of that in which some thread had a CPU
	uint64_t queued;       // and that in which none had, but one was waiting for it
	uint64_t user, kernel; // CPU time, over all threads
	uint64_t traced;       // 1 if running threads were sampled through ptrace
};

#endif
