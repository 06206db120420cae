// The executable maps of a process, or of the kernel, at one time.
//
// A sample that waits for another thread holds the space that it was taken in, so a shared space
// never changes: a change goes to a copy. The maps are a B+ tree, and a copy shares every node that
// is not on the way to the change. So a change or a fork costs little however many maps there are.
// Only the reading thread counts users.
#ifndef PFZ_ENGINE_PROCESS_SPACE_H
#define PFZ_ENGINE_PROCESS_SPACE_H

#include "engine/code/objects.h"

struct perf_map {
	uint64_t start, end;
	uint64_t bias;		   // from an address to an offset in the object
	struct pfz_object *object; // NULL for anonymous memory, which is the space's JIT's
};

struct perf_space {
	size_t users;
	uint64_t version;	    // no other space has had it, and every change brings a new one
	struct perf_map_node *maps; // they never overlap
	struct pfz_object *jit;
	size_t new_bytes; // of nodes that have not yet counted towards a batch of jobs
};

// A space with no maps and one user.
struct perf_space *perf_space_new(void);
// NULL is fine.
void perf_space_drop(struct perf_space *space);
// These three may replace `*space` by a copy. The first only makes it ready for a change.
void perf_space_unshare(struct perf_space **space);
// The newest map wins, and cuts what it overlaps.
void perf_space_map(struct perf_space **space, struct perf_map map);
// Memory that is not executable. With `keep_jit`, anonymous code stays.
void perf_space_cut(struct perf_space **space, uint64_t start, uint64_t end, bool keep_jit);
// NULL where nothing is mapped.
const struct perf_map *perf_space_find(const struct perf_space *space, uint64_t address);
// Where the highest map ends, or 0.
uint64_t perf_space_end(const struct perf_space *space);

static inline struct perf_space *perf_space_share(struct perf_space *space)
{
	space->users++;
	return space;
}

#endif
