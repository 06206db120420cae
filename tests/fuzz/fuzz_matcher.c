// Any text as a matcher, and the views that cut stacks where it says.
#include <pfz/view.h>

#include "fuzz.h"
#include "queried.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const views[] = { "tree-callers", "hist-callees", "print-match" };
	struct pfz_error err;
	AUTO_FREE char *text = strndup(size ? (const char *)data : "", size);
	struct pfz_query *query =
		pfz_query_new(&(struct pfz_query_options){ .matcher = text }, &err);
	struct pfz_profile *profile = query ? queried_profile() : NULL;
	bool ok = profile && pfz_query_add(query, profile, "fuzz", &err);
	for (size_t i = 0; ok && i < PFZ_COUNT(views); i++) {
		AUTO(pfz_bytes_fini) struct pfz_bytes out = { 0 };
		ok = pfz_query_view(query, views[i], &(struct pfz_view_options){ .columns = 40 },
				    &out, &err);
	}
	pfz_query_free(query);
	return 0;
}
