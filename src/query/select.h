// Making the profile that a view shows, from the stacks that matched.
#ifndef PFZ_QUERY_SELECT_H
#define PFZ_QUERY_SELECT_H

#include "profile/waits.h"
#include "query/matcher.h"

// Beside enum pfz_frame_flag, and only in a profile of PFZ_SCOPE_MARKED.
#define PFZ_FRAME_MATCHED (1U << 30)

enum pfz_scope {
	PFZ_SCOPE_STACKS,  // the matching stacks, whole
	PFZ_SCOPE_MARKED,  // the same, with PFZ_FRAME_MATCHED on the frames of the match
	PFZ_SCOPE_CALLERS, // their frames above the match
	PFZ_SCOPE_CALLEES, // their frames below the match
	PFZ_SCOPE_MISSES,  // the other stacks, whole
};

struct pfz_rename {
	struct pfz_regex *pattern;
	const char *replacement;
};

struct pfz_selection {
	enum pfz_scope scope;
	// By stack. NULL matches every stack, and all its frames count as callers and as callees.
	const struct pfz_match_range *ranges;
	const char *stand_in; // one frame in place of the match, beside its callers or callees
	const struct pfz_rename *renames; // a frame whose name becomes empty is left out
	size_t rename_count;
	// If not NULL, it has room for every stack. It gets, for each stack of the new profile, the
	// number of a stack that it was made from.
	uint32_t *origins;
};

// Whether pfz_select() would give a mere copy.
bool pfz_selects_all(const struct pfz_selection *selection);
// A new profile with the same events, under the same ids; or NULL.
struct pfz_profile *pfz_select(const struct pfz_profile *from,
			       const struct pfz_selection *selection, struct pfz_error *err);
// The same for the stacks whose state comes before `first_left_out`.
struct pfz_profile *pfz_select_states(const struct pfz_profile *from, enum pfz_state first_left_out,
				      struct pfz_error *err);

#endif
