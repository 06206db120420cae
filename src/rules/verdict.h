// Which rules apply to a name.
#ifndef PFZ_RULES_VERDICT_H
#define PFZ_RULES_VERDICT_H

#include "rules/rules.h"

// For each action, the first rule that matched, or PFZ_NONE. A frame has a function and a module,
// and its verdict is theirs joined.
struct pfz_verdict {
	uint32_t first[PFZ_ACTION_COUNT];
};

#define PFZ_NO_VERDICT                                                                             \
	((struct pfz_verdict){ { PFZ_NONE, PFZ_NONE, PFZ_NONE, PFZ_NONE, PFZ_NONE } })

// Set the first two members, and leave the rest zero. A failure stays in `fault`.
struct pfz_judge {
	const struct pfz_rules *rules;
	bool *matched; // NULL, or an entry for each rule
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

struct pfz_thread_verdicts pfz_judge_thread(struct pfz_judge *judge, const char *program,
					    const char *name);

struct pfz_verdict pfz_verdict_join(struct pfz_verdict one, struct pfz_verdict other);

// Whether a rule asks for `action`, with no `keep` before it.
static inline bool pfz_verdict_says(const struct pfz_verdict *verdict, enum pfz_action action)
{
	uint32_t rule = verdict->first[action];
	return rule != PFZ_NONE && rule <= verdict->first[PFZ_ACTION_KEEP];
}

// Whether the name itself must go.
static inline bool pfz_verdict_removes(const struct pfz_verdict *verdict)
{
	return pfz_verdict_says(verdict, PFZ_ACTION_HIDE) ||
	       pfz_verdict_says(verdict, PFZ_ACTION_DROP);
}

#endif
