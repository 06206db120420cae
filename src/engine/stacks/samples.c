// Making jobs of sample records: whose a sample is, what it weighs, and whether it must wait.
#include <elf.h>
#include <sys/utsname.h>
#include <time.h>

#include "engine/recording.h"

#define OFF_CPU_TIMES 0xffffffff00000000 // off-CPU totals carry made-up times from here up
#define MAX_DEFERRED_BYTES ((size_t)32 << 20)

// A recording that was killed does not name its architecture, but the registers that it samples do.
static const struct pfz_arch *find_arch(const struct perf_recording *recording,
					const struct perf_attr *attr)
{
	static const struct {
		uint64_t registers;
		uint16_t machine;
	} masks[] = {
		{ 0xff0fff, EM_X86_64 },     { 0xffff, EM_ARM },
		{ 0x1ffffffff, EM_AARCH64 }, { 0x4001ffffffff, EM_AARCH64 },
		{ 1U << 30, EM_AARCH64 },    { 0xfff, EM_386 },
	};
	if (recording->facts.arch[0])
		return pfz_arch_named(recording->facts.arch);
	if (recording->facts.machine)
		return pfz_arch_of_machine(recording->facts.machine);
	struct utsname host;
	if (perf_is_local(recording) && uname(&host) == 0)
		return pfz_arch_named(host.machine);
	for (size_t i = 0; i < PFZ_COUNT(masks); i++)
		if (masks[i].registers == attr->user_registers)
			return pfz_arch_of_machine(masks[i].machine);
	return NULL;
}

static void make_wall_markers(struct perf_recording *recording)
{
	static const char *const marks[PFZ_ACTIVITY_COUNT] = {
		[PFZ_ACTIVITY_IN_KERNEL] = PFZ_MARK_KERNEL,
		[PFZ_ACTIVITY_RUNNABLE] = PFZ_MARK_RUNNABLE,
		[PFZ_ACTIVITY_BLOCKED] = PFZ_MARK_BLOCKED,
		[PFZ_ACTIVITY_LOCK] = PFZ_MARK_ON_LOCK,
		[PFZ_ACTIVITY_IO] = PFZ_MARK_ON_IO,
		[PFZ_ACTIVITY_SLEEP] = PFZ_MARK_ON_SLEEP,
		[PFZ_ACTIVITY_POLL] = PFZ_MARK_ON_POLL,
		[PFZ_ACTIVITY_CHILD] = PFZ_MARK_ON_CHILD,
	};
	struct perf_constants *constants = &recording->constants;
	for (size_t i = PFZ_ACTIVITY_RUNNING + 1; i < PFZ_ACTIVITY_COUNT; i++)
		constants->activities[i] = pfz_profile_marker(recording->profile, marks[i]);
	constants->long_wait = pfz_profile_marker(recording->profile, PFZ_MARK_LONG_WAIT);
}

// Fixes all that other threads will read.
static bool start_sampling(struct perf_recording *recording, const struct perf_attr *attr)
{
	struct pfz_objects *objects = &recording->objects;
	struct pfz_kernel_facts *kernel = &objects->kernel_facts;
	const char *release = pfz_arena_copy(&objects->strings, recording->facts.release,
					     strlen(recording->facts.release));
	if (!release || !perf_simpleperf_finish(&recording->simpleperf))
		return false;
	kernel->release = release;
	kernel->local = perf_is_local(recording);
	if (!kernel->build_id[0])
		kernel->build_id = perf_build_id_of(&recording->facts, KERNEL_PATH);
	const struct perf_embedded *embedded =
		perf_simpleperf_find(&recording->simpleperf, KERNEL_PATH);
	if (embedded && !objects->kernel.kallsyms.code.all.len)
		objects->kernel_object->facts.embedded = &embedded->names;
	objects->monotonic_clock =
		perf_attr_has(attr, ATTR_USE_CLOCKID) && attr->clock == CLOCK_MONOTONIC;

	struct perf_constants *constants = &recording->constants;
	objects->arch = constants->arch = find_arch(recording, attr);
	constants->powerpc = pfz_starts_with(recording->facts.arch, "ppc") ||
			     pfz_starts_with(recording->facts.arch, "powerpc");
	constants->returns_adjusted = recording->facts.simpleperf;
	constants->unknown = pfz_profile_marker(recording->profile, PFZ_MARK_UNKNOWN);
	constants->truncated = pfz_profile_marker(recording->profile, PFZ_MARK_TRUNCATED);
	for (size_t i = 0; i < recording->attrs.all.len; i++)
		if (recording->attrs.all.at[i]->type == PFZ_WALL_EVENT)
			make_wall_markers(recording);
	if (!constants->arch && (attr->sample_type & SAMPLE_STACK_USER))
		pfz_profile_warn(
			recording->profile,
			"stack dumps can be unwound only for x86 and ARM, so these stacks have no callers; record with -g instead");
	perf_workers_init(&recording->workers, objects, constants, recording->options->jobs);
	recording->sampling = true;
	return true;
}

// Gives the job a copy of its record, with `chain` after it.
static bool detach(struct perf_job *job, struct cursor chain)
{
	uint8_t *copy = malloc(job->size + chain.len + 1);
	if (!copy)
		return false;
	memcpy(copy, job->body, job->size);
	memcpy(copy + job->size, chain.base, chain.len);
	if (job->chunk)
		perf_chunk_drop(job->chunk);
	else
		free((void *)job->body);
	job->chunk = NULL;
	job->body = copy;
	job->deferred_size = (uint32_t)chain.len;
	return true;
}

// Hands on all of a thread's waiting samples; those with `cookie` get `chain` as their user frames.
static bool resume(struct perf_recording *recording, uint32_t tid, uint64_t cookie,
		   struct cursor chain, struct pfz_error *err)
{
	uint32_t newest = pfz_map_get(&recording->newest_deferred, tid);
	for (uint32_t index = newest == PFZ_NONE ? PFZ_NONE : newest - 1; index != PFZ_NONE;) {
		struct perf_deferred *entry = &recording->deferred.at[index];
		struct perf_deferred taken = *entry;
		if (!pfz_map_put(&recording->newest_deferred, tid, taken.older + 1) ||
		    (taken.cookie == cookie && !detach(&taken.job, chain)))
			return pfz_fail_nomem(err);
		*entry = (struct perf_deferred){ .older = recording->unused_deferred };
		recording->unused_deferred = index;
		recording->deferred_bytes -= sizeof(taken) + taken.job.size;
		if (!perf_workers_add(&recording->workers, &taken.job, err))
			return false;
		index = taken.older;
	}
	return true;
}

bool perf_take_deferred_chain(struct perf_recording *recording, const struct perf_record *record,
			      uint32_t tid, struct pfz_error *err)
{
	struct cursor in = record->body;
	uint64_t cookie = cursor_u64(&in), count = cursor_u64(&in);
	struct cursor chain = cursor_split(&in, 8 * PFZ_MIN(count, cursor_left(&in) / 8)),
		      ahead = chain;
	if (cursor_u64(&ahead) == CONTEXT_USER)
		chain = cursor_split(&ahead, cursor_left(&ahead));
	return resume(recording, tid, cookie, chain, err);
}

bool perf_flush_deferred(struct perf_recording *recording, struct pfz_error *err)
{
	pfz_map_fini(&recording->newest_deferred);
	recording->unused_deferred = PFZ_NONE;
	recording->deferred_bytes = 0;
	while (recording->deferred.len) {
		const struct perf_job *job = &recording->deferred.at[--recording->deferred.len].job;
		if (job->body && !perf_workers_add(&recording->workers, job, err))
			return false;
	}
	return true;
}

static bool defer(struct perf_recording *recording, struct perf_job job, uint32_t tid,
		  uint64_t cookie, struct pfz_error *err)
{
	uint32_t newest = pfz_map_get(&recording->newest_deferred, tid),
		 index = recording->unused_deferred;
	if (index == PFZ_NONE &&
	    VEC_PUSH(&recording->deferred, (struct perf_deferred){ .older = PFZ_NONE }))
		index = (uint32_t)recording->deferred.len - 1;
	if (index == PFZ_NONE || !detach(&job, cursor_of(NULL, 0, false)) ||
	    !pfz_map_put(&recording->newest_deferred, tid, index + 1)) {
		perf_job_release(&job);
		return pfz_fail_nomem(err);
	}
	recording->unused_deferred = recording->deferred.at[index].older;
	recording->deferred.at[index] =
		(struct perf_deferred){ job, cookie, newest == PFZ_NONE ? PFZ_NONE : newest - 1 };
	recording->deferred_bytes += sizeof(struct perf_deferred) + job.size;
	return recording->deferred_bytes < MAX_DEFERRED_BYTES ||
	       perf_flush_deferred(recording, err);
}

// `job` lacks its series and its users of spaces and chunk.
static bool dispatch(struct perf_recording *recording, struct perf_job job,
		     const struct perf_sample *sample, const struct perf_attr *event,
		     struct pfz_error *err)
{
	job.series = perf_tasks_series(&recording->tasks, sample->pid, sample->tid, event->index,
				       &job.space);
	if (job.series == PFZ_NONE)
		return pfz_fail_nomem(err);
	perf_space_share(job.space);
	job.kernel = perf_space_share(recording->kernel);
	job.chunk->users++;
	if (perf_attr_has(job.attr, ATTR_DEFER_CALLCHAIN)) {
		struct cursor last = cursor_slice(sample->chain, sample->chain.len - 16, 16);
		if (cursor_u64(&last) == CONTEXT_DEFERRED)
			return defer(recording, job, sample->tid, cursor_u64(&last), err);
	}
	return perf_workers_add(&recording->workers, &job, err);
}

// How far a counter has moved since the last sample that read it. False when memory runs out.
static bool advance(struct perf_recording *recording, const uint64_t key[3], uint64_t value,
		    uint64_t *moved)
{
	uint32_t index = pfz_intern_add(&recording->counter_keys, key, 3 * sizeof(*key));
	if (index == PFZ_NONE ||
	    (index == recording->counters.len && !VEC_PUSH(&recording->counters, 0)))
		return false;
	uint64_t *last = &recording->counters.at[index];
	// A counter that went back belongs to a new thread with an old one's id.
	*moved = value >= *last ? value - *last : value;
	*last = value;
	return true;
}

// Leader sampling: each counter that was read is a sample of its own event, with the one stack.
static bool dispatch_counters(struct perf_recording *recording, struct perf_job job,
			      const struct perf_sample *sample, struct pfz_error *err)
{
	uint64_t format = job.attr->read_format;
	struct cursor in = sample->counters;
	for (uint32_t member = 0; cursor_left(&in); member++) {
		uint64_t value = cursor_u64(&in);
		if (!(format & READ_GROUP))
			cursor_take_items(&in,
					  (uint64_t)__builtin_popcountll(
						  format & (READ_ENABLED | READ_RUNNING)),
					  8);
		uint64_t id = format & READ_ID ? cursor_u64(&in) : 0;
		cursor_take(&in, format & READ_LOST ? 8 : 0);
		const struct perf_attr *event = perf_attr_with_id(&recording->attrs, id);
		if (!event && member)
			continue;
		const uint64_t key[] = { id,
					 perf_attr_has(job.attr, ATTR_INHERIT) ? sample->tid : 0,
					 event ? 0 : job.attr->index };
		if (!advance(recording, key, value, &job.weight))
			return pfz_fail_nomem(err);
		if (job.weight && !dispatch(recording, job, sample, event ? event : job.attr, err))
			return false;
	}
	return true;
}

bool perf_take_sample(struct perf_recording *recording, const struct perf_record *record,
		      const struct perf_attr *attr, struct pfz_error *err)
{
	if (!recording->sampling)
		perf_date_start(recording, perf_record_time(attr, record, &(uint32_t){ 0 }));
	if (!recording->sampling && !start_sampling(recording, attr))
		return pfz_fail_nomem(err);
	struct perf_sample sample;
	struct cursor in = record->body;
	struct perf_job job = { .body = in.base,
				.size = (uint32_t)in.len,
				.misc = record->misc,
				.offset = record->offset,
				.attr = attr,
				.chunk = record->chunk };
	job.off_cpu =
		(attr->sample_type & SAMPLE_RAW) && pfz_starts_with(attr->name, "offcpu-time");
	perf_sample_head(attr, &in, &sample);
	if (job.off_cpu || (attr->sample_type & SAMPLE_READ) ||
	    perf_attr_has(attr, ATTR_DEFER_CALLCHAIN))
		perf_sample_rest(attr, &in, &sample);
	if (job.off_cpu) {
		sample.pid = cursor_u32(&sample.raw);
		sample.tid = cursor_u32(&sample.raw);
		sample.period = cursor_u64(&sample.raw);
		job.misc = MISC_USER;
	}
	if (sample.time && sample.time < OFF_CPU_TIMES) {
		recording->first_time = recording->first_time
						? PFZ_MIN(recording->first_time, sample.time)
						: sample.time;
		recording->last_time = PFZ_MAX(recording->last_time, sample.time);
	}
	job.weight = sample.period;
	// A damaged sample goes on as it is, for the thread that decodes it to report.
	if ((attr->sample_type & SAMPLE_READ) && !in.bad)
		return dispatch_counters(recording, job, &sample, err);
	return dispatch(recording, job, &sample, attr, err);
}
