// The keys at hand, and the search among them for one that opens a file.
#ifndef PFZ_AGE_IDENTITIES_H
#define PFZ_AGE_IDENTITIES_H

#include <pfz/keys.h>

#include "age/keyfile.h"

enum pfz_identity_state {
	PFZ_IDENTITY_UNREAD,
	PFZ_IDENTITY_ABSENT, // a default that need not exist
	PFZ_IDENTITY_BROKEN, // see `problem`
	PFZ_IDENTITY_LOCKED, // see `locked`
	PFZ_IDENTITY_READY,
};

struct pfz_identity {
	char *path;
	bool optional;
	enum pfz_identity_state state;
	struct pfz_key_file file;
	struct pfz_buf locked; // the file as it is stored, encrypted
	struct pfz_error problem;
};

// In guarded memory, for the passphrases.
struct pfz_identities {
	VEC(struct pfz_identity) sources;
	pfz_passphrase_fn *ask;
	void *context;
	char input_passphrase[PFZ_PASSPHRASE_SIZE]; // the last one given for an input
	char key_passphrase[PFZ_PASSPHRASE_SIZE];   // and for a key file
};

// As pfz_identities_add_file(), for the contents of the file at `path`.
bool pfz_identities_add_text(struct pfz_identities *identities, struct cursor text,
			     const char *path, struct pfz_error *err);

// A pfz_unwrap_fn, whose context is a struct pfz_identities.
bool pfz_identities_unwrap(void *context, const struct pfz_age_header *header,
			   struct pfz_file_secrets *secrets, struct pfz_error *err);

// key_paths.c: where a user's secret keys are kept. pfz_identity_default_path() is public.

// ~/.ssh/id_ed25519, for free(); or NULL with `err` set.
char *pfz_identity_ssh_path(struct pfz_error *err);

// mismatch.c: saying why no key opens a file, and what would.

// Sets `err`, once every one of `identities` has been tried.
void pfz_explain_mismatch(const struct pfz_identities *identities,
			  const struct pfz_age_header *header, struct pfz_error *err);

#endif
