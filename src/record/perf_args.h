// The command line of `perf record`.
#ifndef PFZ_RECORD_PERF_ARGS_H
#define PFZ_RECORD_PERF_ARGS_H

#include <pfz/record.h>

#include "record/family.h"

// What we ask for but can do without, where perf, the kernel or the machine lacks it.
enum pfz_perf_extra {
	PFZ_EXTRA_BUILD_IDS = 1 << 0, // in each mapping, as a pipe has no table of them
	PFZ_EXTRA_NO_BPF = 1 << 1,    // no thread for BPF events, which delays the end by a second
	PFZ_EXTRA_LARGE_BUFFER = 1 << 2,  // more than perf's 512 KiB for each CPU
	PFZ_EXTRA_KERNEL_CHAINS = 1 << 3, // the kernel's part of each stack
	PFZ_EXTRA_ALL = (1 << 4) - 1,
};

struct pfz_perf_args {
	const char *words[32]; // ended by NULL
	size_t count;
	char frequency[16], pages[24];
	struct pfz_buf pids;
};

// Fills the zeroed `args`, to record the family. Release `args->pids` afterwards.
void pfz_perf_args_build(struct pfz_perf_args *args, const struct pfz_record_options *options,
			 unsigned extras, const struct pfz_family *family);

#endif
