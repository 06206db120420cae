// What the built-in sampler adds to perf's stream format. `record` writes it and `engine` reads it.
// It exists only in the pipe between the two, and is no file format.
#ifndef PFZ_BASE_SAMPLED_H
#define PFZ_BASE_SAMPLED_H

#include <stdint.h>

// The type of each event that the sampler works out for itself, such as `wall`. The event's
// `config` is one of the units below.
#define PFZ_SAMPLER_EVENT 0x70667a00U

enum pfz_sampled_unit {
	PFZ_SAMPLED_WALL,
	// Events with these units are derived, and their samples repeat the stacks of others.
	PFZ_SAMPLED_TIME,
	PFZ_SAMPLED_COUNT,
	PFZ_SAMPLED_BYTES,
};

// What a thread was doing. Each but the first becomes a marker frame at the end of the stack, and
// the sample may have no stack before that marker.
enum pfz_activity {
	PFZ_ACTIVITY_RUNNING,
	PFZ_ACTIVITY_IN_KERNEL, // running in a kernel that may not be sampled
	PFZ_ACTIVITY_UNSAMPLED, // running, at a time that no sample covers
	PFZ_ACTIVITY_RUNNABLE,	// waiting for a CPU
	PFZ_ACTIVITY_BLOCKED,	// for a reason that is none of the following
	PFZ_ACTIVITY_LOCK,
	PFZ_ACTIVITY_IO,
	PFZ_ACTIVITY_SLEEP,
	PFZ_ACTIVITY_POLL,
	PFZ_ACTIVITY_CHILD,
	// These end the stacks of the events that say who is to blame.
	PFZ_ACTIVITY_HELD_BY,
	PFZ_ACTIVITY_LIKELY_HELD_BY,
	PFZ_ACTIVITY_DEADLOCKED,
	PFZ_ACTIVITY_BEHIND_DEADLOCK,
	PFZ_ACTIVITY_NEW_THREAD,
	PFZ_ACTIVITY_NEW_PROCESS,
	PFZ_ACTIVITY_GROWING,
	PFZ_ACTIVITY_COUNT,
};

// The bits of a sample's `misc` that the kernel leaves unused.
#define PFZ_MISC_PERIODS (1 << 3) // it counts as one sample for each period in its weight
#define PFZ_ACTIVITY_SHIFT 4
#define PFZ_ACTIVITY_MASK 127
#define PFZ_MISC_JOINS_NEXT (1 << 11) // its stack goes on the leaf end of the next sample's
#define PFZ_MISC_LONG_WAIT (1 << 12)  // one wait of a second, or of nearly all a shorter recording
#define PFZ_MISC_SAMPLER_BITS 0x1ff8

#define PFZ_UNKNOWN_REGISTER UINT64_MAX

// A line of a Python function whose name has been proven. These records have ids in their order,
// from 1, and the id 0 stands for code without such proof. Each has a 32-bit line number or 0, a
// 32-bit 1 if the function is of the standard library, its name, and the path of its file.
#define PFZ_RECORD_PYTHON_LOCATION 0x7067

// A sample may go on, after its stack dump, with 32-bit words: the number of its Python frames,
// these flags, and the frames from the innermost on. A frame is twice the id of its location, plus
// one if it is the outermost that one call of the interpreter's loop runs.
enum pfz_python_flag {
	PFZ_PYTHON_CUT = 1 << 0, // the outermost frames are missing
	PFZ_PYTHON_AWAITS_GIL = 1 << 1,
	PFZ_PYTHON_WITHOUT_GIL = 1 << 2, // it runs, and does not hold the GIL
};

// The stream's last record. Times are nanoseconds.
#define PFZ_RECORD_TIMES 0x7066
struct pfz_times {
	uint64_t elapsed;
	uint64_t busy;	       // the part of that in which some thread had a CPU
	uint64_t queued;       // and that in which none had, but one was waiting for it
	uint64_t user, kernel; // CPU time, over all threads
	uint64_t traced;       // 1 if running threads were sampled through ptrace
	// What could not be watched:
	uint64_t refused;	       // 1 if nothing was allowed to sample running threads
	uint64_t threads_over_limit;   // threads for whose perf events no descriptors were left
	uint64_t unreadable_processes; // processes whose maps or stacks could not be read
	uint64_t throttles;	       // times that the kernel paused an event for its cost
	uint64_t unknown_python;       // 1 if a process ran a CPython whose frames we cannot read
};

#endif
