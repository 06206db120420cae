// Which code is known to be public.
//
// A folder proves nothing, because anyone can install a plug-in under /usr/lib. So a file counts as
// public only if it has the name of well-known open software and lies where distributions put that.
#ifndef PFZ_PROFILE_PUBLIC_H
#define PFZ_PROFILE_PUBLIC_H

#include <stdbool.h>

// Whether a base name is that of a well-known library, program or kernel module. A bundle has no
// paths, so this is all that can be asked of one.
bool pfz_is_public_name(const char *name);
// Whether the file has such a name, and lies where that software belongs.
bool pfz_is_public_path(const char *path);
// Whether it is a public program, such as timeout, that does nothing but start the one it is given.
bool pfz_is_launcher(const char *path);

#endif
