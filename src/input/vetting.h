// What a text shows of the files that it names. It says neither which is the program nor which hold
// code: a false frame can lie in a mapped data file.
#ifndef PFZ_INPUT_VETTING_H
#define PFZ_INPUT_VETTING_H

#include "profile/profile.h"

// For a whole profile whose modules came from pfz_import_unix_module(). A private module stays a
// program only if it has a thread's or a program's name, or holds an entry point. One that nothing
// shows to be code loses its name, and its frames become [unknown].
bool pfz_vet_modules(struct pfz_profile *profile, struct pfz_error *err);

#endif
