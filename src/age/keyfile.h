// The secret keys in one age key file or OpenSSH private key.
#ifndef PFZ_AGE_KEYFILE_H
#define PFZ_AGE_KEYFILE_H

#include "age/wrap.h"

struct pfz_key_file {
	struct pfz_secret_key *keys;
	size_t count;

	// A key in the file that only the age program can use, or NULL: "an RSA key".
	const char *foreign;
	enum pfz_stanza_type foreign_type;
	uint8_t foreign_tag[PFZ_AGE_SSH_TAG_BYTES]; // for ssh-ed25519
};

void pfz_key_file_fini(struct pfz_key_file *file);
// `file` starts zeroed. On success it has a key, or a foreign one. No error quotes `text`.
bool pfz_key_file_parse(struct pfz_key_file *file, struct cursor text, struct pfz_error *err);
// Whether the foreign key could be what `header` needs.
bool pfz_key_file_suits_age(const struct pfz_key_file *file, const struct pfz_age_header *header);

#endif
