// Matchers: patterns over the frames of a stack, in the language that pfopen(1) describes.
#ifndef PFZ_QUERY_MATCHER_H
#define PFZ_QUERY_MATCHER_H

#include "base/regex.h"
#include "profile/profile.h"

#define PFZ_MAX_MATCHER_PATTERNS 64 // so that what a frame matches fits one word
#define PFZ_MAX_MATCHER_TERMS 256

enum pfz_term_kind {
	PFZ_TERM_FRAME,	 // {re}: `left` is the pattern
	PFZ_TERM_ANY,	 // .
	PFZ_TERM_THEN,	 // left,right
	PFZ_TERM_EITHER, // left/right
	PFZ_TERM_NOT,	 // !left
	PFZ_TERM_SKIP,	 // ..right, or !left..right where `left` is not PFZ_NONE
};

struct pfz_term {
	enum pfz_term_kind kind;
	uint32_t left, right;
};

struct pfz_matcher {
	VEC(struct pfz_regex *) patterns;
	VEC(struct pfz_term) terms; // operands come before their operator, and the whole is last
	bool negates;		    // it depends on what is absent from a stack
};

// The frames of a match, as depths: `start` frames are above it, and `end` are not below it.
struct pfz_match_range {
	uint32_t start, end;
};

#define PFZ_MISS ((struct pfz_match_range){ PFZ_NONE, PFZ_NONE })

enum pfz_search {
	PFZ_SEARCH_FIRST,     // the outermost match, as a query takes it
	PFZ_SEARCH_INNERMOST, // of all matches, the one that ends nearest to the leaf
};

// `matcher` starts zeroed, and is safe to release whatever happens. An error has a caret.
bool pfz_matcher_parse(struct pfz_matcher *matcher, const char *text, struct pfz_error *err);
void pfz_matcher_fini(struct pfz_matcher *matcher);

// Fills in a range for each of the profile's stacks. The time is at most the number of terms times
// the sum of the stacks' depths.
bool pfz_matcher_run(const struct pfz_matcher *matcher, const struct pfz_profile *profile,
		     enum pfz_search search, struct pfz_match_range *ranges, struct pfz_error *err);

// Whether a frame's name, or else its alias, contains a match.
enum pfz_match pfz_function_find(struct pfz_regex *regex, const struct pfz_profile *profile,
				 uint32_t frame, struct pfz_error *err);

static inline bool pfz_range_matched(struct pfz_match_range range)
{
	return range.start != PFZ_NONE;
}

#endif
