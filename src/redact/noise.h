// Runs of hexadecimal or base64 digits, which may be keys, tokens or addresses.
#ifndef PFZ_REDACT_NOISE_H
#define PFZ_REDACT_NOISE_H

#include "redact/words.h"

// If `text` has any, sets `out` to `text` without them and returns true.
bool pfz_noise_remove(const char *text, enum pfz_text_kind kind, struct pfz_buf *out);

#endif
