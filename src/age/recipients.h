// Whom a file is encrypted to.
#ifndef PFZ_AGE_RECIPIENTS_H
#define PFZ_AGE_RECIPIENTS_H

#include <pfz/keys.h>

#include "age/wrap.h"

// As pfz_recipients_add_file(), for the contents of the file that messages call `name`.
bool pfz_recipients_add_list(struct pfz_recipients *recipients, struct cursor text,
			     const char *name, struct pfz_error *err);

// Adds to `header` the file key in `secrets`, sealed for each recipient.
bool pfz_recipients_wrap(const struct pfz_recipients *recipients, struct pfz_file_secrets *secrets,
			 struct pfz_age_header *header, struct pfz_error *err);

// pubkey.c: one line that should be a public key: in age's form, a .pub file's, or
// authorized_keys'.

// `line` is trimmed. A key that is sound but of no use here fails with PFZ_UNSUPPORTED. No error
// quotes the line.
bool pfz_public_key_parse(const char *line, struct pfz_public_key *key, struct pfz_error *err);

#endif
