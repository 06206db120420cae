// What is left of one name, by its origin and the policy's settings. Cleaning it again changes
// nothing.
#ifndef PFZ_REDACT_CLEAN_H
#define PFZ_REDACT_CLEAN_H

#include "redact/policy.h"
#include "redact/scrub.h"

enum pfz_shape {
	PFZ_SHAPE_PLAIN,    // it is only scrubbed
	PFZ_SHAPE_ROOT,	    // the same, for a thread's name from imported text
	PFZ_SHAPE_SYMBOL,   // a compiled function
	PFZ_SHAPE_IMPORTED, // the same, as another profiler printed it: only an identifier stays
	PFZ_SHAPE_JIT,
};

// A failure stays in `fault`.
struct pfz_cleaner {
	const struct pfz_policy *policy;
	struct pfz_scrubber scrubber;
	struct pfz_patterns jit_shapes, rewrites;
	struct pfz_error fault;

	// Of the last name:
	struct pfz_buf name;	   // the result, which may be empty
	struct pfz_buf unscrubbed; // as it was before scrubbing, if that changed it; else empty
	uint64_t removed;	   // a bit for each enum pfz_removal
	const char *caught;	   // what scrubbing caught, or NULL

	struct pfz_buf spare;
};

void pfz_cleaner_init(struct pfz_cleaner *cleaner, const struct pfz_policy *policy,
		      const struct pfz_profile *raw);
void pfz_cleaner_fini(struct pfz_cleaner *cleaner);
// Returns the result, which lives until the next call.
const char *pfz_clean(struct pfz_cleaner *cleaner, const char *name, enum pfz_shape shape,
		      enum pfz_text_kind kind);
// Whether `name`, of which `clean` is left, shows that its code was made at run time. The program
// may then have made the name from its data.
bool pfz_is_generated(struct pfz_cleaner *cleaner, const char *name, const char *clean);

#endif
