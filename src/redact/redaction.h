// The redactor's state, and the steps that share it.
#ifndef PFZ_REDACT_REDACTION_H
#define PFZ_REDACT_REDACTION_H

#include "profile/removal.h"
#include "redact/clean.h"
#include "rules/reshape.h"

// Why the programs that stay were chosen.
enum pfz_choice {
	PFZ_CHOSE_ALL,
	PFZ_CHOSE_NAMED,
	PFZ_CHOSE_COMMAND,
	PFZ_CHOSE_BUSIEST,
};

// A name that a rule acted on.
struct pfz_hit {
	uint32_t rule;
	uint32_t name; // among the record's `hit_names`
};

// What outlives the work, for the summary, the preview and the map.
struct pfz_redaction {
	const struct pfz_policy *policy;
	const struct pfz_profile *safe;
	struct pfz_intern warnings;
	struct pfz_pseudonyms pseudonyms;

	uint64_t removed;		    // a bit for each enum pfz_removal of this run
	uint64_t counts[PFZ_REMOVED_COUNT]; // of the names that lost it; 0 where it is not names
	uint64_t renamed[PFZ_SET_COUNT];    // names that got a pseudonym through each setting
	VEC(struct pfz_hit) hits;
	struct pfz_intern hit_names;

	bool system_wide;
	enum pfz_choice choice;
	uint64_t other_samples;
};

// Failures are recorded as faults of `to`, the judge or the cleaner, and checked between steps.
struct pfz_redactor {
	const struct pfz_profile *raw;
	const struct pfz_policy *policy;
	struct pfz_profile *to;
	struct pfz_redaction *record;
	struct pfz_reshape plan;
	struct pfz_judge judge;
	struct pfz_cleaner cleaner;

	struct pfz_intern veiled_files; // the names of programs and modules that rules took away
	VEC(uint32_t) event_kinds; // for each new event, what it was renamed after, or PFZ_NONE
};

// ledger.c
PFZ_PRINTF(2, 3) void pfz_redactor_warn(struct pfz_redactor *work, const char *fmt, ...);
// Notes that one name lost each kind in `kinds`, a set of bits.
void pfz_redactor_removed(struct pfz_redactor *work, uint64_t kinds);
// Notes what each rule in `verdict` does to `name`.
void pfz_redactor_hit(struct pfz_redactor *work, const struct pfz_verdict *verdict,
		      const char *name);
// The new string for the pseudonym of `name`. `setting` asked for it, or PFZ_SET_COUNT for a rule.
uint32_t pfz_redactor_pseudonym(struct pfz_redactor *work, const char *kind, const char *name,
				enum pfz_setting setting);
// Cleans a name that is neither a function's nor empty, and notes what it lost.
const char *pfz_redactor_clean(struct pfz_redactor *work, const char *name,
			       enum pfz_text_kind kind);

// programs.c: sets `instead` in the plan of each thread that becomes [other].
bool pfz_choose_programs(struct pfz_redactor *work, struct pfz_error *err);
// threads.c
void pfz_plan_threads(struct pfz_redactor *work);
// frames.c
void pfz_plan_frames(struct pfz_redactor *work);
// modules.c
bool pfz_drop_idle_build_ids(struct pfz_redactor *work, struct pfz_error *err);
// events.c
void pfz_plan_events(struct pfz_redactor *work);
// numbering.c: hands out the numbers of threads and events anew, by weight.
bool pfz_renumber(struct pfz_redactor *work, struct pfz_error *err);
// about.c
void pfz_redact_about(struct pfz_redactor *work);
// review.c: warns of rules that did nothing, and of removed text that survives.
void pfz_review_rules(struct pfz_redactor *work);

#define PFZ_THREAD_NUMBER "thread-"

#endif
