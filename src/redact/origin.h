// Where a frame's name really came from. Imported text shows it only by its shape, and a bundle
// from a stranger can claim anything.
#ifndef PFZ_REDACT_ORIGIN_H
#define PFZ_REDACT_ORIGIN_H

#include "base/buf.h"
#include "profile/profile.h"

// Sets `name` to the frame's name without the tags that told its origin, and returns that. It is
// PFZ_ORIGIN_MARKER only for one of the PFZ_MARK_ names. A frame of a script counts as a JIT's,
// unless it may leave `with_locations`, as it came.
enum pfz_origin pfz_origin_of(const struct pfz_profile *profile, uint32_t frame,
			      bool with_locations, struct pfz_buf *name);

#endif
