// The redactor: a new profile, into which goes only what the policy allows.
#include "profile/safe.h"
#include "redact/redaction.h"

static void redactor_fini(struct pfz_redactor *work)
{
	pfz_profile_free(work->to);
	pfz_redaction_free(work->record);
	pfz_reshape_fini(&work->plan);
	free(work->judge.matched);
	pfz_judge_fini(&work->judge);
	pfz_cleaner_fini(&work->cleaner);
	pfz_intern_fini(&work->veiled_files);
	free(work->event_kinds.at);
}

static bool redactor_init(struct pfz_redactor *work, struct pfz_error *err)
{
	const struct pfz_policy *policy = work->policy;
	work->judge.rules = &policy->rules;
	work->judge.matched = pfz_array(policy->rules.list.len, sizeof(bool));
	work->record = calloc(1, sizeof(*work->record));
	if (!work->record || !work->judge.matched)
		return pfz_fail_nomem(err);
	work->record->policy = policy;
	work->to = pfz_profile_new(err);
	if (!work->to || !pfz_reshape_init(&work->plan, work->raw, err))
		return false;
	work->plan.emptied = PFZ_MARK_REDACTED;
	work->plan.collapse_recursion = !pfz_policy_keeps(policy, PFZ_SET_RECURSION);
	return pfz_cleaner_init(&work->cleaner, policy, work->raw, err);
}

static bool check(const struct pfz_redactor *work, struct pfz_error *err)
{
	if (work->cleaner.fault.code != PFZ_OK) {
		*err = work->cleaner.fault;
		return false;
	}
	return pfz_judge_check(&work->judge, err) && pfz_profile_check(work->to, err);
}

static bool redact(struct pfz_redactor *work, struct pfz_error *err)
{
	if (!pfz_profile_check(work->raw, err) || !pfz_choose_programs(work, err))
		return false;
	pfz_plan_events(work);
	pfz_plan_threads(work);
	pfz_reshape_reach(&work->plan);
	pfz_plan_frames(work);
	if (!check(work, err) || !pfz_reshape_run(&work->plan, work->to, err) ||
	    !pfz_reshape_prune(&work->plan, &work->to, work->policy->settings[PFZ_SET_MIN_SAMPLES],
			       err) ||
	    !pfz_drop_idle_build_ids(work, err) || !pfz_renumber(work, err))
		return false;
	work->record->removed |= work->plan.removed;
	pfz_redact_about(work);
	pfz_review_rules(work);
	if (work->policy->has_empty_file)
		pfz_redactor_warn(
			work,
			"a policy file has no setting or rule, so it means the default policy");
	if (work->policy->key->weak && work->record->pseudonyms.names.len)
		pfz_redactor_warn(work,
				  "the pseudonym key has under %d bytes, so it can be guessed, and "
				  "the names with it",
				  PFZ_SHORTEST_GOOD_SECRET);
	return check(work, err);
}

struct pfz_safe_profile *pfz_redact(const struct pfz_profile *raw, const struct pfz_policy *policy,
				    struct pfz_redaction **record, struct pfz_error *err)
{
	AUTO(redactor_fini) struct pfz_redactor work = { .raw = raw, .policy = policy };
	if (!redactor_init(&work, err) || !redact(&work, err))
		return NULL;
	struct pfz_safe_profile *safe = malloc(sizeof(*safe));
	if (!safe) {
		pfz_error_set(err, PFZ_NOMEM, "out of memory");
		return NULL;
	}
	work.record->safe = safe->allowed = TAKE(work.to);
	if (record)
		*record = TAKE(work.record);
	return safe;
}
