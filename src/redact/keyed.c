#include "redact/keyed.h"

#include <sodium.h>

#include "base/lines.h"

#define SHORTEST_SECRET 16 // bytes
#define LONGEST_SECRET 65536

static void wipe(struct pfz_buf *secret)
{
	if (secret->data)
		sodium_memzero(secret->data, secret->cap);
	pfz_buf_fini(secret);
}

static bool is_blank(char byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

// A secret that was mailed or saved by an editor must give the same key, so its encoding and the
// white space around it do not count.
static bool derive(struct pfz_pseudonym_key *key, const struct pfz_buf *file, struct pfz_error *err)
{
	AUTO(wipe) struct pfz_buf text = { 0 };
	pfz_buf_room(&text, 2 * file->len); // a buffer that grew would leave a copy of the secret
	if (!pfz_text_decode_head(cursor_of(file->data, file->len, false), &text, err))
		return false;
	size_t start = 0, end = text.len;
	while (start < end && is_blank(text.data[start]))
		start++;
	while (start < end && is_blank(text.data[end - 1]))
		end--;
	if (start == end)
		return pfz_fail(err, PFZ_POLICY, "the pseudonym key is empty");
	if (end - start < SHORTEST_SECRET)
		return pfz_fail(
			err, PFZ_POLICY,
			"the pseudonym key has under %d bytes, so it could be guessed, and the names with it",
			SHORTEST_SECRET);
	crypto_generichash(key->bytes, sizeof(key->bytes), (const uint8_t *)text.data + start,
			   end - start, NULL, 0);
	return true;
}

static bool read_key(struct pfz_pseudonym_key *key, const char *path, struct pfz_error *err)
{
	AUTO_SOURCE struct pfz_source source = { 0 };
	AUTO(wipe) struct pfz_buf file = { 0 };
	if (!pfz_source_open(&source, path, err))
		return false;
	bool ok =
		pfz_source_read_all(&source, LONGEST_SECRET, &file, err) && derive(key, &file, err);
	wipe(&source.ahead);
	return ok || pfz_within(err, "%s", source.name);
}

struct pfz_pseudonym_key *pfz_pseudonym_key_new(const char *path, struct pfz_error *err)
{
	if (sodium_init() < 0) {
		pfz_error_set(err, PFZ_IO, "libsodium could not start");
		return NULL;
	}
	struct pfz_pseudonym_key *key = pfz_require_memory(sodium_malloc(sizeof(*key)));
	if (!path) {
		randombytes_buf(key->bytes, sizeof(key->bytes));
	} else if (!read_key(key, path, err)) {
		pfz_error_hint(err, "make a key with: (umask 077; head -c 32 /dev/urandom | "
				    "base64 > pseudonym.key)");
		sodium_free(TAKE(key));
	}
	return key;
}

void pfz_pseudonym_key_free(struct pfz_pseudonym_key *key)
{
	sodium_free(key);
}

struct pfz_pseudonym pfz_pseudonym_of(const struct pfz_pseudonym_key *key, const char *kind,
				      const char *name)
{
	uint8_t hash[crypto_generichash_BYTES];
	crypto_generichash_state state;
	size_t prefix = strlen(kind);
	crypto_generichash_init(&state, key->bytes, sizeof(key->bytes), sizeof(hash));
	crypto_generichash_update(&state, (const uint8_t *)kind, prefix);
	crypto_generichash_update(&state, (const uint8_t *)name, strlen(name));
	crypto_generichash_final(&state, hash, sizeof(hash));

	struct pfz_pseudonym pseudonym = { 0 };
	memcpy(pseudonym.text, kind, prefix);
	sodium_bin2hex(pseudonym.text + prefix, sizeof(pseudonym.text) - prefix, hash,
		       PFZ_PSEUDONYM_DIGITS / 2);
	return pseudonym;
}
