// Saying why no key opens a file, and what would.
#ifndef PFZ_AGE_MISMATCH_H
#define PFZ_AGE_MISMATCH_H

#include "age/identities.h"

// Sets `err`, once every one of `identities` has been tried.
void pfz_explain_mismatch(const struct pfz_identities *identities,
			  const struct pfz_age_header *header, struct pfz_error *err);

// Gives `err` the hint to decrypt with the age program, and `key` unless it is NULL. Returns false.
bool pfz_point_to_age(const struct pfz_age_header *header, const char *why, const char *key,
		      struct pfz_error *err);

#endif
