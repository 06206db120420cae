// What follows the header: a nonce, and the plaintext in sealed chunks.
#ifndef PFZ_AGE_PAYLOAD_H
#define PFZ_AGE_PAYLOAD_H

#include "age/wrap.h"

__attribute__((nonnull)) void pfz_payload_seal(struct pfz_file_secrets *secrets,
					       struct cursor plain, struct pfz_buf *out);
// `file` stands at the payload. `out` grows once, before it holds any plaintext, and gains nothing
// unless every chunk is authentic.
__attribute__((nonnull)) bool pfz_payload_open(struct pfz_file_secrets *secrets, struct cursor file,
					       struct pfz_buf *out, struct pfz_error *err);

#endif
