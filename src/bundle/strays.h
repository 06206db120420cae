// Strays are what a file holds besides a bundle, such as an unknown member or column. A reader
// passes over them, so that the format can grow. A check lists them, because they may hold
// anything.
#ifndef PFZ_BUNDLE_STRAYS_H
#define PFZ_BUNDLE_STRAYS_H

#include "base/error.h"
#include "base/intern.h"

enum pfz_stray_kind {
	PFZ_STRAY_MEMBER,
	PFZ_STRAY_KEY,
	PFZ_STRAY_COLUMN,
	PFZ_STRAY_FLAG,
	PFZ_STRAY_BYTES,
	PFZ_STRAY_KINDS,
};

// Zeroed, it has none.
struct pfz_strays {
	struct pfz_intern texts[PFZ_STRAY_KINDS]; // each says where and what, and is not escaped
};

void pfz_strays_fini(struct pfz_strays *strays);
PFZ_PRINTF(3, 4)
void pfz_stray(struct pfz_strays *strays, enum pfz_stray_kind kind, const char *fmt, ...);

#endif
