// Source locations: where in its function a frame was.
//
// Frames that differ only by location are one function. So whatever judges or shows functions
// either takes the locations away first, or counts by the twins that are worked out here.
#ifndef PFZ_PROFILE_LOCATIONS_H
#define PFZ_PROFILE_LOCATIONS_H

#include "base/span.h"
#include "profile/profile.h"

// The flags of a frame that belong to its location.
#define PFZ_LOCATION_FLAGS ((uint32_t)PFZ_FRAME_MAYBE_INLINED)

static inline bool pfz_has_location(const struct pfz_frame *frame)
{
	return frame->location.file != PFZ_NO_TEXT || frame->location.offset;
}

bool pfz_profile_has_locations(const struct pfz_profile *profile);

// The location of a line in the file at `path`; none if `path` is empty.
struct pfz_source_location pfz_location_in_file(struct pfz_profile *profile, struct span path,
						uint64_t line);
// The frame for the function of `frame` at `location`. `flags` are among PFZ_LOCATION_FLAGS.
uint32_t pfz_frame_at(struct pfz_profile *profile, uint32_t frame,
		      struct pfz_source_location location, uint32_t flags);

// Appends the frame's location for people: "util.c:12", "libfoo.so+0x1a2b" or "?". A `file_number`
// other than 0 goes after the file, as in "util.c#2:12".
void pfz_put_location(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t frame,
		      uint32_t file_number);

// A copy with no locations, and the same events under the same ids; or NULL.
struct pfz_profile *pfz_profile_without_locations(const struct pfz_profile *profile,
						  struct pfz_error *err);

// For each node, the first one whose stack differs from its own by locations alone. For free().
uint32_t *pfz_locations_twins(const struct pfz_profile *profile);

#endif
