// What a recording says of the files that it maps: on which machine, which build, and when.
#include "engine/code/builds.h"
#include "engine/recording.h"

// How long after its last sample perf is taken to have listed the build-ids.
#define LISTING_NS (2 * (int64_t)SECOND_NS)

bool perf_is_local(const struct perf_recording *recording)
{
	const struct utsname *host = &recording->this_machine;
	if (recording->origin == ORIGIN_HERE)
		return true;
	return recording->facts.host[0] && strcmp(recording->facts.host, host->nodename) == 0 &&
	       (!recording->facts.arch[0] || strcmp(recording->facts.arch, host->machine) == 0) &&
	       (recording->facts.release[0] ? strcmp(recording->facts.release, host->release) == 0
					    : recording->origin != ORIGIN_ELSEWHERE);
}

// A recording that was killed has no host name, but its first file shows where it was made.
void perf_learn_origin(struct perf_recording *recording, const struct pfz_wanted *file)
{
	struct stat status;
	if (recording->origin != ORIGIN_UNSEEN || !file->inode ||
	    recording->objects.locator.symfs != PFZ_NO_ROOT)
		return;
	bool here = !recording->facts.host[0] && stat(file->path, &status) == 0 &&
		    status.st_ino == file->inode && status.st_dev == file->device;
	recording->origin = here ? ORIGIN_HERE : ORIGIN_ELSEWHERE;
}

static int64_t date_of(struct perf_recording *recording, uint64_t time, const struct stat *file)
{
	if (perf_is_local(recording) && recording->attrs.all.len)
		perf_clock_read(&recording->facts.clock, recording->attrs.all.at[0], file);
	return perf_clock_date(&recording->facts.clock, time);
}

// Nothing in a recording is later than its file. The date of a copy shows no more than that, so
// only the recording's own clock can speak for a binary.
static int64_t within_file(const struct perf_recording *recording, int64_t date)
{
	return date && (!recording->recorded_at || date < recording->recorded_at)
		       ? date
		       : recording->recorded_at;
}

static bool is_own_date(const struct perf_recording *recording, int64_t date)
{
	const struct perf_clock *clock = &recording->facts.clock;
	bool of_earlier_boot = clock->source != CLOCK_STATED && recording->recorded_at &&
			       recording->recorded_at < clock->date - (int64_t)clock->time;
	return date && !of_earlier_boot;
}

void perf_date_start(struct perf_recording *recording, uint64_t time)
{
	int64_t date = date_of(recording, time, NULL);
	recording->objects.started_by = within_file(recording, date);
	recording->objects.start_is_dated = is_own_date(recording, date);
}

static void date_file(struct perf_recording *recording, struct pfz_object_facts *facts,
		      uint64_t time)
{
	struct pfz_wanted *file = &facts->file;
	struct stat status;
	bool present = file->local && recording->objects.locator.symfs == PFZ_NO_ROOT &&
		       file->path[0] == '/' && stat(file->path, &status) == 0;
	int64_t date = date_of(recording, time, present ? &status : NULL),
		end = date_of(recording, recording->facts.last_sample_time, NULL);
	file->mapped_by = time ? within_file(recording, date) : 0;
	file->dated = is_own_date(recording, date);
	file->listed_by = end ? within_file(recording, end + LISTING_NS) : 0;
	// A file that is overwritten keeps its inode, but the maps before and after are of two
	// builds.
	if (present && time && pfz_written_at(&status) <= file->mapped_by)
		facts->written_at = pfz_written_at(&status);
}

struct pfz_object *perf_file_object(struct perf_recording *recording,
				    struct pfz_object_facts *facts, uint64_t time)
{
	struct pfz_wanted *file = &facts->file;
	file->local = perf_is_local(recording);
	file->pid = file->local ? file->pid : 0;
	bool has_own_id = file->build_id[0];
	// What is listed for the path of a deleted file is the one that took its place.
	if (!has_own_id && !file->deleted)
		file->build_id = perf_build_id_of(&recording->facts, file->path);
	if (facts->module_flags & PFZ_MODULE_JIT) {
		// `perf inject --jit` writes these after the run, and makes their generation up.
		file->generation = 0;
		file->mapped_by = recording->recorded_at ? recording->recorded_at : INT64_MAX;
		file->dated = true;
	} else if (!has_own_id) {
		file->listed = file->build_id[0] && facts->kind == PFZ_OBJECT_FILE;
		date_file(recording, facts, time);
	}
	struct pfz_object *object = pfz_objects_get(&recording->objects, facts);
	return object && pfz_builds_note(&recording->objects, object) ? object : NULL;
}

void perf_take_late_build_id(struct perf_recording *recording, const char *path)
{
	struct pfz_object *object = pfz_builds_last(&recording->objects, path);
	if (object)
		pfz_object_identify(&recording->objects, object,
				    perf_build_id_of(&recording->facts, path));
}
