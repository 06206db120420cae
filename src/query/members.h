// What is kept of each of many profiles, to list them and to find those that differ from the rest.
// It is a few figures for each function, and no stacks.
#ifndef PFZ_QUERY_MEMBERS_H
#define PFZ_QUERY_MEMBERS_H

#include "profile/quality.h"
#include "query/alike.h"
#include "query/tally.h"

// Beside enum pfz_thread_flag: these stacks were sampled in the kernel, whatever rules leave of
// them.
#define PFZ_THREAD_IN_KERNEL (1U << 30)

// Which parts count is known only when all profiles have been seen: see alike.h.
enum pfz_part_kind {
	PFZ_PART_TOTAL,
	PFZ_PART_SELF,
	PFZ_PART_INLINED, // the self weight of what is inlined into the function
	PFZ_PART_KINDS
};

struct pfz_part {
	uint32_t frame;
	float weight;
	uint16_t event;
	uint8_t kind;
	bool in_kernel;
};

struct pfz_member {
	const char *name, *event_name, *unit;
	char *notes;
	struct pfz_quality quality;
	uint32_t event;		       // or PFZ_NONE, if it lacks the one that is shown
	struct pfz_tally all, matched; // of that event, and so is the next
	struct pfz_tally whole;	       // what shares are of
	VEC(struct pfz_part) parts;    // of every event
};

struct pfz_members {
	VEC(const struct pfz_member *) list;
	const struct pfz_profile *names; // holds the frames of their parts
	const struct pfz_alike *alike;
	bool self_only; // their stacks are not alike enough to compare totals
};

// Sets PFZ_THREAD_IN_KERNEL where it applies.
bool pfz_mark_kernel_stacks(struct pfz_profile *profile, struct pfz_error *err);
// Makes the parts of a profile that is so marked. Their frames are put in `names`.
bool pfz_member_fill(struct pfz_member *member, struct pfz_profile *names,
		     const struct pfz_profile *profile, bool by_samples, struct pfz_error *err);

static inline bool pfz_marked_in_kernel(const struct pfz_profile *profile,
					const struct pfz_stack *stack)
{
	return profile->threads.at[stack->thread].flags & PFZ_THREAD_IN_KERNEL;
}

#endif
