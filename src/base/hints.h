// The library knows no command line. Where a message names a flag or a program, the code gives a
// reason, and the words come from the table in hints.def. They are plain text, never a format.
#ifndef PFZ_BASE_HINTS_H
#define PFZ_BASE_HINTS_H

#include "base/error.h"

enum pfz_reason {
#define WORDS(reason, words) reason,
#include "base/hints.def"
#undef WORDS
};

// For a warning, for advice, or for a part of a message.
const char *pfz_wording(enum pfz_reason reason);

// Gives `err` the hint for `reason`, and returns false.
#define pfz_advise(err, reason) pfz_hint(err, "%s", pfz_wording(reason))

#endif
