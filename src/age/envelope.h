// One binary age file, whole and by the letter of the specification.
#ifndef PFZ_AGE_ENVELOPE_H
#define PFZ_AGE_ENVELOPE_H

#include "age/crypto.h"
#include "age/wrap.h"

// Finds the file key, or fails.
typedef bool pfz_unwrap_fn(void *context, const struct pfz_age_header *header,
			   struct pfz_file_secrets *secrets, struct pfz_error *err);

// Appends the plaintext to `out`, as pfz_payload_open() does.
bool pfz_envelope_decrypt(struct cursor file, const char *path, pfz_unwrap_fn *unwrap,
			  void *context, struct pfz_buf *out, struct pfz_error *err);

// The same, for `input` that is an age file or a message with an armored one in it.
bool pfz_envelope_open(struct cursor input, const char *path, pfz_unwrap_fn *unwrap, void *context,
		       struct pfz_buf *out, struct pfz_error *err);

// message.c: finding an armored block in a saved mail, ticket or chat.

// Whether `head` shows the first line of a block, in UTF-8 or UTF-16.
bool pfz_message_sniff(struct cursor head);

// Fills the empty `binary` with the age file in `message`. The block may be quoted, indented,
// reflowed, or wrapped in HTML, JSON or quoted-printable: all that is dropped, and what remains
// must be strict armor. It may be there more than once, but two different blocks are an error.
bool pfz_message_extract(struct cursor message, struct pfz_buf *binary, struct pfz_error *err);

// payload.c: what follows the header: a nonce, and the plaintext in sealed chunks.

__attribute__((nonnull)) void pfz_payload_seal(struct pfz_file_secrets *secrets,
					       struct cursor plain, struct pfz_buf *out);
// `file` stands at the payload. `out` grows once, before it holds any plaintext, and gains nothing
// unless every chunk is authentic.
__attribute__((nonnull)) bool pfz_payload_open(struct pfz_file_secrets *secrets, struct cursor file,
					       struct pfz_buf *out, struct pfz_error *err);

#endif
