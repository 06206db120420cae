// Every name that a release makes public: its files' names and build-ids, and their functions.
#ifndef PFZ_SYMBOLS_RELEASE_H
#define PFZ_SYMBOLS_RELEASE_H

#include "base/buf.h"

// Appends the names of the ELF file at `path`, or of each one in that folder, to `names`. Each is
// spelled as in the file, and ends in a NUL. Inlined functions count where there is DWARF.
bool pfz_release_names(const char *path, struct pfz_buf *names, struct pfz_error *err);

#endif
