#include "input/vetting.h"

#include "profile/copy.h"

struct evidence {
	bool code, program;
};

static bool is_public(const struct pfz_module *module)
{
	return module->name == PFZ_NO_TEXT ||
	       (module->flags & (PFZ_MODULE_SYSTEM | PFZ_MODULE_KERNEL | PFZ_MODULE_JIT));
}

static bool add_task(struct pfz_intern *tasks, const char *name)
{
	return pfz_intern_add(tasks, name, strnlen(name, PFZ_MAX_THREAD_NAME)) != PFZ_NONE;
}

static bool note_names(const struct pfz_profile *profile, struct evidence *all)
{
	AUTO(pfz_intern_fini) struct pfz_intern tasks = { 0 };
	for (size_t i = 0; i < profile->threads.len; i++) {
		const struct pfz_thread *thread = &profile->threads.at[i];
		if (!add_task(&tasks, pfz_text(profile, thread->program)) ||
		    !add_task(&tasks, pfz_text(profile, thread->name)))
			return false;
	}
	for (size_t i = 0; i < profile->modules.len; i++) {
		const struct pfz_module *module = &profile->modules.at[i];
		const char *name = pfz_text(profile, module->name);
		all[i].program = is_public(module) ||
				 pfz_intern_find(&tasks, name,
						 strnlen(name, PFZ_MAX_THREAD_NAME)) != PFZ_NONE;
		all[i].code = all[i].program || pfz_ends_with(name, ".so") || strstr(name, ".so.");
	}
	return true;
}

// A file holds code if it has a symbol, or if the processor was in it: at a sample, or on its way
// into the kernel.
static void note_frames(const struct pfz_profile *profile, struct evidence *all)
{
	const struct pfz_frame *frames = profile->frames.at;
	const struct pfz_node *nodes = profile->tree.nodes.at;
	for (uint32_t i = 0; i < profile->frames.len; i++) {
		const char *name = pfz_frame_name(profile, i);
		all[frames[i].module].code |= frames[i].origin != PFZ_ORIGIN_UNNAMED;
		all[frames[i].module].program |=
			strcmp(name, "main") == 0 || strcmp(name, "_start") == 0;
	}
	for (size_t i = 0; i < profile->stacks.len; i++)
		if (profile->stacks.at[i].node != PFZ_ROOT)
			all[frames[nodes[profile->stacks.at[i].node].key].module].code = true;
	for (size_t i = 1; i < profile->tree.nodes.len; i++)
		if (nodes[i].depth > 1 && frames[nodes[i].key].origin == PFZ_ORIGIN_KERNEL)
			all[frames[nodes[nodes[i].parent].key].module].code = true;
}

static uint32_t vet_frame(struct pfz_profile *to, const struct pfz_profile *from, uint32_t id,
			  void *context)
{
	uint32_t home = from->frames.at[id].module;
	struct evidence evidence = ((const struct evidence *)context)[home];
	if (!evidence.code)
		return pfz_profile_marker(to, PFZ_MARK_UNKNOWN);
	struct pfz_module module = from->modules.at[home];
	module.name = pfz_copy_string(to, from, module.name);
	module.path = pfz_copy_string(to, from, module.path);
	module.flags &= evidence.program ? UINT32_MAX : ~(uint32_t)PFZ_MODULE_PROGRAM;
	return pfz_profile_frame(to, pfz_frame_copy(to, from, id, pfz_profile_module(to, module)));
}

bool pfz_vet_modules(struct pfz_profile *profile, struct pfz_error *err)
{
	AUTO_FREE struct evidence *all = pfz_array(profile->modules.len, sizeof(*all));
	if (!pfz_profile_check(profile, err))
		return false;
	if (!all || !note_names(profile, all))
		return pfz_fail_nomem(err);
	note_frames(profile, all);
	for (size_t i = 0; i < profile->modules.len; i++)
		if (!all[i].code ||
		    (!all[i].program && (profile->modules.at[i].flags & PFZ_MODULE_PROGRAM)))
			return pfz_profile_remap(profile, vet_frame, all, err);
	return true;
}
