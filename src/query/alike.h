// Making profiles comparable.
//
// Two recordings of the same code differ by who made them and how: one may have no samples in the
// kernel, no names there, or no inline frames. Every profile is surveyed first, and then each is
// reduced to what all of them have.
#ifndef PFZ_QUERY_ALIKE_H
#define PFZ_QUERY_ALIKE_H

#include "profile/profile.h"

// Zeroed, it reduces nothing.
struct pfz_alike {
	bool no_kernel;	      // samples in the kernel are left out
	bool no_kernel_names; // all of the kernel is one function
	bool no_inlines;      // in some module; pfz_alike_settle() finds out

	struct pfz_intern names;
	struct pfz_map hosts;	  // a function that others are inlined into, and its module
	struct pfz_map flat;	  // functions of modules that have no inline frames
	struct pfz_map flattened; // the modules that lose theirs
};

void pfz_alike_fini(struct pfz_alike *alike);
// Notes where `profile` has inline frames, and where it has none.
void pfz_alike_survey(struct pfz_alike *alike, const struct pfz_profile *profile);
void pfz_alike_settle(struct pfz_alike *alike);
// Whether the frame's module loses its inline frames.
bool pfz_alike_flattens(const struct pfz_alike *alike, const struct pfz_profile *profile,
			uint32_t frame);
// Only `event` loses its samples in the kernel. Events keep their ids.
bool pfz_alike_reduce(const struct pfz_alike *alike, struct pfz_profile *profile, uint32_t event,
		      struct pfz_error *err);

// A policy numbers threads by weight, so "thread-1" of two profiles need not be one thread. Makes
// one "thread-*" of each program's numbered threads, unless no side has more than one of them.
bool pfz_pool_numbered_threads(struct pfz_profile *after, struct pfz_profile *before, bool *pooled,
			       struct pfz_error *err);
bool pfz_thread_is_numbered(const struct pfz_profile *profile, const struct pfz_thread *thread);

static inline bool pfz_frame_in_kernel(const struct pfz_profile *profile, uint32_t frame)
{
	return (pfz_frame_module(profile, frame)->flags & PFZ_MODULE_KERNEL) ||
	       profile->frames.at[frame].origin == PFZ_ORIGIN_KERNEL;
}

static inline bool pfz_stack_in_kernel(const struct pfz_profile *profile,
				       const struct pfz_stack *stack)
{
	return stack->node != PFZ_ROOT &&
	       pfz_frame_in_kernel(profile, profile->tree.nodes.at[stack->node].key);
}

#endif
