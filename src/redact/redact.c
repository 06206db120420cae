// The redactor: a new profile, into which goes only what the policy allows.
#include "redact/gate.h"
#include "redact/policy.h"

static void redactor_fini(struct pfz_redactor *work)
{
	pfz_profile_free(work->to);
	pfz_redaction_free(work->log);
	pfz_reshape_fini(&work->plan);
	pfz_cleaner_fini(&work->cleaner);
	pfz_intern_fini(&work->judged_texts);
	for (size_t i = 0; i < PFZ_MAX_LAYERS; i++)
		pfz_intern_fini(&work->public_names[i]);
	free(work->owners);
	free(work->subjects);
	free(work->links);
	free(work->temporary_modules.at);
	pfz_intern_fini(&work->concealed_files);
	pfz_map_fini(&work->source_files);
	pfz_intern_fini(&work->source_identities);
	free(work->event_kinds.at);
}

static void redactor_init(struct pfz_redactor *work)
{
	const struct pfz_policy *policy = work->policy;
	work->log = pfz_array(1, sizeof(*work->log));
	*work->log = (struct pfz_redaction){
		.policy = policy,
		.raw = work->raw,
		.again = work->raw->about.policy != PFZ_NO_TEXT,
		.judge = { .rules = &policy->rules,
			   .matched = pfz_array(policy->rules.list.len, sizeof(bool)),
			   .spares_labels = true,
			   .fails_closed = work->purpose == PFZ_FOR_RESCUE },
		.unseen = pfz_array(work->raw->frames.len, sizeof(bool)),
	};
	for (uint32_t i = 0; i < policy->warnings.items.len; i++)
		pfz_redaction_warn(work->log, "%s", pfz_intern_text(&policy->warnings, i));
	for (unsigned i = 0; i < policy->layer_count; i++)
		pfz_allow_select(&policy->layers[i].public_names, pfz_policy_symbols(policy),
				 work->raw, &work->public_names[i]);
	pfz_reshape_init(&work->plan, work->raw);
	work->plan.emptied = PFZ_MARK_REDACTED;
	work->plan.collapse_recursion = !pfz_policy_keeps(policy, PFZ_SET_RECURSION);
	pfz_cleaner_init(&work->cleaner, policy, work->raw);
	work->to = pfz_profile_new();
}

static bool check(const struct pfz_redactor *work, struct pfz_error *err)
{
	if (work->cleaner.fault.code != PFZ_OK) {
		*err = work->cleaner.fault;
		return false;
	}
	return pfz_judge_check(&work->log->judge, err) && pfz_profile_check(work->to, err);
}

// A deadlock may be two threads among thousands, so such a stack stays however rare it is. It is
// one that waited for long, or that waits for a lock in a dump of all threads.
static bool shows_a_hang(const struct pfz_profile *profile, const struct pfz_stack *stack)
{
	const struct pfz_node *leaf = &profile->tree.nodes.at[stack->node];
	if (profile->events.at[stack->event].kind == PFZ_EVENT_DEADLOCK)
		return true;
	if (leaf->depth < 2)
		return false;
	if (profile->events.at[stack->event].kind == PFZ_EVENT_THREADS &&
	    strcmp(pfz_frame_name(profile, leaf->key), PFZ_MARK_ON_LOCK) == 0)
		return true;
	return strcmp(pfz_frame_name(profile, profile->tree.nodes.at[leaf->parent].key),
		      PFZ_MARK_LONG_WAIT) == 0;
}

// Rounding can make a call rare, and folding a rare call gives its caller a weight that is not
// round. So both repeat until nothing changes, and a second redaction then finds nothing to do. The
// loop ends because each further round needs another fold.
static bool coarsen(struct pfz_redactor *work, struct pfz_error *err)
{
	uint64_t min_samples = work->policy->settings[PFZ_SET_MIN_SAMPLES];
	work->plan.goes_by_share = pfz_is_amount;
	work->plan.spares = shows_a_hang;
	do {
		if (!pfz_reshape_prune(&work->plan, &work->to, min_samples, err) ||
		    !pfz_drop_idle_build_ids(work, err))
			return false;
	} while (pfz_round_amounts(work) && min_samples > 1);
	return check(work, err);
}

// A holder's stack is in the waiter's row, which does not say whose it is. So if the stacks of any
// thread are taken out, so are those of all holders.
static void cut_holders(struct pfz_redactor *work)
{
	bool removes_thread = false;
	for (size_t i = 0; i < work->raw->threads.len; i++)
		removes_thread |= work->plan.threads[i].instead != NULL;
	for (uint32_t i = 0; removes_thread && i < work->raw->frames.len; i++)
		work->plan.frames[i].fold |= pfz_is_holder_marker(pfz_frame_name(work->raw, i));
}

static bool redact(struct pfz_redactor *work, struct pfz_error *err)
{
	if (!pfz_profile_check(work->raw, err) || !pfz_choose_programs(work, err))
		return false;
	pfz_find_owners(work);
	pfz_plan_events(work);
	pfz_plan_threads(work);
	pfz_reshape_reach(&work->plan);
	pfz_plan_frames(work);
	cut_holders(work);
	if (!check(work, err) || !pfz_reshape_run(&work->plan, work->to, err) ||
	    !coarsen(work, err))
		return false;
	pfz_renumber(work);
	work->log->removed |= work->plan.removed;
	pfz_redact_about(work);
	return check(work, err);
}

struct pfz_safe_profile *pfz_redact_for(const struct pfz_profile *raw,
					const struct pfz_policy *policy, enum pfz_purpose purpose,
					struct pfz_redaction **log, struct pfz_error *err)
{
	AUTO(redactor_fini)
	struct pfz_redactor work = { .raw = raw, .policy = policy, .purpose = purpose };
	redactor_init(&work);
	if (!redact(&work, err))
		return NULL;
	struct pfz_safe_profile *safe = pfz_gate_seal(&work, err);
	if (safe)
		*log = pfz_redactor_close_log(&work);
	return safe;
}

struct pfz_safe_profile *pfz_redact_to_rescue(const struct pfz_profile *raw,
					      const struct pfz_policy *policy,
					      struct pfz_redaction **log, struct pfz_error *err)
{
	return pfz_redact_for(raw, policy, PFZ_FOR_RESCUE, log, err);
}
