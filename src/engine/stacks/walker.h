// The state of one thread that walks stacks, and how it turns an address into frames.
#ifndef PFZ_ENGINE_STACKS_WALKER_H
#define PFZ_ENGINE_STACKS_WALKER_H

#include "engine/code/sites.h"
#include "engine/process/space.h"
#include "engine/records/sample.h"

// A sample, with all that the reading thread knew at its time.
struct perf_job {
	const uint8_t *body;
	uint32_t size;
	uint32_t deferred_size; // of a user chain that came later, and follows the body
	uint32_t series;
	uint16_t misc;
	bool off_cpu; // the real chain is in the raw field
	uint64_t weight;
	uint64_t offset;
	const struct perf_attr *attr;
	struct perf_space *space, *kernel;
	struct perf_chunk *chunk; // or NULL where the job owns `body`
};

static inline enum pfz_activity perf_job_activity(const struct perf_job *job)
{
	unsigned activity = job->misc >> PFZ_ACTIVITY_SHIFT & PFZ_ACTIVITY_MASK;
	return activity < PFZ_ACTIVITY_COUNT ? (enum pfz_activity)activity : PFZ_ACTIVITY_RUNNING;
}

// How many samples the job counts as.
static inline uint64_t perf_job_samples(const struct perf_job *job)
{
	if (!(job->misc & PFZ_MISC_PERIODS) || !job->attr->period)
		return 1;
	return PFZ_MAX(PFZ_MIN(job->weight / job->attr->period, UINT32_MAX), 1);
}

// What all the samples of a recording have in common.
struct perf_constants {
	const struct pfz_arch *arch; // the kernel's, or NULL where it cannot be unwound
	bool big;
	bool powerpc;
	bool by_sampler;
	bool returns_adjusted;	     // chains hold addresses inside calls, not after them
	uint32_t unknown, truncated; // those two frames
	// More marker frames, for the built-in sampler:
	uint32_t activities[PFZ_ACTIVITY_COUNT], long_wait;
};

// Well inside the profile's limit, with room for one more site's inline frames.
#define MAX_FRAMES 32768
#define RECENT_BITS 13
#define TRAIL_FRAMES 500

// The frames that a scout has passed, leaf first.
struct perf_trail {
	enum pfz_step end; // PFZ_STEP_FAILED where the scout could not tell
	uint32_t count;
	unsigned seen; // the flags of their sites
	uint32_t frames[TRAIL_FRAMES];
};

// Set `constants` and the objects of `sites`, and leave the rest zero.
struct perf_walker {
	const struct perf_constants *constants;
	struct pfz_sites sites;
	VEC(uint32_t) frames; // of all the stacks since it was emptied, each leaf first
	uint64_t figures[PFZ_FIGURE_COUNT];

	// Of the current stack:
	const struct perf_job *job;
	struct perf_sample sample;
	size_t first;	    // its leaf's index in `frames`
	size_t markers;	    // how many frames at its leaf say what the thread was doing
	unsigned seen;	    // the flags of all its sites
	uint32_t space_key; // stands for its space in `recent`

	// The sites that were met last, by run-time address and `space_key`. Most frames end here,
	// without a search of the maps or of the larger cache.
	struct pfz_site *recent;
	struct pfz_map space_keys;
	uint64_t space_version, sites_version;

	const struct perf_job *scouted; // the first of the jobs that were scouted last
	struct perf_trail *trails;	// one for each of them

	struct pfz_map python_parts; // for python.c, by frame
};

void perf_walker_fini(struct perf_walker *walker);
// Makes `recent` answer for addresses in `space`.
void perf_walk_enter_space(struct perf_walker *walker, const struct perf_space *space);
void perf_walk_push_frames(struct perf_walker *walker, const uint32_t *frames, size_t count);
// The site at `place`, or NULL if that is not code.
const struct pfz_site *perf_walk_site_at(struct perf_walker *walker, const struct pfz_place *place);
// The place of an address in the process; false if no code is mapped there.
bool perf_walk_place(const struct perf_walker *walker, uint64_t address, bool returns,
		     struct pfz_place *place);
const struct pfz_site *perf_walk_look_up(struct perf_walker *walker, uint64_t address,
					 bool returns);
bool perf_walk_push_any(struct perf_walker *walker, const struct pfz_site *site);

static inline struct pfz_site *perf_walk_recent(const struct perf_walker *walker, uint64_t address)
{
	// A collision costs one slower look-up, so this hash need not be secret.
	return &walker->recent[address * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS)];
}

// The site of an address in the process, or NULL if it is not code. It is good until the next call.
static inline const struct pfz_site *perf_walk_find(struct perf_walker *walker, uint64_t address,
						    bool returns)
{
	const struct pfz_site *site = perf_walk_recent(walker, address);
	return site->offset == address && site->key == walker->space_key + returns
		       ? site
		       : perf_walk_look_up(walker, address, returns);
}

// Adds the site's frames, or [unknown] for NULL. False once the stack is as deep as it may be.
static inline bool perf_walk_push(struct perf_walker *walker, const struct pfz_site *site)
{
	if (!site || site->count > 1 || walker->frames.len == walker->frames.cap)
		return perf_walk_push_any(walker, site);
	walker->frames.at[walker->frames.len++] = site->frames;
	walker->seen |= site->flags;
	return walker->frames.len - walker->first < MAX_FRAMES;
}

// Adding many frames in a loop, with the counts in local variables.
struct perf_run {
	uint32_t *next;
	const uint32_t *end;
	unsigned seen;
};

// The current stack must have a frame.
static inline struct perf_run perf_run_begin(const struct perf_walker *walker)
{
	uint32_t *frames = walker->frames.at;
	size_t end = PFZ_MIN(walker->frames.cap, walker->first + MAX_FRAMES);
	return (struct perf_run){ .next = frames + walker->frames.len, .end = frames + end };
}

static inline bool perf_run_fits(const struct perf_run *run, const struct pfz_site *site)
{
	return run->end - run->next > site->count;
}

static inline void perf_run_push(struct perf_run *run, const struct perf_walker *walker,
				 const struct pfz_site *site)
{
	if (site->count == 1)
		*run->next++ = site->frames;
	else
		for (size_t i = 0; i < site->count; i++)
			*run->next++ = walker->sites.table->inlined[site->frames + i];
	run->seen |= site->flags;
}

static inline void perf_run_end(const struct perf_run *run, struct perf_walker *walker)
{
	walker->frames.len = (size_t)(run->next - walker->frames.at);
	walker->seen |= run->seen;
}

// What clears signatures and modes from the process's code addresses.
uint64_t perf_walk_address_mask(const struct perf_walker *walker, const struct pfz_arch *arch);
// Whether a last frame with these flags may be the C library's, starting the sampled thread.
bool perf_walk_may_start_thread(const struct perf_walker *walker, unsigned flags);

#endif
