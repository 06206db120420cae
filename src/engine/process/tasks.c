// Processes and threads as they fork, exec and change their names.
#include "engine/process/processes.h"
#include "profile/public.h"

#define MAX_NAME 64

void perf_tasks_fini(struct perf_tasks *tasks)
{
	for (size_t i = 0; i < tasks->processes.len; i++)
		perf_space_drop(tasks->processes.at[i].space);
	free(tasks->families.at);
	free(tasks->images.at);
	free(tasks->processes.at);
	free(tasks->threads.at);
	pfz_map_fini(&tasks->by_pid);
	pfz_map_fini(&tasks->by_tid);
	pfz_map_fini(&tasks->by_program);
	pfz_intern_fini(&tasks->names);
	pfz_intern_fini(&tasks->series);
}

// Gives `process` a new image, and takes over one user of `space`.
static void start_image(struct perf_tasks *tasks, struct perf_process *process,
			struct perf_image image, struct perf_space *space)
{
	image.next = PFZ_NONE;
	VEC_PUSH(&tasks->images, image);
	perf_space_drop(process->space);
	*process =
		(struct perf_process){ .image = (uint32_t)tasks->images.len - 1, .space = space };
}

struct perf_process *perf_tasks_process(struct perf_tasks *tasks, uint32_t pid)
{
	uint32_t index = pfz_map_get(&tasks->by_pid, pid);
	if (index != PFZ_NONE)
		return &tasks->processes.at[index];
	index = (uint32_t)tasks->processes.len;
	struct perf_image image = { .family = (uint32_t)tasks->families.len };
	VEC_PUSH(&tasks->families, (struct perf_family){ .pid = pid });
	VEC_PUSH(&tasks->processes, (struct perf_process){ 0 });
	start_image(tasks, &tasks->processes.at[index], image, perf_space_new());
	pfz_map_put(&tasks->by_pid, pid, index);
	return &tasks->processes.at[index];
}

static uint32_t name_of(const struct perf_tasks *tasks, uint32_t tid)
{
	uint32_t index = pfz_map_get(&tasks->by_tid, tid);
	return index == PFZ_NONE ? PFZ_NONE : tasks->threads.at[index].name;
}

static struct perf_task *thread(struct perf_tasks *tasks, uint32_t pid, uint32_t tid)
{
	uint32_t index = pfz_map_get(&tasks->by_tid, tid);
	if (index != PFZ_NONE)
		return &tasks->threads.at[index];
	index = (uint32_t)tasks->threads.len;
	struct perf_task task = { .pid = pid, .name = name_of(tasks, pid), .series = PFZ_NONE };
	VEC_PUSH(&tasks->threads, task);
	pfz_map_put(&tasks->by_tid, tid, index);
	return &tasks->threads.at[index];
}

void perf_tasks_fork(struct perf_tasks *tasks, uint32_t pid, uint32_t tid, uint32_t parent_pid,
		     uint32_t parent_tid, bool made_up)
{
	struct perf_task *task = thread(tasks, pid, tid);
	if (made_up)
		return;
	*task = (struct perf_task){ .pid = pid,
				    .name = name_of(tasks, parent_tid),
				    .series = PFZ_NONE };
	if (pid == parent_pid || pid != tid)
		return;
	struct perf_process parent = *perf_tasks_process(tasks, parent_pid);
	struct perf_process *child = perf_tasks_process(tasks, pid);
	struct perf_image image = tasks->images.at[parent.image];
	image.is_child |= !image.program || !pfz_is_launcher(image.program->facts.file.path);
	start_image(tasks, child, image, perf_space_share(parent.space));
}

static bool is_named(const struct perf_tasks *tasks, const struct perf_task *task, const char *name)
{
	return task->name != PFZ_NONE &&
	       strcmp(pfz_intern_text(&tasks->names, task->name), name) == 0;
}

// perf forks its command before recording starts. The child is "perf-exec" until it execs, or in
// older versions still "perf".
static void watch_for_command(struct perf_tasks *tasks, const struct perf_task *task,
			      uint32_t image)
{
	struct perf_family *family = &tasks->families.at[tasks->images.at[image].family];
	if (!tasks->found_command && family->pid == task->pid &&
	    (is_named(tasks, task, "perf-exec") || is_named(tasks, task, "perf")))
		family->wanted = tasks->found_command = true;
}

void perf_tasks_rename(struct perf_tasks *tasks, uint32_t pid, uint32_t tid, const char *name,
		       bool exec)
{
	bool is_new = pfz_map_get(&tasks->by_pid, pid) == PFZ_NONE;
	struct perf_process *process = perf_tasks_process(tasks, pid);
	struct perf_task *task = thread(tasks, pid, tid);
	task->pid = pid;
	tasks->families.at[tasks->images.at[process->image].family].listed |= is_new && !exec;
	// Kernels before 3.16 do not mark an exec. Maps are replaced one by one there, but a main
	// thread's new name may mean a new program.
	bool may_exec = pid == tid && task->name != PFZ_NONE && !is_named(tasks, task, name);
	uint32_t before = process->image;
	if (exec || (may_exec && !tasks->marks_exec)) {
		watch_for_command(tasks, task, before);
		struct perf_image image = { .family = tasks->images.at[before].family,
					    .is_child = tasks->images.at[before].is_child };
		if (!exec)
			image.inherited = tasks->images.at[before].program
						  ? tasks->images.at[before].program
						  : tasks->images.at[before].inherited;
		start_image(tasks, process, image,
			    exec ? perf_space_new() : perf_space_share(process->space));
		tasks->images.at[before].next = process->image;
	}
	task->name = pfz_intern_add(&tasks->names, name, strnlen(name, MAX_NAME));
}

void perf_tasks_set_program(struct perf_tasks *tasks, uint32_t image, struct pfz_object *program)
{
	uint64_t key = pfz_pair(tasks->images.at[image].family, program->id);
	uint32_t first = pfz_map_get(&tasks->by_program, key);
	tasks->images.at[image].program = program;
	tasks->images.at[image].first_alike = first == PFZ_NONE ? image : first;
	if (first == PFZ_NONE)
		pfz_map_put(&tasks->by_program, key, image);
}

uint32_t perf_tasks_series(struct perf_tasks *tasks, uint32_t pid, uint32_t tid, uint32_t attr,
			   struct perf_space **space)
{
	const struct perf_process *process = perf_tasks_process(tasks, pid);
	struct perf_task *task = thread(tasks, pid, tid);
	*space = process->space;
	// A build runs its compiler thousands of times, and memory must not follow that.
	const struct perf_image *image = &tasks->images.at[process->image];
	struct perf_series series = { .attr = attr,
				      .image = image->program ? image->first_alike : process->image,
				      .name = task->name };
	if (task->series == PFZ_NONE || memcmp(&series, &task->last, sizeof(series)) != 0) {
		task->series = pfz_intern_add(&tasks->series, &series, sizeof(series));
		task->last = series;
	}
	return task->series;
}

struct perf_series perf_series_at(const struct perf_tasks *tasks, uint32_t series)
{
	struct perf_series found;
	memcpy(&found, pfz_intern_text(&tasks->series, series), sizeof(found));
	return found;
}
