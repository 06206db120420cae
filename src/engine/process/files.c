// What a recording says of the files that it maps: on which machine, which build, and when.
#include "engine/code/builds.h"
#include "engine/process/processes.h"
#include "profile/module.h"
#include "profile/public.h"

// How long after its last sample perf is taken to have listed the build-ids.
#define LISTING_NS (2 * (int64_t)SECOND_NS)

bool perf_is_local(const struct perf_processes *processes)
{
	const struct utsname *host = &processes->this_machine;
	if (processes->origin == ORIGIN_HERE)
		return true;
	return processes->description->facts.host[0] &&
	       strcmp(processes->description->facts.host, host->nodename) == 0 &&
	       (!processes->description->facts.arch[0] ||
		strcmp(processes->description->facts.arch, host->machine) == 0) &&
	       (processes->description->facts.release[0]
			? strcmp(processes->description->facts.release, host->release) == 0
			: processes->origin != ORIGIN_ELSEWHERE);
}

// A recording that was killed has no host name, but its first file shows where it was made.
void perf_learn_origin(struct perf_processes *processes, const struct pfz_wanted *file)
{
	struct stat status;
	if (processes->origin != ORIGIN_UNSEEN || !file->inode ||
	    processes->objects->locator.symfs != PFZ_NO_ROOT)
		return;
	bool here = !processes->description->facts.host[0] && stat(file->path, &status) == 0 &&
		    status.st_ino == file->inode && status.st_dev == file->device;
	processes->origin = here ? ORIGIN_HERE : ORIGIN_ELSEWHERE;
}

static int64_t date_of(struct perf_processes *processes, uint64_t time, const struct stat *file)
{
	if (perf_is_local(processes) && processes->description->attrs.all.len)
		perf_clock_read(&processes->description->facts.clock,
				processes->description->attrs.all.at[0], file);
	return perf_clock_date(&processes->description->facts.clock, time);
}

// Nothing in a recording happened later than its file's date. That date is only an upper bound,
// because the file may be a copy. Only the recording's own clock can prove a binary unchanged.
static int64_t within_file(const struct perf_processes *processes, int64_t date)
{
	return date && (!processes->description->facts.recorded_at ||
			date < processes->description->facts.recorded_at)
		       ? date
		       : processes->description->facts.recorded_at;
}

static bool is_own_date(const struct perf_processes *processes, int64_t date)
{
	const struct perf_clock *clock = &processes->description->facts.clock;
	bool of_earlier_boot =
		clock->source != CLOCK_STATED && processes->description->facts.recorded_at &&
		processes->description->facts.recorded_at < clock->date - (int64_t)clock->time;
	return date && !of_earlier_boot;
}

void perf_date_start(struct perf_processes *processes, uint64_t time)
{
	int64_t date = date_of(processes, time, NULL);
	processes->objects->started_by = within_file(processes, date);
	processes->objects->start_is_dated = is_own_date(processes, date);
}

static void date_file(struct perf_processes *processes, struct pfz_object_facts *facts,
		      uint64_t time)
{
	struct pfz_wanted *file = &facts->file;
	struct stat status;
	bool present = file->local && processes->objects->locator.symfs == PFZ_NO_ROOT &&
		       file->path[0] == '/' && stat(file->path, &status) == 0;
	int64_t date = date_of(processes, time, present ? &status : NULL),
		end = date_of(processes, processes->description->facts.last_sample_time, NULL);
	file->mapped_by = time ? within_file(processes, date) : 0;
	file->dated = is_own_date(processes, date);
	file->packaged = pfz_path_is_library(file->path) && pfz_is_public_path(file->path);
	file->listed_by = end ? within_file(processes, end + LISTING_NS) : 0;
	// A file that is overwritten keeps its inode, but the maps before and after are of two
	// builds.
	if (present && time && pfz_written_at(&status) <= file->mapped_by)
		facts->written_at = pfz_written_at(&status);
}

struct pfz_object *perf_file_object(struct perf_processes *processes,
				    struct pfz_object_facts *facts, uint64_t time)
{
	struct pfz_wanted *file = &facts->file;
	file->local = perf_is_local(processes);
	file->pid = file->local ? file->pid : 0;
	bool has_own_id = file->build_id[0];
	// The build-id that is listed for a deleted file's path belongs to the file that replaced
	// it.
	if (!has_own_id && !file->deleted)
		file->build_id = perf_build_id_of(&processes->description->facts, file->path);
	if (facts->module_flags & PFZ_MODULE_JIT) {
		// `perf inject --jit` writes these after the run, and makes their generation up.
		file->generation = 0;
		file->mapped_by = processes->description->facts.recorded_at
					  ? processes->description->facts.recorded_at
					  : INT64_MAX;
		file->dated = true;
	} else if (!has_own_id) {
		file->listed = file->build_id[0] && facts->kind == PFZ_OBJECT_FILE;
		date_file(processes, facts, time);
	}
	struct pfz_object *object = pfz_objects_get(processes->objects, facts);
	if (object)
		pfz_builds_note(processes->objects, object);
	return object;
}

void perf_take_late_build_id(struct perf_processes *processes, const char *path)
{
	struct pfz_object *object = pfz_builds_last(processes->objects, path);
	if (object)
		pfz_object_identify(processes->objects, object,
				    perf_build_id_of(&processes->description->facts, path));
}
