// What is left of one name, by its origin and the policy's settings. Cleaning it again changes
// nothing.
#ifndef PFZ_REDACT_CLEAN_H
#define PFZ_REDACT_CLEAN_H

#include "redact/net.h"
#include "redact/policy.h"

enum pfz_shape {
	PFZ_SHAPE_PLAIN,    // only the second net applies
	PFZ_SHAPE_SYMBOL,   // a compiled function
	PFZ_SHAPE_IMPORTED, // the same, as another profiler printed it
	PFZ_SHAPE_JIT,
};

// A failure stays in `fault`.
struct pfz_cleaner {
	const struct pfz_policy *policy;
	struct pfz_net net;
	struct pfz_patterns jit_shapes;
	struct pfz_error fault;

	// Of the last name:
	struct pfz_buf name;	 // the result, which may be empty
	struct pfz_buf unsifted; // as it was before the second net, if that changed it; else empty
	uint64_t removed;	 // a bit for each enum pfz_removal
	const char *caught;	 // what the second net caught, or NULL

	struct pfz_buf spare;
};

bool pfz_cleaner_init(struct pfz_cleaner *cleaner, const struct pfz_policy *policy,
		      const struct pfz_profile *raw, struct pfz_error *err);
void pfz_cleaner_fini(struct pfz_cleaner *cleaner);
// Returns the result, which lives until the next call.
const char *pfz_clean(struct pfz_cleaner *cleaner, const char *name, enum pfz_shape shape,
		      enum pfz_text_kind kind);

#endif
