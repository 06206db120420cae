// Making jobs of sample records: whose a sample is, what it weighs, and whether it must wait.
#include "engine/stacks/samples.h"

#include <elf.h>
#include <sys/utsname.h>
#include <time.h>

#include "engine/records/chunk.h"

#define OFF_CPU_TIMES 0xffffffff00000000 // off-CPU totals carry made-up times from here up
#define MAX_DEFERRED_BYTES ((size_t)32 << 20)

void perf_samples_init(struct perf_samples *samples, struct perf_processes *processes,
		       unsigned threads)
{
	samples->description = processes->description;
	samples->processes = processes;
	samples->threads = threads;
	samples->unused_deferred = PFZ_NONE;
}

void perf_samples_fini(struct perf_samples *samples)
{
	perf_workers_fini(&samples->workers);
	for (size_t i = 0; i < samples->deferred.len; i++)
		perf_job_release(&samples->deferred.at[i].job);
	free(samples->deferred.at);
	pfz_map_fini(&samples->newest_deferred);
	free(samples->counters.at);
	pfz_intern_fini(&samples->counter_keys);
}

// A recording that was killed does not name its architecture, but the registers that it samples do.
static const struct pfz_arch *find_arch(const struct perf_samples *samples,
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
	if (samples->description->facts.arch[0])
		return pfz_arch_named(samples->description->facts.arch);
	if (samples->description->facts.machine)
		return pfz_arch_of_machine(samples->description->facts.machine);
	struct utsname host;
	if (perf_is_local(samples->processes) && uname(&host) == 0)
		return pfz_arch_named(host.machine);
	for (size_t i = 0; i < PFZ_COUNT(masks); i++)
		if (masks[i].registers == attr->user_registers)
			return pfz_arch_of_machine(masks[i].machine);
	return NULL;
}

static void make_markers(struct perf_constants *constants, struct pfz_profile *profile)
{
	static const char *const marks[PFZ_ACTIVITY_COUNT] = {
		[PFZ_ACTIVITY_IN_KERNEL] = PFZ_MARK_KERNEL,
		[PFZ_ACTIVITY_UNSAMPLED] = PFZ_MARK_UNSAMPLED,
		[PFZ_ACTIVITY_RUNNABLE] = PFZ_MARK_RUNNABLE,
		[PFZ_ACTIVITY_BLOCKED] = PFZ_MARK_BLOCKED,
		[PFZ_ACTIVITY_LOCK] = PFZ_MARK_ON_LOCK,
		[PFZ_ACTIVITY_IO] = PFZ_MARK_ON_IO,
		[PFZ_ACTIVITY_SLEEP] = PFZ_MARK_ON_SLEEP,
		[PFZ_ACTIVITY_POLL] = PFZ_MARK_ON_POLL,
		[PFZ_ACTIVITY_CHILD] = PFZ_MARK_ON_CHILD,
		[PFZ_ACTIVITY_HELD_BY] = PFZ_MARK_HELD_BY,
		[PFZ_ACTIVITY_LIKELY_HELD_BY] = PFZ_MARK_LIKELY_HELD_BY,
		[PFZ_ACTIVITY_DEADLOCKED] = PFZ_MARK_DEADLOCKED,
		[PFZ_ACTIVITY_BEHIND_DEADLOCK] = PFZ_MARK_BEHIND_DEADLOCK,
		[PFZ_ACTIVITY_NEW_THREAD] = PFZ_MARK_NEW_THREAD,
		[PFZ_ACTIVITY_NEW_PROCESS] = PFZ_MARK_NEW_PROCESS,
		[PFZ_ACTIVITY_GROWING] = PFZ_MARK_GROWING,
	};
	for (size_t i = PFZ_ACTIVITY_RUNNING + 1; i < PFZ_ACTIVITY_COUNT; i++)
		constants->activities[i] = pfz_profile_marker(profile, marks[i]);
	constants->long_wait = pfz_profile_marker(profile, PFZ_MARK_LONG_WAIT);
}

// Settles everything that other threads will read, and readies the workers.
static void start_sampling(struct perf_samples *samples, const struct perf_attr *attr)
{
	struct pfz_objects *objects = samples->processes->objects;
	struct pfz_kernel_facts *kernel = &objects->kernel_facts;
	kernel->release = pfz_arena_copy(&objects->strings, samples->description->facts.release,
					 strlen(samples->description->facts.release));
	perf_simpleperf_finish(&samples->description->simpleperf);
	kernel->local = perf_is_local(samples->processes);
	if (!kernel->build_id[0])
		kernel->build_id = perf_build_id_of(&samples->description->facts, KERNEL_PATH);
	const struct perf_embedded *embedded =
		perf_simpleperf_find(&samples->description->simpleperf, KERNEL_PATH);
	if (embedded && !objects->kernel.kallsyms.code.all.len)
		objects->kernel_object->facts.embedded = &embedded->names;
	objects->monotonic_clock =
		perf_attr_has(attr, ATTR_USE_CLOCKID) && attr->clock == CLOCK_MONOTONIC;

	struct perf_constants *constants = &samples->constants;
	objects->arch = constants->arch = find_arch(samples, attr);
	constants->big = samples->description->facts.big;
	constants->powerpc = pfz_starts_with(samples->description->facts.arch, "ppc") ||
			     pfz_starts_with(samples->description->facts.arch, "powerpc");
	constants->returns_adjusted = samples->description->facts.simpleperf;
	constants->unknown = pfz_profile_marker(objects->profile, PFZ_MARK_UNKNOWN);
	constants->truncated = pfz_profile_marker(objects->profile, PFZ_MARK_TRUNCATED);
	constants->by_sampler = samples->description->facts.by_sampler;
	if (constants->by_sampler)
		make_markers(constants, objects->profile);
	if (!constants->arch && (attr->sample_type & SAMPLE_STACK_USER))
		pfz_profile_warn(
			objects->profile,
			"stack dumps can be unwound only for x86 and ARM, so these stacks have no callers; record with -g instead");
	perf_workers_init(&samples->workers, objects, constants, samples->threads);
	samples->started = samples->processes->kernel_is_settled = true;
}

// Gives the job a copy of its record, with `chain` after it.
static void detach(struct perf_job *job, struct cursor chain)
{
	uint8_t *copy = pfz_require_memory(malloc(job->size + chain.len + 1));
	memcpy(copy, job->body, job->size);
	memcpy(copy + job->size, chain.base, chain.len);
	if (job->chunk)
		perf_chunk_drop(job->chunk);
	else
		free((void *)job->body);
	job->chunk = NULL;
	job->body = copy;
	job->deferred_size = (uint32_t)chain.len;
}

// Hands on all of a thread's waiting samples; those with `cookie` get `chain` as their user frames.
static bool resume(struct perf_samples *samples, uint32_t tid, uint64_t cookie, struct cursor chain,
		   struct pfz_error *err)
{
	uint32_t newest = pfz_map_get(&samples->newest_deferred, tid);
	for (uint32_t index = newest == PFZ_NONE ? PFZ_NONE : newest - 1; index != PFZ_NONE;) {
		struct perf_deferred *entry = &samples->deferred.at[index];
		struct perf_deferred taken = *entry;
		pfz_map_put(&samples->newest_deferred, tid, taken.older + 1);
		if (taken.cookie == cookie)
			detach(&taken.job, chain);
		*entry = (struct perf_deferred){ .older = samples->unused_deferred };
		samples->unused_deferred = index;
		samples->deferred_bytes -= sizeof(taken) + taken.job.size;
		if (!perf_workers_add(&samples->workers, &taken.job, err))
			return false;
		index = taken.older;
	}
	return true;
}

bool perf_take_deferred_chain(struct perf_samples *samples, const struct perf_record *record,
			      uint32_t tid, struct pfz_error *err)
{
	struct cursor in = record->body;
	uint64_t cookie = cursor_u64(&in), count = cursor_u64(&in);
	struct cursor chain = cursor_split(&in, 8 * PFZ_MIN(count, cursor_left(&in) / 8)),
		      ahead = chain;
	if (cursor_u64(&ahead) == CONTEXT_USER)
		chain = cursor_split(&ahead, cursor_left(&ahead));
	return resume(samples, tid, cookie, chain, err);
}

// Hands on the waiting samples without their user frames.
static bool flush_deferred(struct perf_samples *samples, struct pfz_error *err)
{
	pfz_map_fini(&samples->newest_deferred);
	samples->unused_deferred = PFZ_NONE;
	samples->deferred_bytes = 0;
	while (samples->deferred.len) {
		const struct perf_job *job = &samples->deferred.at[--samples->deferred.len].job;
		if (job->body && !perf_workers_add(&samples->workers, job, err))
			return false;
	}
	return true;
}

static bool defer(struct perf_samples *samples, struct perf_job job, uint32_t tid, uint64_t cookie,
		  struct pfz_error *err)
{
	uint32_t newest = pfz_map_get(&samples->newest_deferred, tid),
		 index = samples->unused_deferred;
	if (index == PFZ_NONE) {
		index = (uint32_t)samples->deferred.len;
		VEC_PUSH(&samples->deferred, (struct perf_deferred){ .older = PFZ_NONE });
	}
	detach(&job, cursor_of(NULL, 0, false));
	pfz_map_put(&samples->newest_deferred, tid, index + 1);
	samples->unused_deferred = samples->deferred.at[index].older;
	samples->deferred.at[index] =
		(struct perf_deferred){ job, cookie, newest == PFZ_NONE ? PFZ_NONE : newest - 1 };
	samples->deferred_bytes += sizeof(struct perf_deferred) + job.size;
	return samples->deferred_bytes < MAX_DEFERRED_BYTES || flush_deferred(samples, err);
}

// `job` lacks its series and its users of spaces and chunk.
static bool dispatch(struct perf_samples *samples, struct perf_job job,
		     const struct perf_sample *sample, const struct perf_attr *event,
		     struct pfz_error *err)
{
	job.series = perf_tasks_series(&samples->processes->tasks, sample->pid, sample->tid,
				       event->index, &job.space);
	perf_space_share(job.space);
	job.kernel = perf_space_share(samples->processes->kernel);
	job.chunk->users++;
	if (perf_attr_has(job.attr, ATTR_DEFER_CALLCHAIN)) {
		struct cursor last = cursor_slice(sample->chain, sample->chain.len - 16, 16);
		if (cursor_u64(&last) == CONTEXT_DEFERRED)
			return defer(samples, job, sample->tid, cursor_u64(&last), err);
	}
	return perf_workers_add(&samples->workers, &job, err);
}

// How far a counter has moved since the last sample that read it.
static uint64_t advance(struct perf_samples *samples, const uint64_t key[3], uint64_t value)
{
	uint32_t index = pfz_intern_add(&samples->counter_keys, key, 3 * sizeof(*key));
	if (index == samples->counters.len)
		VEC_PUSH(&samples->counters, 0);
	uint64_t last = samples->counters.at[index];
	samples->counters.at[index] = value;
	// A counter that went back belongs to a new thread with an old one's id.
	return value >= last ? value - last : value;
}

// Leader sampling: each counter that was read is a sample of its own event, with the one stack.
static bool dispatch_counters(struct perf_samples *samples, struct perf_job job,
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
		const struct perf_attr *event = perf_attr_with_id(&samples->description->attrs, id);
		if (!event && member)
			continue;
		const uint64_t key[] = { id,
					 perf_attr_has(job.attr, ATTR_INHERIT) ? sample->tid : 0,
					 event ? 0 : job.attr->index };
		job.weight = advance(samples, key, value);
		if (job.weight && !dispatch(samples, job, sample, event ? event : job.attr, err))
			return false;
	}
	return true;
}

bool perf_take_sample(struct perf_samples *samples, const struct perf_record *record,
		      const struct perf_attr *attr, struct pfz_error *err)
{
	if (!samples->started) {
		perf_date_start(samples->processes,
				perf_record_time(attr, record, &(uint32_t){ 0 }));
		start_sampling(samples, attr);
	}
	struct perf_sample sample;
	struct cursor in = record->body;
	struct perf_job job = { .body = in.base,
				.size = (uint32_t)in.len,
				.misc = record->misc,
				.offset = record->offset,
				.attr = attr,
				.chunk = record->chunk };
	if (!samples->description->facts.by_sampler)
		job.misc &= (uint16_t)~PFZ_MISC_SAMPLER_BITS;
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
		samples->first_time = samples->first_time
					      ? PFZ_MIN(samples->first_time, sample.time)
					      : sample.time;
		samples->last_time = PFZ_MAX(samples->last_time, sample.time);
	}
	job.weight = sample.period;
	// A damaged sample goes on as it is, for the thread that decodes it to report.
	if ((attr->sample_type & SAMPLE_READ) && !in.bad)
		return dispatch_counters(samples, job, &sample, err);
	return dispatch(samples, job, &sample, attr, err);
}

bool perf_samples_finish(struct perf_samples *samples, struct pfz_error *err)
{
	return !samples->started ||
	       (flush_deferred(samples, err) && perf_workers_finish(&samples->workers, err));
}
