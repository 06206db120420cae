// Rebuilding a call tree from a plan for each frame and thread. Weight moves, and none is lost.
//
// Call pfz_reshape_init(), plan the threads, call pfz_reshape_reach(), plan each frame that it
// found to be used, and call pfz_reshape_run(). What no kept stack reaches is never looked at.
#ifndef PFZ_RULES_RESHAPE_H
#define PFZ_RULES_RESHAPE_H

#include "rules/verdict.h"

struct pfz_frame_plan {
	uint32_t frame; // in the new profile; PFZ_NONE hides it
	bool used;
	bool fold, drop;
	bool once; // a run of this frame is merged into one
};

struct pfz_thread_plan {
	uint32_t thread;     // in the new profile
	const char *instead; // a marker that stands for each of its stacks, or NULL
};

struct pfz_reshape {
	const struct pfz_profile *from;
	struct pfz_frame_plan *frames;
	struct pfz_thread_plan *threads;
	uint32_t *events;    // the same ids, unless changed
	const char *emptied; // the marker for a stack that loses all of its frames
	bool collapse_recursion;
	// The events in which pruning goes by weight: `min_samples` is thousandths of it. Or NULL.
	bool (*goes_by_share)(const struct pfz_profile *profile, const struct pfz_event *event);
	// The stacks that pruning leaves whole. Or NULL.
	bool (*spares)(const struct pfz_profile *profile, const struct pfz_stack *stack);
	uint64_t removed; // afterwards, a bit for each enum pfz_removal that happened

	uint8_t *states;
};

#define AUTO_RESHAPE AUTO(pfz_reshape_fini)

void pfz_reshape_init(struct pfz_reshape *plan, const struct pfz_profile *from);
void pfz_reshape_fini(struct pfz_reshape *plan);
void pfz_reshape_reach(struct pfz_reshape *plan);
// Plans the folding and dropping that `verdict` asks for. True if the frame itself stays.
bool pfz_reshape_obey(struct pfz_frame_plan *frame, const struct pfz_verdict *verdict);
bool pfz_reshape_run(struct pfz_reshape *plan, struct pfz_profile *to, struct pfz_error *err);

// Folds each call with fewer than `min_samples` into its caller, counting within one event and one
// program, and whatever the locations. Each location with fewer goes too, with those below it.
// Then, if folding or dropping has left anything that no stack uses, replaces `*profile` by a copy
// without it.
bool pfz_reshape_prune(struct pfz_reshape *plan, struct pfz_profile **profile, uint64_t min_samples,
		       struct pfz_error *err);

#endif
