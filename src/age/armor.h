// The text form of an age file, exactly as the specification has it.
#ifndef PFZ_AGE_ARMOR_H
#define PFZ_AGE_ARMOR_H

#include "age/crypto.h"

#define PFZ_ARMOR_BEGIN "-----BEGIN AGE ENCRYPTED FILE-----"
#define PFZ_ARMOR_END "-----END AGE ENCRYPTED FILE-----"

void pfz_armor_encode(struct cursor binary, struct pfz_buf *out);
// Allows CRLF, and white space around the block; nothing else.
bool pfz_armor_decode(struct cursor text, struct pfz_buf *out, struct pfz_error *err);

#endif
