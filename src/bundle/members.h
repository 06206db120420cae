// The text of a bundle's members.
#ifndef PFZ_BUNDLE_MEMBERS_H
#define PFZ_BUNDLE_MEMBERS_H

#include "base/buf.h"
#include "base/cursor.h"
#include "bundle/order.h"
#include "bundle/strays.h"

void pfz_manifest_write(const struct pfz_safe_profile *profile,
			const struct pfz_bundle_events *events, struct pfz_buf *out);
// Fills in every member but the manifest.
void pfz_tables_write(const struct pfz_safe_profile *profile, const struct pfz_order *order,
		      struct pfz_buf members[PFZ_MEMBER_COUNT]);

// The caller frees `events->at`, also after a failure.
bool pfz_manifest_read(struct cursor text, struct pfz_profile *into,
		       struct pfz_bundle_events *events, struct pfz_strays *strays,
		       struct pfz_error *err);
// Reads every member but the manifest, and checks the sums against `events`.
bool pfz_tables_read(const struct cursor members[PFZ_MEMBER_COUNT],
		     const struct pfz_bundle_events *events, struct pfz_profile *into,
		     struct pfz_strays *strays, struct pfz_error *err);

#endif
