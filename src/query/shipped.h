// The folding presets and the sets of categories that are compiled in.
#ifndef PFZ_QUERY_SHIPPED_H
#define PFZ_QUERY_SHIPPED_H

#include "base/buf.h"

struct pfz_shipped {
	const char *name, *text;
};

// Both end with a zeroed entry.
extern const struct pfz_shipped pfz_presets[], pfz_category_sets[];

// The text of the entry called `name`, or NULL.
const char *pfz_shipped_text(const struct pfz_shipped *table, const char *name);
// After a failure to read the file `path`: if there is none, the hint lists what `table` offers.
// Returns false.
bool pfz_shipped_hint(const struct pfz_shipped *table, const char *path, struct pfz_error *err);

#endif
