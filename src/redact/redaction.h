// The redactor builds a draft: a new profile with the events, threads and frames that the policy
// allows, and with every sample moved onto those. Names enter it only through the gate (gate.h),
// which in the end seals it as a safe profile. This header has the state that the steps share.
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
	struct pfz_profile *safe; // the draft, which holds just what the safe profile does
	bool again;		  // the input had been redacted before
	struct pfz_intern warnings;
	struct pfz_pseudonyms pseudonyms;

	uint64_t removed;		    // a bit for each enum pfz_removal of this run
	uint64_t counts[PFZ_REMOVED_COUNT]; // of the names that lost it; 0 where it is not names
	uint64_t renamed[PFZ_SET_COUNT];    // names that got a pseudonym by each setting;
	// PFZ_SET_ALLOW_SYSTEM stands for a list of public names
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
	bool checks; // it is only asked what it would remove, so no rule need match
	struct pfz_profile *to;
	struct pfz_redaction *record;
	struct pfz_reshape plan;
	struct pfz_judge judge;
	struct pfz_cleaner cleaner;

	struct pfz_intern judged_texts; // the texts that may leave; only gate.c touches it
	struct pfz_intern public_names[PFZ_MAX_LAYERS];
	bool *unseen; // by raw frame: it has no name for a function rule to see
	struct pfz_intern concealed_files; // the names of programs and modules that rules took away
	struct pfz_map source_files;	   // from a raw path and an origin to what leaves of it
	struct pfz_intern source_identities; // of the files that the input tells apart
	VEC(uint32_t) event_kinds; // for each new event, what it was renamed after, or PFZ_NONE
};

// ledger.c
PFZ_PRINTF(2, 3) void pfz_redactor_warn(struct pfz_redactor *work, const char *fmt, ...);
// Notes that one name lost each kind in `kinds`, a set of bits.
void pfz_redactor_removed(struct pfz_redactor *work, uint64_t kinds);
// Notes what each rule in `verdict` does to `name`.
void pfz_redactor_hit(struct pfz_redactor *work, const struct pfz_verdict *verdict,
		      const char *name);
// Notes the pseudonym of `name`. `setting` asked for it, or PFZ_SET_COUNT for a rule.
void pfz_redactor_renamed(struct pfz_redactor *work, const char *pseudonym, const char *name,
			  enum pfz_setting setting);

// redact.c: pfz_redact(), or the same for a check.
struct pfz_safe_profile *pfz_redact_for(const struct pfz_profile *raw,
					const struct pfz_policy *policy, bool checks,
					struct pfz_redaction **record, struct pfz_error *err);

static inline bool pfz_is_concealed(const struct pfz_redactor *work, const char *file)
{
	return pfz_intern_find(&work->concealed_files, file, strlen(file)) != PFZ_NONE;
}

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
// amounts.c: whether the weights of `event` are bytes or waiting time.
bool pfz_is_amount(const struct pfz_profile *profile, const struct pfz_event *event);
// Rounds such weights in the draft, and says whether any changed.
bool pfz_round_amounts(struct pfz_redactor *work);
// numbering.c: hands out the numbers of source files, threads and events anew, by weight.
bool pfz_renumber(struct pfz_redactor *work, struct pfz_error *err);
// about.c
void pfz_redact_about(struct pfz_redactor *work);
// review.c: warns of rules that did nothing or could not see, and of removed text that survives.
bool pfz_review_rules(struct pfz_redactor *work, struct pfz_error *err);
// spelling.c: fails, with the right spelling, if a rule misses what it was plainly meant for.
bool pfz_check_spelling(struct pfz_redactor *work, uint32_t index, struct pfz_error *err);

#endif
