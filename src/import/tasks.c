#include "import/tasks.h"

// With a smaller share of the samples than one in this many, the recorded command only waited.
#define WAITING_SHARE 20

struct activity {
	uint64_t samples;
	uint32_t executable; // a program module that its stacks pass through
	bool in_user_code;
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
	if (id == PFZ_NONE)
		pfz_profile_out_of_memory(tasks->profile);
	else if (id >= PFZ_MAX_THREADS)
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
	} else if (!VEC_PUSH(&tasks->stacks, stack) ||
		   !pfz_map_put(&tasks->stack_ids, key, (uint32_t)tasks->stacks.len - 1)) {
		pfz_profile_out_of_memory(tasks->profile);
	}
}

static struct pfz_task task_at(const struct pfz_tasks *tasks, uint32_t id)
{
	struct pfz_task task;
	memcpy(&task, pfz_intern_text(&tasks->ids, id), sizeof(task));
	return task;
}

static bool has_kernel_name(const struct pfz_profile *profile, struct pfz_task task)
{
	struct span name = span_of(pfz_text(profile, task.name));
	return span_is(name, "swapper") || span_starts(name, "swapper/") ||
	       span_starts(name, "kworker/") || span_starts(name, "ksoftirqd/") ||
	       strcmp(pfz_text(profile, task.program), PFZ_PROGRAM_KERNEL) == 0;
}

static size_t count_executables(const struct pfz_profile *profile)
{
	size_t count = 0;
	for (size_t i = 0; i < profile->modules.len; i++)
		count += (profile->modules.at[i].flags & PFZ_MODULE_PROGRAM) != 0;
	return count;
}

static bool shows_whole_system(const struct pfz_tasks *tasks)
{
	uint32_t program = PFZ_NO_TEXT;
	for (uint32_t i = 0; i < tasks->ids.items.len; i++) {
		struct pfz_task task = task_at(tasks, i);
		if (task.program == PFZ_NO_TEXT && has_kernel_name(tasks->profile, task))
			return true;
		if (task.program == PFZ_NO_TEXT || has_kernel_name(tasks->profile, task))
			continue;
		if (program != PFZ_NO_TEXT && task.program != program)
			return true;
		program = task.program;
	}
	return tasks->system_wide || (tasks->by_cpu && tasks->command == PFZ_NO_TEXT &&
				      count_executables(tasks->profile) > 1);
}

static bool measure(const struct pfz_tasks *tasks, struct activity *activities)
{
	const struct pfz_profile *profile = tasks->profile;
	AUTO_FREE bool *user = pfz_array(profile->tree.nodes.len, sizeof(*user));
	AUTO_FREE uint32_t *executables = pfz_array(profile->tree.nodes.len, sizeof(*executables));
	for (size_t i = 1; i < profile->tree.nodes.len; i++) {
		const struct pfz_node *node = &profile->tree.nodes.at[i];
		const struct pfz_module *module = pfz_frame_module(profile, node->key);
		executables[i] = module->flags & PFZ_MODULE_PROGRAM
					 ? profile->frames.at[node->key].module
					 : executables[node->parent];
		bool marker = profile->frames.at[node->key].origin == PFZ_ORIGIN_MARKER;
		user[i] = user[node->parent] ||
			  (module->name == PFZ_NO_TEXT ? !marker
						       : !(module->flags & PFZ_MODULE_KERNEL));
	}
	for (size_t i = 0; i < tasks->stacks.len; i++) {
		const struct pfz_stack *stack = &tasks->stacks.at[i];
		struct activity *activity = &activities[stack->thread];
		activity->samples = pfz_add_saturating(activity->samples, stack->samples);
		activity->in_user_code |= user[stack->node];
		if (executables[stack->node] != PFZ_NO_MODULE)
			activity->executable = executables[stack->node];
	}
	for (uint32_t i = 0; i < tasks->ids.items.len; i++)
		activities[i].in_user_code &= !has_kernel_name(profile, task_at(tasks, i));
	return true;
}

// The name of the recorded command's thread or, if that only waited, of the busiest one.
static uint32_t choose_subject(const struct pfz_tasks *tasks, const struct activity *activities)
{
	AUTO_FREE uint64_t *by_name =
		pfz_array(tasks->profile->strings.items.len, sizeof(*by_name));
	if (!by_name) {
		pfz_profile_out_of_memory(tasks->profile);
		return PFZ_NO_TEXT;
	}
	uint32_t busiest = PFZ_NO_TEXT;
	uint64_t all = 0;
	for (uint32_t i = 0; i < tasks->ids.items.len; i++) {
		struct pfz_task task = task_at(tasks, i);
		if (!activities[i].in_user_code || task.program != PFZ_NO_TEXT)
			continue;
		all = pfz_add_saturating(all, activities[i].samples);
		by_name[task.name] = pfz_add_saturating(by_name[task.name], activities[i].samples);
		busiest = by_name[task.name] > by_name[busiest] ? task.name : busiest;
	}
	bool ran = tasks->command != PFZ_NO_TEXT && by_name[tasks->command] > all / WAITING_SHARE;
	return ran ? tasks->command : busiest;
}

// What the threads of one program share: a pid or, failing that, an executable. Or 0.
static uint64_t family_of(struct pfz_task task, struct activity activity)
{
	return task.pid != PFZ_NONE ? pfz_pair(1, task.pid) : activity.executable;
}

// Where programs have names, the redactor chooses among them. Where threads alone do, it would see
// a single program, so the threads of one are marked as the command here.
static bool choose_flags(const struct pfz_tasks *tasks, uint32_t *flags, const char *input)
{
	size_t count = tasks->ids.items.len;
	AUTO_FREE struct activity *activities = pfz_array(count, sizeof(*activities));
	AUTO(pfz_map_fini) struct pfz_map kin = { 0 };
	if (!activities || !measure(tasks, activities))
		return false;
	uint32_t subject = choose_subject(tasks, activities);
	bool split = false;
	for (uint32_t i = 0; subject != PFZ_NO_TEXT && i < count; i++) {
		struct pfz_task task = task_at(tasks, i);
		uint64_t family = family_of(task, activities[i]);
		if (task.name == subject && family && !pfz_map_put(&kin, family, i))
			return false;
	}
	for (uint32_t i = 0; i < count; i++) {
		struct pfz_task task = task_at(tasks, i);
		if (subject != PFZ_NO_TEXT &&
		    (task.name == subject ||
		     pfz_map_get(&kin, family_of(task, activities[i])) != PFZ_NONE))
			flags[i] = PFZ_THREAD_COMMAND;
		else if (activities[i].in_user_code)
			flags[i] = PFZ_THREAD_BYSTANDER;
		else
			flags[i] = PFZ_THREAD_BYSTANDER | PFZ_THREAD_KERNEL;
		split |= flags[i] == PFZ_THREAD_BYSTANDER;
	}
	if (split && subject != PFZ_NO_TEXT)
		pfz_profile_warn(
			tasks->profile,
			"%s: the recording is system-wide and names only threads; '%s' is taken for the program (--process chooses others)",
			input, pfz_text(tasks->profile, subject));
	return true;
}

void pfz_tasks_flush(struct pfz_tasks *tasks, const char *input)
{
	struct pfz_profile *profile = tasks->profile;
	size_t count = tasks->ids.items.len;
	if (profile->fault.code != PFZ_OK)
		return;
	AUTO_FREE uint32_t *flags = pfz_array(count, sizeof(*flags));
	AUTO_FREE uint32_t *threads = pfz_array(count, sizeof(*threads));
	if (!flags || !threads ||
	    (shows_whole_system(tasks) && !choose_flags(tasks, flags, input))) {
		pfz_profile_out_of_memory(profile);
		return;
	}
	for (uint32_t i = 0; i < count; i++) {
		struct pfz_task task = task_at(tasks, i);
		if (task.program == PFZ_NO_TEXT)
			task.program = pfz_profile_string(profile, PFZ_PROGRAM_UNKNOWN);
		threads[i] = pfz_profile_thread(
			profile, (struct pfz_thread){
					 task.program, task.name,
					 flags[i] | (tasks->names_are_keys ? PFZ_THREAD_KEY : 0) });
	}
	for (size_t i = 0; i < tasks->stacks.len; i++) {
		struct pfz_stack stack = tasks->stacks.at[i];
		stack.thread = threads[stack.thread];
		pfz_profile_count(profile, stack);
	}
}
