// Sorted lists of names, as the summary and the preview show them.
#ifndef PFZ_AUDIT_LISTING_H
#define PFZ_AUDIT_LISTING_H

#include "base/buf.h"
#include "redact/policy.h"

// Zeroed, it is empty. It holds each name once, and does not own it.
struct pfz_listing {
	VEC(const char *) names;
	bool failed;
};

#define AUTO_LISTING AUTO_VEC

void pfz_listing_add(struct pfz_listing *listing, const char *name);
// Sorts it and drops repeats. A failure is passed on to `out`. Returns the number of names.
size_t pfz_listing_sort(struct pfz_listing *listing, struct pfz_buf *out);

// Appends a number with commas, and `noun`, in the plural if need be.
void pfz_listing_count(struct pfz_buf *out, uint64_t count, const char *noun);
// Appends `indent`, `text` made fit for a terminal, and a line break.
void pfz_listing_line(struct pfz_buf *out, const char *indent, const char *text);
// The same for the path of each of the site's policies.
void pfz_listing_sites(struct pfz_buf *out, const struct pfz_policy *policy, const char *indent);

#endif
