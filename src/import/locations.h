// Source locations that other tools spell as text.
#ifndef PFZ_IMPORT_LOCATIONS_H
#define PFZ_IMPORT_LOCATIONS_H

#include "base/span.h"
#include "profile/profile.h"

// The part of a path or URL that names a source file; it is empty if none surely does.
struct span pfz_import_source_path(struct span text);
// The location that `text` spells as FILE:LINE or FILE:LINE:COLUMN; or none.
struct pfz_source_location pfz_import_location(struct pfz_profile *profile, struct span text);
// The location in a name such as "JS:*f FILE:3:14" or "f (FILE:3)"; or none.
struct pfz_source_location pfz_import_location_in_name(struct pfz_profile *profile,
						       struct span name);
// Gives a location to each frame that has none, and whose name holds one.
bool pfz_import_locations_from_names(struct pfz_profile *profile, struct pfz_error *err);

#endif
