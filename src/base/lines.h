// Lines of text as people save them: with LF, CRLF or CR, with no final newline, or in UTF-8 or
// UTF-16 with a byte-order mark. Every text file that a user writes is read through here.
#ifndef PFZ_BASE_LINES_H
#define PFZ_BASE_LINES_H

#include "base/source.h"

enum pfz_encoding {
	PFZ_ENCODING_UNSEEN,
	PFZ_ENCODING_BYTES,
	PFZ_ENCODING_UTF16LE,
	PFZ_ENCODING_UTF16BE
};

// Set `source` and leave the rest zero.
struct pfz_lines {
	struct pfz_source *source;
	char *text;	 // the current line: writable, ending in a NUL, with no line break
	size_t len;	 // it may hold other NULs
	uint64_t number; // counted from 1
	bool failed;

	struct pfz_buf window;
	size_t pos;
	enum pfz_encoding encoding;
	bool cr_ends_lines;
	bool drained;
};

#define AUTO_LINES AUTO(pfz_lines_fini)

void pfz_lines_fini(struct pfz_lines *lines);
// Moves to the next line. False at the end, and on an error, which also sets `failed`.
bool pfz_lines_next(struct pfz_lines *lines, struct pfz_error *err);
// For text that is not made of lines: the same for the next piece, of any length.
bool pfz_lines_next_piece(struct pfz_lines *lines, struct pfz_error *err);

// Appends `head`, the start of a file, to `out` as UTF-8 with no byte-order mark. On failure
// `out` has what came before the fault.
bool pfz_text_decode_head(struct cursor head, struct pfz_buf *out, struct pfz_error *err);
// Cuts white space, no-break spaces too, from both ends in place, and returns the new start.
char *pfz_text_trim(char *text);

#endif
