// From one sample to the frames of its stack.
//
// A word becomes a frame only if it lies in executable code of the sampled process, or of the
// kernel. The stack ends at the first that does not, and that word goes no further than this.
#ifndef PFZ_ENGINE_STACKS_WALK_H
#define PFZ_ENGINE_STACKS_WALK_H

#include "engine/stacks/walker.h"

#define MAX_SCOUTS 32

// How the user part of a stack ended.
enum perf_ending {
	ENDING_WHOLE,
	ENDING_CUT_BY_DUMP,
	ENDING_CUT_BY_DEPTH,
	ENDING_BROKEN_CHAIN,
	ENDING_NO_UNWIND_INFO,
	ENDING_IN_JIT,
	ENDING_IN_WAIT, // at a register that the kernel does not tell of a blocked thread
	ENDING_NO_CHAIN,
	ENDING_SHORT, // for some other reason
};

// Adds the job's stack to `frames`. False if the sample cannot be decoded. The job must be among
// those that were scouted last.
bool perf_walk(struct perf_walker *walker, const struct perf_job *job, struct pfz_error *err);
// Unwinds the stack dumps of up to MAX_SCOUTS jobs in step, as far as the usual rules allow.
void perf_walk_scout(struct perf_walker *walker, const struct perf_job *jobs, size_t count);

// Takes a stale word off `rest`, the chain after `pc`, if that is powerpc's. Where it must take the
// caller before that word too, it returns the caller's site.
const struct pfz_site *perf_walk_powerpc_link(struct perf_walker *walker, uint64_t pc,
					      struct cursor *rest);
// Gives `unwinder` the frame pointer that it lacks, if that can be found beyond doubt.
bool perf_walk_find_frame(const struct perf_walker *walker, struct pfz_unwinder *unwinder);
// Adds the frames that a scout found in the sample's copy of the stack, if it found them all.
bool perf_walk_trail(struct perf_walker *walker, enum perf_ending *ending);
// Unwinds the sample's copy of the stack. False if it has not the registers for that.
bool perf_walk_dump(struct perf_walker *walker, enum perf_ending *ending);

#endif
