// The age v1 envelope (age-encryption.org/v1), in memory.
//
// A random file key encrypts the payload. The header holds that key once for each recipient, in a
// stanza that only the recipient's identity, a secret key, opens. Recipients are X25519 keys,
// ed25519 SSH keys or a passphrase, and every primitive is libsodium's. The bundle's reader and
// writer need only this header.
#ifndef PFZ_AGE_AGE_H
#define PFZ_AGE_AGE_H

#include <pfz/keys.h>

#include "base/buf.h"
#include "base/cursor.h"

// Appends `plain` to `out`, encrypted to `recipients`; with `armor`, as text.
bool pfz_age_encrypt(struct cursor plain, const struct pfz_recipients *recipients, bool armor,
		     struct pfz_buf *out, struct pfz_error *err);

// Whether `head` starts an age file, or is text that shows the first line of an armored one. A
// saved message may have that line anywhere, so pass as much of the input as is at hand.
bool pfz_age_sniff(struct cursor head);

// Whether `input`, which opens, is an age file with no message around it.
bool pfz_age_is_bare(struct cursor input);

// How many public keys `input`, which opens, is encrypted to. It is 0 for a passphrase.
size_t pfz_age_count_keys(struct cursor input);

// Appends to `out` the plaintext of `input`: an age file, or a saved message that holds an armored
// one. On failure `out` gains nothing. `identities` may be NULL, which opens nothing. `path` is for
// hints, or NULL.
bool pfz_age_open(struct cursor input, const char *path, struct pfz_identities *identities,
		  struct pfz_buf *out, struct pfz_error *err);

#endif
