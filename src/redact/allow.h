// Lists of public names: a release's symbols, or a text file with one name on each line.
//
// A list may be large, and a profile's names are few. So a list is kept as it was read, and only
// the entries that could be among a profile's names are ever demangled.
#ifndef PFZ_REDACT_ALLOW_H
#define PFZ_REDACT_ALLOW_H

#include "base/buf.h"
#include "profile/profile.h"

struct pfz_policy;

// Appends the names at `path` to `list`, each ended by a NUL. A path with none is an error.
bool pfz_allow_read(struct pfz_buf *list, const char *path, struct pfz_error *err);

// Adds to `shown` each entry of `list` that may be in `raw`, as `policy` would show it. False when
// memory runs out.
bool pfz_allow_select(const struct pfz_buf *list, const struct pfz_policy *policy,
		      const struct pfz_profile *raw, struct pfz_intern *shown);

#endif
