// The redactor: a new profile, into which goes only what the policy allows.
#include "redact/allow.h"
#include "redact/gate.h"

static void redactor_fini(struct pfz_redactor *work)
{
	pfz_profile_free(work->to);
	pfz_redaction_free(work->record);
	pfz_reshape_fini(&work->plan);
	free(work->judge.matched);
	pfz_judge_fini(&work->judge);
	pfz_cleaner_fini(&work->cleaner);
	pfz_intern_fini(&work->judged_texts);
	for (size_t i = 0; i < PFZ_MAX_LAYERS; i++)
		pfz_intern_fini(&work->public_names[i]);
	free(work->unseen);
	pfz_intern_fini(&work->concealed_files);
	pfz_map_fini(&work->source_files);
	pfz_intern_fini(&work->source_identities);
	free(work->event_kinds.at);
}

static bool redactor_init(struct pfz_redactor *work, struct pfz_error *err)
{
	const struct pfz_policy *policy = work->policy;
	work->judge.rules = &policy->rules;
	work->judge.spares_labels = true;
	work->judge.matched = pfz_array(policy->rules.list.len, sizeof(bool));
	work->record = calloc(1, sizeof(*work->record));
	work->unseen = pfz_array(work->raw->frames.len, sizeof(bool));
	if (!work->record || !work->judge.matched || !work->unseen)
		return pfz_fail_nomem(err);
	for (unsigned i = 0; i < policy->layer_count; i++)
		if (!pfz_allow_select(&policy->layers[i].public_names, policy, work->raw,
				      &work->public_names[i]))
			return pfz_fail_nomem(err);
	work->record->policy = policy;
	work->record->again = work->raw->about.policy != PFZ_NO_TEXT;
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

// Rounding can make a call rare, and folding that makes a sum which is not round. Each further turn
// needs a fold, so this ends, and a second redaction finds nothing to do.
static bool coarsen(struct pfz_redactor *work, struct pfz_error *err)
{
	uint64_t min_samples = work->policy->settings[PFZ_SET_MIN_SAMPLES];
	work->plan.goes_by_share = pfz_is_amount;
	do {
		if (!pfz_reshape_prune(&work->plan, &work->to, min_samples, err) ||
		    !pfz_drop_idle_build_ids(work, err))
			return false;
	} while (pfz_round_amounts(work) && min_samples > 1);
	return check(work, err);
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
	    !coarsen(work, err) || !pfz_renumber(work, err))
		return false;
	work->record->removed |= work->plan.removed;
	pfz_redact_about(work);
	return check(work, err);
}

static bool review(struct pfz_redactor *work, struct pfz_error *err)
{
	const struct pfz_policy *policy = work->policy;
	for (uint32_t i = 0; i < policy->warnings.items.len; i++)
		pfz_redactor_warn(work, "%s", pfz_intern_text(&policy->warnings, i));
	if (!pfz_review_rules(work, err))
		return false;
	if (policy->key->weak && work->record->pseudonyms.names.len)
		pfz_redactor_warn(work,
				  "the pseudonym key has under %d bytes, so it can be guessed, and "
				  "the names with it",
				  PFZ_SHORTEST_GOOD_SECRET);
	return check(work, err) &&
	       (work->checks || pfz_policy_bears(policy, &work->record->warnings, err));
}

struct pfz_safe_profile *pfz_redact_for(const struct pfz_profile *raw,
					const struct pfz_policy *policy, bool checks,
					struct pfz_redaction **record, struct pfz_error *err)
{
	AUTO(redactor_fini)
	struct pfz_redactor work = { .raw = raw, .policy = policy, .checks = checks };
	if (!redactor_init(&work, err) || !redact(&work, err) || !review(&work, err))
		return NULL;
	struct pfz_safe_profile *safe = pfz_gate_seal(&work, err);
	work.record->safe = TAKE(work.to);
	if (safe && record)
		*record = TAKE(work.record);
	return safe;
}

struct pfz_safe_profile *pfz_redact(const struct pfz_profile *raw, const struct pfz_policy *policy,
				    struct pfz_redaction **record, struct pfz_error *err)
{
	return pfz_redact_for(raw, policy, false, record, err);
}
