// Finding an armored block in a saved mail, ticket or chat.
#ifndef PFZ_AGE_MESSAGE_H
#define PFZ_AGE_MESSAGE_H

#include "age/crypto.h"

// Whether `head` shows the first line of a block, in UTF-8 or UTF-16.
bool pfz_message_sniff(struct cursor head);

// Fills the empty `binary` with the age file in `message`. The block may be quoted, indented,
// reflowed, or wrapped in HTML, JSON or quoted-printable: all that is dropped, and what remains
// must be strict armor. It may be there more than once, but two different blocks are an error.
bool pfz_message_extract(struct cursor message, struct pfz_buf *binary, struct pfz_error *err);

#endif
