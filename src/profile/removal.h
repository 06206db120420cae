// The kinds of thing that a policy can take out. A bundle lists the kinds that applied, but never
// the rules or how many names they matched, because a rule may spell out the very name that it
// hides.
#ifndef PFZ_PROFILE_REMOVAL_H
#define PFZ_PROFILE_REMOVAL_H

#include "profile/profile.h"

enum pfz_removal {
	PFZ_REMOVED_PARAMETERS,
	PFZ_REMOVED_TEMPLATE_LITERALS,
	PFZ_REMOVED_TEMPLATE_ARGUMENTS,
	PFZ_REMOVED_PSEUDONYMS,
	PFZ_REMOVED_FUNCTION_STARTS,
	PFZ_REMOVED_BUILD_IDS,
	PFZ_REMOVED_KERNEL_NAMES,
	PFZ_REMOVED_BPF_NAMES,
	PFZ_REMOVED_JIT_NAMES,
	PFZ_REMOVED_JIT_SOURCES,
	PFZ_REMOVED_THREAD_NAMES,
	PFZ_REMOVED_PROGRAM_NAMES,
	PFZ_REMOVED_OTHER_PROGRAMS,
	PFZ_REMOVED_RARE_STACKS,
	PFZ_REMOVED_RECURSION,
	PFZ_REMOVED_EVENT_NAMES,
	PFZ_REMOVED_PERIODS,
	PFZ_REMOVED_EXACT_AMOUNTS,
	PFZ_REMOVED_RUN_DETAILS,
	PFZ_REMOVED_PRIVATE_TEXT,
	PFZ_REMOVED_HIDDEN_FRAMES,
	PFZ_REMOVED_FOLDED_CALLS,
	PFZ_REMOVED_DROPPED_STACKS,
	PFZ_REMOVED_ODD_TEXT,
	PFZ_REMOVED_NOTE,
	PFZ_REMOVED_LOCATIONS,
	PFZ_REMOVED_COUNT,
};

#define PFZ_REMOVAL_BIT(kind) (1ULL << (kind))

struct pfz_removal_text {
	const char *key;   // in a manifest and in JSON output
	const char *words; // for people
};

extern const struct pfz_removal_text pfz_removals[PFZ_REMOVED_COUNT];

// The kinds of `removed` to tell people of. "Build-ids" would be untrue while `profile` has any.
uint64_t pfz_removals_to_tell(const struct pfz_profile *profile, uint64_t removed);

#endif
