// Finding the source files that a profile names, in a folder that the user gave.
#ifndef PFZ_RECEIVER_SOURCES_H
#define PFZ_RECEIVER_SOURCES_H

#include "view/passages.h"

// `sources` starts zeroed, and is safe to release whatever happens.
bool pfz_sources_load(struct pfz_sources *sources, const char *folder,
		      const struct pfz_profile *profile, struct pfz_error *err);
void pfz_sources_fini(struct pfz_sources *sources);

#endif
