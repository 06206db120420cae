// One line that should be a public key: in age's form, a .pub file's, or authorized_keys'.
#ifndef PFZ_AGE_PUBKEY_H
#define PFZ_AGE_PUBKEY_H

#include "age/wrap.h"

// `line` is trimmed. A key that is sound but of no use here fails with PFZ_UNSUPPORTED. No error
// quotes the line.
bool pfz_public_key_parse(const char *line, struct pfz_public_key *key, struct pfz_error *err);

#endif
