// Giving unnamed code its names from the receiver's debug files.
#ifndef PFZ_RECEIVER_NAMING_H
#define PFZ_RECEIVER_NAMING_H

#include "profile/profile.h"

// Replaces `*profile` with one in which "libfoo.so+0x1a2b0" is named wherever a file with the
// module's build-id is under `debug_dirs` (ended by NULL, or NULL) or in the system's debug folder.
// A warning lists the build-ids that are still needed. On failure `*profile` is unchanged.
bool pfz_name_from_debug_files(struct pfz_profile **profile, const char *const *debug_dirs,
			       struct pfz_error *err);

#endif
