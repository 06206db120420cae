// A call tree of labels, with the weights of one profile or of both sides of a comparison.
#ifndef PFZ_QUERY_CALLTREE_H
#define PFZ_QUERY_CALLTREE_H

#include "query/labels.h"
#include "query/tally.h"

// What was sampled with exactly one stack.
struct pfz_ending {
	uint32_t node;
	struct pfz_tally self[PFZ_SIDES];
};

struct pfz_calltree {
	struct pfz_intern labels;
	struct pfz_trie trie; // a node's key is its label
	size_t side_count;
	VEC(struct pfz_ending) endings; // one for each node that has self weight, in no order
	VEC(uint32_t) ending_at;	// by node: its index in `endings` plus one, or 0
	// See pfz_calltree_sum(). Most nodes have the total of their only child, and share it.
	struct pfz_tally *totals; // side by side
	uint32_t *total_at;	  // by node
};

#define AUTO_CALLTREE AUTO(pfz_calltree_fini)

// `tree` starts zeroed, and is safe to release whatever happens.
bool pfz_calltree_build(struct pfz_calltree *tree, const struct pfz_side *sides, size_t side_count,
			struct pfz_labeling labeling, struct pfz_error *err);
void pfz_calltree_fini(struct pfz_calltree *tree);
// Works out the total of every node, which many uses can do without.
void pfz_calltree_sum(struct pfz_calltree *tree);
// Gives the weight of each node that is not `kept` to its nearest kept caller, and then splices out
// the nodes that have no self weight. Nodes are numbered afresh, and there are no totals.
void pfz_calltree_keep_leaves(struct pfz_calltree *tree, const bool *kept);

static inline const struct pfz_interned *pfz_calltree_label(const struct pfz_calltree *tree,
							    uint32_t node)
{
	return &tree->labels.items.at[tree->trie.nodes.at[node].key];
}

// These two give a tally for each of the tree's sides.
static inline const struct pfz_tally *pfz_calltree_self(const struct pfz_calltree *tree,
							uint32_t node)
{
	static const struct pfz_tally nothing[PFZ_SIDES];
	uint32_t at = tree->ending_at.at[node];
	return at ? tree->endings.at[at - 1].self : nothing;
}

static inline const struct pfz_tally *pfz_calltree_total(const struct pfz_calltree *tree,
							 uint32_t node)
{
	return &tree->totals[tree->total_at[node] * tree->side_count];
}

// A pfz_sibling_order, with the tree as its context.
int pfz_calltree_by_label(const void *left, const void *right, void *tree);

#endif
