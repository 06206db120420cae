// What the options of a recording ask of the built-in sampler, if it can serve them at all.
#ifndef PFZ_RECORD_PLAN_H
#define PFZ_RECORD_PLAN_H

#include <linux/perf_event.h>

#include <pfz/record.h>

#define PFZ_DEFAULT_FREQUENCY 999 // off the beat of millisecond timers
#define PFZ_MAX_DUMP 65528
#define PFZ_MAX_NOTICE 2048 // bytes

struct pfz_plan {
	bool needs_perf; // then nothing else is set
	const char *event;
	uint32_t type;
	uint64_t config;
	bool user_only;	      // the kernel is not sampled
	bool kernel_unwanted; // because the event's name says so, and not for lack of permission
	bool traces;	      // ptrace takes the samples of running threads
	bool reads_python;    // the frames of CPython are read from memory
	unsigned frequency;
	bool dwarf;
	uint32_t dump;	// bytes of each stack to copy; 0 leaves that to the sampler
	uint16_t depth; // of a chain of frame pointers; 0 leaves that to the kernel
	// The time that a sample stands for, in nanoseconds:
	uint64_t cpu_period;   // or 0, for an event that does not count time
	uint64_t wall_period;  // or 0, without `wall`
	uint64_t round_period; // between two looks at each thread through /proc
};

bool pfz_plan_make(struct pfz_plan *plan, const struct pfz_record_options *options,
		   struct pfz_error *err);
// The event as the kernel is asked for it.
struct perf_event_attr pfz_plan_attr(const struct pfz_plan *plan);

#endif
