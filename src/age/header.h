// The header of an age file: a stanza for each recipient, and a MAC over them all.
#ifndef PFZ_AGE_HEADER_H
#define PFZ_AGE_HEADER_H

#include "age/crypto.h"
#include "base/vec.h"

#define PFZ_AGE_MAGIC "age-encryption.org/"
#define PFZ_AGE_SALT_BYTES 16
#define PFZ_AGE_SSH_TAG_BYTES 4

enum pfz_stanza_type {
	PFZ_STANZA_X25519,
	PFZ_STANZA_SSH_ED25519,
	PFZ_STANZA_SCRYPT,
	// Of the rest, nothing but the type is kept.
	PFZ_STANZA_SSH_RSA,
	PFZ_STANZA_POST_QUANTUM,
	PFZ_STANZA_OTHER,
};

// The file key, sealed for one recipient.
struct pfz_stanza {
	enum pfz_stanza_type type;
	uint8_t share[PFZ_AGE_KEY_BYTES];	// X25519 and SSH: the sender's one-time public key
	uint8_t ssh_tag[PFZ_AGE_SSH_TAG_BYTES]; // SSH: which key it is for
	uint8_t salt[PFZ_AGE_SALT_BYTES];	// scrypt
	unsigned work_factor;			// scrypt
	uint8_t body[PFZ_AGE_FILE_KEY_BYTES + PFZ_AGE_TAG_BYTES];
};

struct pfz_age_header {
	const char *path;		// of its file, for hints; or NULL
	VEC(struct pfz_stanza) stanzas; // one or more; an scrypt stanza is always alone
	struct cursor covered;		// the bytes that the MAC is of
	uint8_t mac[PFZ_AGE_KEY_BYTES];
};

void pfz_age_header_fini(struct pfz_age_header *header);
// Leaves `file` at the payload. `header` starts zeroed, and points into `file` afterwards.
bool pfz_age_header_parse(struct cursor *file, struct pfz_age_header *header,
			  struct pfz_error *err);
bool pfz_age_header_has(const struct pfz_age_header *header, enum pfz_stanza_type type);
bool pfz_age_header_verify(const struct pfz_age_header *header, const uint8_t *file_key,
			   struct pfz_error *err);

// Appends the stanzas of `header` and their MAC.
void pfz_age_header_write(const struct pfz_age_header *header, const uint8_t *file_key,
			  struct pfz_buf *out);

// Gives `err` the hint to decrypt with the age program, and `key` unless it is NULL. Returns false.
bool pfz_point_to_age(const struct pfz_age_header *header, const char *why, const char *key,
		      struct pfz_error *err);

// Starts the error for an age file that is not as it was written.
#define pfz_age_damaged(err, ...)                                                                  \
	(pfz_error_set(err, PFZ_CORRUPT, __VA_ARGS__),                                             \
	 pfz_hint(err, "it was changed or cut short on its way; ask for it again"))

#endif
