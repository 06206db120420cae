// Folded text names no program, and often starts each stack with the name of a thread.
#ifndef PFZ_PROFILE_ROOTS_H
#define PFZ_PROFILE_ROOTS_H

#include "profile/profile.h"

// For each frame, whether a stack of folded text starts with it. For free(); or NULL.
bool *pfz_profile_folded_roots(const struct pfz_profile *profile);

#endif
