#include "input/perf/space.h"

static _Atomic uint64_t last_version;

struct perf_space *perf_space_new(void)
{
	struct perf_space *space = malloc(sizeof(*space));
	if (space)
		*space = (struct perf_space){ .users = 1, .version = ++last_version };
	return space;
}

void perf_space_drop(struct perf_space *space)
{
	if (!space || --space->users)
		return;
	free(space->maps.at);
	free(space);
}

bool perf_space_unshare(struct perf_space **space)
{
	struct perf_space *old = *space;
	if (old->users == 1) {
		old->version = ++last_version;
		return true;
	}
	struct perf_space *copy = perf_space_new();
	if (!copy || !VEC_RESERVE(&copy->maps, old->maps.len + 2)) {
		perf_space_drop(copy);
		return false;
	}
	for (size_t i = 0; i < old->maps.len; i++)
		copy->maps.at[copy->maps.len++] = old->maps.at[i];
	copy->jit = old->jit;
	old->users--;
	*space = copy;
	return true;
}

// Puts `with`, which may be NULL, in place of all between `start` and `end`.
static bool replace(struct perf_space **shared, uint64_t start, uint64_t end,
		    const struct perf_map *with)
{
	if (!perf_space_unshare(shared))
		return false;
	struct perf_space *space = *shared;
	if (!VEC_RESERVE(&space->maps, space->maps.len + 2))
		return false;
	struct perf_map *maps = space->maps.at, pieces[3];
	size_t first = perf_space_rank(space, start), last = first, count = 0;
	while (last < space->maps.len && maps[last].start < end)
		last++;
	if (first < last && maps[first].start < start) {
		pieces[count] = maps[first];
		pieces[count++].end = start;
	}
	if (with)
		pieces[count++] = *with;
	if (first < last && maps[last - 1].end > end) {
		pieces[count] = maps[last - 1];
		pieces[count++].start = end;
	}
	memmove(&maps[first + count], &maps[last], (space->maps.len - last) * sizeof(*maps));
	memcpy(&maps[first], pieces, count * sizeof(*maps));
	space->maps.len += count - (last - first);
	return true;
}

bool perf_space_map(struct perf_space **space, struct perf_map map)
{
	// JIT compilers announce the same pages again and again.
	const struct perf_map *old = perf_space_find(*space, map.start);
	if (map.start >= map.end ||
	    (old && old->end >= map.end && old->object == map.object && old->bias == map.bias))
		return true;
	return replace(space, map.start, map.end, &map);
}

bool perf_space_cut(struct perf_space **space, uint64_t start, uint64_t end, bool keep_jit)
{
	const struct perf_space *now = *space;
	for (size_t i = perf_space_rank(now, start);
	     start < end && i < now->maps.len && now->maps.at[i].start < end; i++)
		if (now->maps.at[i].object || !keep_jit)
			return replace(space, start, end, NULL);
	return true;
}
