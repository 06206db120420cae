#include "import/vetting.h"

#include "import/imported.h"
#include "profile/copy.h"
#include "profile/entry.h"

#define DELETED " (deleted)"
// Marks a deleted file until it has been vetted. No file is looked for, so it has no other use.
#define UNVETTED_DELETED PFZ_MODULE_MISSING

struct evidence {
	bool code, program, symbols;
	uint32_t flags; // the module's new flags
};

static size_t deleted_mark_length(struct span path)
{
	struct span name, mark;
	if (!span_split_last(path, " (d", &name, &mark))
		return 0;
	mark = span_after(path, name.len);
	return mark.len <= strlen(DELETED) && memcmp(mark.at, DELETED, mark.len) == 0 ? mark.len
										      : 0;
}

bool pfz_is_deleted(struct span path)
{
	return deleted_mark_length(path) > 0;
}

uint32_t pfz_unvetted_module(struct pfz_profile *profile, struct span path, uint32_t flags)
{
	flags |= pfz_is_deleted(path) ? UNVETTED_DELETED : 0;
	path.len -= deleted_mark_length(path);
	uint32_t id = pfz_import_unix_module(profile, path);
	struct pfz_module module = profile->modules.at[id];
	if (module.path == PFZ_NO_TEXT || !flags)
		return id;
	module.flags |= flags;
	return pfz_profile_module(profile, module);
}

static bool is_public(const struct pfz_module *module)
{
	return module->name == PFZ_NO_TEXT ||
	       (module->flags & (PFZ_MODULE_SYSTEM | PFZ_MODULE_KERNEL | PFZ_MODULE_JIT));
}

static void add_task(struct pfz_intern *tasks, const char *name)
{
	pfz_intern_add(tasks, name, strnlen(name, PFZ_MAX_THREAD_NAME));
}

static void note_names(const struct pfz_profile *profile, struct evidence *all)
{
	AUTO(pfz_intern_fini) struct pfz_intern tasks = { 0 };
	for (size_t i = 0; i < profile->threads.len; i++) {
		const struct pfz_thread *thread = &profile->threads.at[i];
		add_task(&tasks, pfz_text(profile, thread->program));
		add_task(&tasks, pfz_text(profile, thread->name));
	}
	for (size_t i = 0; i < profile->modules.len; i++) {
		const struct pfz_module *module = &profile->modules.at[i];
		const char *name = pfz_text(profile, module->name);
		all[i].program = is_public(module) ||
				 pfz_intern_find(&tasks, name,
						 strnlen(name, PFZ_MAX_THREAD_NAME)) != PFZ_NONE;
		all[i].code = all[i].program || pfz_ends_with(name, ".so") || strstr(name, ".so.");
	}
}

// A file holds code if it has a symbol, or if the processor was in it: at a sample, or on its way
// into the kernel.
static void note_frames(const struct pfz_profile *profile, struct evidence *all)
{
	const struct pfz_frame *frames = profile->frames.at;
	const struct pfz_node *nodes = profile->tree.nodes.at;
	for (uint32_t i = 0; i < profile->frames.len; i++) {
		const char *name = pfz_frame_name(profile, i);
		all[frames[i].module].symbols |= frames[i].origin != PFZ_ORIGIN_UNNAMED;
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
	module.flags = evidence.flags;
	return pfz_profile_frame(to, pfz_frame_copy(to, from, id, pfz_profile_module(to, module)));
}

static bool names_threads(const struct pfz_profile *profile)
{
	for (size_t i = 0; i < profile->threads.len; i++)
		if (profile->threads.at[i].name != PFZ_NO_TEXT)
			return true;
	return false;
}

static void judge(const struct pfz_module *module, bool threads_named, struct evidence *evidence)
{
	bool bare = !evidence->symbols && !evidence->program;
	evidence->code |= evidence->symbols;
	evidence->code &= !(bare && (module->flags & UNVETTED_DELETED));
	evidence->flags = module->flags & ~(uint32_t)UNVETTED_DELETED;
	if (evidence->program || !(module->flags & PFZ_MODULE_PROGRAM))
		return;
	evidence->flags &= ~(uint32_t)PFZ_MODULE_PROGRAM;
	// A JIT's file looks like this: it is no program or library, and its directory is not
	// shown.
	if (bare && threads_named && module->path == module->name)
		evidence->flags |= PFZ_MODULE_TEMPORARY;
}

bool pfz_vet_modules(struct pfz_profile *profile, struct pfz_error *err)
{
	AUTO_FREE struct evidence *all = pfz_array(profile->modules.len, sizeof(*all));
	if (!pfz_profile_check(profile, err))
		return false;
	note_names(profile, all);
	note_frames(profile, all);
	bool changed = false, threads_named = names_threads(profile);
	for (size_t i = 0; i < profile->modules.len; i++) {
		judge(&profile->modules.at[i], threads_named, &all[i]);
		changed |= !all[i].code || all[i].flags != profile->modules.at[i].flags;
	}
	return !changed || pfz_profile_remap(profile, vet_frame, all, err);
}

// Sets `code` for each frame that is shown to be a function.
static void vouch(const struct pfz_profile *profile, bool *code)
{
	const struct pfz_frame *frames = profile->frames.at;
	const struct pfz_node *nodes = profile->tree.nodes.at;
	for (uint32_t i = 0; i < profile->frames.len; i++)
		code[i] = (pfz_frame_module(profile, i)->flags &
			   (PFZ_MODULE_SYSTEM | PFZ_MODULE_KERNEL | PFZ_MODULE_JIT)) ||
			  (frames[i].flags & PFZ_FRAME_INLINE) ||
			  pfz_starts_thread(pfz_frame_name(profile, i));
	for (size_t i = 0; i < profile->stacks.len; i++)
		if (profile->stacks.at[i].node != PFZ_ROOT)
			code[nodes[profile->stacks.at[i].node].key] = true;
	for (size_t i = 1; i < profile->tree.nodes.len; i++) {
		if (nodes[i].depth < 2)
			continue;
		uint32_t callee = nodes[i].key, caller = nodes[nodes[i].parent].key;
		code[caller] |= frames[callee].origin == PFZ_ORIGIN_KERNEL ||
				(frames[callee].flags & PFZ_FRAME_INLINE);
		code[callee] |= code[caller];
	}
}

static bool is_doubtful(const struct pfz_profile *profile, uint32_t frame, const bool *code)
{
	return !code[frame] && profile->frames.at[frame].origin == PFZ_ORIGIN_IMPORTED;
}

static uint32_t vet_caller(struct pfz_profile *to, const struct pfz_profile *from, uint32_t id,
			   void *context)
{
	return is_doubtful(from, id, context) ? pfz_profile_marker(to, PFZ_MARK_UNKNOWN)
					      : pfz_copy_frame(to, from, id);
}

bool pfz_vet_callers(struct pfz_profile *profile, const char *input, struct pfz_error *err)
{
	AUTO_FREE bool *code = pfz_array(profile->frames.len, sizeof(*code));
	vouch(profile, code);
	for (size_t i = 1; i < profile->tree.nodes.len; i++) {
		if (!is_doubtful(profile, profile->tree.nodes.at[i].key, code))
			continue;
		pfz_profile_warn(
			profile,
			"%s: outermost callers that may be variables became [unknown]; the perf.data would tell",
			input);
		return pfz_profile_remap(profile, vet_caller, code, err);
	}
	return true;
}
