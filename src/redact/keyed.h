// Pseudonyms: keyed hashes of names.
#ifndef PFZ_REDACT_KEYED_H
#define PFZ_REDACT_KEYED_H

#include "rules/pseudonyms.h"

struct pfz_pseudonym_key {
	uint8_t bytes[32];
};

struct pfz_pseudonym {
	char text[sizeof(PFZ_PSEUDONYM_MODULE) + PFZ_PSEUDONYM_DIGITS];
};

// The key for the secret in the file at `path`, or a random one for NULL. NULL on failure.
struct pfz_pseudonym_key *pfz_pseudonym_key_new(const char *path, struct pfz_error *err);
void pfz_pseudonym_key_free(struct pfz_pseudonym_key *key);
// `kind` is one of the PFZ_PSEUDONYM_ prefixes.
struct pfz_pseudonym pfz_pseudonym_of(const struct pfz_pseudonym_key *key, const char *kind,
				      const char *name);

#endif
