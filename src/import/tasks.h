// Samples by process and thread, held back until it is known whether the input is system-wide.
#ifndef PFZ_IMPORT_TASKS_H
#define PFZ_IMPORT_TASKS_H

#include "base/span.h"
#include "profile/profile.h"

struct pfz_task {
	uint32_t program; // a string of the profile, or PFZ_NO_TEXT where the input has none
	uint32_t name;
	uint32_t pid; // or PFZ_NONE
};

// Set `profile` and leave the rest zero. Failures are the profile's faults.
struct pfz_tasks {
	struct pfz_profile *profile;
	bool system_wide; // the reader has seen evidence of its own
	bool by_cpu;	  // samples name their CPU, as they do in a system-wide recording
	bool attached;	  // the input says that it was taken of given processes
	bool is_folded; // its threads have no program, and a stack's first frame may stand for the
			// thread
	bool data_mapped;    // perf knew where variables lie, and did not check its call chains
	bool names_are_keys; // the tasks' names are keys of a map, which may hold any data
	uint32_t command;    // the thread name of the recorded command, or PFZ_NO_TEXT

	struct pfz_intern ids;
	VEC(struct pfz_stack) stacks;
	struct pfz_map stack_ids;
};

// Whether `name` is that of the idle task, or of one of the kernel's common threads.
bool pfz_is_kernel_thread(struct span name);

void pfz_tasks_fini(struct pfz_tasks *tasks);
uint32_t pfz_tasks_add(struct pfz_tasks *tasks, struct pfz_task task);
// As pfz_profile_count(), with a task in place of the thread.
void pfz_tasks_count(struct pfz_tasks *tasks, struct pfz_stack stack);
// Moves all the counts into the profile.
void pfz_tasks_flush(struct pfz_tasks *tasks);

#endif
