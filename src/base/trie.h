// A tree of paths of 32-bit keys, in which equal prefixes share their nodes.
// Node 0 is the root and has no key. A parent's id is below its children's, so one loop over the
// ids visits parents first, and one in reverse visits children first: no walk needs recursion.
#ifndef PFZ_BASE_TRIE_H
#define PFZ_BASE_TRIE_H

#include "base/map.h"
#include "base/vec.h"

#define PFZ_ROOT 0U

struct pfz_node {
	uint32_t parent, key;
	uint32_t depth;
	uint32_t first_child; // or 0. Most nodes are only children, and so need no hash table.
};

struct pfz_trie {
	VEC(struct pfz_node) nodes;
	struct pfz_map later_children;
};

void pfz_trie_init(struct pfz_trie *trie);
void pfz_trie_fini(struct pfz_trie *trie);
uint32_t pfz_trie_append(struct pfz_trie *trie, uint32_t parent, uint32_t key);

// The child of `parent` with `key`, or PFZ_NONE.
static inline uint32_t pfz_trie_find(const struct pfz_trie *trie, uint32_t parent, uint32_t key)
{
	uint32_t first = trie->nodes.at[parent].first_child;
	if (!first)
		return PFZ_NONE;
	if (trie->nodes.at[first].key == key)
		return first;
	return pfz_map_get(&trie->later_children, pfz_pair(parent, key));
}

// The child of `parent` with `key`, added if need be.
static inline uint32_t pfz_trie_child(struct pfz_trie *trie, uint32_t parent, uint32_t key)
{
	uint32_t child = pfz_trie_find(trie, parent, key);
	return child != PFZ_NONE ? child : pfz_trie_append(trie, parent, key);
}

// Writes the node's keys, root first, to `keys`, which has room for its depth. Returns the depth.
uint32_t pfz_trie_path(const struct pfz_trie *trie, uint32_t node, uint32_t *keys);

#endif
