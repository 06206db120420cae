// Judging the files that a text names. The text does not say which file is the program, or which
// files hold code, and a false frame can point into a mapped data file whose name is private.
#ifndef PFZ_IMPORT_VETTING_H
#define PFZ_IMPORT_VETTING_H

#include "base/span.h"
#include "profile/profile.h"

// Whether `path` ends in " (deleted)", or in as much of that as a narrow column leaves.
bool pfz_is_deleted(struct span path);

// pfz_import_unix_module() with `flags` added, for a profile that pfz_vet_modules() will see.
uint32_t pfz_unvetted_module(struct pfz_profile *profile, struct span path, uint32_t flags);

// For a whole profile whose modules came from pfz_import_unix_module(). A private module stays a
// program only if it has a thread's or a program's name, or holds an entry point. One that nothing
// shows to be code loses its name, and its frames become [unknown]. So does a deleted file with no
// symbols, as a JIT's is.
bool pfz_vet_modules(struct pfz_profile *profile, struct pfz_error *err);

// For text in which a false frame may be named after a variable. A private name becomes [unknown]
// unless it ran, starts a thread, or was called by such code. `input` is named in a warning.
bool pfz_vet_callers(struct pfz_profile *profile, const char *input, struct pfz_error *err);

#endif
