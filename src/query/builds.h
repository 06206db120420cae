// Views tell functions apart by name, but "libfoo.so+0x1a2b0" is another function in another build.
#ifndef PFZ_QUERY_BUILDS_H
#define PFZ_QUERY_BUILDS_H

#include "profile/profile.h"

// The builds of each module that has unnamed code, in all the profiles that are shown together.
// Zeroed, it is empty.
struct pfz_builds {
	struct pfz_intern modules; // their names
	VEC(bool) several;	   // by module: whether it has more than one build
	struct pfz_intern ids;	   // the build-ids
	struct pfz_map first_id;   // by module
	size_t profiles;
};

#define AUTO_BUILDS AUTO(pfz_builds_fini)

void pfz_builds_fini(struct pfz_builds *builds);
bool pfz_builds_add(struct pfz_builds *builds, const struct pfz_profile *profile,
		    struct pfz_error *err);
// Once all are added, replaces `*profile` if it must. In a module with several builds, unnamed code
// becomes "libfoo.so+0x1a2b0@" and the start of its build-id. With no build-id to go by, and other
// profiles beside it, it becomes "[libfoo.so]", as it does in a merge.
bool pfz_builds_tell_apart(const struct pfz_builds *builds, struct pfz_profile **profile,
			   struct pfz_error *err);

#endif
