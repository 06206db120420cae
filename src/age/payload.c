// What follows the header: a nonce, and the plaintext in sealed chunks.
#include "age/envelope.h"

#include <sodium.h>

#define NONCE_BYTES 16
#define CHUNK ((size_t)64 << 10)

struct chunk_nonce {
	uint8_t bytes[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];
};

// A big-endian counter, and then a flag, which is what makes a cut between chunks show.
static struct chunk_nonce chunk_nonce(uint64_t index, bool last)
{
	struct chunk_nonce nonce = { 0 };
	size_t at = sizeof(nonce.bytes) - 1;
	nonce.bytes[at] = last;
	for (; index; index >>= 8)
		nonce.bytes[--at] = (uint8_t)index;
	return nonce;
}

static void derive_key(struct pfz_file_secrets *secrets, const uint8_t *nonce)
{
	pfz_age_hkdf(secrets->derived, pfz_age_bytes(secrets->file_key, sizeof(secrets->file_key)),
		     pfz_age_bytes(nonce, NONCE_BYTES), "payload");
}

void pfz_payload_seal(struct pfz_file_secrets *secrets, struct cursor plain, struct pfz_buf *out)
{
	uint8_t start[NONCE_BYTES];
	randombytes_buf(start, sizeof(start));
	pfz_buf_add(out, start, sizeof(start));
	derive_key(secrets, start);
	for (uint64_t index = 0; !index || cursor_left(&plain); index++) {
		struct cursor chunk = cursor_split(&plain, PFZ_MIN(cursor_left(&plain), CHUNK));
		struct chunk_nonce nonce = chunk_nonce(index, !cursor_left(&plain));
		uint8_t *room = (uint8_t *)pfz_buf_room(out, chunk.len + PFZ_AGE_TAG_BYTES);
		crypto_aead_chacha20poly1305_ietf_encrypt(room, NULL, chunk.base, chunk.len, NULL,
							  0, NULL, nonce.bytes, secrets->derived);
		pfz_buf_cut(out, out->len + chunk.len + PFZ_AGE_TAG_BYTES);
	}
}

bool pfz_payload_open(struct pfz_file_secrets *secrets, struct cursor file, struct pfz_buf *out,
		      struct pfz_error *err)
{
	const uint8_t *start = cursor_take(&file, NONCE_BYTES);
	if (!start)
		return pfz_age_damaged(err, "the file ends right after its encryption header");
	derive_key(secrets, start);
	uint8_t *room = (uint8_t *)pfz_buf_room(out, cursor_left(&file));
	size_t len = 0;
	for (uint64_t index = 0; !index || cursor_left(&file); index++) {
		struct cursor chunk =
			cursor_split(&file, PFZ_MIN(cursor_left(&file), CHUNK + PFZ_AGE_TAG_BYTES));
		struct chunk_nonce nonce = chunk_nonce(index, !cursor_left(&file));
		// Only the chunk of an empty file may be empty.
		if (chunk.len < PFZ_AGE_TAG_BYTES + (index ? 1U : 0U) ||
		    crypto_aead_chacha20poly1305_ietf_decrypt(room + len, NULL, NULL, chunk.base,
							      chunk.len, NULL, 0, nonce.bytes,
							      secrets->derived) != 0) {
			sodium_memzero(room, len);
			return pfz_age_damaged(err,
					       "the encrypted data is damaged or cut short, at or "
					       "after byte %zu",
					       file.pos - chunk.len);
		}
		len += chunk.len - PFZ_AGE_TAG_BYTES;
	}
	pfz_buf_cut(out, out->len + len);
	return true;
}
