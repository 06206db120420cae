// A kernel may write a sample's user frames later, in a record of their own. Where perf has not
// joined the two, the sample's chain ends in a cookie that the later record repeats.
#ifndef PFZ_IMPORT_SCRIPT_DEFERRED_H
#define PFZ_IMPORT_SCRIPT_DEFERRED_H

#include "import/tasks.h"

// The samples that wait. Zeroed, it is empty. Failures are the profile's faults.
struct pfz_deferred {
	VEC(struct pfz_waiting_sample) samples;
	VEC(uint32_t) frames;
	struct pfz_map latest; // by cookie
	size_t waiting;
};

void pfz_deferred_fini(struct pfz_deferred *deferred);
// Holds back `sample`, whose `count` frames so far are listed from the leaf outwards.
void pfz_deferred_hold(struct pfz_deferred *deferred, struct pfz_tasks *tasks, uint64_t cookie,
		       struct pfz_stack sample, const uint32_t *frames, size_t count);
// Counts the samples that wait for `cookie`, below the stack `callers`.
void pfz_deferred_join(struct pfz_deferred *deferred, struct pfz_tasks *tasks, uint64_t cookie,
		       uint32_t callers);
// Counts all that still wait, with the frames that they have.
void pfz_deferred_flush(struct pfz_deferred *deferred, struct pfz_tasks *tasks);

#endif
