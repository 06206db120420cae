#include "import/tasks.h"

#include "profile/public.h"

// What a task's stacks show about it.
struct activity {
	uint32_t executable; // a program module that its stacks pass through
	bool in_user_code;
	bool is_main; // it is the first thread of a process
};

void pfz_tasks_fini(struct pfz_tasks *tasks)
{
	pfz_intern_fini(&tasks->ids);
	pfz_map_fini(&tasks->stack_ids);
	free(tasks->stacks.at);
}

static void past_limit(struct pfz_profile *profile, uint32_t limit, const char *what)
{
	if (profile->fault.code == PFZ_OK)
		pfz_error_set(&profile->fault, PFZ_LIMIT, "the profile is past the limit of %u %s",
			      limit, what);
}

uint32_t pfz_tasks_add(struct pfz_tasks *tasks, struct pfz_task task)
{
	uint32_t id = pfz_intern_add(&tasks->ids, &task, sizeof(task));
	if (id >= PFZ_MAX_THREADS)
		past_limit(tasks->profile, PFZ_MAX_THREADS, "threads");
	return id < PFZ_MAX_THREADS ? id : 0;
}

void pfz_tasks_count(struct pfz_tasks *tasks, struct pfz_stack stack)
{
	uint64_t key = pfz_pair(stack.event * PFZ_MAX_THREADS + stack.thread, stack.node);
	uint32_t id = pfz_map_get(&tasks->stack_ids, key);
	if (id != PFZ_NONE) {
		struct pfz_stack *sum = &tasks->stacks.at[id];
		sum->samples = pfz_add_saturating(sum->samples, stack.samples);
		sum->weight = pfz_add_saturating(sum->weight, stack.weight);
	} else if (tasks->stacks.len == PFZ_MAX_STACKS) {
		past_limit(tasks->profile, PFZ_MAX_STACKS, "distinct stacks");
	} else {
		pfz_map_put(&tasks->stack_ids, key, (uint32_t)tasks->stacks.len);
		VEC_PUSH(&tasks->stacks, stack);
	}
}

static struct pfz_task task_at(const struct pfz_tasks *tasks, uint32_t id)
{
	struct pfz_task task;
	memcpy(&task, pfz_intern_text(&tasks->ids, id), sizeof(task));
	return task;
}

bool pfz_is_kernel_thread(struct span name)
{
	return span_is(name, "swapper") || span_starts(name, "swapper/") ||
	       span_starts(name, "kworker/") || span_starts(name, "ksoftirqd/");
}

static bool has_kernel_name(const struct pfz_profile *profile, struct pfz_task task)
{
	return pfz_is_kernel_thread(span_of(pfz_text(profile, task.name))) ||
	       strcmp(pfz_text(profile, task.program), PFZ_PROGRAM_KERNEL) == 0;
}

// These only start the recorded program, or wait beside it.
static bool is_scaffolding(const struct pfz_profile *profile, uint32_t name)
{
	static const char *const names[] = { "",	"perf",	 "perf-exec", "sh",	 "bash",
					     "dash",	"env",	 "nice",      "taskset", "time",
					     "timeout", "sleep", "sudo",      NULL };
	return span_among(span_of(pfz_text(profile, name)), names);
}

static uint32_t identity(struct pfz_task task)
{
	return task.program != PFZ_NO_TEXT ? task.program : task.name;
}

static void measure(const struct pfz_tasks *tasks, struct activity *activities)
{
	const struct pfz_profile *profile = tasks->profile;
	AUTO_FREE struct activity *nodes = pfz_array(profile->tree.nodes.len, sizeof(*nodes));
	for (size_t i = 1; i < profile->tree.nodes.len; i++) {
		const struct pfz_node *node = &profile->tree.nodes.at[i];
		const struct pfz_frame *frame = &profile->frames.at[node->key];
		const struct pfz_module *module = pfz_frame_module(profile, node->key);
		const char *name = pfz_text(profile, frame->name);
		bool is_root_label = tasks->is_folded && node->depth == 1;
		nodes[i] = nodes[node->parent];
		if (module->flags & PFZ_MODULE_PROGRAM)
			nodes[i].executable = frame->module;
		nodes[i].in_user_code |=
			module->name == PFZ_NO_TEXT
				? frame->origin != PFZ_ORIGIN_MARKER && !is_root_label
				: !(module->flags & PFZ_MODULE_KERNEL);
		nodes[i].is_main |= strcmp(name, "main") == 0 || strcmp(name, "_start") == 0 ||
				    pfz_starts_with(name, "__libc_start_");
	}
	for (size_t i = 0; i < tasks->stacks.len; i++) {
		struct activity *activity = &activities[tasks->stacks.at[i].thread];
		const struct activity *leaf = &nodes[tasks->stacks.at[i].node];
		activity->in_user_code |= leaf->in_user_code;
		activity->is_main |= leaf->is_main;
		if (leaf->executable != PFZ_NO_MODULE)
			activity->executable = leaf->executable;
	}
	for (uint32_t i = 0; i < tasks->ids.items.len; i++)
		activities[i].in_user_code &= !has_kernel_name(profile, task_at(tasks, i));
}

static const char *executable_of(const struct pfz_tasks *tasks, struct activity activity)
{
	return pfz_text(tasks->profile, tasks->profile->modules.at[activity.executable].name);
}

// Whether the kernel would call a thread of this executable `name`.
static bool is_named_after(const struct pfz_tasks *tasks, uint32_t name, struct activity activity)
{
	return name != PFZ_NO_TEXT &&
	       strncmp(executable_of(tasks, activity), pfz_text(tasks->profile, name),
		       PFZ_MAX_THREAD_NAME) == 0;
}

// What the threads of one program share: a pid or, failing that, an executable. Or 0. A public
// executable such as python3 runs many programs, so it ties nothing together.
static uint64_t family_of(const struct pfz_tasks *tasks, uint32_t id,
			  const struct activity *activities)
{
	uint32_t pid = task_at(tasks, id).pid;
	if (pid != PFZ_NONE)
		return pfz_pair(1, pid);
	return pfz_is_public_name(executable_of(tasks, activities[id])) ? 0
									: activities[id].executable;
}

// For each task, whether it belongs to the program called `name`. For free().
static bool *find_kin(const struct pfz_tasks *tasks, const struct activity *activities,
		      uint32_t name)
{
	bool *kin = pfz_array(tasks->ids.items.len, sizeof(*kin));
	AUTO(pfz_map_fini) struct pfz_map families = { 0 };
	for (uint32_t i = 0; name != PFZ_NO_TEXT && i < tasks->ids.items.len; i++) {
		kin[i] = identity(task_at(tasks, i)) == name ||
			 (is_named_after(tasks, name, activities[i]) &&
			  !pfz_is_public_name(pfz_text(tasks->profile, name)));
		if (kin[i] && family_of(tasks, i, activities))
			pfz_map_put(&families, family_of(tasks, i, activities), i);
	}
	for (uint32_t i = 0; i < tasks->ids.items.len; i++)
		kin[i] |= pfz_map_get(&families, family_of(tasks, i, activities)) != PFZ_NONE;
	return kin;
}

// Whether the task may be the first thread of a program. In an input that is known to hold the
// whole system, or that has only keys to go by, any task may be.
static bool may_lead(const struct pfz_tasks *tasks, uint32_t id, struct activity activity,
		     bool wide)
{
	struct pfz_task task = task_at(tasks, id);
	if (task.program != PFZ_NO_TEXT)
		return !has_kernel_name(tasks->profile, task);
	return activity.in_user_code && !is_scaffolding(tasks->profile, task.name) &&
	       (wide || tasks->names_are_keys || activity.is_main ||
		(tasks->by_cpu && activity.executable != PFZ_NO_MODULE) ||
		is_named_after(tasks, task.name, activity));
}

// Whether the tasks are of several programs. If they are of one, `*sole` becomes its name.
static bool has_several(const struct pfz_tasks *tasks, const struct activity *activities, bool wide,
			uint32_t *sole)
{
	AUTO_FREE bool *kin = NULL;
	for (uint32_t i = 0; i < tasks->ids.items.len; i++) {
		if (!may_lead(tasks, i, activities[i], wide))
			continue;
		if (!kin)
			kin = find_kin(tasks, activities, *sole = identity(task_at(tasks, i)));
		if (!kin[i]) {
			*sole = PFZ_NO_TEXT;
			return true;
		}
	}
	return false;
}

static bool shows_whole_system(const struct pfz_tasks *tasks)
{
	for (uint32_t i = 0; !tasks->names_are_keys && i < tasks->ids.items.len; i++)
		if (task_at(tasks, i).program == PFZ_NO_TEXT &&
		    has_kernel_name(tasks->profile, task_at(tasks, i)))
			return true;
	return tasks->system_wide;
}

// The subject is the command that the input names, or else its only program. Nothing is guessed:
// with no subject every thread is a bystander, and the redactor asks the user to choose.
static void choose_flags(const struct pfz_tasks *tasks, uint32_t *flags)
{
	AUTO_FREE struct activity *activities =
		pfz_array(tasks->ids.items.len, sizeof(*activities));
	measure(tasks, activities);
	bool wide = shows_whole_system(tasks);
	uint32_t subject = tasks->command;
	if (subject == PFZ_NO_TEXT && (wide || !tasks->attached))
		wide |= has_several(tasks, activities, wide, &subject);
	AUTO_FREE bool *kin = find_kin(tasks, activities, subject);
	for (uint32_t i = 0; i < tasks->ids.items.len; i++) {
		if (wide && kin[i])
			flags[i] = PFZ_THREAD_COMMAND;
		else if (wide)
			flags[i] = PFZ_THREAD_BYSTANDER |
				   (activities[i].in_user_code ? 0 : PFZ_THREAD_KERNEL);
		else if (!kin[i] && !is_scaffolding(tasks->profile, tasks->command))
			flags[i] = PFZ_THREAD_HELPER;
		flags[i] |= tasks->names_are_keys ? PFZ_THREAD_KEY : 0;
	}
}

void pfz_tasks_flush(struct pfz_tasks *tasks)
{
	struct pfz_profile *profile = tasks->profile;
	size_t count = tasks->ids.items.len;
	if (profile->fault.code != PFZ_OK)
		return;
	AUTO_FREE uint32_t *flags = pfz_array(count, sizeof(*flags));
	AUTO_FREE uint32_t *threads = pfz_array(count, sizeof(*threads));
	choose_flags(tasks, flags);
	for (uint32_t i = 0; i < count; i++) {
		struct pfz_task task = task_at(tasks, i);
		if (task.program == PFZ_NO_TEXT && !tasks->is_folded)
			task.program = pfz_profile_string(profile, PFZ_PROGRAM_UNKNOWN);
		threads[i] = pfz_profile_thread(
			profile, (struct pfz_thread){ task.program, task.name, flags[i] });
	}
	for (size_t i = 0; i < tasks->stacks.len; i++) {
		struct pfz_stack stack = tasks->stacks.at[i];
		stack.thread = threads[stack.thread];
		pfz_profile_count(profile, stack);
	}
}
