#include "profile/roots.h"

bool *pfz_profile_folded_roots(const struct pfz_profile *profile)
{
	const struct pfz_trie *tree = &profile->tree;
	AUTO_FREE bool *reached = pfz_array(tree->nodes.len, sizeof(*reached));
	bool *roots = pfz_array(profile->frames.len, sizeof(*roots)), any = false;
	for (size_t i = 0; i < profile->stacks.len; i++)
		if (profile->threads.at[profile->stacks.at[i].thread].program == PFZ_NO_TEXT)
			any = reached[profile->stacks.at[i].node] = true;
	for (size_t i = tree->nodes.len - 1; any && i > PFZ_ROOT; i--) {
		const struct pfz_node *node = &tree->nodes.at[i];
		reached[node->parent] |= reached[i];
		roots[node->key] |= reached[i] && node->depth == 1;
	}
	return roots;
}
