// Runs of hexadecimal or base64 digits, which may be keys, tokens or addresses.
#ifndef PFZ_REDACT_TOKENS_H
#define PFZ_REDACT_TOKENS_H

#include "redact/words.h"

// If `text` has any, sets `out` to `text` without them and returns true.
bool pfz_tokens_remove(const char *text, enum pfz_text_kind kind, struct pfz_buf *out);

#endif
