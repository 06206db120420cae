// One binary age file, whole and by the letter of the specification.
#ifndef PFZ_AGE_ENVELOPE_H
#define PFZ_AGE_ENVELOPE_H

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

#endif
