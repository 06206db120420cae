#include "engine/stacks/workers.h"

#include <sched.h>
#include <signal.h>

#include "base/lock.h"
#include "engine/records/chunk.h"

#define BATCH_JOBS 512
#define BATCH_BYTES ((size_t)1 << 20)
#define SPARE_BATCHES 6 // to keep the others busy while the reading thread reads a round
#define MAX_HELD_FRAMES (1U << 20)
#define THREAD_STACK ((size_t)4 << 20) // the demangler recurses

struct perf_batch {
	struct perf_batch *next;
	size_t count, bytes;
	struct perf_job jobs[BATCH_JOBS];
};

static unsigned count_cores(void)
{
	cpu_set_t cores;
	return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

void perf_workers_init(struct perf_workers *crew, struct pfz_objects *objects,
		       const struct perf_setting *setting, unsigned threads)
{
	*crew = (struct perf_workers){ .objects = objects,
				       .started = 1,
				       .lock = PTHREAD_MUTEX_INITIALIZER,
				       .wake = PTHREAD_COND_INITIALIZER };
	threads = threads ? threads : count_cores();
	crew->size = PFZ_MIN(threads, MAX_CREW);
	for (unsigned i = 0; i < crew->size; i++)
		crew->hands[i] =
			(struct perf_hand){ .crew = crew,
					    .walker = { .setting = setting,
							.sites = { .objects = objects } } };
}

void perf_job_release(const struct perf_job *job)
{
	perf_space_drop(job->space);
	perf_space_drop(job->kernel);
	if (job->chunk)
		perf_chunk_drop(job->chunk);
	else
		free((void *)job->body);
}

static bool tally(struct perf_workers *crew, const struct perf_job *job, uint32_t node)
{
	uint64_t key = pfz_pair(job->series, node);
	uint32_t id = pfz_map_get(&crew->count_ids, key);
	if (id == PFZ_NONE) {
		id = (uint32_t)crew->counts.len;
		if (!VEC_PUSH(&crew->counts,
			      (struct perf_count){ .series = job->series, .node = node }) ||
		    !pfz_map_put(&crew->count_ids, key, id))
			return false;
	}
	crew->counts.at[id].samples++;
	crew->counts.at[id].weight = pfz_add_saturating(crew->counts.at[id].weight, job->weight);
	return true;
}

// Adds the walker's stacks to the tree; that of job i ends at `ends[i]` among its frames.
// Neighbours share most of their callers, whose nodes need not be looked up again.
static void count_stacks(struct perf_hand *hand, const struct perf_job *jobs, const size_t *ends,
			 size_t count)
{
	struct pfz_profile *profile = hand->crew->objects->profile;
	const uint32_t *frames = hand->walker.frames.at;
	for (size_t i = 0, start = 0, last_depth = 0; i < count; start = ends[i++]) {
		size_t depth = ends[i] - start, at = 0;
		if (!VEC_RESERVE(&hand->nodes, depth + 1)) {
			pfz_profile_out_of_memory(profile);
			return;
		}
		uint32_t *nodes = hand->nodes.at;
		nodes[0] = PFZ_ROOT;
		while (at < PFZ_MIN(depth, last_depth) &&
		       frames[ends[i] - 1 - at] == frames[start - 1 - at])
			at++;
		for (; at < depth; at++)
			nodes[at + 1] =
				pfz_profile_node(profile, nodes[at], frames[ends[i] - 1 - at]);
		if (!tally(hand->crew, &jobs[i], nodes[depth]))
			pfz_profile_out_of_memory(profile);
		last_depth = depth;
	}
}

// Of several errors the earliest in the file is kept, as one thread would have met it first.
static void report(struct perf_workers *crew, uint64_t offset, const struct pfz_error *err)
{
	if (!crew->failed || offset < crew->error_offset) {
		crew->error = *err;
		crew->error_offset = offset;
	}
	crew->failed = true;
}

static void prefetch(const struct perf_job *job)
{
	for (size_t at = 0; at < PFZ_MIN(job->size, 1024); at += 64)
		__builtin_prefetch(job->body + at);
	// One line of each page, for finding a page takes longer than reading from it.
	for (size_t at = 4096; at < job->size; at += 4096)
		__builtin_prefetch(job->body + at);
	__builtin_prefetch(job->body + job->size - 16);
}

static void work(struct perf_hand *hand, const struct perf_batch *batch)
{
	struct perf_workers *crew = hand->crew;
	size_t ends[BATCH_JOBS];
	struct pfz_error err;
	bool ok = true;
	for (size_t next = 0; ok && next < batch->count;) {
		size_t first = next;
		for (hand->walker.frames.len = 0;
		     ok && next < batch->count && hand->walker.frames.len < MAX_HELD_FRAMES;
		     next++) {
			if (next + 1 < batch->count)
				prefetch(&batch->jobs[next + 1]);
			ok = perf_walk(&hand->walker, &batch->jobs[next], &err);
			ends[next] = hand->walker.frames.len;
		}
		pfz_lock_soon(&crew->objects->lock);
		if (ok)
			count_stacks(hand, &batch->jobs[first], &ends[first], next - first);
		ok = ok && pfz_profile_check(crew->objects->profile, &err) &&
		     pfz_trouble_check(&crew->objects->locator.trouble, &err);
		if (!ok)
			report(crew, batch->jobs[next - 1].offset, &err);
		pthread_mutex_unlock(&crew->objects->lock);
	}
}

// Does the oldest waiting batch. The lock is held before and after.
static void take_turn(struct perf_hand *hand)
{
	struct perf_workers *crew = hand->crew;
	struct perf_batch *batch = crew->waiting;
	crew->waiting = batch->next;
	pthread_mutex_unlock(&crew->lock);
	work(hand, batch);
	pthread_mutex_lock(&crew->lock);
	batch->next = crew->done;
	crew->done = batch;
}

static void *serve(void *context)
{
	struct perf_hand *hand = context;
	struct perf_workers *crew = hand->crew;
	pthread_mutex_lock(&crew->lock);
	while (crew->waiting || !crew->closing) {
		if (crew->waiting)
			take_turn(hand);
		else
			pthread_cond_wait(&crew->wake, &crew->lock);
	}
	pthread_mutex_unlock(&crew->lock);
	return NULL;
}

// A thread that cannot be had only costs time.
static void hire(struct perf_workers *crew)
{
	// Signals stay the caller's, but for those that a thread brings on itself.
	sigset_t blocked, before;
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	struct perf_hand *hand = &crew->hands[crew->started];
	if (pthread_create(&hand->thread, &attributes, serve, hand) == 0)
		crew->started++;
	else
		crew->size = crew->started;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
}

static void recycle(struct perf_workers *crew, struct perf_batch *batch)
{
	while (batch) {
		struct perf_batch *next = batch->next;
		for (size_t i = 0; i < batch->count; i++)
			perf_job_release(&batch->jobs[i]);
		batch->next = crew->spare;
		crew->spare = batch;
		batch = next;
	}
}

static void submit(struct perf_workers *crew)
{
	pthread_mutex_lock(&crew->lock);
	unsigned ahead = 0;
	struct perf_batch **last = &crew->waiting;
	for (; *last; last = &(*last)->next)
		ahead++;
	*last = TAKE(crew->filling);
	pthread_cond_signal(&crew->wake);
	// Threads are added only while the work outruns those that there are.
	if (crew->started < crew->size && ahead >= crew->started - 1)
		hire(crew);
	else if (crew->started == 1 || ahead > crew->started + SPARE_BATCHES)
		take_turn(&crew->hands[0]);
	struct perf_batch *done = TAKE(crew->done);
	pthread_mutex_unlock(&crew->lock);
	recycle(crew, done);
}

bool perf_workers_add(struct perf_workers *crew, const struct perf_job *job, struct pfz_error *err)
{
	struct perf_batch *batch = crew->filling;
	if (!batch) {
		batch = crew->spare ? crew->spare : malloc(sizeof(*batch));
		if (!batch) {
			perf_job_release(job);
			return pfz_fail_nomem(err);
		}
		crew->spare = batch == crew->spare ? batch->next : NULL;
		batch->next = NULL;
		batch->count = batch->bytes = 0;
		crew->filling = batch;
	}
	batch->jobs[batch->count++] = *job;
	batch->bytes += job->size;
	// Where maps change between samples, each job keeps its version of them alive.
	batch->bytes += job->space->new_bytes + job->kernel->new_bytes;
	job->space->new_bytes = job->kernel->new_bytes = 0;
	if (batch->count < BATCH_JOBS && batch->bytes < BATCH_BYTES)
		return true;
	submit(crew);
	return !crew->failed || perf_workers_finish(crew, err);
}

static void dismiss(struct perf_workers *crew)
{
	pthread_mutex_lock(&crew->lock);
	crew->closing = true;
	pthread_cond_broadcast(&crew->wake);
	while (crew->waiting)
		take_turn(&crew->hands[0]);
	pthread_mutex_unlock(&crew->lock);
	for (; crew->started > 1; crew->started--)
		pthread_join(crew->hands[crew->started - 1].thread, NULL);
}

bool perf_workers_finish(struct perf_workers *crew, struct pfz_error *err)
{
	if (crew->filling)
		work(&crew->hands[0], crew->filling);
	recycle(crew, TAKE(crew->filling));
	dismiss(crew);
	if (crew->failed) {
		*err = crew->error;
		return false;
	}
	for (unsigned i = 0; i < crew->size; i++)
		for (size_t figure = 0; figure < PFZ_FIGURE_COUNT; figure++)
			crew->objects->profile->about.figures[figure] +=
				crew->hands[i].walker.figures[figure];
	return true;
}

void perf_workers_fini(struct perf_workers *crew)
{
	if (!crew->objects)
		return;
	dismiss(crew);
	recycle(crew, TAKE(crew->filling));
	recycle(crew, TAKE(crew->done));
	while (crew->spare) {
		struct perf_batch *batch = crew->spare;
		crew->spare = batch->next;
		free(batch);
	}
	for (unsigned i = 0; i < crew->size; i++) {
		perf_walker_fini(&crew->hands[i].walker);
		free(crew->hands[i].nodes.at);
	}
	free(crew->counts.at);
	pfz_map_fini(&crew->count_ids);
}
