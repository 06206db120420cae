#include "query/walk.h"

static void sort_children(struct pfz_walk *walk, pfz_sibling_order *order, void *context)
{
	AUTO_VEC VEC(uint32_t) children = { 0 };
	struct pfz_walk_links *links = walk->links;
	for (size_t parent = 0; parent < walk->trie->nodes.len; parent++) {
		children.len = 0;
		for (uint32_t child = links[parent].child; child; child = links[child].sibling)
			VEC_PUSH(&children, child);
		if (children.len < 2)
			continue;
		qsort_r(children.at, children.len, sizeof(*children.at), order, context);
		links[parent].child = children.at[0];
		for (size_t i = 0; i < children.len; i++)
			links[children.at[i]].sibling =
				i + 1 < children.len ? children.at[i + 1] : 0;
	}
}

struct pfz_walk pfz_walk_of(const struct pfz_trie *trie, pfz_sibling_order *order, void *context)
{
	struct pfz_walk walk = { .trie = trie };
	walk.links = pfz_array(trie->nodes.len, sizeof(*walk.links));
	for (uint32_t node = (uint32_t)trie->nodes.len - 1; node > 0; node--) {
		struct pfz_walk_links *parent = &walk.links[trie->nodes.at[node].parent];
		walk.links[node].sibling = parent->child;
		parent->child = node;
	}
	if (order)
		sort_children(&walk, order, context);
	return walk;
}

void pfz_walk_fini(struct pfz_walk *walk)
{
	free(TAKE(walk->links));
}
