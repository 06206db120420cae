// The redactor decides what may leave the machine.
//
// It reads a raw profile and a policy (policy.h), and builds a draft: a new profile with only the
// events, threads and frames that the policy allows, and with every sample moved onto those. A name
// enters the draft only through the gate (gate.h), which cleans it (clean.h) and shows it to the
// rules. In the end the gate seals the draft as a safe profile, the only type that can be written.
//
// redact.c runs the steps that are declared at the end of this header. They write what they did
// into the redaction log, from which src/audit makes the summary, the preview and its advice.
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
};

// A name that a rule acted on.
struct pfz_hit {
	uint32_t rule;
	uint32_t name; // among the log's `hit_names`
};

// The redaction log. It outlives the work, and never enters a bundle.
struct pfz_redaction {
	const struct pfz_policy *policy;
	const struct pfz_profile *raw;
	struct pfz_profile *safe; // the draft, which holds just what the safe profile does
	bool again;		  // the input had been redacted before
	struct pfz_intern warnings;
	struct pfz_pseudonyms pseudonyms;

	uint64_t removed;		    // a bit for each enum pfz_removal of this run
	uint64_t counts[PFZ_REMOVED_COUNT]; // of the names that lost it; 0 where it is not names
	uint64_t renamed[PFZ_SET_COUNT];    // names that got a pseudonym by each setting;
	// PFZ_SET_ALLOW_SYSTEM stands for a list of public names
	VEC(struct pfz_hit) hits; // in the end, sorted and distinct
	struct pfz_intern hit_names;

	struct pfz_judge judge; // with each name that the rules saw
	bool *unseen;		// by raw frame: it has no name for a function rule to see
	bool *left_out;		// by raw thread: a marker stands for all its stacks

	bool system_wide;
	enum pfz_choice choice;
	uint64_t other_samples;
};

// Whose code a module holds.
enum pfz_owner {
	PFZ_OWNER_PRIVATE,   // nothing shows that it is any of the others
	PFZ_OWNER_TEMPORARY, // private, and unpacked or compiled at run time
	PFZ_OWNER_SUBJECT,   // the program that the profile was taken of
	PFZ_OWNER_PUBLIC,
};

enum pfz_purpose {
	PFZ_FOR_SENDING,
	PFZ_FOR_CHECK,	// the input is a finished bundle, and the question is what would be removed
	PFZ_FOR_RESCUE, // see pfz_redact_to_rescue()
};

// Failures are kept as faults of `to`, the judge or the cleaner, and checked between steps.
struct pfz_redactor {
	const struct pfz_profile *raw;
	const struct pfz_policy *policy;
	enum pfz_purpose purpose;
	struct pfz_profile *to;
	struct pfz_redaction *log;
	struct pfz_reshape plan;
	struct pfz_cleaner cleaner;

	struct pfz_intern judged_texts; // the texts that may leave; only gate.c touches it
	struct pfz_intern public_names[PFZ_MAX_LAYERS];
	enum pfz_owner *owners; // by raw module
	bool *subjects;		// by raw string: it names a program that the profile was taken of
	uint32_t *links;	// by raw thread: the name of the link that started its program, or
				// PFZ_NO_TEXT
	VEC(uint32_t) temporary_modules;
	struct pfz_intern concealed_files; // the names of programs and modules that rules took away
	struct pfz_map source_files;	   // from a raw path and an origin to what leaves of it
	struct pfz_intern source_identities; // of the files that the input tells apart
	VEC(uint32_t) event_kinds; // for each new event, what it was renamed after, or PFZ_NONE
};

// log.c
PFZ_PRINTF(2, 3) void pfz_redaction_warn(struct pfz_redaction *log, const char *fmt, ...);
// Notes that one name lost each kind in `kinds`, a set of bits.
void pfz_redactor_removed(struct pfz_redactor *work, uint64_t kinds);
// Notes what each rule in `verdict` does to `name`.
void pfz_redactor_hit(struct pfz_redactor *work, const struct pfz_verdict *verdict,
		      const char *name);
// Notes the pseudonym of `name`. `setting` asked for it, or PFZ_SET_COUNT for a rule.
void pfz_redactor_renamed(struct pfz_redactor *work, const char *pseudonym, const char *name,
			  enum pfz_setting setting);
// Hands the draft to the log, and the log to the caller.
struct pfz_redaction *pfz_redactor_close_log(struct pfz_redactor *work);

// redact.c: makes the safe profile, and sets `*log`. It gives no advice on the rules.
struct pfz_safe_profile *pfz_redact_for(const struct pfz_profile *raw,
					const struct pfz_policy *policy, enum pfz_purpose purpose,
					struct pfz_redaction **log, struct pfz_error *err);

static inline bool pfz_is_concealed(const struct pfz_redactor *work, const char *file)
{
	return pfz_intern_find(&work->concealed_files, file, strlen(file)) != PFZ_NONE;
}

// programs.c: sets `instead` in the plan of each thread that becomes [other].
bool pfz_choose_programs(struct pfz_redactor *work, struct pfz_error *err);
// owners.c: fills `owners`, `subjects` and `temporary_modules`.
void pfz_find_owners(struct pfz_redactor *work);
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
void pfz_renumber(struct pfz_redactor *work);
// about.c
void pfz_redact_about(struct pfz_redactor *work);

#endif
