// Places that other tools spell as text.
#ifndef PFZ_IMPORT_PLACES_H
#define PFZ_IMPORT_PLACES_H

#include "base/span.h"
#include "profile/profile.h"

// The part of a path or URL that names a source file; it is empty if none surely does.
struct span pfz_import_source_path(struct span text);
// The place that `text` spells as FILE:LINE or FILE:LINE:COLUMN; or none.
struct pfz_frame_place pfz_import_place(struct pfz_profile *profile, struct span text);
// Gives a place to each frame that has none, and a name such as "JS:*f FILE:3:14" or "f (FILE:3)".
bool pfz_import_places_from_names(struct pfz_profile *profile, struct pfz_error *err);

#endif
