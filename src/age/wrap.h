// Sealing the file key in a stanza, and opening it again, for each kind of recipient.
#ifndef PFZ_AGE_WRAP_H
#define PFZ_AGE_WRAP_H

#include "age/header.h"

#define PFZ_AGE_RECIPIENT_PREFIX "age1"
#define PFZ_AGE_IDENTITY_PREFIX "AGE-SECRET-KEY-1"

struct pfz_public_key {
	enum pfz_stanza_type type; // X25519 or SSH_ED25519; the first leaves the last two zero
	uint8_t point[PFZ_AGE_KEY_BYTES];
	uint8_t ssh_tag[PFZ_AGE_SSH_TAG_BYTES];
	uint8_t ssh_tweak[PFZ_AGE_KEY_BYTES];
};

// Always in memory from pfz_secret_new().
struct pfz_secret_key {
	struct pfz_public_key public;
	uint8_t scalar[PFZ_AGE_KEY_BYTES];
};

// The secrets of one file, always in memory from pfz_secret_new().
struct pfz_file_secrets {
	uint8_t file_key[PFZ_AGE_FILE_KEY_BYTES];
	uint8_t one_time[PFZ_AGE_KEY_BYTES];
	uint8_t derived[PFZ_AGE_KEY_BYTES]; // the key of the stanza or payload at hand
};

enum pfz_unwrapped {
	PFZ_UNWRAP_FAILED, // with `err` set
	PFZ_UNWRAP_NO_MATCH,
	PFZ_UNWRAP_OPENED, // the file key is set
};

// False for the few points that would give everyone the same secret.
bool pfz_public_key_is_sound(const struct pfz_public_key *key);
// Works out the public half of an X25519 key from its scalar.
void pfz_secret_key_complete(struct pfz_secret_key *key);

bool pfz_wrap_for_key(struct pfz_file_secrets *secrets, const struct pfz_public_key *key,
		      struct pfz_stanza *stanza, struct pfz_error *err);
enum pfz_unwrapped pfz_unwrap_with_key(struct pfz_file_secrets *secrets,
				       const struct pfz_secret_key *key,
				       const struct pfz_stanza *stanza, struct pfz_error *err);

bool pfz_wrap_for_passphrase(struct pfz_file_secrets *secrets, const char *passphrase,
			     struct pfz_stanza *stanza, struct pfz_error *err);
enum pfz_unwrapped pfz_unwrap_with_passphrase(struct pfz_file_secrets *secrets,
					      const char *passphrase,
					      const struct pfz_stanza *stanza,
					      struct pfz_error *err);

#define PFZ_AGE_SSH_LABEL "age-encryption.org/v1/ssh-ed25519"

#endif
