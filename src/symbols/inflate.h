// Compressed sections of an ELF file: zlib and zstd behind a header, and the older .zdebug form.
#ifndef PFZ_SYMBOLS_INFLATE_H
#define PFZ_SYMBOLS_INFLATE_H

#include "base/cursor.h"
#include "base/limits.h"

enum pfz_inflate_result {
	PFZ_INFLATE_DONE,
	PFZ_INFLATE_DAMAGED,
	PFZ_INFLATE_UNKNOWN_METHOD,
	PFZ_INFLATE_TOO_LARGE,
	PFZ_INFLATE_NO_MEMORY,
};

struct pfz_inflated {
	enum pfz_inflate_result result;
	uint8_t *data; // for the caller to free; NULL unless it is done
	size_t len;
};

// A section that is marked SHF_COMPRESSED, in a file whose addresses have `word` bytes.
struct pfz_inflated pfz_inflate_section(struct cursor stored, unsigned word);
// A section whose name starts with ".zdebug".
struct pfz_inflated pfz_inflate_zdebug(struct cursor stored);

#endif
