// The table of names that stands in for the memory map in `pprof --raw` and in Java's profiles.
#ifndef PFZ_IMPORT_GPERFTOOLS_NAMES_H
#define PFZ_IMPORT_GPERFTOOLS_NAMES_H

#include "base/span.h"
#include "profile/profile.h"

// Set the first two members, and leave the rest zero.
struct pfz_address_names {
	struct pfz_profile *profile;
	bool no_inline;
	struct pfz_map places; // from an address to its place in `frames`
	VEC(uint32_t) frames;  // for each address from the outermost in, then PFZ_NONE
};

void pfz_address_names_fini(struct pfz_address_names *table);
bool pfz_address_names_add(struct pfz_address_names *table, uint64_t address, struct span names,
			   uint32_t module, struct pfz_error *err);
// Extends the stack `*node` by the functions at `address`. False if it is not listed.
bool pfz_address_names_call(const struct pfz_address_names *table, uint32_t *node,
			    uint64_t address);

#endif
