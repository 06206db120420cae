// A small profile for the targets that parse a question about one.
#ifndef PFZ_TESTS_QUERIED_H
#define PFZ_TESTS_QUERIED_H

#include "profile/profile.h"

// Every stack of up to four calls among "a", "b" and "main", with one sample each; or NULL.
struct pfz_profile *queried_profile(void);

#endif
