// Where a frame's name really came from. Imported text shows it only by its shape, and a bundle
// from a stranger can claim anything.
#ifndef PFZ_REDACT_ORIGIN_H
#define PFZ_REDACT_ORIGIN_H

#include "profile/profile.h"
#include "redact/patterns.h"

// Sets `name` to the frame's name without the tags that told its origin, and returns that. It is
// PFZ_ORIGIN_MARKER only for one of the PFZ_MARK_ names.
enum pfz_origin pfz_origin_of(const struct pfz_profile *profile, uint32_t frame,
			      struct pfz_buf *name);

extern const struct pfz_rewrite pfz_root_shapes[];

// Folded text starts its stacks with processes and threads. If `name`, which is from there, holds a
// pid, a thread's name or a command line, takes it out and returns true. `shapes` has the table
// pfz_root_shapes.
bool pfz_root_clean(struct pfz_patterns *shapes, struct pfz_buf *name, struct pfz_error *fault);

#endif
