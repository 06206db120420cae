// Giving unnamed code its names from the receiver's debug files.
#ifndef PFZ_RECEIVER_NAMING_H
#define PFZ_RECEIVER_NAMING_H

#include "base/buf.h"
#include "profile/profile.h"

// The debug files that have been looked for. Each is read once, however many profiles need it.
struct pfz_namer;

// It looks under `debug_dirs` (ended by NULL, or NULL) and in the system's debug folder.
struct pfz_namer *pfz_namer_new(const char *const *debug_dirs, struct pfz_error *err);
void pfz_namer_free(struct pfz_namer *namer);
// Replaces `*profile` with one in which "libfoo.so+0x1a2b0" is named wherever there is a file with
// the module's build-id. On failure `*profile` is unchanged.
bool pfz_name_from_debug_files(struct pfz_namer *namer, struct pfz_profile **profile,
			       struct pfz_error *err);
// Replaces `out` with advice on the files that are still needed, if any: one line, or `in_full`
// the commands that fetch them.
void pfz_namer_advise(const struct pfz_namer *namer, bool in_full, struct pfz_buf *out);

#endif
