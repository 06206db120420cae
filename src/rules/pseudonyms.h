// The map file: a private table from pseudonyms to the names that they stand for.
#ifndef PFZ_RULES_PSEUDONYMS_H
#define PFZ_RULES_PSEUDONYMS_H

#include "base/source.h"
#include "profile/profile.h"

// A pseudonym is one of these, and then so many hexadecimal digits.
#define PFZ_PSEUDONYM_FUNCTION "fn-"
#define PFZ_PSEUDONYM_MODULE "mod-" // programs too, so that one bears the name of its executable
#define PFZ_PSEUDONYM_THREAD "thr-"
#define PFZ_PSEUDONYM_DIGITS 12

bool pfz_is_pseudonym(const char *text);

// Zeroed, it is empty.
struct pfz_pseudonyms {
	struct pfz_intern pseudonyms;
	VEC(const char *) names; // by the pseudonym's id
	struct pfz_arena arena;
	bool has_heading; // a file that was read into it began as a map does
};

#define AUTO_PSEUDONYMS AUTO(pfz_pseudonyms_fini)

void pfz_pseudonyms_fini(struct pfz_pseudonyms *table);
// The first name given for a pseudonym stays.
void pfz_pseudonyms_add(struct pfz_pseudonyms *table, const char *pseudonym, const char *name);
// The name, or NULL.
const char *pfz_pseudonyms_find(const struct pfz_pseudonyms *table, const char *pseudonym);
// Appends the map file's text, sorted by pseudonym.
void pfz_pseudonyms_write(const struct pfz_pseudonyms *table, struct pfz_buf *out);
// Add a map file's entries. The errors name the file and the line.
bool pfz_pseudonyms_read(struct pfz_pseudonyms *table, struct pfz_source *source,
			 struct pfz_error *err);
bool pfz_pseudonyms_read_file(struct pfz_pseudonyms *table, const char *path,
			      struct pfz_error *err);

// A new profile, with the same event ids, in which each pseudonym that `table` knows is its name
// again; or NULL. If it knows none of them, the new profile carries a warning that says so.
struct pfz_profile *pfz_pseudonyms_restore(const struct pfz_pseudonyms *table,
					   const struct pfz_profile *from, struct pfz_error *err);

#endif
