#include "redact/modules.h"

#include "profile/copy.h"
#include "profile/module.h"
#include "profile/public.h"

// They say what kind of module it is, which a later redaction needs, and nothing of its path.
#define KEPT_FLAGS                                                                                 \
	(PFZ_MODULE_SYSTEM | PFZ_MODULE_PROGRAM | PFZ_MODULE_TEMPORARY | PFZ_MODULE_KERNEL |       \
	 PFZ_MODULE_MISSING | PFZ_MODULE_REPLACED)

// A bit for each layer with a function rule that hides anything.
static unsigned layers_that_hide(const struct pfz_rules *rules)
{
	unsigned layers = 0;
	for (const struct pfz_rule *rule = rules->list.at;
	     rule && rule < rules->list.at + rules->list.len; rule++)
		if (rule->field == PFZ_FIELD_FUNCTION && rule->action != PFZ_ACTION_KEEP)
			layers |= 1U << rule->layer;
	return layers;
}

// Whoever has the debug file can turn a function's start and a build-id into its name. So they
// leave only if no rule or list could have withheld that name.
const struct pfz_module_plan *pfz_module_plan(struct pfz_redactor *work,
					      struct pfz_module_plan *plans, uint32_t module)
{
	struct pfz_module_plan *plan = &plans[module];
	const struct pfz_module *raw = &work->raw->modules.at[module];
	const char *name = pfz_text(work->raw, raw->name);
	if (plan->judged)
		return plan;
	plan->judged = true;
	plan->owner = work->owners[module];
	plan->verdict = pfz_judge(&work->log->judge, PFZ_FIELD_MODULE, name);
	pfz_redactor_hit(work, &plan->verdict, name);
	plan->is_unseen = !pfz_is_concealed(work, name) &&
			  (layers_that_hide(&work->policy->rules) &
			   ~pfz_verdict_says(&plan->verdict, PFZ_ACTION_KEEP));
	plan->shows_build = !pfz_is_concealed(work, name) &&
			    pfz_gate_is_public(work, name, plan->owner == PFZ_OWNER_PUBLIC) &&
			    pfz_gate_is_public(work, pfz_text(work->raw, raw->build_id),
					       plan->owner == PFZ_OWNER_PUBLIC);
	plan->shows_starts = plan->shows_build && !plan->is_unseen &&
			     pfz_policy_keeps(work->policy, PFZ_SET_UNNAMED);
	plan->shows_unseen = plan->shows_build && !plan->is_unseen &&
			     !pfz_verdict_says(&plan->verdict, PFZ_ACTION_FOLD) &&
			     (plan->owner >= PFZ_OWNER_SUBJECT ||
			      pfz_policy_keeps(work->policy, PFZ_SET_PRIVATE_FUNCTIONS));
	plan->shows_offsets = plan->shows_unseen && plan->shows_starts &&
			      pfz_policy_keeps(work->policy, PFZ_SET_DETAIL);
	return plan;
}

static uint32_t copy_build_id(struct pfz_redactor *work, const struct pfz_module *raw,
			      const struct pfz_module_plan *plan)
{
	const struct pfz_policy *policy = work->policy;
	bool needed = (plan->has_starts && plan->shows_starts) ||
		      (plan->has_offsets && plan->shows_offsets);
	if (plan->shows_build && (pfz_policy_keeps(policy, PFZ_SET_BUILD_IDS) ||
				  (needed && !pfz_policy_keeps_least(policy, PFZ_SET_BUILD_IDS))))
		return pfz_gate_build_id(work, pfz_text(work->raw, raw->build_id));
	if (raw->build_id != PFZ_NO_TEXT)
		pfz_redactor_removed(work, PFZ_REMOVAL_BIT(PFZ_REMOVED_BUILD_IDS));
	return PFZ_NO_TEXT;
}

// A later redaction has no path to go by, so the flags must not suggest more than the path showed.
static uint32_t flags_of(const struct pfz_redactor *work, const struct pfz_module *raw,
			 enum pfz_owner owner)
{
	uint32_t flags = raw->flags & KEPT_FLAGS;
	if (raw->path != PFZ_NO_TEXT && pfz_is_public_name(pfz_text(work->raw, raw->name)) &&
	    !pfz_is_public_path(pfz_text(work->raw, raw->path)))
		flags &= ~(uint32_t)PFZ_MODULE_SYSTEM;
	return owner == PFZ_OWNER_TEMPORARY ? flags | PFZ_MODULE_TEMPORARY : flags;
}

static uint32_t copy_module(struct pfz_redactor *work, const struct pfz_module *raw,
			    const struct pfz_module_plan *plan)
{
	const char *file = pfz_text(work->raw, raw->name);
	if ((raw->flags & PFZ_MODULE_JIT) || pfz_path_is_jit(file))
		return pfz_profile_module_at(work->to, PFZ_MARK_JIT, NULL, 0);
	struct pfz_name name = { .kind = PFZ_KIND_FILE,
				 .given = pfz_base_name(file),
				 .is_public = plan->owner == PFZ_OWNER_PUBLIC,
				 .is_pseudonym = raw->flags & PFZ_MODULE_PSEUDONYM,
				 .is_concealed = pfz_is_concealed(work, file),
				 .verdict = plan->verdict,
				 .settings = pfz_module_settings(plan->owner) };
	struct pfz_module module = { .name = *name.given ? pfz_gate_name(work, &name)
							 : PFZ_NO_TEXT };
	if (module.name == PFZ_NO_TEXT)
		return PFZ_NO_MODULE;
	module.flags =
		flags_of(work, raw, plan->owner) | (name.is_pseudonym ? PFZ_MODULE_PSEUDONYM : 0);
	module.build_id = copy_build_id(work, raw, plan);
	return pfz_profile_module(work->to, module);
}

uint32_t pfz_module_copy(struct pfz_redactor *work, struct pfz_module_plan *plans, uint32_t module)
{
	struct pfz_module_plan *plan = &plans[module];
	if (!plan->copied) {
		pfz_module_plan(work, plans, module);
		plan->module = copy_module(work, &work->raw->modules.at[module], plan);
		plan->copied = true;
	}
	return plan->module;
}

static uint32_t copy_with_needed_id(struct pfz_profile *to, const struct pfz_profile *from,
				    uint32_t id, void *context)
{
	const bool *needed = context;
	uint32_t home = from->frames.at[id].module;
	struct pfz_module module = from->modules.at[home];
	module.name = pfz_copy_string(to, from, module.name);
	module.build_id = needed[home] ? pfz_copy_string(to, from, module.build_id) : PFZ_NO_TEXT;
	return pfz_profile_frame(to, pfz_frame_copy(to, from, id, pfz_profile_module(to, module)));
}

// Rules and rare stacks can take away the last start or offset that a build-id was kept for.
bool pfz_drop_idle_build_ids(struct pfz_redactor *work, struct pfz_error *err)
{
	const struct pfz_profile *profile = work->to;
	if (pfz_policy_keeps(work->policy, PFZ_SET_BUILD_IDS))
		return true;
	AUTO_FREE bool *needed = pfz_array(profile->modules.len, sizeof(*needed));
	for (size_t i = 0; i < profile->frames.len; i++)
		needed[profile->frames.at[i].module] |=
			profile->frames.at[i].start != PFZ_NO_START ||
			profile->frames.at[i].location.offset;
	bool any = false;
	for (size_t i = 0; i < profile->modules.len; i++) {
		if (!needed[i] && profile->modules.at[i].build_id != PFZ_NO_TEXT) {
			pfz_redactor_removed(work, PFZ_REMOVAL_BIT(PFZ_REMOVED_BUILD_IDS));
			any = true;
		}
	}
	struct pfz_profile *copy =
		any ? pfz_profile_map(profile, copy_with_needed_id, needed, err) : NULL;
	if (copy) {
		pfz_profile_free(work->to);
		work->to = copy;
	}
	return !any || copy;
}
