// Input bytes from a file, a pipe or memory, with look-ahead, and through compression if asked.
#ifndef PFZ_BASE_SOURCE_H
#define PFZ_BASE_SOURCE_H

#include "base/buf.h"
#include "base/cursor.h"

struct pfz_source {
	const char *name; // for messages: the path, or "standard input"
	int fd;		  // -1 for memory, and for a wrapper's contents
	bool owns_fd;
	bool is_file;	 // a regular file read from its start, so pread() on `fd` works too
	bool is_folder;	 // a folder, open as `fd`; it has no bytes
	uint64_t size;	 // of the file as stored, or 0 where that is not known
	uint64_t offset; // bytes handed out so far

	struct pfz_buf ahead; // read, and from `ahead_pos` on not yet handed out
	size_t ahead_pos;
	bool ended;
	struct pfz_source *stored; // the compressed bytes that these come from, or NULL
	struct pfz_decompressor *decompressor;
	uint64_t fetched; // bytes read from `fd`
};

#define AUTO_SOURCE AUTO(pfz_source_close)

// All of these leave `source` safe to close, as a zeroed one is. "-" is standard input.
// pfz_source_open() names the path in its error. No other function here does: the caller who opened
// the source puts its name before whatever went wrong.
bool pfz_source_open(struct pfz_source *source, const char *path, struct pfz_error *err);
void pfz_source_from_fd(struct pfz_source *source, int fd, const char *name);
void pfz_source_from_memory(struct pfz_source *source, const void *data, size_t len,
			    const char *name);
// Takes over the bytes of `buf`, and leaves it empty.
void pfz_source_from_buf(struct pfz_source *source, struct pfz_buf *buf, const char *name);
void pfz_source_close(struct pfz_source *source);

bool pfz_is_compressed(struct cursor head);
// If the bytes are gzip, xz or zstd, makes `source` give what is inside.
bool pfz_source_unwrap(struct pfz_source *source, struct pfz_error *err);
// A checksum follows its data, so call this after a reader that may have stopped before the end.
bool pfz_source_verify(struct pfz_source *source, struct pfz_error *err);
// The next bytes, without passing them: `want` or more, unless the input ends first.
bool pfz_source_peek(struct pfz_source *source, size_t want, struct cursor *out,
		     struct pfz_error *err);
// Passes `count` of the bytes that the last peek showed.
void pfz_source_pass(struct pfz_source *source, size_t count);
// Reads `want` bytes; `*got` is smaller only at the end of the input.
bool pfz_source_read(struct pfz_source *source, void *into, size_t want, size_t *got,
		     struct pfz_error *err);
// The same, but it waits only for the `least` bytes that are needed.
bool pfz_source_read_some(struct pfz_source *source, void *into, size_t least, size_t want,
			  size_t *got, struct pfz_error *err);
// Appends all that is left to `out`. More than `limit` bytes is an error that names the limit.
bool pfz_source_read_all(struct pfz_source *source, size_t limit, struct pfz_buf *out,
			 struct pfz_error *err);
// How much of the input as stored has been read, to set against `size`.
uint64_t pfz_source_progress(const struct pfz_source *source);

// What source.c needs of decompress.c, which has the libraries for gzip, xz and zstd.

struct pfz_codec;

// The compression that a file starting with `head` has, or NULL.
const struct pfz_codec *pfz_codec_of(struct cursor head);
struct pfz_decompressor *pfz_decompressor_new(const struct pfz_codec *codec);
void pfz_decompressor_free(struct pfz_decompressor *state);
// Gives up to `want` bytes from inside `stored`, and no bytes only at the end of undamaged
// data. Streams that were joined are read as one, and zeros may pad them.
bool pfz_decompress(struct pfz_decompressor *state, struct pfz_source *stored, void *into,
		    size_t want, size_t *got, struct pfz_error *err);

#endif
