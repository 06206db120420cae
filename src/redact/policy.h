// A policy in memory.
#ifndef PFZ_REDACT_POLICY_H
#define PFZ_REDACT_POLICY_H

#include <pfz/keys.h>
#include <pfz/redact.h>

#include "base/buf.h"
#include "redact/keyed.h"
#include "rules/syntax.h"

enum pfz_setting {
	PFZ_SET_SYMBOLS,
	PFZ_SET_PRIVATE_FUNCTIONS,
	PFZ_SET_PRIVATE_MODULES,
	PFZ_SET_TEMPORARY_MODULES,
	PFZ_SET_IMPORTED_FUNCTIONS,
	PFZ_SET_GENERATED_FUNCTIONS,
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
	PFZ_SET_AMOUNTS,
	PFZ_SET_ABOUT,
	PFZ_SET_DETAIL,
	// These change nothing by themselves, so a bundle does not count them as a change.
	PFZ_SET_ALLOW_SYSTEM,
	PFZ_SET_FATAL_WARNINGS,
	PFZ_SET_NOTES,
	PFZ_SET_PTRACE,
	PFZ_SET_INTERPRETER_FRAMES,
	PFZ_SET_COUNT,
};

// The other keys of a policy file.
enum {
	PFZ_KEY_PROCESS = PFZ_SET_COUNT,
	PFZ_KEY_ALLOW,
	PFZ_KEY_ENCRYPT_TO,
	PFZ_KEY_EXTENDS,
	PFZ_KEY_COUNT
};
_Static_assert(PFZ_KEY_COUNT <= 32, "sets of keys are held in 32 bits");

// A setting's words go from the one that keeps most to the one that keeps least.
enum pfz_level {
	PFZ_KEEP_ALL,
	PFZ_KEEP_SOME,	     // only where a setting has three words or four
	PFZ_KEEP_PSEUDONYMS, // only where it has four
	PFZ_KEEP_LEAST,
};

struct pfz_layer {
	char *site;			   // the path of a site's policy; NULL for the user's own
	struct pfz_buf public_names;	   // see pfz_allow_read(); empty if any name may leave
	struct pfz_recipients *recipients; // from `encrypt-to`, or NULL
};

struct pfz_policy {
	const char *base; // the built-in policy that it started from
	bool changed;
	uint64_t settings[PFZ_SET_COUNT]; // an enum pfz_level, or a number
	unsigned tightest[PFZ_SET_COUNT]; // a bit for each layer that keeps pseudonyms at most
	struct pfz_layer layers[PFZ_MAX_LAYERS];
	unsigned layer_count;
	struct pfz_rules rules; // in each layer the command line's, then a file's, then its base's
	struct pfz_rules processes; // patterns for the programs to keep
	struct pfz_intern warnings, files;
	struct pfz_buf note;
	struct pfz_pseudonym_key *key;
};

static inline bool pfz_policy_lists_names(const struct pfz_policy *policy)
{
	for (unsigned i = 0; i < policy->layer_count; i++)
		if (policy->layers[i].public_names.len)
			return true;
	return false;
}

// False, with `warnings` in the error, if there are any and the policy makes them fatal.
bool pfz_policy_bears(const struct pfz_policy *policy, const struct pfz_intern *warnings,
		      struct pfz_error *err);

static inline enum pfz_level pfz_policy_symbols(const struct pfz_policy *policy)
{
	return (enum pfz_level)policy->settings[PFZ_SET_SYMBOLS];
}

// Whether `setting` keeps all that it could.
static inline bool pfz_policy_keeps(const struct pfz_policy *policy, enum pfz_setting setting)
{
	return policy->settings[setting] == PFZ_KEEP_ALL;
}

static inline bool pfz_policy_keeps_least(const struct pfz_policy *policy, enum pfz_setting setting)
{
	return policy->settings[setting] == PFZ_KEEP_LEAST;
}

// Text that is no identifier could be a parameter, a script or a thread's name. So an imported name
// keeps it only where all of those stay.
static inline bool pfz_policy_keeps_odd_text(const struct pfz_policy *policy)
{
	return pfz_policy_keeps(policy, PFZ_SET_SYMBOLS) && pfz_policy_keeps(policy, PFZ_SET_JIT) &&
	       pfz_policy_keeps(policy, PFZ_SET_THREADS);
}

// `key` becomes an enum pfz_setting, or one of the other keys.
bool pfz_setting_find(const char *word, unsigned *key, struct pfz_error *err);
bool pfz_setting_parse(enum pfz_setting key, const struct pfz_statement *setting, uint64_t *value,
		       struct pfz_error *err);
// Appends the setting as a policy file would have it.
void pfz_policy_spell(const struct pfz_policy *policy, enum pfz_setting setting,
		      struct pfz_buf *out);

// allow.c: lists of public names: a release's symbols, or a text file with one name on each line.
//
// A list may be large, and a profile's names are few. So a list is kept as it was read, and only
// the entries that could be among a profile's names are ever demangled.

// Appends the names at `path` to `list`, each ended by a NUL. A path with none is an error.
bool pfz_allow_read(struct pfz_buf *list, const char *path, struct pfz_error *err);

// Adds to `shown` each entry of `list` that may be in `raw`, as the setting `symbols` shows it.
void pfz_allow_select(const struct pfz_buf *list, enum pfz_level symbols,
		      const struct pfz_profile *raw, struct pfz_intern *shown);

#endif
