// Files of keys, as text. One that should hold public keys may hold a secret by mistake, so all are
// kept in guarded memory, and the copies that reading lines makes are wiped.
#ifndef PFZ_AGE_KEYTEXT_H
#define PFZ_AGE_KEYTEXT_H

#include "age/crypto.h"
#include "base/lines.h"

// Whether `text` holds a secret key of any kind, and so must never be shown.
bool pfz_key_text_is_secret(const char *text);
// Whether `text` starts as a public key of any kind does.
bool pfz_key_text_is_public(const char *text);

// Reads the file at `path`. An error names the file, unless the name is itself a secret key.
// Returns memory for pfz_secret_drop(), or NULL.
uint8_t *pfz_key_text_read(const char *path, size_t *len, struct pfz_error *err);

static inline const char *pfz_key_text_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "standard input" : path;
}

struct pfz_key_lines {
	struct pfz_source source;
	struct pfz_lines lines;
};

#define AUTO_KEY_LINES AUTO(pfz_key_lines_fini)

void pfz_key_lines_init(struct pfz_key_lines *keys, struct cursor text);
void pfz_key_lines_fini(struct pfz_key_lines *keys);
// The next line that is not empty or a comment, trimmed. NULL at the end, or with `lines.failed`.
const char *pfz_key_lines_next(struct pfz_key_lines *keys, struct pfz_error *err);

#endif
