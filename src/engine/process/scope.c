// Which program each sample was of, and whether the recording saw more than it was pointed at.
#include <sys/stat.h>

#include "base/buf.h"
#include "engine/process/processes.h"
#include "profile/module.h"
#include "profile/public.h"

static struct perf_family *family_of(const struct perf_tasks *tasks, uint32_t image)
{
	return &tasks->families.at[tasks->images.at[image].family];
}

static void mark_attached(struct perf_tasks *tasks, const struct perf_facts *facts)
{
	AUTO(pfz_map_fini) struct pfz_map pids = { 0 };
	// `perf record -u` lists all of a user's threads as attached. That is more than the
	// operator means to send, so it counts as a system-wide recording.
	for (size_t i = 0; i < facts->attached.len && !facts->says_wide; i++) {
		uint32_t tid = facts->attached.at[i], task = pfz_map_get(&tasks->by_tid, tid);
		pfz_map_put(&pids, task == PFZ_NONE ? tid : tasks->threads.at[task].pid, 0);
	}
	for (size_t i = 0; i < tasks->families.len; i++)
		tasks->families.at[i].wanted |=
			pfz_map_get(&pids, tasks->families.at[i].pid) != PFZ_NONE;
}

// Where perf was given its target, it describes no other process, and follows only the target's
// children. One that shows up unannounced is such a child: it was forked while perf was attaching,
// or its fork was lost, or it is so far into its exit that it has no pid.
static bool is_stray_child(const struct perf_facts *facts, const struct perf_family *family)
{
	return !facts->says_wide &&
	       (family->pid == NO_PID || (facts->attached.len && family->pid && !family->listed));
}

// Older versions do not list their target, but a command's processes are all of one family.
static bool is_system_wide(const struct perf_tasks *tasks, const struct perf_facts *facts)
{
	const struct perf_family *stranger = NULL;
	bool any_wanted = false;
	if (facts->says_narrow || facts->by_sampler)
		return false;
	for (size_t i = 0; i < tasks->families.len; i++)
		any_wanted |= tasks->families.at[i].wanted;
	for (uint32_t i = 0; i < tasks->series.items.len; i++) {
		const struct perf_family *family = family_of(tasks, perf_series_at(tasks, i).image);
		if (family->wanted || is_stray_child(facts, family))
			continue;
		if (any_wanted || facts->says_wide || !family->pid ||
		    (stranger && stranger != family))
			return true;
		stranger = family;
	}
	return false;
}

// The command's first samples are of its exec, before any file is mapped.
static const struct pfz_object *program_of(const struct perf_tasks *tasks, uint32_t index)
{
	const struct perf_image *image = &tasks->images.at[index];
	if (!image->program && !image->inherited && image->next != PFZ_NONE)
		image = &tasks->images.at[image->next];
	return image->program ? image->program : image->inherited;
}

// A family's subject is the first program that its own process ran, apart from public ones such as
// env or sh, which only lead up to it.
static void find_subjects(struct perf_tasks *tasks)
{
	for (uint32_t i = 0; i < tasks->images.len; i++) {
		const struct pfz_object *program = tasks->images.at[i].program;
		struct perf_family *family = family_of(tasks, i);
		if (program && !family->subject && !tasks->images.at[i].is_child &&
		    !pfz_is_public_path(program->facts.file.path))
			family->subject = program;
	}
}

// A thread starts with the name that its program was started under, but can take any other. So the
// name counts only if a file of that name is the program: beside it, here, or in a folder of
// commands.
static bool is_link_to(const char *name, const char *program)
{
	static const char *const folders[] = {
		NULL, "./", "/usr/local/bin/", "/usr/local/sbin/", "/usr/bin/", "/usr/sbin/"
	};
	struct stat target, found;
	if (strchr(name, '/') || strcmp(name, pfz_base_name(program)) == 0 ||
	    stat(program, &target) != 0)
		return false;
	for (size_t i = 0; i < PFZ_COUNT(folders); i++) {
		AUTO_BUF struct pfz_buf path = { 0 };
		pfz_buf_add(&path, folders[i] ? folders[i] : program,
			    folders[i] ? strlen(folders[i])
				       : (size_t)(pfz_base_name(program) - program));
		pfz_buf_puts(&path, name);
		if (stat(pfz_buf_text(&path), &found) == 0 && found.st_dev == target.st_dev &&
		    found.st_ino == target.st_ino)
			return true;
	}
	return false;
}

static struct pfz_thread describe(const struct perf_tasks *tasks, struct perf_series series,
				  bool wide, struct pfz_profile *profile)
{
	const struct perf_family *family = family_of(tasks, series.image);
	const struct perf_image *image = &tasks->images.at[series.image];
	const struct pfz_object *object = program_of(tasks, series.image);
	struct pfz_thread thread = { .flags = !wide	       ? 0
					      : family->wanted ? PFZ_THREAD_COMMAND
							       : PFZ_THREAD_BYSTANDER };
	const char *program = PFZ_PROGRAM_UNKNOWN;
	if (object) {
		program = pfz_base_name(object->facts.file.path);
		pfz_profile_user_of_path(profile, object->facts.file.path);
		if (!family->subject ||
		    strcmp(family->subject->facts.file.path, object->facts.file.path) != 0)
			thread.flags |= PFZ_THREAD_HELPER;
	} else if (wide && !object && !image->has_maps && !family->wanted) {
		bool idle =
			!family->pid &&
			series.image == tasks->processes.at[pfz_map_get(&tasks->by_pid, 0)].image;
		program = idle ? PFZ_PROGRAM_IDLE : PFZ_PROGRAM_KERNEL;
		thread.flags |= PFZ_THREAD_KERNEL;
	}
	thread.program = pfz_profile_string(profile, *program ? program : PFZ_PROGRAM_UNKNOWN);
	if (series.name != PFZ_NONE)
		thread.name =
			pfz_profile_string(profile, pfz_intern_text(&tasks->names, series.name));
	if (object && is_link_to(pfz_text(profile, thread.name), object->facts.file.path))
		thread.flags |= PFZ_THREAD_NAMED_BY_LINK;
	return thread;
}

void perf_name_threads(struct perf_tasks *tasks, const struct perf_facts *facts,
		       struct pfz_profile *profile, uint32_t *threads)
{
	mark_attached(tasks, facts);
	find_subjects(tasks);
	bool wide = is_system_wide(tasks, facts);
	for (uint32_t i = 0; i < tasks->series.items.len; i++)
		threads[i] = pfz_profile_thread(
			profile, describe(tasks, perf_series_at(tasks, i), wide, profile));
}
