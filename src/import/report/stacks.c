// With --children a sample shows under every function of its stack. It is taken only from the row
// of its leaf, so that it counts once.
#include "import/report/table.h"

#include "import/imported.h"
#include "profile/entry.h"

struct pfz_report_step {
	uint32_t key;
	bool inlined;
};

struct pfz_report_function {
	uint32_t module;
	uint32_t frames[2]; // called and inlined, or PFZ_NONE until needed
	bool has_row;
	// For one without: the row whose tree has most of its samples.
	const struct pfz_report_row *best_row, *last_row;
	double best_share, last_share;
};

void pfz_report_stacks_fini(struct pfz_report_stacks *stacks)
{
	free(stacks->found.at);
	free(stacks->surplus.at);
	free(stacks->path.at);
	free(stacks->functions);
	free(stacks->exclusive.at);
	pfz_trie_fini(&stacks->callers);
}

static struct pfz_profile *profile_of(const struct pfz_report_stacks *stacks)
{
	return stacks->table->tasks->profile;
}

// Loads the stack that ends at `branch`, if any does.
static bool load_path(struct pfz_report_stacks *stacks, size_t branch)
{
	const struct pfz_report_table *table = stacks->table;
	const struct pfz_branch *at = &table->branches.at[branch];
	size_t depth = at->depth;
	if (!pfz_branch_ends_stacks(at))
		return false;
	VEC_RESERVE(&stacks->path, depth + 1);
	for (size_t i = 0; i < depth; i++) {
		stacks->path.at[table->leaf_first ? i : depth - 1 - i] =
			(struct pfz_report_step){ at->key, at->inlined };
		at = at->parent == PFZ_NONE ? at : &table->branches.at[at->parent];
	}
	stacks->path.len = depth;
	return true;
}

// Removes the row's function from the leaf end, with what is inlined there. False if it was not
// there: perf prunes the ends of trees, and leaves out the first line under --sort symbol.
static bool drop_leaf(struct pfz_report_stacks *stacks, const struct pfz_report_row *row)
{
	const struct pfz_report_step *steps = stacks->path.at;
	size_t len = stacks->path.len;
	while (len && steps[len - 1].inlined && steps[len - 1].key != row->key)
		len--;
	bool named = len && steps[len - 1].key == row->key;
	// Debug information may call the function something else, and perf then marks it inlined.
	bool found = named || len < stacks->path.len;
	stacks->path.len = len - named;
	return found;
}

static uint32_t frame_of(struct pfz_report_stacks *stacks, struct pfz_report_step step)
{
	struct pfz_report_function *function = &stacks->functions[step.key];
	if (function->frames[step.inlined] == PFZ_NONE)
		function->frames[step.inlined] =
			pfz_import_frame(profile_of(stacks),
					 span_of(pfz_intern_text(&stacks->table->keys, step.key)),
					 function->module, step.inlined ? PFZ_FRAME_INLINE : 0);
	return function->frames[step.inlined];
}

static uint32_t call_marker(struct pfz_profile *profile, uint32_t node, const char *mark)
{
	return pfz_profile_node(profile, node, pfz_profile_marker(profile, mark));
}

// The node of the path. Where its outer callers are `cut`, it starts with [truncated].
static uint32_t path_node(struct pfz_report_stacks *stacks, bool cut)
{
	const struct pfz_report_table *table = stacks->table;
	struct pfz_profile *profile = profile_of(stacks);
	for (size_t i = 0; cut && i < stacks->path.len; i++)
		cut = !pfz_starts_thread(pfz_intern_text(&table->keys, stacks->path.at[i].key));
	uint32_t node = cut ? call_marker(profile, PFZ_ROOT, PFZ_MARK_TRUNCATED) : PFZ_ROOT;
	for (size_t i = 0; i < stacks->path.len; i++)
		if (!(table->no_inline && stacks->path.at[i].inlined))
			node = pfz_profile_node(profile, node,
						frame_of(stacks, stacks->path.at[i]));
	return node;
}

static void add_found(struct pfz_report_stacks *stacks, uint32_t task, uint32_t node, double share)
{
	VEC_PUSH(&stacks->found, (struct pfz_report_stack){ task, node, share });
}

// The node in `callers` for the path, with nothing for inlined functions.
static uint32_t callers_node(struct pfz_report_stacks *stacks, uint32_t task)
{
	uint32_t node = pfz_trie_child(&stacks->callers, PFZ_ROOT, task);
	for (size_t i = 0; i < stacks->path.len; i++)
		if (!stacks->path.at[i].inlined)
			node = pfz_trie_child(&stacks->callers, node, stacks->path.at[i].key);
	return node;
}

// Gives the nodes of the path's callers, and of the row's function below them.
static bool locate(struct pfz_report_stacks *stacks, const struct pfz_report_row *row,
		   uint32_t *caller, uint32_t *node)
{
	*caller = callers_node(stacks, row->task);
	*node = pfz_trie_child(&stacks->callers, *caller, row->key);
	while (stacks->exclusive.len < stacks->callers.nodes.len)
		VEC_PUSH(&stacks->exclusive, 0);
	return stacks->callers.nodes.len < PFZ_MAX_NODES ||
	       pfz_fail(&profile_of(stacks)->fault, PFZ_LIMIT,
			"the trees are past the limit of %u callers", PFZ_MAX_NODES);
}

// A tree of callers mixes a function's own samples with those of its callees. The callees' trees
// say how many are theirs.
static void subtract_callees(struct pfz_report_stacks *stacks, const struct pfz_report_row *row)
{
	for (size_t i = row->first; i < row->end; i++) {
		uint32_t caller, node;
		if (!load_path(stacks, i))
			continue;
		drop_leaf(stacks, row);
		if (!locate(stacks, row, &caller, &node))
			return;
		double share = stacks->table->branches.at[i].own;
		stacks->exclusive.at[node] += share;
		// A row shows only the innermost of recursive calls.
		if (!stacks->path.len || stacks->callers.nodes.at[caller].key != row->key)
			stacks->exclusive.at[caller] -= share;
	}
}

static bool mixes_callees(const struct pfz_report_table *table)
{
	return table->has_children && table->leaf_first;
}

void pfz_report_stacks_prepare(struct pfz_report_stacks *stacks)
{
	const struct pfz_report_table *table = stacks->table;
	stacks->functions = pfz_array(table->keys.items.len, sizeof(*stacks->functions));
	pfz_trie_init(&stacks->callers);
	for (size_t i = 0; i < table->keys.items.len; i++)
		stacks->functions[i].frames[0] = stacks->functions[i].frames[1] = PFZ_NONE;
	for (size_t i = 0; i < table->rows.len; i++) {
		const struct pfz_report_row *row = &table->rows.at[i];
		struct pfz_report_function *function = &stacks->functions[row->key];
		if (row->key != PFZ_NO_KEY && function->module == PFZ_NO_MODULE)
			function->module = profile_of(stacks)->frames.at[row->frame].module;
		function->has_row = true;
		if (row->variable)
			function->frames[0] = function->frames[1] = row->frame;
		if (mixes_callees(table) && !row->inlined)
			subtract_callees(stacks, row);
	}
}

// The part of the path's share that belongs to the row's function itself, which is taken so that
// an equal path does not get it again.
static double take_exclusive(struct pfz_report_stacks *stacks, const struct pfz_report_row *row,
			     double most)
{
	uint32_t caller, node;
	if (!locate(stacks, row, &caller, &node))
		return 0;
	double share = PFZ_MIN(stacks->exclusive.at[node], most);
	if (share <= 2 * PFZ_ROUNDING && share < most)
		return 0;
	stacks->exclusive.at[node] -= share;
	return share;
}

static double add_own_path(struct pfz_report_stacks *stacks, const struct pfz_report_row *row,
			   const struct pfz_branch *end)
{
	const struct pfz_report_table *table = stacks->table;
	struct pfz_profile *profile = profile_of(stacks);
	bool calls_others = row->cells.has_children && row->cells.children > row->cells.self;
	double share = end->own;
	if (!row->cells.has_symbol) {
		if (table->has_children)
			return 0;
		add_found(stacks, row->task,
			  path_node(stacks, table->leaf_first && end->has_children), share);
		return share;
	}
	// In a tree of callees, what starts at the function itself is not its own.
	if (calls_others && !table->leaf_first && stacks->path.at[0].key == row->key)
		return 0;
	bool complete = drop_leaf(stacks, row);
	if (calls_others && table->leaf_first)
		share = take_exclusive(stacks, row, share);
	if (share <= 0)
		return 0;
	uint32_t node = path_node(stacks, table->leaf_first && end->has_children);
	if (!table->leaf_first && !complete)
		node = call_marker(profile, node, PFZ_MARK_TRUNCATED);
	add_found(stacks, row->task, pfz_profile_node(profile, node, row->frame), share);
	return share;
}

// More was taken than the row has, so `part` of each stack belongs to callees without rows.
static void set_aside(struct pfz_report_stacks *stacks, double part)
{
	for (size_t i = 0; i < stacks->found.len; i++) {
		struct pfz_report_stack stack = stacks->found.at[i];
		stack.share *= part;
		VEC_PUSH(&stacks->surplus, stack);
	}
}

void pfz_report_find_own(struct pfz_report_stacks *stacks, const struct pfz_report_row *row)
{
	const struct pfz_report_table *table = stacks->table;
	double left = row->cells.self;
	stacks->found.len = 0;
	for (size_t i = row->first; i < row->end; i++)
		if (load_path(stacks, i))
			left -= add_own_path(stacks, row, &table->branches.at[i]);
	if (left < 0 && mixes_callees(table))
		set_aside(stacks, -left / (row->cells.self - left));
	if (stacks->found.len && left <= 2 * PFZ_ROUNDING * (double)(stacks->found.len + 1))
		return;
	stacks->path.len = 0;
	bool cut =
		table->branches.len && !pfz_starts_thread(pfz_intern_text(&table->keys, row->key));
	uint32_t node = pfz_profile_node(profile_of(stacks), path_node(stacks, cut), row->frame);
	add_found(stacks, row->task, node, PFZ_MAX(left, PFZ_ROUNDING));
}

// Loads a stack that leads from the row's function to one without a row, and returns that one.
static struct pfz_report_function *load_unlisted(struct pfz_report_stacks *stacks,
						 const struct pfz_report_row *row, size_t branch)
{
	if (!load_path(stacks, branch) || stacks->path.at[0].key != row->key)
		return NULL;
	size_t len = stacks->path.len;
	while (len > 1 && stacks->path.at[len - 1].inlined)
		len--;
	struct pfz_report_function *leaf = &stacks->functions[stacks->path.at[len - 1].key];
	return leaf->has_row ? NULL : leaf;
}

static void choose_best_rows(struct pfz_report_stacks *stacks, const struct pfz_report_row *row)
{
	for (size_t i = row->first; i < row->end; i++) {
		struct pfz_report_function *leaf = load_unlisted(stacks, row, i);
		if (!leaf)
			continue;
		leaf->last_share = leaf->last_row == row ? leaf->last_share : 0;
		leaf->last_share += stacks->table->branches.at[i].own;
		leaf->last_row = row;
		if (leaf->last_share > leaf->best_share) {
			leaf->best_share = leaf->last_share;
			leaf->best_row = row;
		}
	}
}

static void find_unlisted_leaves(struct pfz_report_stacks *stacks, const struct pfz_report_row *row)
{
	for (size_t i = row->first; i < row->end; i++) {
		const struct pfz_branch *end = &stacks->table->branches.at[i];
		const struct pfz_report_function *leaf = load_unlisted(stacks, row, i);
		if (leaf && leaf->best_row == row)
			add_found(stacks, row->task, path_node(stacks, true), end->own);
		// Its direct callees that perf has pruned.
		bool top = end->depth == 1 && end->key == row->key && end->own > row->cells.self;
		if (top && load_path(stacks, i))
			add_found(stacks, row->task,
				  call_marker(profile_of(stacks), path_node(stacks, true),
					      PFZ_MARK_OTHER),
				  end->own - row->cells.self);
	}
}

void pfz_report_find_unlisted(struct pfz_report_stacks *stacks)
{
	const struct pfz_report_table *table = stacks->table;
	stacks->found.len = 0;
	for (size_t i = 0; i < stacks->surplus.len; i++) {
		struct pfz_report_stack stack = stacks->surplus.at[i];
		add_found(stacks, stack.task,
			  call_marker(profile_of(stacks), stack.node, PFZ_MARK_OTHER), stack.share);
	}
	if (table->leaf_first || !table->has_children)
		return;
	for (size_t i = 0; i < table->rows.len; i++)
		choose_best_rows(stacks, &table->rows.at[i]);
	for (size_t i = 0; i < table->rows.len; i++)
		find_unlisted_leaves(stacks, &table->rows.at[i]);
}
