// A policy in memory.
#ifndef PFZ_REDACT_POLICY_H
#define PFZ_REDACT_POLICY_H

#include <pfz/redact.h>

#include "base/buf.h"
#include "redact/keyed.h"
#include "rules/rules.h"

enum pfz_setting {
	PFZ_SET_SYMBOLS,
	PFZ_SET_PRIVATE_FUNCTIONS,
	PFZ_SET_PRIVATE_MODULES,
	PFZ_SET_TEMPORARY_MODULES,
	PFZ_SET_IMPORTED_FUNCTIONS,
	PFZ_SET_UNNAMED,
	PFZ_SET_BUILD_IDS,
	PFZ_SET_KERNEL,
	PFZ_SET_BPF,
	PFZ_SET_JIT,
	PFZ_SET_THREADS,
	PFZ_SET_SYSTEM_WIDE,
	PFZ_SET_MIN_SAMPLES,
	PFZ_SET_RECURSION,
	PFZ_SET_EVENTS,
	PFZ_SET_WEIGHTS,
	PFZ_SET_ABOUT,
	PFZ_SET_COUNT,
};

// A setting's words go from the one that keeps most to the one that keeps least.
enum pfz_level {
	PFZ_KEEP_ALL,
	PFZ_KEEP_SOME, // only where a setting has three words
	PFZ_KEEP_LEAST,
};

struct pfz_policy {
	const char *base; // the built-in policy that it started from
	bool changed;
	bool has_empty_file; // one with nothing but comments, as a failed download may leave
	uint64_t settings[PFZ_SET_COUNT]; // an enum pfz_level, or a number
	struct pfz_rules rules;		  // the command line's, then a file's, then its base's
	struct pfz_rules processes;	  // patterns for the programs to keep
	struct pfz_buf note;
	struct pfz_pseudonym_key *key;
};

// Whether `setting` keeps all that it could.
static inline bool pfz_policy_keeps(const struct pfz_policy *policy, enum pfz_setting setting)
{
	return policy->settings[setting] == PFZ_KEEP_ALL;
}

static inline bool pfz_policy_keeps_least(const struct pfz_policy *policy, enum pfz_setting setting)
{
	return policy->settings[setting] == PFZ_KEEP_LEAST;
}

// Appends the setting as a policy file would have it.
void pfz_policy_spell(const struct pfz_policy *policy, enum pfz_setting setting,
		      struct pfz_buf *out);

#endif
