// Which rules apply to a name.
#ifndef PFZ_RULES_VERDICT_H
#define PFZ_RULES_VERDICT_H

#include "rules/rules.h"

// For each layer and action, the first rule that matched, counted from 1; or 0. A frame has a
// function and a module, and its verdict is theirs joined.
struct pfz_verdict {
	uint16_t first[PFZ_MAX_LAYERS][PFZ_ACTION_COUNT];
};

// Set the first four members, and leave the rest zero. A failure stays in `fault`.
struct pfz_judge {
	const struct pfz_rules *rules;
	bool *matched;	    // NULL, or an entry for each rule
	bool spares_labels; // no rule meets a pseudonym or another label of ours by chance
	bool fails_closed;  // a rule that cannot finish is no failure: it matches, unless it is a
			    // `keep`
	struct pfz_error fault;

	struct pfz_judged {
		struct pfz_intern names;
		VEC(struct pfz_verdict) verdicts;
	} fields[PFZ_FIELD_COUNT];
};

#define AUTO_JUDGE AUTO(pfz_judge_fini)

void pfz_judge_fini(struct pfz_judge *judge);
bool pfz_judge_check(const struct pfz_judge *judge, struct pfz_error *err);
// Each pattern runs once for a name, however often this is asked. No rule matches an empty name.
struct pfz_verdict pfz_judge(struct pfz_judge *judge, enum pfz_field field, const char *name);

struct pfz_thread_verdicts {
	struct pfz_verdict program, name; // on each label
	struct pfz_verdict stacks;	  // on what the thread ran
};

// `is_label` says that a policy gave the thread its name.
struct pfz_thread_verdicts pfz_judge_thread(struct pfz_judge *judge, const char *program,
					    const char *name, bool is_label);

struct pfz_verdict pfz_verdict_join(struct pfz_verdict one, struct pfz_verdict other);

// The rule of `layer` that asks for `action`, with no `keep` before it; or PFZ_NONE.
static inline uint32_t pfz_verdict_rule(const struct pfz_verdict *verdict, unsigned layer,
					enum pfz_action action)
{
	const uint16_t *first = verdict->first[layer];
	return first[PFZ_ACTION_KEEP] && first[PFZ_ACTION_KEEP] < first[action]
		       ? PFZ_NONE
		       : first[action] - 1U;
}

// A bit for each layer that asks for `action`.
static inline unsigned pfz_verdict_says(const struct pfz_verdict *verdict, enum pfz_action action)
{
	unsigned layers = 0;
	for (unsigned layer = 0; layer < PFZ_MAX_LAYERS; layer++)
		layers |= (unsigned)(pfz_verdict_rule(verdict, layer, action) != PFZ_NONE) << layer;
	return layers;
}

// Whether the name itself must go.
static inline bool pfz_verdict_removes(const struct pfz_verdict *verdict)
{
	return pfz_verdict_says(verdict, PFZ_ACTION_HIDE) ||
	       pfz_verdict_says(verdict, PFZ_ACTION_DROP);
}

// labels.c: labels are what a redaction puts instead of names. A rule is written for real names,
// and would meet labels by chance: `db` is in one pseudonym of 25, and `read` is in `thread-1`.

// Whether the shape of `name` shows it to be one. A thread's number could be a real name.
bool pfz_is_label(const char *name);
// For a rule that matches `label`: whether it spells the label's first word, or is for any name.
bool pfz_rule_means_label(const struct pfz_rule *rule, const char *label);

#endif
