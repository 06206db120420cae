// A depth-first walk over a trie, with no recursion: each node but the root is entered, and later
// left.
#ifndef PFZ_QUERY_WALK_H
#define PFZ_QUERY_WALK_H

#include "base/error.h"
#include "base/trie.h"

struct pfz_walk {
	const struct pfz_trie *trie;
	struct pfz_walk_links {
		uint32_t child, sibling; // or 0
	} * links;
	uint32_t node;
	bool leaving;
};

// Compares two nodes with one parent, given by pointers to their ids, as for qsort_r().
typedef int pfz_sibling_order(const void *left, const void *right, void *context);

#define AUTO_WALK AUTO(pfz_walk_fini)

// With no `order`, siblings come in any.
struct pfz_walk pfz_walk_of(const struct pfz_trie *trie, pfz_sibling_order *order, void *context);
void pfz_walk_fini(struct pfz_walk *walk);

// Takes one step. False at the end.
static inline bool pfz_walk_next(struct pfz_walk *walk)
{
	struct pfz_walk_links links = walk->links[walk->node];
	uint32_t next = walk->leaving ? links.sibling : links.child;
	if (next)
		walk->node = next;
	else if (walk->leaving)
		walk->node = walk->trie->nodes.at[walk->node].parent;
	walk->leaving = !next;
	return walk->node != PFZ_ROOT;
}

// Goes past the node just entered: neither it nor anything below it comes again.
static inline void pfz_walk_skip(struct pfz_walk *walk)
{
	walk->leaving = true;
}

#endif
