// The zstd layer of a bundle.
#ifndef PFZ_BUNDLE_COMPRESS_H
#define PFZ_BUNDLE_COMPRESS_H

#include "base/buf.h"
#include "base/cursor.h"

// Appends one frame, with its size and a checksum.
void pfz_zstd_compress(const struct pfz_buf *plain, struct pfz_buf *out);
// Appends a skippable frame that brings `frames` to a Padmé length, so that the size of an
// encrypted bundle says little about its contents. That costs 12% at most.
void pfz_zstd_pad(struct pfz_buf *frames);

bool pfz_zstd_sniff(struct cursor head);
// The whole frames that `file` starts with. Sets `has_more` if the file holds anything besides one
// frame and its padding.
struct cursor pfz_zstd_frames(struct cursor file, bool *has_more);
// Appends the contents of `frames`. With `whole`, all of them, checked to the end; otherwise only
// what it takes to have a tar header, or to use up `frames`.
bool pfz_zstd_decompress(struct cursor frames, bool whole, struct pfz_buf *out,
			 struct pfz_error *err);

#endif
