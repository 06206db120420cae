#include "base/trie.h"

void pfz_trie_init(struct pfz_trie *trie)
{
	*trie = (struct pfz_trie){ 0 };
	VEC_PUSH(&trie->nodes, (struct pfz_node){ .key = PFZ_NONE });
}

void pfz_trie_fini(struct pfz_trie *trie)
{
	free(trie->nodes.at);
	pfz_map_fini(&trie->later_children);
	*trie = (struct pfz_trie){ 0 };
}

uint32_t pfz_trie_append(struct pfz_trie *trie, uint32_t parent, uint32_t key)
{
	if (trie->nodes.len >= PFZ_NONE)
		pfz_out_of_memory();
	VEC_RESERVE(&trie->nodes, trie->nodes.len + 1);
	uint32_t id = (uint32_t)trie->nodes.len;
	struct pfz_node *above = &trie->nodes.at[parent];
	if (!above->first_child)
		above->first_child = id;
	else
		pfz_map_put(&trie->later_children, pfz_pair(parent, key), id);
	trie->nodes.at[trie->nodes.len++] =
		(struct pfz_node){ .parent = parent, .key = key, .depth = above->depth + 1 };
	return id;
}

uint32_t pfz_trie_path(const struct pfz_trie *trie, uint32_t node, uint32_t *keys)
{
	uint32_t depth = trie->nodes.at[node].depth;
	for (uint32_t i = depth; i > 0; node = trie->nodes.at[node].parent)
		keys[--i] = trie->nodes.at[node].key;
	return depth;
}
