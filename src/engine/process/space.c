#include "engine/process/space.h"

#define NODE_ENTRIES 16

union entry {
	struct perf_map map; // in a leaf
	struct {
		uint64_t start; // the lowest start below it; it overlays `map.start`
		struct perf_map_node *node;
		bool has_object; // some map under it has
	} child;
};

// Nodes are never merged, and are dropped only once they are empty. A node splits only after half
// of it has been added, so the height is logarithmic in the number of maps ever added.
struct perf_map_node {
	size_t users;
	unsigned count; // never 0
	bool is_leaf;
	union entry entries[NODE_ENTRIES]; // by start
};

static _Atomic uint64_t last_version;

// The last entry that starts at or before `address`, or else the first.
static unsigned entry_for(const struct perf_map_node *node, uint64_t address)
{
	unsigned index = 0;
	for (unsigned i = 1; i < node->count; i++)
		index += node->entries[i].map.start <= address;
	return index;
}

// No map under an entry ends after this.
static uint64_t limit_of(const struct perf_map_node *node, unsigned index)
{
	if (node->is_leaf)
		return node->entries[index].map.end;
	return index + 1 < node->count ? node->entries[index + 1].child.start : UINT64_MAX;
}

static bool has_object(const struct perf_map_node *node, unsigned index)
{
	const union entry *entry = &node->entries[index];
	return node->is_leaf ? entry->map.object != NULL : entry->child.has_object;
}

static union entry entry_of(struct perf_map_node *node)
{
	union entry entry = { .child = { .start = node->entries[0].map.start, .node = node } };
	for (unsigned i = 0; i < node->count; i++)
		entry.child.has_object |= has_object(node, i);
	return entry;
}

static struct perf_map_node *new_node(struct perf_space *space, bool is_leaf,
				      const union entry *entries, unsigned count)
{
	struct perf_map_node *node = pfz_require_memory(malloc(sizeof(*node)));
	space->new_bytes += sizeof(*node);
	node->users = 1;
	node->count = count;
	node->is_leaf = is_leaf;
	memcpy(node->entries, entries, count * sizeof(*entries));
	return node;
}

// Makes `*link` a node that may be changed.
static void own(struct perf_space *space, struct perf_map_node **link)
{
	struct perf_map_node *old = *link;
	if (old->users == 1)
		return;
	struct perf_map_node *copy = new_node(space, old->is_leaf, old->entries, old->count);
	for (unsigned i = 0; !copy->is_leaf && i < copy->count; i++)
		copy->entries[i].child.node->users++;
	old->users--;
	*link = copy;
}

// NOLINTBEGIN(misc-no-recursion): the depth is the tree's height
static void drop(struct perf_map_node *node)
{
	if (!node || --node->users)
		return;
	for (unsigned i = 0; !node->is_leaf && i < node->count; i++)
		drop(node->entries[i].child.node);
	free(node);
}

// Removes the maps from `start` to `end`, across which none may lie.
static void erase(struct perf_space *space, struct perf_map_node **link, uint64_t start,
		  uint64_t end)
{
	own(space, link);
	struct perf_map_node *node = *link;
	unsigned kept = 0;
	for (unsigned i = 0; i < node->count; i++) {
		union entry entry = node->entries[i];
		uint64_t limit = limit_of(node, i);
		if (entry.map.start >= end || limit <= start) {
			node->entries[kept++] = entry;
		} else if (entry.map.start >= start && limit <= end) {
			drop(node->is_leaf ? NULL : entry.child.node);
		} else {
			erase(space, &entry.child.node, start, end);
			if (entry.child.node)
				node->entries[kept++] = entry_of(entry.child.node);
		}
	}
	node->count = kept;
	if (!kept)
		free(TAKE(*link));
}

static bool overlaps(const struct perf_map_node *node, uint64_t start, uint64_t end,
		     bool objects_only)
{
	if (!node)
		return false;
	for (unsigned i = entry_for(node, start);
	     i < node->count && node->entries[i].map.start < end; i++)
		if (limit_of(node, i) > start && (!objects_only || has_object(node, i)) &&
		    (node->is_leaf ||
		     overlaps(node->entries[i].child.node, start, end, objects_only)))
			return true;
	return false;
}
// NOLINTEND(misc-no-recursion)

static void put(struct perf_map_node *node, unsigned index, union entry entry)
{
	memmove(&node->entries[index + 1], &node->entries[index],
		(node->count++ - index) * sizeof(entry));
	node->entries[index] = entry;
}

// Readies the child at `index` to take one more entry, by halving it if it is full.
static void make_room(struct perf_space *space, struct perf_map_node *parent, unsigned index)
{
	own(space, &parent->entries[index].child.node);
	struct perf_map_node *low = parent->entries[index].child.node;
	if (low->count < NODE_ENTRIES)
		return;
	struct perf_map_node *high =
		new_node(space, low->is_leaf, &low->entries[NODE_ENTRIES / 2], NODE_ENTRIES / 2);
	low->count = NODE_ENTRIES / 2;
	parent->entries[index] = entry_of(low);
	put(parent, index + 1, entry_of(high));
}

// `map` may be empty, and overlaps none.
static void insert(struct perf_space *space, struct perf_map map)
{
	union entry added = { .map = map };
	if (map.start >= map.end)
		return;
	if (!space->maps) {
		space->maps = new_node(space, true, &added, 1);
		return;
	}
	if (space->maps->count == NODE_ENTRIES) {
		union entry all = entry_of(space->maps);
		struct perf_map_node *root = new_node(space, false, &all, 1);
		space->maps = root;
	}
	own(space, &space->maps);
	struct perf_map_node *node = space->maps;
	while (!node->is_leaf) {
		make_room(space, node, entry_for(node, map.start));
		union entry *entry = &node->entries[entry_for(node, map.start)];
		entry->child.start = PFZ_MIN(entry->child.start, map.start);
		entry->child.has_object |= map.object != NULL;
		node = entry->child.node;
	}
	unsigned index = entry_for(node, map.start);
	put(node, index + (node->entries[index].map.start < map.start), added);
}

const struct perf_map *perf_space_find(const struct perf_space *space, uint64_t address)
{
	const struct perf_map_node *node = space->maps;
	if (!node)
		return NULL;
	while (!node->is_leaf)
		node = node->entries[entry_for(node, address)].child.node;
	const struct perf_map *map = &node->entries[entry_for(node, address)].map;
	return address >= map->start && address < map->end ? map : NULL;
}

struct perf_space *perf_space_new(void)
{
	struct perf_space *space = pfz_array(1, sizeof(*space));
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

void perf_space_unshare(struct perf_space **space)
{
	struct perf_space *old = *space;
	if (old->users == 1) {
		old->version = ++last_version;
		return;
	}
	struct perf_space *copy = perf_space_new();
	copy->maps = old->maps;
	if (copy->maps)
		copy->maps->users++;
	copy->jit = old->jit;
	old->users--;
	*space = copy;
}

// Puts `with`, which may be empty, in place of all between `start` and `end`.
static void replace(struct perf_space **shared, uint64_t start, uint64_t end, struct perf_map with)
{
	perf_space_unshare(shared);
	struct perf_space *space = *shared;
	if (!overlaps(space->maps, start, end, false)) {
		insert(space, with);
		return;
	}
	const struct perf_map *first = perf_space_find(space, start),
			      *last = perf_space_find(space, end - 1);
	struct perf_map head = first ? *first : (struct perf_map){ .start = start },
			tail = last ? *last : (struct perf_map){ 0 };
	head.end = start;
	tail.start = end;
	erase(space, &space->maps, head.start, PFZ_MAX(end, tail.end));
	insert(space, head);
	insert(space, with);
	insert(space, tail);
}

void perf_space_map(struct perf_space **space, struct perf_map map)
{
	// JIT compilers announce the same pages again and again.
	const struct perf_map *old = perf_space_find(*space, map.start);
	if (map.start >= map.end ||
	    (old && old->end >= map.end && old->object == map.object && old->bias == map.bias))
		return;
	replace(space, map.start, map.end, map);
}

void perf_space_cut(struct perf_space **space, uint64_t start, uint64_t end, bool keep_jit)
{
	if (start < end && overlaps((*space)->maps, start, end, keep_jit))
		replace(space, start, end, (struct perf_map){ 0 });
}

uint64_t perf_space_end(const struct perf_space *space)
{
	const struct perf_map_node *node = space->maps;
	while (node && !node->is_leaf)
		node = node->entries[node->count - 1].child.node;
	return node ? node->entries[node->count - 1].map.end : 0;
}
