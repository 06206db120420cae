#include "redact/modules.h"

#include "profile/copy.h"
#include "profile/module.h"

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

static bool is_system(const struct pfz_module *module)
{
	return module->flags & (PFZ_MODULE_SYSTEM | PFZ_MODULE_KERNEL);
}

// A start and a build-id are as good as a name to whoever has the debug file. So they leave only
// where no name could have been held back.
const struct pfz_module_plan *pfz_module_plan(struct pfz_redactor *work,
					      struct pfz_module_plan *plans, uint32_t module)
{
	struct pfz_module_plan *plan = &plans[module];
	const struct pfz_module *raw = &work->raw->modules.at[module];
	const char *name = pfz_text(work->raw, raw->name);
	if (plan->judged)
		return plan;
	plan->judged = true;
	plan->verdict = pfz_judge(&work->log->judge, PFZ_FIELD_MODULE, name);
	pfz_redactor_hit(work, &plan->verdict, name);
	plan->is_unseen = !pfz_is_concealed(work, name) &&
			  (layers_that_hide(&work->policy->rules) &
			   ~pfz_verdict_says(&plan->verdict, PFZ_ACTION_KEEP));
	plan->shows_build =
		!pfz_is_concealed(work, name) && pfz_gate_is_public(work, name, is_system(raw)) &&
		pfz_gate_is_public(work, pfz_text(work->raw, raw->build_id), is_system(raw));
	plan->shows_starts = plan->shows_build && !plan->is_unseen &&
			     pfz_policy_keeps(work->policy, PFZ_SET_UNNAMED);
	plan->shows_unseen = plan->shows_build && !plan->is_unseen &&
			     !pfz_verdict_says(&plan->verdict, PFZ_ACTION_FOLD) &&
			     (!pfz_module_is_private(raw) ||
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

// The setting that may ask for the module's name to be a pseudonym.
static enum pfz_setting setting_for(const struct pfz_policy *policy,
				    const struct pfz_module *module,
				    const struct pfz_verdict *verdict)
{
	if (!pfz_module_is_private(module))
		return PFZ_SET_SYMBOLS;
	bool asks = policy->tightest[PFZ_SET_PRIVATE_MODULES] &
		    ~pfz_verdict_says(verdict, PFZ_ACTION_KEEP);
	return !asks && (module->flags & PFZ_MODULE_TEMPORARY) ? PFZ_SET_TEMPORARY_MODULES
							       : PFZ_SET_PRIVATE_MODULES;
}

static uint32_t copy_module(struct pfz_redactor *work, const struct pfz_module *raw,
			    const struct pfz_module_plan *plan)
{
	const char *file = pfz_text(work->raw, raw->name);
	if ((raw->flags & PFZ_MODULE_JIT) || pfz_path_is_jit(file))
		return pfz_profile_module_at(work->to, PFZ_MARK_JIT, NULL, 0);
	struct pfz_name name = { .kind = PFZ_KIND_FILE,
				 .given = pfz_base_name(file),
				 .is_system = is_system(raw),
				 .is_pseudonym = raw->flags & PFZ_MODULE_PSEUDONYM,
				 .is_concealed = pfz_is_concealed(work, file),
				 .verdict = plan->verdict,
				 .setting = setting_for(work->policy, raw, &plan->verdict) };
	struct pfz_module module = { .name = *name.given ? pfz_gate_name(work, &name)
							 : PFZ_NO_TEXT };
	if (module.name == PFZ_NO_TEXT)
		return PFZ_NO_MODULE;
	module.flags = (raw->flags & KEPT_FLAGS) | (name.is_pseudonym ? PFZ_MODULE_PSEUDONYM : 0);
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
