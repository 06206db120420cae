// The tar archive around a bundle's members, in memory. Nothing is ever extracted.
#ifndef PFZ_BUNDLE_TAR_H
#define PFZ_BUNDLE_TAR_H

#include "base/buf.h"
#include "base/cursor.h"
#include "bundle/format.h"
#include "bundle/strays.h"

#define PFZ_TAR_BLOCK 512U

// Appends an archive whose metadata is always the same.
void pfz_tar_write(const struct pfz_buf members[PFZ_MEMBER_COUNT], struct pfz_buf *out);

bool pfz_tar_sniff(struct cursor head);
// The member that has `path` in an archive, or PFZ_MEMBER_COUNT.
enum pfz_member pfz_tar_member(const char *path);
// Points each of `members` into `tar`. The cursor of one that is missing is bad.
bool pfz_tar_read(struct cursor tar, struct cursor members[PFZ_MEMBER_COUNT],
		  struct pfz_strays *strays, struct pfz_error *err);

#endif
