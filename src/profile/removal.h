// The kinds of thing that a policy can take out. A bundle lists the kinds that applied, and never
// the rules or how many names they met: those could spell out the secret.
#ifndef PFZ_PROFILE_REMOVAL_H
#define PFZ_PROFILE_REMOVAL_H

enum pfz_removal {
	PFZ_REMOVED_PARAMETERS,
	PFZ_REMOVED_OTHER_PROGRAMS,
	PFZ_REMOVED_COUNT,
};

struct pfz_removal_text {
	const char *key;   // in a manifest and in JSON output
	const char *words; // for people
};

extern const struct pfz_removal_text pfz_removals[PFZ_REMOVED_COUNT];

#endif
