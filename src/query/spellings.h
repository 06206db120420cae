// Views tell functions apart by name, so the profiles that are shown together must agree on names.
// "libfoo.so+0x1a2b0" is another function in another build, and "cfree@GLIBC_2.2.5" is the "free"
// of a sender who has no debug symbols.
#ifndef PFZ_QUERY_SPELLINGS_H
#define PFZ_QUERY_SPELLINGS_H

#include "profile/copy.h"

// Set `several_inputs`, and leave the rest zero.
struct pfz_spellings {
	bool several_inputs; // whose modules may differ in name, so an alias pairs across modules
	size_t profiles;
	struct pfz_intern texts;
	struct pfz_map builds, names, ids; // what each module, alias and short build-id stands for
	struct pfz_map tags; // from a tagged name to the number of the one profile that has it
	bool short_ids_clash;
};

#define AUTO_SPELLINGS AUTO(pfz_spellings_fini)

void pfz_spellings_fini(struct pfz_spellings *spellings);
void pfz_spellings_add(struct pfz_spellings *spellings, const struct pfz_profile *profile);
// For use once all are added, with the spellings as its context. A function with several spellings
// takes its alias. Unnamed code in a module with several builds gets "@" and the start of its
// build-id; with no build-id, and other profiles beside it, it becomes "[libfoo.so]".
pfz_frame_mapper pfz_respell_frame;
// The same for a whole profile, which is copied only if a name changes.
bool pfz_respell(struct pfz_spellings *spellings, struct pfz_profile *profile,
		 struct pfz_error *err);
// For a profile that is matched before the others are known: gives unnamed code that longer name
// as its alias.
bool pfz_alias_builds(struct pfz_profile *profile, struct pfz_error *err);
// Gives each function the name that a programmer wrote. The name that it had becomes its alias, so
// that matchers and rules see both.
void pfz_use_written_names(struct pfz_profile *profile);
// Afterwards, switches those functions between their two names.
void pfz_choose_spelling(struct pfz_profile *profile, bool as_recorded);

#endif
