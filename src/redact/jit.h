// The names that JIT compilers give their code.
#ifndef PFZ_REDACT_JIT_H
#define PFZ_REDACT_JIT_H

#include "profile/anonymous.h"
#include "redact/keyed.h"
#include "redact/patterns.h"

extern const struct pfz_rewrite pfz_jit_shapes[];

// Sets `out` to the function's identifier and, if asked, its script's base name. That is empty
// where nothing is known to be an identifier. `shapes` has the table pfz_jit_shapes.
void pfz_jit_identify(struct pfz_patterns *shapes, const char *name, bool with_script,
		      struct pfz_buf *out, struct pfz_error *fault);
// Sets `tag` if `clean`, which is what stays of `name`, is anonymous and `name` tells its location.
void pfz_jit_tag(const struct pfz_pseudonym_key *key, const char *name, const char *clean,
		 char tag[PFZ_TAG_BYTES + 1]);

#endif
