// gzip, xz and zstd behind one call, each by its own library, which checks the checksums.
#ifndef PFZ_BASE_DECOMPRESS_H
#define PFZ_BASE_DECOMPRESS_H

#include "base/source.h"

struct pfz_codec;

// The compression that a file starting with `head` has, or NULL.
const struct pfz_codec *pfz_codec_of(struct cursor head);
// NULL when memory runs out.
struct pfz_decompressor *pfz_decompressor_new(const struct pfz_codec *codec);
void pfz_decompressor_free(struct pfz_decompressor *state);
// Gives up to `want` bytes from inside `stored`, and none only at its sound end. Streams that were
// joined are read as one, and zeros may pad them.
bool pfz_decompress(struct pfz_decompressor *state, struct pfz_source *stored, void *into,
		    size_t want, size_t *got, struct pfz_error *err);

#endif
