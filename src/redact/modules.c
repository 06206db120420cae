#include "redact/modules.h"

#include "profile/copy.h"
#include "profile/module.h"

#define SHORTEST_BUILD_ID 8 // digits
#define LONGEST_BUILD_ID 64

// They say what kind of module it is, which a later redaction needs, and nothing of its place.
#define KEPT_FLAGS                                                                                 \
	(PFZ_MODULE_SYSTEM | PFZ_MODULE_PROGRAM | PFZ_MODULE_TEMPORARY | PFZ_MODULE_KERNEL |       \
	 PFZ_MODULE_MISSING | PFZ_MODULE_REPLACED)

const struct pfz_verdict *pfz_module_verdict(struct pfz_redactor *work,
					     struct pfz_module_plan *plans, uint32_t module)
{
	struct pfz_module_plan *plan = &plans[module];
	if (!plan->judged) {
		const char *name = pfz_text(work->raw, work->raw->modules.at[module].name);
		plan->verdict = pfz_judge(&work->judge, PFZ_FIELD_MODULE, name);
		plan->judged = true;
		pfz_redactor_hit(work, &plan->verdict, name);
	}
	return &plan->verdict;
}

static bool is_build_id(const char *text)
{
	size_t digits = strspn(text, "0123456789abcdef");
	return !text[digits] && digits >= SHORTEST_BUILD_ID && digits <= LONGEST_BUILD_ID;
}

static uint32_t copy_build_id(struct pfz_redactor *work, const struct pfz_module *raw, bool veiled,
			      bool has_starts)
{
	const char *id = pfz_text(work->raw, raw->build_id);
	if (!is_build_id(id))
		return PFZ_NO_TEXT;
	if (!veiled && (pfz_policy_keeps(work->policy, PFZ_SET_BUILD_IDS) ||
			(has_starts && !pfz_policy_keeps_least(work->policy, PFZ_SET_BUILD_IDS))))
		return pfz_profile_string(work->to, id);
	pfz_redactor_removed(work, PFZ_REMOVAL_BIT(PFZ_REMOVED_BUILD_IDS));
	return PFZ_NO_TEXT;
}

// The setting that asks for the module's name to be a pseudonym, or PFZ_SET_COUNT.
static enum pfz_setting veiling_setting(const struct pfz_policy *policy,
					const struct pfz_module *module)
{
	if (!pfz_module_is_private(module))
		return PFZ_SET_COUNT;
	if (!pfz_policy_keeps(policy, PFZ_SET_PRIVATE_MODULES))
		return PFZ_SET_PRIVATE_MODULES;
	if ((module->flags & PFZ_MODULE_TEMPORARY) &&
	    !pfz_policy_keeps(policy, PFZ_SET_TEMPORARY_MODULES))
		return PFZ_SET_TEMPORARY_MODULES;
	return PFZ_SET_COUNT;
}

static uint32_t copy_module(struct pfz_redactor *work, const struct pfz_module *raw,
			    const struct pfz_module_plan *plan)
{
	const char *name = pfz_text(work->raw, raw->name);
	if ((raw->flags & PFZ_MODULE_JIT) || pfz_path_is_jit(name))
		return pfz_profile_module_at(work->to, PFZ_MARK_JIT, NULL, 0);
	bool veiled = pfz_intern_find(&work->veiled_files, name, strlen(name)) != PFZ_NONE;
	name = pfz_base_name(name);
	if (!*name)
		return PFZ_NO_MODULE;
	struct pfz_module module = { .flags = raw->flags & KEPT_FLAGS,
				     .build_id =
					     copy_build_id(work, raw, veiled, plan->has_starts) };
	enum pfz_setting setting = veiled || pfz_verdict_says(&plan->verdict, PFZ_ACTION_KEEP)
					   ? PFZ_SET_COUNT
					   : veiling_setting(work->policy, raw);
	if ((raw->flags & PFZ_MODULE_PSEUDONYM) && pfz_is_pseudonym(name)) {
		module.name = pfz_profile_string(work->to, name);
		module.flags |= PFZ_MODULE_PSEUDONYM;
	} else if (veiled || setting != PFZ_SET_COUNT) {
		module.name = pfz_redactor_pseudonym(work, PFZ_PSEUDONYM_MODULE, name, setting);
		module.flags |= PFZ_MODULE_PSEUDONYM;
	} else {
		module.name =
			pfz_profile_string(work->to, pfz_redactor_clean(work, name, PFZ_TEXT_FILE));
	}
	return pfz_profile_module(work->to, module);
}

uint32_t pfz_module_copy(struct pfz_redactor *work, struct pfz_module_plan *plans, uint32_t module)
{
	struct pfz_module_plan *plan = &plans[module];
	if (!plan->copied) {
		pfz_module_verdict(work, plans, module);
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

// Rules and rare stacks can take away the last unnamed function that a build-id was kept for.
bool pfz_drop_idle_build_ids(struct pfz_redactor *work, struct pfz_error *err)
{
	const struct pfz_profile *profile = work->to;
	if (pfz_policy_keeps(work->policy, PFZ_SET_BUILD_IDS))
		return true;
	AUTO_FREE bool *needed = pfz_array(profile->modules.len, sizeof(*needed));
	if (!needed)
		return pfz_fail_nomem(err);
	for (size_t i = 0; i < profile->frames.len; i++)
		needed[profile->frames.at[i].module] |= profile->frames.at[i].start != PFZ_NO_START;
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
