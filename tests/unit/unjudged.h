// Lets a test of the bundle's format write any profile, as if all of its names had passed the gate.
#ifndef PFZ_TESTS_UNJUDGED_H
#define PFZ_TESTS_UNJUDGED_H

#include <pfz/bundle.h>

#include "redact/gate.h"

static inline bool write_unjudged(struct pfz_profile *profile, struct pfz_bytes *out,
				  struct pfz_error *err)
{
	struct pfz_redactor work = { .to = profile, .judged_texts = profile->strings };
	struct pfz_safe_profile *safe =
		pfz_profile_check(profile, err) ? pfz_gate_seal(&work, err) : NULL;
	bool ok = safe && pfz_bundle_write(safe, out, err);
	pfz_safe_profile_free(safe);
	return ok;
}

#endif
