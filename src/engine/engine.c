#include "engine/engine.h"

#include <inttypes.h>

#include "engine/code/builds.h"
#include "engine/code/frames.h"
#include "engine/recording.h"
#include "profile/runtime.h"

static void drop_recording(struct perf_recording **variable)
{
	struct perf_recording *recording = *variable;
	if (!recording)
		return;
	perf_workers_fini(&recording->workers);
	for (size_t i = 0; i < recording->deferred.len; i++)
		perf_job_release(&recording->deferred.at[i].job);
	free(recording->deferred.at);
	pfz_map_fini(&recording->newest_deferred);
	free(recording->counters.at);
	pfz_intern_fini(&recording->counter_keys);
	pfz_objects_fini(&recording->objects);
	perf_space_drop(recording->kernel);
	perf_tasks_fini(&recording->tasks);
	perf_order_fini(&recording->order);
	perf_simpleperf_fini(&recording->simpleperf);
	perf_facts_fini(&recording->facts);
	perf_attrs_fini(&recording->attrs);
	free(recording);
}

static bool add_counts(struct perf_recording *recording, struct pfz_error *err)
{
	const struct perf_tasks *tasks = &recording->tasks;
	AUTO_FREE bool *sampled = pfz_array(recording->attrs.all.len, sizeof(*sampled));
	AUTO_FREE uint32_t *events = pfz_array(recording->attrs.all.len, sizeof(*events));
	AUTO_FREE uint32_t *threads = pfz_array(tasks->series.items.len, sizeof(*threads));
	if (!sampled || !events || !threads || !perf_name_threads(recording, threads))
		return pfz_fail_nomem(err);
	for (uint32_t i = 0; i < tasks->series.items.len; i++)
		sampled[perf_series_at(tasks, i).attr] = true;
	perf_name_events(recording, sampled, events);
	pfz_profile_expect(recording->profile, recording->workers.counts.len);
	for (size_t i = 0; i < recording->workers.counts.len; i++) {
		const struct perf_count *count = &recording->workers.counts.at[i];
		struct pfz_stack stack = {
			.event = events[perf_series_at(tasks, count->series).attr],
			.thread = threads[count->series],
			.node = count->node,
			.samples = count->samples,
			.weight = count->weight
		};
		pfz_profile_count(recording->profile, stack);
	}
	return true;
}

static uint64_t whole_percent(double part, double whole)
{
	return whole > 0 ? (uint64_t)(100 * PFZ_MIN(part / whole, 1.0) + 0.5) : 0;
}

static void add_times(const struct perf_recording *recording, struct pfz_about *about)
{
	const struct pfz_times *times = &recording->times;
	if (!times->elapsed || !recording->attrs.all.len)
		return;
	uint64_t busy = whole_percent((double)times->busy, (double)times->elapsed), unsampled = 0;
	// ptrace stops a thread only as it leaves the kernel.
	if (times->traced || perf_attr_has(recording->attrs.all.at[0], ATTR_EXCLUDE_KERNEL))
		unsampled = whole_percent((double)busy * (double)times->kernel,
					  100 * ((double)times->user + (double)times->kernel));
	about->figures[PFZ_FIGURE_ON_CPU] = busy - unsampled;
	about->figures[PFZ_FIGURE_UNSAMPLED_KERNEL] = unsampled;
	uint64_t active =
		whole_percent((double)times->busy + (double)times->queued, (double)times->elapsed);
	about->figures[PFZ_FIGURE_RUNNABLE] = active - busy;
	about->figures[PFZ_FIGURE_WAITING] = 100 - active;
	about->figures[PFZ_FIGURE_TRACED] = times->traced != 0;
	about->own_recording = true;
	about->duration_ns = PFZ_MIN(times->elapsed, PFZ_MAX_TOTAL);
}

static enum pfz_runtime runtime_of(const struct pfz_object *object)
{
	if (pfz_elf_has(object->binary.runtime, ".go.buildinfo"))
		return PFZ_RUNTIME_GO;
	return pfz_runtime_of_file(pfz_base_name(object->facts.file.path));
}

static void add_about(const struct perf_recording *recording)
{
	struct pfz_profile *profile = recording->profile;
	struct pfz_about *about = &profile->about;
	const struct perf_facts *facts = &recording->facts;
	const struct pfz_arch *arch = recording->constants.arch;
	about->arch =
		pfz_profile_string(profile, facts->arch[0] || !arch ? facts->arch : arch->name);
	about->kernel_release = pfz_profile_string(profile, facts->release);
	about->cpu_model = pfz_profile_string(profile, facts->cpu);
	about->duration_ns = PFZ_MIN(recording->last_time - recording->first_time, PFZ_MAX_TOTAL);
	add_times(recording, about);
	// perf reports the same losses in both ways, so they are not added.
	about->figures[PFZ_FIGURE_LOST] =
		PFZ_MIN(PFZ_MAX(recording->lost_records, recording->lost_samples), PFZ_MAX_TOTAL);
	about->figures[PFZ_FIGURE_CUT_INPUTS] = recording->cut;
	for (size_t i = 0; i < recording->objects.all.len; i++)
		about->mapped_runtimes |= 1U << runtime_of(recording->objects.all.at[i]);
	pfz_profile_private_word(profile, facts->host, sizeof(facts->host));
	if (recording->cut && !recording->damaged)
		pfz_profile_warn(profile,
				 "%s was killed or cut short; all its whole records were read",
				 recording->source->name);
	if (recording->strays)
		pfz_profile_warn(
			profile,
			"%" PRIu64
			" samples belong to no event that the recording declares, and were left out",
			recording->strays);
}

static bool read_all(struct perf_recording *recording, struct pfz_error *err)
{
	if (!recording->source->feed(recording->source->context, recording, err) ||
	    !perf_flush_records(recording, err) ||
	    (recording->sampling && !perf_workers_finish(&recording->workers, err)) ||
	    !add_counts(recording, err))
		return false;
	add_about(recording);
	pfz_objects_report(&recording->objects);
	return pfz_builds_settle(&recording->objects, err) &&
	       pfz_frames_settle(&recording->objects, err);
}

bool perf_engine_run(const struct perf_record_source *source,
		     const struct pfz_read_options *options, struct pfz_profile *into,
		     struct pfz_error *err)
{
	AUTO(drop_recording) struct perf_recording *recording = calloc(1, sizeof(*recording));
	if (!recording)
		return pfz_fail_nomem(err);
	recording->options = options;
	recording->source = source;
	recording->profile = into;
	uname(&recording->this_machine);
	recording->unused_deferred = PFZ_NONE;
	if (!pfz_objects_init(&recording->objects, options, into, err))
		return false;
	recording->kernel = perf_space_new();
	if (!recording->kernel)
		return pfz_fail_nomem(err);
	return read_all(recording, err);
}
