#include "query/calltree.h"

#include "query/graft.h"

#define FETCHED_STACKS 16

struct builder {
	struct pfz_calltree *tree;
	const struct pfz_profile *profile;
	struct pfz_labeling labeling;
	uint32_t *threads, *frames; // each one's label plus one, or 0 until it is needed
	struct pfz_buf text;
	struct pfz_graft graft;
};

static void builder_fini(struct builder *builder)
{
	free(builder->threads);
	free(builder->frames);
	pfz_buf_fini(&builder->text);
	pfz_graft_fini(&builder->graft);
}

static inline uint32_t label_of(struct builder *builder, pfz_labeler *labeler, uint32_t *known,
				uint32_t id)
{
	struct pfz_buf *text = &builder->text;
	if (known[id])
		return known[id] - 1;
	pfz_buf_cut(text, 0);
	if (labeler)
		labeler(text, builder->profile, id);
	known[id] = pfz_intern_add(&builder->tree->labels, pfz_buf_text(text), text->len) + 1;
	return known[id] - 1;
}

static void start_trie(struct pfz_calltree *tree)
{
	pfz_trie_init(&tree->trie);
	VEC_PUSH(&tree->ending_at, 0);
}

static inline uint32_t child_of(struct pfz_calltree *tree, uint32_t parent, uint32_t label)
{
	uint32_t node = pfz_trie_child(&tree->trie, parent, label);
	if (node == tree->ending_at.len)
		VEC_PUSH(&tree->ending_at, 0);
	return node;
}

static void add_self(struct pfz_calltree *tree, uint32_t node, size_t side, struct pfz_tally tally)
{
	uint32_t *at = &tree->ending_at.at[node];
	if (!*at) {
		VEC_PUSH(&tree->endings, (struct pfz_ending){ .node = node });
		*at = (uint32_t)tree->endings.len;
	}
	pfz_tally_add(&tree->endings.at[*at - 1].self[side], tally);
}

// The node where `stack` ends.
static uint32_t add_path(struct builder *builder, const struct pfz_stack *stack,
			 uint32_t thread_label)
{
	struct pfz_calltree *tree = builder->tree;
	struct pfz_graft *graft = &builder->graft;
	pfz_labeler *labeler = builder->labeling.frame;
	uint32_t node = PFZ_ROOT;
	if (tree->labels.items.at[thread_label].len)
		node = child_of(tree, node, thread_label);
	if (!labeler || stack->node == PFZ_ROOT)
		return node;
	const struct pfz_node *nodes = graft->from->nodes.at;
	uint32_t stamp = thread_label + 1;
	if (builder->labeling.extent == PFZ_EXTENT_INVERTED) {
		struct pfz_graft_copy *known = &graft->copies[stack->node];
		if (known->stamp == stamp)
			return known->node;
		for (uint32_t at = stack->node; at != PFZ_ROOT; at = nodes[at].parent)
			node = child_of(tree, node,
					label_of(builder, labeler, builder->frames, nodes[at].key));
		*known = (struct pfz_graft_copy){ stamp, node };
		return node;
	}
	if (builder->labeling.extent != PFZ_EXTENT_ALL) {
		uint32_t end = builder->labeling.extent == PFZ_EXTENT_LEAF
				       ? stack->node
				       : pfz_ancestor(graft->from, stack->node, 1);
		return child_of(tree, node,
				label_of(builder, labeler, builder->frames, nodes[end].key));
	}
	uint32_t pending = pfz_graft_climb(graft, stack->node, 0, stamp, &node);
	while (pending) {
		uint32_t source = graft->pending[--pending];
		node = child_of(tree, node,
				label_of(builder, labeler, builder->frames, nodes[source].key));
		graft->copies[source] = (struct pfz_graft_copy){ stamp, node };
	}
	return node;
}

struct queued {
	uint32_t thread_label, leaf, stack;
};

// A stable counting sort, by leaf or by thread label. Those are below `limit`.
static void sort_queue(struct queued **queue, size_t count, bool by_leaf, size_t limit)
{
	AUTO_FREE uint32_t *starts = pfz_array(limit + 1, sizeof(*starts));
	struct queued *from = *queue, *to = pfz_array(count, sizeof(*to));
	for (size_t i = 0; i < count; i++)
		starts[(by_leaf ? from[i].leaf : from[i].thread_label) + 1]++;
	for (size_t key = 1; key < limit; key++)
		starts[key] += starts[key - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[by_leaf ? from[i].leaf : from[i].thread_label]++] = from[i];
	free(from);
	*queue = to;
}

// Climbing one stack waits for memory at most frames. Climbing several in step overlaps the waits.
static void fetch_callers(const struct pfz_profile *profile, const struct queued *queue,
			  size_t count)
{
	uint32_t at[FETCHED_STACKS];
	for (size_t i = 0; i < count; i++)
		at[i] = profile->stacks.at[queue[i].stack].node;
	for (uint32_t any = 1; any;) {
		any = 0;
		for (size_t i = 0; i < count; i++) {
			any |= at[i] = profile->tree.nodes.at[at[i]].parent;
			__builtin_prefetch(&profile->tree.nodes.at[at[i]]);
		}
	}
}

static bool add_side(struct pfz_calltree *tree, const struct pfz_side *sides, size_t side,
		     struct pfz_labeling labeling, struct pfz_error *err)
{
	const struct pfz_profile *profile = sides[side].profile;
	AUTO(builder_fini) struct builder builder = { tree, profile, labeling };
	builder.threads = pfz_array(profile->threads.len, sizeof(*builder.threads));
	builder.frames = pfz_array(profile->frames.len, sizeof(*builder.frames));
	AUTO_FREE struct queued *queue = pfz_array(profile->stacks.len, sizeof(*queue));
	pfz_graft_init(&builder.graft, &profile->tree);
	bool inverted = labeling.extent == PFZ_EXTENT_INVERTED;
	size_t count = 0;
	for (uint32_t i = 0; i < profile->stacks.len; i++) {
		if (profile->stacks.at[i].event != sides[side].event)
			continue;
		uint32_t label = label_of(&builder, labeling.thread, builder.threads,
					  profile->stacks.at[i].thread);
		uint32_t node = inverted ? profile->stacks.at[i].node : PFZ_ROOT;
		queue[count++] = (struct queued){
			label, node == PFZ_ROOT ? 0 : profile->tree.nodes.at[node].key + 1, i
		};
	}
	// A thread's stacks are added together, so that they can share their outer frames. In an
	// inverted tree a leaf's stacks are too, so that the nodes of a branch lie together in
	// memory.
	if (inverted) {
		sort_queue(&queue, count, true, profile->frames.len + 1);
		pfz_map_reserve(&tree->trie.later_children, count);
	}
	if (labeling.thread && labeling.frame && profile->threads.len > 1)
		sort_queue(&queue, count, false, tree->labels.items.len);
	for (size_t i = 0; i < count; i++) {
		if (inverted && i % FETCHED_STACKS == 0)
			fetch_callers(profile, &queue[i], PFZ_MIN(FETCHED_STACKS, count - i));
		const struct pfz_stack *stack = &profile->stacks.at[queue[i].stack];
		uint32_t node = add_path(&builder, stack, queue[i].thread_label);
		add_self(tree, node, side, pfz_tally_of(stack, sides[side].by_samples));
		if (tree->trie.nodes.len > (size_t)PFZ_SIDES * PFZ_MAX_NODES)
			return pfz_fail(err, PFZ_LIMIT,
					"the view is past the limit of %u call-tree nodes",
					PFZ_SIDES * PFZ_MAX_NODES);
	}
	return true;
}

bool pfz_calltree_build(struct pfz_calltree *tree, const struct pfz_side *sides, size_t side_count,
			struct pfz_labeling labeling, struct pfz_error *err)
{
	tree->side_count = side_count;
	start_trie(tree);
	for (size_t side = 0; side < side_count; side++)
		if (!add_side(tree, sides, side, labeling, err))
			return false;
	return true;
}

void pfz_calltree_fini(struct pfz_calltree *tree)
{
	pfz_intern_fini(&tree->labels);
	pfz_trie_fini(&tree->trie);
	free(tree->endings.at);
	free(tree->ending_at.at);
	free(tree->totals);
	free(tree->total_at);
	*tree = (struct pfz_calltree){ 0 };
}

// Adds the total at `from` to that of `node`. A node borrows the first total that it is given, and
// gets one of its own only with a second.
static void add_total(struct pfz_calltree *tree, uint32_t *owners, uint32_t *count, uint32_t node,
		      uint32_t from)
{
	size_t sides = tree->side_count;
	uint32_t *at = &tree->total_at[node];
	if (!*at) {
		*at = from;
		return;
	}
	if (owners[*at] != node + 1) {
		memcpy(&tree->totals[*count * sides], &tree->totals[*at * sides],
		       sides * sizeof(*tree->totals));
		*at = (*count)++;
		owners[*at] = node + 1;
	}
	for (size_t side = 0; side < sides; side++)
		pfz_tally_add(&tree->totals[*at * sides + side], tree->totals[from * sides + side]);
}

void pfz_calltree_sum(struct pfz_calltree *tree)
{
	size_t sides = tree->side_count, most = 2 * tree->endings.len + 1;
	AUTO_FREE uint32_t *owners = pfz_array(most, sizeof(*owners)); // each one's node plus one
	free(tree->totals);
	free(tree->total_at);
	tree->totals = pfz_array(most * sides, sizeof(*tree->totals));
	tree->total_at = pfz_array(tree->trie.nodes.len, sizeof(*tree->total_at));
	uint32_t count = 1;
	for (size_t i = 0; i < tree->endings.len; i++) {
		const struct pfz_ending *ending = &tree->endings.at[i];
		memcpy(&tree->totals[count * sides], ending->self, sides * sizeof(*tree->totals));
		owners[count] = ending->node + 1;
		tree->total_at[ending->node] = count++;
	}
	for (size_t node = tree->trie.nodes.len - 1; node > 0; node--)
		if (tree->total_at[node])
			add_total(tree, owners, &count, tree->trie.nodes.at[node].parent,
				  tree->total_at[node]);
}

static void copy_leaves(struct pfz_calltree *to, const struct pfz_calltree *from, const bool *kept)
{
	const struct pfz_node *nodes = from->trie.nodes.at;
	size_t count = from->trie.nodes.len;
	AUTO_FREE bool *has_self = pfz_array(count, sizeof(*has_self));
	AUTO_FREE uint32_t *copies = pfz_array(count, sizeof(*copies));
	start_trie(to);
	for (size_t node = count - 1; node > 0; node--)
		has_self[kept[node] ? node : nodes[node].parent] |=
			!kept[node] || from->ending_at.at[node];
	for (size_t node = 1; node < count; node++) {
		copies[node] = copies[nodes[node].parent];
		if (kept[node] && has_self[node])
			copies[node] = child_of(to, copies[node], nodes[node].key);
	}
	for (size_t i = 0; i < from->endings.len; i++) {
		const struct pfz_ending *ending = &from->endings.at[i];
		for (size_t side = 0; side < from->side_count; side++)
			add_self(to, copies[ending->node], side, ending->self[side]);
	}
}

void pfz_calltree_keep_leaves(struct pfz_calltree *tree, const bool *kept)
{
	AUTO_CALLTREE struct pfz_calltree old = *tree;
	*tree = (struct pfz_calltree){ .labels = old.labels, .side_count = old.side_count };
	old.labels = (struct pfz_intern){ 0 };
	copy_leaves(tree, &old, kept);
}

int pfz_calltree_by_label(const void *left, const void *right, void *tree)
{
	return strcmp(pfz_calltree_label(tree, *(const uint32_t *)left)->data,
		      pfz_calltree_label(tree, *(const uint32_t *)right)->data);
}
