// Copying stacks from one trie to another, without passing twice over the frames that they share.
#ifndef PFZ_QUERY_GRAFT_H
#define PFZ_QUERY_GRAFT_H

#include "base/error.h"
#include "base/limits.h"
#include "base/trie.h"

// A node's copy may depend on more than the node, such as on the stack's thread. The caller sums
// that up in a `stamp` other than 0, and a copy is reused only under the stamp that made it.
struct pfz_graft {
	const struct pfz_trie *from;
	struct pfz_graft_copy {
		uint32_t stamp, node;
	} * copies;
	uint32_t *pending; // nodes that have no copy yet, innermost first
};

#define AUTO_GRAFT AUTO(pfz_graft_fini)

static inline void pfz_graft_init(struct pfz_graft *graft, const struct pfz_trie *from)
{
	graft->from = from;
	graft->copies = pfz_array(from->nodes.len, sizeof(*graft->copies));
	graft->pending = pfz_array(PFZ_MAX_DEPTH, sizeof(*graft->pending));
}

static inline void pfz_graft_fini(struct pfz_graft *graft)
{
	free(TAKE(graft->copies));
	free(TAKE(graft->pending));
}

// The stack `node`, cut to at most `depth` frames.
static inline uint32_t pfz_ancestor(const struct pfz_trie *trie, uint32_t node, uint32_t depth)
{
	while (trie->nodes.at[node].depth > depth)
		node = trie->nodes.at[node].parent;
	return node;
}

// Climbs from `node` until only `skipped` outer frames are left, or until a node that has a copy,
// which then replaces `*copy`. Returns how many nodes are pending.
static inline uint32_t pfz_graft_climb(struct pfz_graft *graft, uint32_t node, uint32_t skipped,
				       uint32_t stamp, uint32_t *copy)
{
	const struct pfz_node *nodes = graft->from->nodes.at;
	uint32_t count = 0;
	for (; nodes[node].depth > skipped; node = nodes[node].parent) {
		if (graft->copies[node].stamp == stamp) {
			*copy = graft->copies[node].node;
			break;
		}
		graft->pending[count++] = node;
	}
	return count;
}

#endif
