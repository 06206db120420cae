#include "age/ssh.h"

#include <sodium.h>

#define BLOB_BYTES 51 // two lengths, the type and the key

static struct cursor next_string(struct cursor *in)
{
	return cursor_split(in, cursor_u32(in));
}

static bool parse_blob(struct cursor blob, struct pfz_public_key *key)
{
	*key = (struct pfz_public_key){ .type = PFZ_STANZA_SSH_ED25519 };
	struct cursor type = next_string(&blob);
	struct cursor point = next_string(&blob);
	if (!pfz_age_is(type, PFZ_SSH_ED25519) || point.len != crypto_sign_ed25519_PUBLICKEYBYTES ||
	    cursor_left(&blob) || crypto_sign_ed25519_pk_to_curve25519(key->point, point.base) != 0)
		return false;
	uint8_t hash[crypto_hash_sha256_BYTES];
	crypto_hash_sha256(hash, blob.base, blob.len);
	memcpy(key->ssh_tag, hash, sizeof(key->ssh_tag));
	pfz_age_hkdf(key->ssh_tweak, pfz_age_text(""), blob, PFZ_AGE_SSH_LABEL);
	return true;
}

bool pfz_ssh_parse_public(struct cursor text, struct pfz_public_key *key)
{
	uint8_t blob[BLOB_BYTES];
	size_t len;
	return pfz_base64_decode(text, PFZ_BASE64_PADDED, blob, sizeof(blob), &len) &&
	       parse_blob(pfz_age_bytes(blob, len), key);
}

static bool parse_private_part(struct cursor part, struct pfz_secret_key *key)
{
	uint32_t check = cursor_u32(&part);
	if (cursor_u32(&part) != check || !pfz_age_is(next_string(&part), PFZ_SSH_ED25519))
		return false;
	next_string(&part); // the public key once more
	struct cursor secret = next_string(&part);
	uint8_t point[PFZ_AGE_KEY_BYTES];
	return secret.len == crypto_sign_ed25519_SECRETKEYBYTES &&
	       crypto_sign_ed25519_sk_to_curve25519(key->scalar, secret.base) == 0 &&
	       crypto_scalarmult_base(point, key->scalar) == 0 &&
	       memcmp(point, key->public.point, sizeof(point)) == 0;
}

enum pfz_ssh_secret pfz_ssh_parse_secret(struct cursor file, struct pfz_secret_key *key)
{
	if (!pfz_age_is(pfz_age_until(&file, '\0'), "openssh-key-v1"))
		return PFZ_SSH_DAMAGED;
	struct cursor cipher = next_string(&file);
	next_string(&file); // how the passphrase is stretched,
	next_string(&file); // and with which options
	uint32_t count = cursor_u32(&file);
	struct cursor blob = next_string(&file);
	struct cursor private_part = next_string(&file);
	if (file.bad || count != 1)
		return PFZ_SSH_DAMAGED;
	struct cursor start = blob;
	struct cursor type = next_string(&start);
	if (!pfz_age_is(type, PFZ_SSH_ED25519))
		return pfz_age_is(type, "ssh-rsa") ? PFZ_SSH_RSA : PFZ_SSH_OTHER_TYPE;
	if (!parse_blob(blob, &key->public))
		return PFZ_SSH_DAMAGED;
	if (!pfz_age_is(cipher, "none"))
		return PFZ_SSH_PROTECTED;
	return parse_private_part(private_part, key) ? PFZ_SSH_USABLE : PFZ_SSH_DAMAGED;
}
