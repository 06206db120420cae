// Names come from strangers, and must stay text wherever they are written.
#ifndef PFZ_BASE_ESCAPE_H
#define PFZ_BASE_ESCAPE_H

#include "base/buf.h"

// Decodes one character of the `len` > 0 bytes at `text`. Returns its length, or 0 if it is not
// well-formed UTF-8.
size_t pfz_utf8_decode(const char *text, size_t len, uint32_t *point);
void pfz_utf8_encode(struct pfz_buf *out, uint32_t point);

// Appends `text` as valid UTF-8 that shows what it holds. Each byte of a control character, a
// direction override, an invisible character or broken UTF-8 becomes \xNN. This is enough for a
// terminal; other formats quote their own special characters in the result.
void pfz_escape_visible(struct pfz_buf *out, const char *text);
// The same, but line breaks stay: for messages that are laid out in lines.
void pfz_escape_message(struct pfz_buf *out, const char *text);
// As pfz_escape_visible(), and a backslash becomes \x5c, so that pfz_unescape() restores every
// byte.
void pfz_escape_exact(struct pfz_buf *out, const char *text);
// Appends the `len` bytes at `text` with each \xNN decoded. False at any other backslash, or a NUL.
bool pfz_unescape(struct pfz_buf *out, const char *text, size_t len);
// As pfz_escape_visible(), and in single quotes if a shell would not take it as one plain word.
void pfz_escape_shell(struct pfz_buf *out, const char *text);
// Replaces each of the `special` bytes from offset `start` on with its entry in `replacements`.
void pfz_replace_bytes(struct pfz_buf *out, size_t start, const char *special,
		       const char *const *replacements);

#endif
