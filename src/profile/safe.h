// The safe profile: a type of its own, so that nothing unredacted can be handed to the bundle
// writer. Only the redactor makes one, from a fresh profile into which it has put what the policy
// allows.
#ifndef PFZ_PROFILE_SAFE_H
#define PFZ_PROFILE_SAFE_H

#include "profile/profile.h"

struct pfz_safe_profile {
	struct pfz_profile *allowed;
};

#endif
