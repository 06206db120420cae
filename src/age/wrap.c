#include "age/wrap.h"

#include <sodium.h>

#include "age/limits.h"

#define X25519_LABEL "age-encryption.org/v1/X25519"
#define SCRYPT_LABEL "age-encryption.org/v1/scrypt"

// Each derived key seals one message, so its nonce can be constant.
static const uint8_t zero_nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];

static void seal(const struct pfz_file_secrets *secrets, struct pfz_stanza *stanza)
{
	crypto_aead_chacha20poly1305_ietf_encrypt(stanza->body, NULL, secrets->file_key,
						  sizeof(secrets->file_key), NULL, 0, NULL,
						  zero_nonce, secrets->derived);
}

static enum pfz_unwrapped unseal(struct pfz_file_secrets *secrets, const struct pfz_stanza *stanza)
{
	int status = crypto_aead_chacha20poly1305_ietf_decrypt(
		secrets->file_key, NULL, NULL, stanza->body, sizeof(stanza->body), NULL, 0,
		zero_nonce, secrets->derived);
	return status == 0 ? PFZ_UNWRAP_OPENED : PFZ_UNWRAP_NO_MATCH;
}

bool pfz_public_key_is_sound(const struct pfz_public_key *key)
{
	static const uint8_t any_scalar[PFZ_AGE_KEY_BYTES] = { 8 };
	uint8_t product[PFZ_AGE_KEY_BYTES];
	return crypto_scalarmult(product, any_scalar, key->point) == 0;
}

void pfz_secret_key_complete(struct pfz_secret_key *key)
{
	key->public = (struct pfz_public_key){ .type = PFZ_STANZA_X25519 };
	crypto_scalarmult_base(key->public.point, key->scalar);
}

// The exchange that both sides make, each with its own scalar and the other's point.
static bool agree(struct pfz_file_secrets *secrets, const uint8_t *scalar, const uint8_t *point,
		  const struct pfz_public_key *recipient, const struct pfz_stanza *stanza)
{
	bool ssh = recipient->type == PFZ_STANZA_SSH_ED25519;
	uint8_t *shared = secrets->derived;
	if (crypto_scalarmult(shared, scalar, point) != 0)
		return false;
	if (ssh) {
		// Neither side needs a one-time scalar any more.
		memcpy(secrets->one_time, shared, PFZ_AGE_KEY_BYTES);
		if (crypto_scalarmult(shared, recipient->ssh_tweak, secrets->one_time) != 0)
			return false;
	}
	uint8_t salt[2 * PFZ_AGE_KEY_BYTES];
	memcpy(salt, stanza->share, PFZ_AGE_KEY_BYTES);
	memcpy(salt + PFZ_AGE_KEY_BYTES, recipient->point, PFZ_AGE_KEY_BYTES);
	pfz_age_hkdf(secrets->derived, pfz_age_bytes(shared, PFZ_AGE_KEY_BYTES),
		     pfz_age_bytes(salt, sizeof(salt)), ssh ? PFZ_AGE_SSH_LABEL : X25519_LABEL);
	return true;
}

bool pfz_wrap_for_key(struct pfz_file_secrets *secrets, const struct pfz_public_key *key,
		      struct pfz_stanza *stanza, struct pfz_error *err)
{
	*stanza = (struct pfz_stanza){ .type = key->type };
	memcpy(stanza->ssh_tag, key->ssh_tag, sizeof(stanza->ssh_tag));
	randombytes_buf(secrets->one_time, sizeof(secrets->one_time));
	crypto_scalarmult_base(stanza->share, secrets->one_time);
	if (!agree(secrets, secrets->one_time, key->point, key, stanza))
		return pfz_fail(err, PFZ_CORRUPT, "a recipient's key is not safe to use");
	seal(secrets, stanza);
	return true;
}

enum pfz_unwrapped pfz_unwrap_with_key(struct pfz_file_secrets *secrets,
				       const struct pfz_secret_key *key,
				       const struct pfz_stanza *stanza, struct pfz_error *err)
{
	if (stanza->type != key->public.type ||
	    memcmp(stanza->ssh_tag, key->public.ssh_tag, sizeof(stanza->ssh_tag)) != 0)
		return PFZ_UNWRAP_NO_MATCH;
	if (agree(secrets, key->scalar, stanza->share, &key->public, stanza))
		return unseal(secrets, stanza);
	(void)pfz_age_damaged(err, "the encryption header holds a key that is not safe to use");
	return PFZ_UNWRAP_FAILED;
}

static bool stretch(struct pfz_file_secrets *secrets, const char *passphrase,
		    const struct pfz_stanza *stanza, struct pfz_error *err)
{
	uint8_t salt[sizeof(SCRYPT_LABEL) - 1 + PFZ_AGE_SALT_BYTES];
	memcpy(mempcpy(salt, SCRYPT_LABEL, sizeof(SCRYPT_LABEL) - 1), stanza->salt,
	       PFZ_AGE_SALT_BYTES);
	uint64_t cost = (uint64_t)1 << stanza->work_factor;
	if (crypto_pwhash_scryptsalsa208sha256_ll((const uint8_t *)passphrase, strlen(passphrase),
						  salt, sizeof(salt), cost, 8, 1, secrets->derived,
						  sizeof(secrets->derived)) == 0)
		return true;
	return pfz_fail(err, PFZ_NOMEM,
			"out of memory: the passphrase's scrypt work factor of %u needs %u MiB",
			stanza->work_factor, (unsigned)(cost >> 10));
}

bool pfz_wrap_for_passphrase(struct pfz_file_secrets *secrets, const char *passphrase,
			     struct pfz_stanza *stanza, struct pfz_error *err)
{
	*stanza = (struct pfz_stanza){ .type = PFZ_STANZA_SCRYPT,
				       .work_factor = PFZ_AGE_WORK_FACTOR };
	randombytes_buf(stanza->salt, sizeof(stanza->salt));
	if (!stretch(secrets, passphrase, stanza, err))
		return false;
	seal(secrets, stanza);
	return true;
}

enum pfz_unwrapped pfz_unwrap_with_passphrase(struct pfz_file_secrets *secrets,
					      const char *passphrase,
					      const struct pfz_stanza *stanza,
					      struct pfz_error *err)
{
	return stretch(secrets, passphrase, stanza, err) ? unseal(secrets, stanza)
							 : PFZ_UNWRAP_FAILED;
}
