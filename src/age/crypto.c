#include "age/crypto.h"

#include <sodium.h>

void *pfz_secret_new(size_t size, struct pfz_error *err)
{
	if (sodium_init() < 0) {
		pfz_error_set(err, PFZ_IO, "the encryption library could not start");
		return NULL;
	}
	// The memory ends at a guard page, so it is only as aligned as its size.
	size_t aligned = (size / _Alignof(max_align_t) + 1) * _Alignof(max_align_t);
	void *secret = pfz_require_memory(sodium_malloc(aligned));
	return memset(secret, 0, aligned);
}

void pfz_secret_drop(void *variable)
{
	sodium_free(pfz_take(variable));
}

void pfz_buf_wipe(struct pfz_buf *buf)
{
	if (buf->data)
		sodium_memzero(buf->data, buf->cap);
	pfz_buf_fini(buf);
}

struct cursor pfz_age_until(struct cursor *in, char end)
{
	const uint8_t *start = in->base + in->pos;
	const uint8_t *found = memchr(start, end, cursor_left(in));
	struct cursor part = cursor_split(in, found ? (size_t)(found - start) : cursor_left(in));
	cursor_take(in, 1);
	return part;
}

void pfz_age_hmac(uint8_t out[PFZ_AGE_KEY_BYTES], struct cursor key, struct cursor message)
{
	crypto_auth_hmacsha256_state state;
	crypto_auth_hmacsha256_init(&state, key.base, key.len);
	crypto_auth_hmacsha256_update(&state, message.base, message.len);
	crypto_auth_hmacsha256_final(&state, out);
	sodium_memzero(&state, sizeof(state));
}

void pfz_age_hkdf(uint8_t out[PFZ_AGE_KEY_BYTES], struct cursor secret, struct cursor salt,
		  const char *label)
{
	static const uint8_t first_block = 1;
	pfz_age_hmac(out, salt, secret);
	crypto_auth_hmacsha256_state state;
	crypto_auth_hmacsha256_init(&state, out, PFZ_AGE_KEY_BYTES);
	crypto_auth_hmacsha256_update(&state, (const uint8_t *)label, strlen(label));
	crypto_auth_hmacsha256_update(&state, &first_block, 1);
	crypto_auth_hmacsha256_final(&state, out);
	sodium_memzero(&state, sizeof(state));
}

static int variant(enum pfz_base64_form form)
{
	return form == PFZ_BASE64_PADDED ? sodium_base64_VARIANT_ORIGINAL
					 : sodium_base64_VARIANT_ORIGINAL_NO_PADDING;
}

void pfz_base64_encode(struct pfz_buf *out, const uint8_t *data, size_t len,
		       enum pfz_base64_form form)
{
	char line[PFZ_AGE_LINE + 1];
	pfz_buf_puts(out, sodium_bin2base64(line, sizeof(line), data, len, variant(form)));
}

bool pfz_base64_decode(struct cursor text, enum pfz_base64_form form, uint8_t *out, size_t room,
		       size_t *len)
{
	// Where char is signed, libsodium takes every byte from 0x80 for a '/'.
	uint8_t bits = 0;
	for (size_t i = 0; i < text.len; i++)
		bits |= text.base[i];
	return bits < 0x80 && sodium_base642bin(out, room, (const char *)text.base, text.len, NULL,
						len, NULL, variant(form)) == 0;
}
