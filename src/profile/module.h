// What a module's path says about it. Every reader goes through here, so policies see one answer.
#ifndef PFZ_PROFILE_MODULE_H
#define PFZ_PROFILE_MODULE_H

#include "profile/profile.h"

// Whether code at `path` was made at run time: anonymous or shared memory, a memfd, or a JIT's
// file.
bool pfz_path_is_jit(const char *path);

// Beside enum pfz_thread_flag, and never in a bundle: the thread bears the name of a link to its
// program, so the program was started under that name.
#define PFZ_THREAD_NAMED_BY_LINK (1U << 29)

// Whether the file is named as a shared library is.
bool pfz_path_is_library(const char *path);

// The length of a mapped path, without the " (deleted)" that the kernel may have put after it.
size_t pfz_path_length(const char *path);

// Makes a private word of the user name in a path under a home directory.
void pfz_profile_user_of_path(struct pfz_profile *profile, const char *path);

// The module for a path as a profiler prints it, with the flags that follow from it added to
// `flags`. All JIT code shares the module [jit], and the core kernel is [kernel]. A path that says
// nothing, such as "[unknown]", gives PFZ_NO_MODULE. `build_id` is hexadecimal, or NULL. The user
// name in a home directory becomes a private word.
uint32_t pfz_profile_module_at(struct pfz_profile *profile, const char *path, const char *build_id,
			       uint32_t flags);

#endif
