#include "engine/stacks/workers.h"

#include <sched.h>
#include <signal.h>

#include "base/lock.h"
#include "engine/records/chunk.h"

#define BATCH_JOBS 512
#define BATCH_BYTES ((size_t)1 << 20)
// These keep the others busy while one thread loads a binary, or the reading thread reads a round.
#define SPARE_BATCHES 20
#define MAX_HELD_FRAMES (1U << 20)
#define THREAD_STACK ((size_t)4 << 20) // the demangler recurses

struct perf_batch {
	struct perf_batch *next;
	size_t count, bytes;
	size_t left;	// how many jobs, at the front of `jobs`, are still to be done
	bool was_tried; // those jobs were put off once, and now wait for what they need
	struct perf_job jobs[BATCH_JOBS];
};

// A stack that has been walked, and is not in the tree yet.
struct walked {
	size_t end; // among the walker's frames
	struct perf_count count;
};

static unsigned count_cores(void)
{
	cpu_set_t cores;
	return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

void perf_workers_init(struct perf_workers *workers, struct pfz_objects *objects,
		       const struct perf_constants *constants, unsigned threads)
{
	*workers = (struct perf_workers){ .objects = objects,
					  .started = 1,
					  .lock = PTHREAD_MUTEX_INITIALIZER,
					  .tree_lock = PTHREAD_MUTEX_INITIALIZER,
					  .wake = PTHREAD_COND_INITIALIZER };
	threads = threads ? threads : count_cores();
	workers->size = PFZ_MIN(threads, MAX_WORKERS);
	for (unsigned i = 0; i < workers->size; i++)
		workers->all[i] = (struct perf_worker){
			.pool = workers,
			.walker = { .constants = constants,
				    .sites = { .objects = objects, .cache = &workers->sites } }
		};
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

static void tally(struct perf_workers *workers, struct perf_count count)
{
	uint64_t key = pfz_pair(count.series, count.node);
	uint32_t id = pfz_map_get(&workers->count_ids, key);
	if (id == PFZ_NONE) {
		pfz_map_put(&workers->count_ids, key, (uint32_t)workers->counts.len);
		VEC_PUSH(&workers->counts, count);
		return;
	}
	workers->counts.at[id].samples += count.samples;
	workers->counts.at[id].weight =
		pfz_add_saturating(workers->counts.at[id].weight, count.weight);
}

// The frames of such a job and of the next one are one stack, which counts as the second job's.
static bool joins_next(const struct perf_job *job)
{
	return job->misc & PFZ_MISC_JOINS_NEXT;
}

// Does what pfz_profile_node() does, under the tree's lock alone. Only at one of the profile's
// limits is the objects' lock needed too, because the profile then records a fault.
static uint32_t child_of(struct pfz_objects *objects, uint32_t parent, uint32_t frame)
{
	struct pfz_trie *tree = &objects->profile->tree;
	if (tree->nodes.len < PFZ_MAX_NODES && tree->nodes.at[parent].depth < PFZ_MAX_DEPTH)
		return pfz_trie_child(tree, parent, frame);
	pthread_mutex_lock(&objects->lock);
	uint32_t node = pfz_profile_node(objects->profile, parent, frame);
	pthread_mutex_unlock(&objects->lock);
	return node;
}

// Adds the walker's stacks to the tree. Neighbours share most of their callers, whose nodes need
// not be looked up again.
static void count_stacks(struct perf_worker *worker, struct walked *stacks, size_t count)
{
	struct perf_workers *workers = worker->pool;
	const uint32_t *frames = worker->walker.frames.at;
	pfz_lock_soon(&workers->tree_lock);
	for (size_t i = 0, start = 0, last_depth = 0; i < count; start = stacks[i++].end) {
		size_t end = stacks[i].end, depth = end - start, at = 0;
		VEC_RESERVE(&worker->nodes, depth + 1);
		uint32_t *nodes = worker->nodes.at;
		nodes[0] = PFZ_ROOT;
		while (at < PFZ_MIN(depth, last_depth) &&
		       frames[end - 1 - at] == frames[start - 1 - at])
			at++;
		for (; at < depth; at++)
			nodes[at + 1] = child_of(workers->objects, nodes[at], frames[end - 1 - at]);
		stacks[i].count.node = nodes[depth];
		tally(workers, stacks[i].count);
		last_depth = depth;
	}
	pthread_mutex_unlock(&workers->tree_lock);
}

// Of several errors the earliest in the file is kept, as one thread would have met it first.
static void report(struct perf_workers *workers, uint64_t offset, const struct pfz_error *err)
{
	if (!workers->failed || offset < workers->error_offset) {
		workers->error = *err;
		workers->error_offset = offset;
	}
	workers->failed = true;
}

enum outcome {
	WALKED,
	PUT_OFF,
	FAILED
};

// Loading a binary's symbols or DWARF takes long, and all threads tend to need the same ones at
// once. So a thread first loads the largest DWARF that its job needs and that nobody is loading. If
// the job still needs what another thread is loading, it is put off, unless it `must_wait`.
static enum outcome walk(struct perf_walker *walker, const struct perf_job *job, bool must_wait,
			 struct pfz_error *err)
{
	struct pfz_sites *sites = &walker->sites;
	size_t before = walker->frames.len;
	for (sites->no_wait = true;;) {
		sites->skipped = false;
		sites->wanted = NULL;
		bool ok = perf_walk(walker, job, err);
		if (!sites->skipped)
			return ok ? WALKED : FAILED;
		walker->frames.len = before;
		if (sites->wanted)
			pfz_inlines_load(sites->wanted);
		else if (must_wait)
			sites->no_wait = false;
		else
			return PUT_OFF;
	}
}

static void swap_jobs(struct perf_job *a, struct perf_job *b)
{
	struct perf_job old = *a;
	*a = *b;
	*b = old;
}

// Does the jobs that are left, and moves those that it puts off to the front.
static void work(struct perf_worker *worker, struct perf_batch *batch)
{
	struct perf_workers *workers = worker->pool;
	struct perf_walker *walker = &worker->walker;
	struct walked stacks[BATCH_JOBS];
	struct pfz_error err;
	size_t next = 0, put_off = 0;
	for (bool ok = true; ok && next < batch->left;) {
		size_t count = 0;
		uint64_t offset = 0;
		bool joined = false;
		for (walker->frames.len = 0;
		     ok && next < batch->left && (walker->frames.len < MAX_HELD_FRAMES || joined);
		     next++) {
			struct perf_job *job = &batch->jobs[next];
			if (next % MAX_SCOUTS == 0)
				perf_walk_scout(walker, job,
						PFZ_MIN(MAX_SCOUTS, batch->left - next));
			enum outcome outcome = walk(
				walker, job, batch->was_tried || joined || joins_next(job), &err);
			ok = outcome != FAILED;
			offset = job->offset;
			joined = joins_next(job) && next + 1 < batch->left;
			if (outcome == PUT_OFF)
				swap_jobs(&batch->jobs[put_off++], job);
			else if (!joined)
				stacks[count++] =
					(struct walked){ walker->frames.len,
							 { job->series, PFZ_ROOT,
							   perf_job_samples(job), job->weight } };
		}
		if (ok)
			count_stacks(worker, stacks, count);
		pfz_lock_soon(&workers->objects->lock);
		ok = ok && pfz_profile_check(workers->objects->profile, &err) &&
		     pfz_trouble_check(&workers->objects->locator.trouble, &err);
		if (!ok)
			report(workers, offset, &err);
		pthread_mutex_unlock(&workers->objects->lock);
	}
	batch->left = put_off;
	batch->was_tried = true;
}

// The lock must be held.
static void enqueue(struct perf_workers *workers, struct perf_batch *batch)
{
	struct perf_batch **last = &workers->waiting;
	while (*last)
		last = &(*last)->next;
	*last = batch;
	batch->next = NULL;
	workers->waiting_count++;
}

// Does the oldest waiting batch. The lock is held before and after.
static void do_next_batch(struct perf_worker *worker)
{
	struct perf_workers *workers = worker->pool;
	struct perf_batch *batch = workers->waiting;
	workers->waiting = batch->next;
	workers->waiting_count--;
	pthread_mutex_unlock(&workers->lock);
	work(worker, batch);
	pthread_mutex_lock(&workers->lock);
	if (batch->left) {
		enqueue(workers, batch);
	} else {
		batch->next = workers->done;
		workers->done = batch;
	}
}

static void *serve(void *context)
{
	struct perf_worker *worker = context;
	struct perf_workers *workers = worker->pool;
	pthread_mutex_lock(&workers->lock);
	while (workers->waiting || !workers->closing) {
		if (workers->waiting)
			do_next_batch(worker);
		else
			pthread_cond_wait(&workers->wake, &workers->lock);
	}
	pthread_mutex_unlock(&workers->lock);
	return NULL;
}

// If no thread can be started, the others do its work.
static void start_thread(struct perf_workers *workers)
{
	// Leave all signals to the caller's thread, except those that a faulting access raises.
	sigset_t blocked, before;
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	struct perf_worker *worker = &workers->all[workers->started];
	if (pthread_create(&worker->thread, &attributes, serve, worker) == 0)
		workers->started++;
	else
		workers->size = workers->started;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
}

static void recycle(struct perf_workers *workers, struct perf_batch *batch)
{
	while (batch) {
		struct perf_batch *next = batch->next;
		for (size_t i = 0; i < batch->count; i++)
			perf_job_release(&batch->jobs[i]);
		batch->next = workers->spare;
		workers->spare = batch;
		batch = next;
	}
}

static void submit(struct perf_workers *workers)
{
	pthread_mutex_lock(&workers->lock);
	enqueue(workers, TAKE(workers->filling));
	pthread_cond_signal(&workers->wake);
	// Threads are added only while the work outruns those that there are.
	if (workers->started < workers->size && workers->waiting_count >= workers->started)
		start_thread(workers);
	while (workers->waiting_count >
	       (workers->started == 1 ? 0 : workers->started + SPARE_BATCHES))
		do_next_batch(&workers->all[0]);
	struct perf_batch *done = TAKE(workers->done);
	pthread_mutex_unlock(&workers->lock);
	recycle(workers, done);
}

bool perf_workers_add(struct perf_workers *workers, const struct perf_job *job,
		      struct pfz_error *err)
{
	struct perf_batch *batch = workers->filling;
	if (!batch) {
		batch = workers->spare ? workers->spare
				       : pfz_require_memory(malloc(sizeof(*batch)));
		workers->spare = batch == workers->spare ? batch->next : NULL;
		batch->next = NULL;
		batch->count = batch->bytes = 0;
		batch->was_tried = false;
		workers->filling = batch;
	}
	batch->jobs[batch->count++] = *job;
	batch->left = batch->count;
	batch->bytes += job->size;
	// Where maps change between samples, each job keeps its version of them alive.
	batch->bytes += job->space->new_bytes + job->kernel->new_bytes;
	job->space->new_bytes = job->kernel->new_bytes = 0;
	if (joins_next(job) ? batch->count < BATCH_JOBS
			    : batch->count + 1 < BATCH_JOBS && batch->bytes < BATCH_BYTES)
		return true;
	submit(workers);
	return !workers->failed || perf_workers_finish(workers, err);
}

static void join_threads(struct perf_workers *workers)
{
	pthread_mutex_lock(&workers->lock);
	workers->closing = true;
	pthread_cond_broadcast(&workers->wake);
	while (workers->waiting)
		do_next_batch(&workers->all[0]);
	pthread_mutex_unlock(&workers->lock);
	for (; workers->started > 1; workers->started--)
		pthread_join(workers->all[workers->started - 1].thread, NULL);
}

bool perf_workers_finish(struct perf_workers *workers, struct pfz_error *err)
{
	while (workers->filling && workers->filling->left)
		work(&workers->all[0], workers->filling);
	recycle(workers, TAKE(workers->filling));
	join_threads(workers);
	if (workers->failed) {
		*err = workers->error;
		return false;
	}
	for (unsigned i = 0; i < workers->size; i++)
		for (size_t figure = 0; figure < PFZ_FIGURE_COUNT; figure++)
			workers->objects->profile->about.figures[figure] +=
				workers->all[i].walker.figures[figure];
	return true;
}

void perf_workers_fini(struct perf_workers *workers)
{
	if (!workers->objects)
		return;
	join_threads(workers);
	recycle(workers, TAKE(workers->filling));
	recycle(workers, TAKE(workers->done));
	while (workers->spare) {
		struct perf_batch *batch = workers->spare;
		workers->spare = batch->next;
		free(batch);
	}
	for (unsigned i = 0; i < workers->size; i++) {
		perf_walker_fini(&workers->all[i].walker);
		free(workers->all[i].nodes.at);
	}
	free(workers->counts.at);
	pfz_map_fini(&workers->count_ids);
}
