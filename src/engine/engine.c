#include "engine/engine.h"

#include <inttypes.h>

#include "engine/code/builds.h"
#include "engine/code/frames.h"
#include "profile/runtime.h"

static void drop_recording(struct perf_recording **variable)
{
	struct perf_recording *recording = *variable;
	perf_samples_fini(&recording->samples);
	pfz_objects_fini(&recording->objects);
	perf_processes_fini(&recording->processes);
	perf_order_fini(&recording->dispatcher.order);
	perf_simpleperf_fini(&recording->description.simpleperf);
	perf_facts_fini(&recording->description.facts);
	perf_attrs_fini(&recording->description.attrs);
	free(recording);
}

static void add_counts(struct perf_recording *recording, struct pfz_profile *profile)
{
	struct perf_tasks *tasks = &recording->processes.tasks;
	AUTO_FREE bool *sampled = pfz_array(recording->description.attrs.all.len, sizeof(*sampled));
	AUTO_FREE uint32_t *events =
		pfz_array(recording->description.attrs.all.len, sizeof(*events));
	AUTO_FREE uint32_t *threads = pfz_array(tasks->series.items.len, sizeof(*threads));
	perf_name_threads(tasks, &recording->description.facts, profile, threads);
	for (uint32_t i = 0; i < tasks->series.items.len; i++)
		sampled[perf_series_at(tasks, i).attr] = true;
	perf_name_events(&recording->description.attrs, sampled, profile, events);
	pfz_profile_expect(profile, recording->samples.workers.counts.len);
	for (size_t i = 0; i < recording->samples.workers.counts.len; i++) {
		const struct perf_count *count = &recording->samples.workers.counts.at[i];
		struct pfz_stack stack = {
			.event = events[perf_series_at(tasks, count->series).attr],
			.thread = threads[count->series],
			.node = count->node,
			.samples = count->samples,
			.weight = count->weight
		};
		pfz_profile_count(profile, stack);
	}
}

static uint64_t whole_percent(double part, double whole)
{
	return whole > 0 ? (uint64_t)(100 * PFZ_MIN(part / whole, 1.0) + 0.5) : 0;
}

static void add_times(const struct perf_recording *recording, struct pfz_about *about)
{
	const struct pfz_times *times = &recording->dispatcher.times;
	if (!times->elapsed || !recording->description.attrs.all.len)
		return;
	uint64_t busy = whole_percent((double)times->busy, (double)times->elapsed), unsampled = 0;
	// ptrace stops a thread only as it leaves the kernel.
	if (times->traced ||
	    perf_attr_has(recording->description.attrs.all.at[0], ATTR_EXCLUDE_KERNEL))
		unsampled = whole_percent((double)busy * (double)times->kernel,
					  100 * ((double)times->user + (double)times->kernel));
	about->figures[PFZ_FIGURE_ON_CPU] = busy - unsampled;
	about->figures[PFZ_FIGURE_UNSAMPLED_KERNEL] = unsampled;
	uint64_t active =
		whole_percent((double)times->busy + (double)times->queued, (double)times->elapsed);
	about->figures[PFZ_FIGURE_RUNNABLE] = active - busy;
	about->figures[PFZ_FIGURE_WAITING] = 100 - active;
	about->figures[PFZ_FIGURE_TRACED] = times->traced != 0;
	about->figures[PFZ_FIGURE_REFUSED] = times->refused != 0;
	about->figures[PFZ_FIGURE_UNKNOWN_PYTHON] = times->unknown_python != 0;
	about->figures[PFZ_FIGURE_THROTTLED] = times->throttles != 0;
	about->figures[PFZ_FIGURE_THREADS_OVER_LIMIT] =
		PFZ_MIN(times->threads_over_limit, UINT32_MAX);
	about->figures[PFZ_FIGURE_UNREADABLE_PROCESSES] =
		PFZ_MIN(times->unreadable_processes, UINT32_MAX);
	about->own_recording = true;
	about->duration_ns = PFZ_MIN(times->elapsed, PFZ_MAX_TOTAL);
}

static enum pfz_runtime runtime_of(const struct pfz_object *object)
{
	if (pfz_elf_has(object->binary.runtime, ".go.buildinfo"))
		return PFZ_RUNTIME_GO;
	return pfz_runtime_of_file(pfz_base_name(object->facts.file.path));
}

static void add_about(const struct perf_recording *recording, const char *name,
		      struct pfz_profile *profile)
{
	struct pfz_about *about = &profile->about;
	const struct perf_facts *facts = &recording->description.facts;
	const struct pfz_arch *arch = recording->samples.constants.arch;
	about->arch =
		pfz_profile_string(profile, facts->arch[0] || !arch ? facts->arch : arch->name);
	about->kernel_release = pfz_profile_string(profile, facts->release);
	about->cpu_model = pfz_profile_string(profile, facts->cpu);
	about->duration_ns = PFZ_MIN(recording->samples.last_time - recording->samples.first_time,
				     PFZ_MAX_TOTAL);
	add_times(recording, about);
	// perf reports the same losses in both ways, so they are not added.
	about->figures[PFZ_FIGURE_LOST] = PFZ_MIN(
		PFZ_MAX(recording->dispatcher.lost_records, recording->dispatcher.lost_samples),
		PFZ_MAX_TOTAL);
	about->figures[PFZ_FIGURE_CUT_INPUTS] = recording->cut;
	for (size_t i = 0; i < recording->objects.all.len; i++)
		about->mapped_runtimes |= 1U << runtime_of(recording->objects.all.at[i]);
	pfz_profile_private_word(profile, facts->host, sizeof(facts->host));
	if (recording->cut && !recording->damaged)
		pfz_profile_warn(profile,
				 "%s was killed or cut short; all its whole records were read",
				 name);
	if (recording->dispatcher.strays)
		pfz_profile_warn(
			profile,
			"%" PRIu64
			" samples belong to no event that the recording declares, and were left out",
			recording->dispatcher.strays);
}

bool perf_engine_run(const struct perf_record_source *source,
		     const struct pfz_read_options *options, struct pfz_profile *into,
		     struct pfz_error *err)
{
	AUTO(drop_recording) struct perf_recording *recording = pfz_array(1, sizeof(*recording));
	struct pfz_objects *objects = &recording->objects;
	perf_processes_init(&recording->processes, &recording->description, objects);
	perf_samples_init(&recording->samples, &recording->processes, options->jobs);
	recording->dispatcher = (struct perf_dispatcher){ .description = &recording->description,
							  .processes = &recording->processes,
							  .samples = &recording->samples };
	if (!pfz_objects_init(objects, options, into, err) ||
	    !source->feed(source->context, recording, err) ||
	    !perf_flush_records(&recording->dispatcher, err) ||
	    !perf_samples_finish(&recording->samples, err))
		return false;
	add_counts(recording, into);
	add_about(recording, source->name, into);
	pfz_objects_report(objects);
	return pfz_builds_settle(objects, err) && pfz_frames_settle(objects, err);
}
