// A table of rewrites whose patterns are compiled when first needed.
#ifndef PFZ_REDACT_PATTERNS_H
#define PFZ_REDACT_PATTERNS_H

#include "base/regex.h"

#define PFZ_MAX_REWRITES 32

// The endings of files that hold a program's source, for use inside a pattern.
#define PFZ_SCRIPT_ENDINGS "[cm]?js|jsx|tsx?|py[cwx]?|rb|erb|php|lua|luac|jl|smx|wasm|html?|vue"

struct pfz_rewrite {
	const char *pattern, *replacement;
	const char *marks; // if given, every match has one of these bytes; they only save time
};

// Set `table`, which has at most PFZ_MAX_REWRITES rows, and leave the rest zero.
struct pfz_patterns {
	const struct pfz_rewrite *table;
	struct pfz_regex *compiled[PFZ_MAX_REWRITES];
};

void pfz_patterns_fini(struct pfz_patterns *patterns);
// If the row matches, sets `out` to `text` with every match replaced; else leaves `out` alone.
// A failure is a miss that is recorded in `fault`, after which every row misses.
bool pfz_patterns_rewrite(struct pfz_patterns *patterns, size_t row, const char *text,
			  struct pfz_buf *out, struct pfz_error *fault);

static inline void pfz_buf_swap(struct pfz_buf *one, struct pfz_buf *other)
{
	struct pfz_buf was = *one;
	*one = *other;
	*other = was;
}

#endif
