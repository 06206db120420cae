// What a profile says about its run, its quality and its redaction. Strings are the profile's ids.
#ifndef PFZ_PROFILE_ABOUT_H
#define PFZ_PROFILE_ABOUT_H

#include <stdbool.h>
#include <stdint.h>

// What only the reader can know. Truncated and unnamed shares are measured from the stacks.
enum pfz_figure {
	PFZ_FIGURE_LOST,	     // samples that the kernel dropped
	PFZ_FIGURE_CUT_BY_DUMP,	     // stacks that were longer than the copy that perf took
	PFZ_FIGURE_CUT_BY_DEPTH,     // frame-pointer chains that the kernel's limit ended
	PFZ_FIGURE_BROKEN_CHAIN,     // frame-pointer chains that ran into data
	PFZ_FIGURE_NO_UNWIND_INFO,   // stacks that stopped in code with no unwind table at hand
	PFZ_FIGURE_NO_CHAIN,	     // samples recorded without a call chain
	PFZ_FIGURE_CUT_INPUTS,	     // recordings that were killed or cut short
	PFZ_FIGURE_SKIPPED_LINES,    // lines of text that could not be read
	PFZ_FIGURE_CUT_IN_JIT,	     // stack dumps that could not be unwound past JIT code
	PFZ_FIGURE_UNVERIFIED_FILES, // binaries that gave names, but may not be the builds that ran
	PFZ_FIGURE_UNREADABLE_FILES, // binaries that were there, but could not be opened
	// Whole percentages of a recording's time, which add up to 100 for each recording.
	PFZ_FIGURE_ON_CPU,
	PFZ_FIGURE_RUNNABLE, // no thread had a CPU, but one was waiting for it
	PFZ_FIGURE_WAITING,  // all were blocked
	PFZ_FIGURE_UNSAMPLED_KERNEL,
	PFZ_FIGURE_TRACED,	    // recordings that were sampled through ptrace
	PFZ_FIGURE_CUT_BY_MAX_DUMP, // those of CUT_BY_DUMP that no larger copy could mend
	// What the built-in sampler could not watch:
	PFZ_FIGURE_REFUSED, // recordings in which nothing was allowed to sample running threads
	PFZ_FIGURE_THREADS_OVER_LIMIT,	 // threads for whose perf events no descriptors were left
	PFZ_FIGURE_UNREADABLE_PROCESSES, // processes whose maps or stacks could not be read
	PFZ_FIGURE_THROTTLED,	// recordings in which the kernel paused the sampling for its cost
	PFZ_FIGURE_CUT_IN_WAIT, // stacks of blocked threads that needed a register which is not
				// told
	PFZ_FIGURE_UNKNOWN_PYTHON, // recordings of a CPython whose frames could not be read
	PFZ_FIGURE_GUESSED_COUNTS, // tables or texts whose numbers of samples were made up
	PFZ_FIGURE_COUNT,
};

// Each figure's name in a manifest and in JSON output.
extern const char *const pfz_figure_keys[PFZ_FIGURE_COUNT];

// A report that gives percentages, and no way to tell its number of samples, is given this many.
// Older bundles show that only by a multiple of it, and not by PFZ_FIGURE_GUESSED_COUNTS.
#define PFZ_NOMINAL_SAMPLES 10000

struct pfz_about {
	uint32_t arch, kernel_release, cpu_model;
	uint64_t duration_ns; // or 0
	uint64_t figures[PFZ_FIGURE_COUNT];
	bool approximate; // made from rounded percentages
	bool imported;	  // some of it came from another profiler's output

	uint32_t policy; // the built-in policy that redaction started from; none in a raw profile
	bool policy_changed; // by a setting or a rule
	uint64_t removed;    // a bit for each enum pfz_removal that took something out
	uint32_t note;	     // the sender's words, a line for each note

	// These only word the sender's advice. A safe profile has no field for them.
	unsigned mapped_runtimes; // a bit for each enum pfz_runtime
	bool own_recording; // pfz made the recording, so perf's options are out of the user's reach
};

#endif
