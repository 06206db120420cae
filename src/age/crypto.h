// The primitives that age is made of, all from libsodium.
#ifndef PFZ_AGE_CRYPTO_H
#define PFZ_AGE_CRYPTO_H

#include "base/buf.h"
#include "base/cursor.h"

#define PFZ_AGE_KEY_BYTES 32 // an X25519 point or scalar, a derived key, or a MAC
#define PFZ_AGE_FILE_KEY_BYTES 16
#define PFZ_AGE_TAG_BYTES 16 // what sealing adds
#define PFZ_AGE_LINE 64	     // characters in a full line of base64
#define PFZ_AGE_LINE_BYTES 48

// Zeroed memory between guard pages, which is kept out of swap and core dumps. NULL on failure.
// This also starts libsodium, so it comes before any other use of that.
void *pfz_secret_new(size_t size, struct pfz_error *err);
// Takes the address of the pointer, wipes and releases what it points to, and leaves it NULL.
void pfz_secret_drop(void *variable);
#define AUTO_SECRET AUTO(pfz_secret_drop)

// For a buffer that held a secret, and that never grew while it did.
void pfz_buf_wipe(struct pfz_buf *buf);
#define AUTO_WIPED_BUF AUTO(pfz_buf_wipe)

static inline struct cursor pfz_age_bytes(const void *data, size_t len)
{
	return cursor_of(data, len, true);
}

static inline struct cursor pfz_age_text(const char *text)
{
	return pfz_age_bytes(text, strlen(text));
}

// Whether all of `bytes` is `text`.
static inline bool pfz_age_is(struct cursor bytes, const char *text)
{
	return bytes.len == strlen(text) && memcmp(bytes.base, text, bytes.len) == 0;
}

// Passes `text` if it comes next.
static inline bool pfz_age_skip(struct cursor *in, const char *text)
{
	size_t len = strlen(text);
	return cursor_left(in) >= len && memcmp(in->base + in->pos, text, len) == 0 &&
	       cursor_take(in, len);
}

// Passes the bytes up to the next `end`, and that too. Without one, gives the rest and spoils `in`.
struct cursor pfz_age_until(struct cursor *in, char end);

// `out` may be the key.
void pfz_age_hmac(uint8_t out[PFZ_AGE_KEY_BYTES], struct cursor key, struct cursor message);
// HKDF-SHA-256. `out` may be the secret.
void pfz_age_hkdf(uint8_t out[PFZ_AGE_KEY_BYTES], struct cursor secret, struct cursor salt,
		  const char *label);

enum pfz_base64_form {
	PFZ_BASE64_BARE,
	PFZ_BASE64_PADDED,
};

// Appends one line's worth, PFZ_AGE_LINE_BYTES at most, with no line break.
void pfz_base64_encode(struct pfz_buf *out, const uint8_t *data, size_t len,
		       enum pfz_base64_form form);
// False unless `text` is the one canonical spelling of at most `room` bytes.
bool pfz_base64_decode(struct cursor text, enum pfz_base64_form form, uint8_t *out, size_t room,
		       size_t *len);

#endif
