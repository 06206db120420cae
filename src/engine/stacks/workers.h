// The threads that turn samples into counted stacks. The reading thread hands over jobs, and takes
// a share of the work whenever the others fall behind, so with one thread there are no others at
// all. Which thread does what changes the ids in the profile, but never what it holds.
#ifndef PFZ_ENGINE_STACKS_WORKERS_H
#define PFZ_ENGINE_STACKS_WORKERS_H

#include "engine/stacks/walk.h"

#define MAX_WORKERS 32

struct perf_count {
	uint32_t series, node;
	uint64_t samples, weight;
};

struct perf_worker {
	struct perf_workers *pool;
	pthread_t thread;
	struct perf_walker walker;
	VEC(uint32_t) nodes; // of the last stack that it counted, root first
};

struct perf_workers {
	struct pfz_objects *objects;
	struct pfz_site_cache sites;
	struct perf_worker all[MAX_WORKERS]; // the first is the reading thread's
	unsigned size, started;
	struct perf_batch *filling, *spare;

	pthread_mutex_t lock; // over these five
	pthread_cond_t wake;
	struct perf_batch *waiting, *done;
	unsigned waiting_count;
	bool closing;

	pthread_mutex_t tree_lock; // over the profile's tree, and these two
	VEC(struct perf_count) counts;
	struct pfz_map count_ids;

	// Under the objects' lock:
	struct pfz_error error;
	uint64_t error_offset;
	atomic_bool failed;
};

// `threads` counts the caller; 0 is one for each core.
void perf_workers_init(struct perf_workers *workers, struct pfz_objects *objects,
		       const struct perf_constants *constants, unsigned threads);
// Takes over the job, with its users of spaces and chunk, whatever the result.
bool perf_workers_add(struct perf_workers *workers, const struct perf_job *job,
		      struct pfz_error *err);
// Does all that is left, and ends the other threads. The profile gets the quality figures.
bool perf_workers_finish(struct perf_workers *workers, struct pfz_error *err);
// Safe for zeroed workers, and for those that did not finish.
void perf_workers_fini(struct perf_workers *workers);
// Gives up the job's users of spaces and chunk.
void perf_job_release(const struct perf_job *job);

#endif
