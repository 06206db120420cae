// Rules, `ACTION FIELD REGEX`, and what they do to a profile.
//
// syntax.h reads them, and verdict.h says which apply to a name. The verdicts become a plan for
// each frame and thread, by which reshape.h builds a new call tree. Weight moves, and none is lost.
// The redactor applies a policy's rules, and the receiver those of a view.
#ifndef PFZ_RULES_RULES_H
#define PFZ_RULES_RULES_H

#include "base/regex.h"
#include "profile/profile.h"

enum pfz_action {
	PFZ_ACTION_KEEP,      // later rules do not apply
	PFZ_ACTION_PSEUDONYM, // a keyed hash replaces the name; for policies only
	PFZ_ACTION_HIDE,      // the frame goes, and what it calls stays
	PFZ_ACTION_FOLD,      // what the frame calls goes
	PFZ_ACTION_DROP,      // the whole stack becomes [redacted]
	PFZ_ACTION_COUNT,
};

enum pfz_field {
	PFZ_FIELD_FUNCTION,
	PFZ_FIELD_MODULE,
	PFZ_FIELD_THREAD,
	PFZ_FIELD_PROGRAM,
	PFZ_FIELD_COUNT,
};

extern const char *const pfz_action_words[PFZ_ACTION_COUNT];
extern const char *const pfz_field_words[PFZ_FIELD_COUNT];

// Rules come in layers: the user's, and those of a site. A `keep` shields only from its own.
#define PFZ_MAX_LAYERS 3

struct pfz_rule {
	enum pfz_action action;
	enum pfz_field field;
	unsigned layer;
	struct pfz_regex *regex;
	char *pattern;
	char *where; // for messages: "my.policy:12", or an option such as "--hide"
};

// Zeroed, it changes nothing. Set the last two members directly for the options of those names.
struct pfz_rules {
	VEC(struct pfz_rule) list;
	unsigned layer;		 // of the rules that are added next
	uint64_t min_samples;	 // a call with fewer samples is folded into its caller
	bool collapse_recursion; // a run of calls that repeats at once stands only once
};

#define AUTO_RULES AUTO(pfz_rules_fini)

void pfz_rules_fini(struct pfz_rules *rules);

static inline bool pfz_rules_empty(const struct pfz_rules *rules)
{
	return !rules->list.len && rules->min_samples < 2 && !rules->collapse_recursion;
}

// The errors of these three name `where`, or the file and line.
bool pfz_rules_add(struct pfz_rules *rules, enum pfz_action action, enum pfz_field field,
		   const char *pattern, const char *where, struct pfz_error *err);
// A view's rules file has the syntax of a policy, with any action but `pseudonym`, and only the
// settings `min-samples = N` and `recursion = keep|collapse`.
bool pfz_rules_read_file(struct pfz_rules *rules, const char *path, struct pfz_error *err);
bool pfz_rules_read_text(struct pfz_rules *rules, const char *name, const char *text,
			 struct pfz_error *err);

// A new profile with the same events, under the same ids, and the same totals; or NULL. Where
// `matched` is not NULL it has an entry for each rule, which is set if the rule met any name.
struct pfz_profile *pfz_rules_apply(const struct pfz_rules *rules, const struct pfz_profile *from,
				    bool *matched, struct pfz_error *err);

#endif
