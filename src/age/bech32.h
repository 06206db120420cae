// Bech32 (BIP 173) for the 32-byte keys of age. The prefix includes the separating '1'.
#ifndef PFZ_AGE_BECH32_H
#define PFZ_AGE_BECH32_H

#include "age/crypto.h"

#define PFZ_BECH32_TAIL 58 // characters after the prefix

// Writes the prefix, the tail in the prefix's case, and a NUL.
void pfz_bech32_encode(char *out, const char *prefix, const uint8_t key[PFZ_AGE_KEY_BYTES]);
// `text` may be in either case, but not in both.
bool pfz_bech32_decode(struct cursor text, const char *prefix, uint8_t key[PFZ_AGE_KEY_BYTES]);

#endif
