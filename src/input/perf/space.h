// The executable maps of a process, or of the kernel, at one time.
//
// A sample that waits for another thread holds the space that it was taken in, so a shared space
// never changes: a change goes to a copy. Only the reading thread counts users.
#ifndef PFZ_INPUT_PERF_SPACE_H
#define PFZ_INPUT_PERF_SPACE_H

#include "input/code/objects.h"

struct perf_map {
	uint64_t start, end;
	uint64_t bias;		   // from an address to an offset in the object
	struct pfz_object *object; // NULL for anonymous memory, which is the space's JIT's
};

struct perf_space {
	size_t users;
	uint64_t version;	   // no other space has had it, and every change brings a new one
	VEC(struct perf_map) maps; // in order, and apart
	struct pfz_object *jit;
	bool weighed; // its size has counted towards a batch of jobs
};

// A space with no maps and one user, or NULL.
struct perf_space *perf_space_new(void);
// NULL is fine.
void perf_space_drop(struct perf_space *space);
// These may replace `*space`, and return false when memory runs out. The first readies it for a
// change.
bool perf_space_unshare(struct perf_space **space);
// The newest map wins, and cuts what it overlaps.
bool perf_space_map(struct perf_space **space, struct perf_map map);
// Memory that is not executable. With `keep_jit`, anonymous code stays.
bool perf_space_cut(struct perf_space **space, uint64_t start, uint64_t end, bool keep_jit);

static inline struct perf_space *perf_space_share(struct perf_space *space)
{
	space->users++;
	return space;
}

// The number of maps that end at or before `address`.
static inline size_t perf_space_rank(const struct perf_space *space, uint64_t address)
{
	size_t before;
	PFZ_COUNT_UP_TO(before, space->maps.len, i, space->maps.at[i].end <= address);
	return before;
}

static inline const struct perf_map *perf_space_find(const struct perf_space *space,
						     uint64_t address)
{
	size_t at = perf_space_rank(space, address);
	return at < space->maps.len && space->maps.at[at].start <= address ? &space->maps.at[at]
									   : NULL;
}

#endif
