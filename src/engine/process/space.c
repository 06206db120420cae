#include "engine/process/space.h"

static _Atomic uint64_t last_version;

// NOLINTBEGIN(misc-no-recursion): the depth is the logarithm of the number of maps
static struct perf_map_node *share(struct perf_map_node *node)
{
	if (node)
		node->users++;
	return node;
}

static void drop(struct perf_map_node *node)
{
	if (!node || --node->users)
		return;
	drop(node->below);
	drop(node->above);
	free(node);
}

// For a node that has lost some of those under it.
static struct perf_map_node *pruned(struct perf_map_node *node)
{
	node->has_object =
		node->has_object && (node->map.object || (node->below && node->below->has_object) ||
				     (node->above && node->above->has_object));
	return node;
}

static struct perf_map_node *new_node(struct perf_space *space, const struct perf_map_node *like)
{
	struct perf_map_node *node = malloc(sizeof(*node));
	space->failed |= !node;
	if (!node)
		return NULL;
	space->new_bytes += sizeof(*node);
	*node = (struct perf_map_node){ .map = like->map,
					.below = share(like->below),
					.above = share(like->above),
					.users = 1,
					.rank = like->rank,
					.has_object = like->has_object };
	return node;
}

// This and the next two take over one user of each tree that they are given. It gives a node that
// may be changed.
static struct perf_map_node *own(struct perf_space *space, struct perf_map_node *node)
{
	if (!node || node->users == 1)
		return node;
	node->users--;
	return new_node(space, node);
}

// Parts the maps that start before `address` from the rest.
static void split(struct perf_space *space, struct perf_map_node *tree, uint64_t address,
		  struct perf_map_node **before, struct perf_map_node **rest)
{
	struct perf_map_node *node = own(space, tree);
	if (!node) {
		*before = *rest = NULL;
	} else if (node->map.start < address) {
		split(space, node->above, address, &node->above, rest);
		*before = pruned(node);
	} else {
		split(space, node->below, address, before, &node->below);
		*rest = pruned(node);
	}
}

static struct perf_map_node *join(struct perf_space *space, struct perf_map_node *low,
				  struct perf_map_node *high)
{
	if (!low || !high)
		return low ? low : high;
	bool low_on_top = low->rank > high->rank;
	bool has_object = low->has_object || high->has_object;
	struct perf_map_node *top = own(space, low_on_top ? low : high);
	if (!top)
		return low_on_top ? high : low;
	if (low_on_top)
		top->above = join(space, top->above, high);
	else
		top->below = join(space, low, top->below);
	top->has_object = has_object;
	return top;
}

static bool overlaps(const struct perf_map_node *node, uint64_t start, uint64_t end,
		     bool objects_only)
{
	if (!node || (objects_only && !node->has_object))
		return false;
	const struct perf_map *map = &node->map;
	return (map->start < end && map->end > start && (map->object || !objects_only)) ||
	       (start < map->start && overlaps(node->below, start, end, objects_only)) ||
	       (end > map->end && overlaps(node->above, start, end, objects_only));
}
// NOLINTEND(misc-no-recursion)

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
	drop(space->maps);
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
	if (!copy)
		return false;
	copy->maps = share(old->maps);
	copy->jit = old->jit;
	old->users--;
	*space = copy;
	return true;
}

static struct perf_map_node *leaf(struct perf_space *space, struct perf_map map)
{
	if (map.start >= map.end)
		return NULL;
	// The hash has a secret key, so no order of addresses makes the tree deep.
	struct perf_map_node like = { .map = map,
				      .has_object = map.object,
				      .rank = (uint32_t)(pfz_hash_u64(map.start) >> 32) };
	return new_node(space, &like);
}

// Puts `with`, which may be empty, in place of all between `start` and `end`.
static bool replace(struct perf_space **shared, uint64_t start, uint64_t end, struct perf_map with)
{
	if (!perf_space_unshare(shared))
		return false;
	struct perf_space *space = *shared;
	const struct perf_map *first = perf_space_find(space, start),
			      *last = perf_space_find(space, end - 1);
	struct perf_map head = first ? *first : (struct perf_map){ .start = start },
			tail = last ? *last : (struct perf_map){ 0 };
	head.end = start;
	tail.start = end;
	struct perf_map_node *before, *covered, *after;
	split(space, space->maps, head.start, &before, &after);
	split(space, after, end, &covered, &after);
	drop(covered);
	before = join(space, join(space, before, leaf(space, head)), leaf(space, with));
	space->maps = join(space, before, join(space, leaf(space, tail), after));
	return !space->failed;
}

bool perf_space_map(struct perf_space **space, struct perf_map map)
{
	// JIT compilers announce the same pages again and again.
	const struct perf_map *old = perf_space_find(*space, map.start);
	if (map.start >= map.end ||
	    (old && old->end >= map.end && old->object == map.object && old->bias == map.bias))
		return true;
	return replace(space, map.start, map.end, map);
}

bool perf_space_cut(struct perf_space **space, uint64_t start, uint64_t end, bool keep_jit)
{
	return start >= end || !overlaps((*space)->maps, start, end, keep_jit) ||
	       replace(space, start, end, (struct perf_map){ 0 });
}

uint64_t perf_space_end(const struct perf_space *space)
{
	const struct perf_map_node *node = space->maps;
	while (node && node->above)
		node = node->above;
	return node ? node->map.end : 0;
}
