#include "import/v8/v8.h"

#include "import/imported.h"

#define NS_PER_US 1000

// A sample lasts until the next one, which for the last of a part is in another part.
struct seam {
	uint64_t time;
	uint32_t last;	// the tally of the part's last sample
	uint32_t delta; // before its first sample
};

struct pfz_v8_tree {
	VEC(struct seam) seams;
	struct pfz_v8_clock clock;
	uint64_t samples, microseconds;
	bool is_shared; // its samples refer to the nodes of the shared tree, and it has one seam
};

// What is known of one node of one tree.
struct pfz_v8_tally {
	uint32_t tree, id;
	uint32_t frame;	 // PFZ_NONE until the node is described
	uint32_t parent; // a tally, or PFZ_NONE
	uint32_t node;	 // in the profile, or PFZ_NONE
	uint64_t samples, hits, weight;
};

// The durations of one tally's samples that have one power of two.
struct pfz_v8_durations {
	uint32_t tally;
	struct pfz_v8_time time;
};

void pfz_v8_part_fini(struct pfz_v8_part *part)
{
	free(part->nodes.at);
	free(part->links.at);
	free(part->samples.at);
	free(part->deltas.at);
	free(part->outer_deltas.at);
	free(part->ticks.at);
	free(part->lines.at);
}

void pfz_v8_part_clear(struct pfz_v8_part *part)
{
	part->nodes.len = part->links.len = part->samples.len = part->deltas.len = 0;
	part->outer_deltas.len = part->ticks.len = part->lines.len = 0;
	part->time = 0;
	part->is_heap = false;
}

void pfz_v8_trees_fini(struct pfz_v8_trees *trees)
{
	for (size_t i = 0; i < trees->trees.len; i++)
		free(trees->trees.at[i].seams.at);
	free(trees->trees.at);
	free(trees->tallies.at);
	free(trees->durations.at);
	free(trees->ticks.at);
	pfz_map_fini(&trees->tally_ids);
	pfz_map_fini(&trees->duration_ids);
	pfz_map_fini(&trees->tick_ids);
}

static bool find_tally(struct pfz_v8_trees *trees, uint32_t tree, uint32_t id, uint32_t *tally,
		       struct pfz_error *err)
{
	*tally = pfz_map_get(&trees->tally_ids, pfz_pair(tree, id));
	if (*tally != PFZ_NONE)
		return true;
	*tally = (uint32_t)trees->tallies.len;
	if (*tally == PFZ_MAX_NODES)
		return pfz_fail(err, PFZ_LIMIT, "the profile is past the limit of %u nodes",
				PFZ_MAX_NODES);
	VEC_PUSH(&trees->tallies, (struct pfz_v8_tally){ tree, id, PFZ_NONE, PFZ_NONE, PFZ_NONE });
	pfz_map_put(&trees->tally_ids, pfz_pair(tree, id), *tally);
	return true;
}

static void add_ticks(struct pfz_v8_trees *trees, uint32_t tally, uint32_t line, uint64_t count)
{
	uint32_t id = pfz_map_get(&trees->tick_ids, pfz_pair(tally, line));
	if (id != PFZ_NONE) {
		trees->ticks.at[id].count += count;
		return;
	}
	pfz_map_put(&trees->tick_ids, pfz_pair(tally, line), (uint32_t)trees->ticks.len);
	VEC_PUSH(&trees->ticks, (struct pfz_v8_ticks){ tally, line, count });
}

static bool add_nodes(struct pfz_v8_trees *trees, uint32_t tree, const struct pfz_v8_part *part,
		      struct pfz_error *err)
{
	uint32_t id, parent;
	for (size_t i = 0; i < part->nodes.len; i++) {
		const struct pfz_v8_node *node = &part->nodes.at[i];
		if (!find_tally(trees, tree, node->id, &id, err))
			return false;
		struct pfz_v8_tally *tally = &trees->tallies.at[id];
		if (tally->frame != PFZ_NONE && tally->frame != node->frame)
			return pfz_damaged(err, "two nodes have the same id");
		tally->frame = node->frame;
		tally->hits = node->hits;
		tally->weight = pfz_add_saturating(tally->weight, node->bytes);
		if (tree != PFZ_V8_SHARED_TREE)
			trees->trees.at[tree].clock.samples_idle_time |=
				pfz_v8_runs_no_script(trees->profile, node->frame);
	}
	for (size_t i = 0; i < part->ticks.len; i++) {
		if (!find_tally(trees, tree, part->ticks.at[i].node, &id, err))
			return false;
		add_ticks(trees, id, part->ticks.at[i].line, part->ticks.at[i].count);
	}
	for (size_t i = 0; i < part->links.len; i++) {
		if (!find_tally(trees, tree, part->links.at[i].parent, &parent, err) ||
		    !find_tally(trees, tree, part->links.at[i].child, &id, err))
			return false;
		uint32_t *known = &trees->tallies.at[id].parent;
		if (*known != PFZ_NONE && *known != parent)
			return pfz_damaged(err, "a node has two parents");
		*known = parent;
	}
	return true;
}

static void add_time(struct pfz_v8_trees *trees, uint32_t tally, uint32_t microseconds)
{
	struct pfz_v8_tree *tree = &trees->trees.at[trees->tallies.at[tally].tree];
	uint64_t key = pfz_pair(tally, pfz_v8_clock_add(&tree->clock, microseconds));
	uint32_t id = pfz_map_get(&trees->duration_ids, key);
	if (id == PFZ_NONE) {
		id = (uint32_t)trees->durations.len;
		pfz_map_put(&trees->duration_ids, key, id);
		VEC_PUSH(&trees->durations, (struct pfz_v8_durations){ tally });
	}
	trees->durations.at[id].time.count++;
	trees->durations.at[id].time.microseconds += microseconds;
	tree->microseconds += microseconds;
}

static bool add_samples(struct pfz_v8_trees *trees, uint32_t tree, const struct pfz_v8_part *part,
			const pfz_v8_deltas *deltas, struct pfz_error *err)
{
	uint32_t id = 0;
	int64_t ahead = 0; // below zero while the clock makes up for a step back
	bool has_lines = part->lines.len == part->samples.len && !part->ticks.len;
	for (size_t i = 0; i < part->samples.len; i++) {
		if ((!i || part->samples.at[i] != part->samples.at[i - 1]) &&
		    !find_tally(trees, tree, part->samples.at[i], &id, err))
			return false;
		trees->tallies.at[id].samples++;
		if (has_lines)
			add_ticks(trees, id, part->lines.at[i], 1);
		if (i + 1 < deltas->len) {
			ahead += deltas->at[i + 1];
			add_time(trees, id, (uint32_t)PFZ_MAX(ahead, 0));
			ahead = PFZ_MIN(ahead, 0);
		}
	}
	trees->trees.at[tree].samples += part->samples.len;
	if (deltas->len)
		VEC_PUSH(&trees->trees.at[tree].seams,
			 (struct seam){ part->time, id, PFZ_MAX(deltas->at[0], 0) });
	return true;
}

static struct pfz_v8_tree *tree_at(struct pfz_v8_trees *trees, uint32_t tree)
{
	while (trees->trees.len <= tree)
		VEC_PUSH(&trees->trees, (struct pfz_v8_tree){ 0 });
	return &trees->trees.at[tree];
}

bool pfz_v8_add(struct pfz_v8_trees *trees, uint32_t tree, const struct pfz_v8_part *part,
		struct pfz_error *err)
{
	if (tree == PFZ_V8_SHARED_TREE)
		return add_nodes(trees, tree, part, err);
	const pfz_v8_deltas *deltas =
		part->outer_deltas.len == part->samples.len || !part->deltas.len
			? &part->outer_deltas
			: &part->deltas;
	if (deltas->len && deltas->len != part->samples.len)
		return pfz_damaged(err, "the samples and their times differ in number");
	tree_at(trees, tree);
	trees->is_heap |= part->is_heap;
	trees->untimed |= part->samples.len && !deltas->len;
	return add_nodes(trees, tree, part, err) && add_samples(trees, tree, part, deltas, err);
}

bool pfz_v8_add_sample(struct pfz_v8_trees *trees, uint32_t tree, uint32_t id, uint64_t time,
		       uint64_t count, struct pfz_error *err)
{
	struct pfz_v8_tree *own = tree_at(trees, tree);
	uint32_t tally;
	if (!find_tally(trees, tree, id, &tally, err))
		return false;
	trees->tallies.at[tally].samples += count;
	own->samples += count;
	own->is_shared = true;
	trees->untimed |= count != 1; // then the writer's own weights give the shares
	if (own->seams.len) {
		struct seam last = own->seams.at[--own->seams.len];
		time = PFZ_MAX(time, last.time);
		add_time(trees, last.last, (uint32_t)PFZ_MIN(time - last.time, UINT32_MAX));
	}
	VEC_PUSH(&own->seams, (struct seam){ time, tally });
	return true;
}

static int compare_seams(const void *a, const void *b)
{
	const struct seam *left = a, *right = b;
	return PFZ_COMPARE(left->time, right->time);
}

static void add_weight(struct pfz_v8_tally *tally, uint64_t microseconds)
{
	tally->weight = pfz_add_saturating(tally->weight, microseconds * NS_PER_US);
}

// The time before the first sample is the profiler's start. The last sample gets the mean.
static void close_seams(struct pfz_v8_trees *trees, struct pfz_v8_tree *tree)
{
	if (!tree->seams.len)
		return;
	VEC_SORT(&tree->seams, compare_seams);
	const struct seam *seam = tree->seams.at;
	for (; seam + 1 < tree->seams.at + tree->seams.len; seam++)
		add_time(trees, seam->last, seam[1].delta);
	pfz_v8_clock_settle(&tree->clock);
	uint64_t last = tree->samples > 1 ? pfz_v8_clock_mean(&tree->clock) : seam->delta;
	add_weight(&trees->tallies.at[seam->last], last);
	uint64_t *duration = &trees->profile->about.duration_ns;
	*duration = PFZ_MAX(*duration, (tree->microseconds + last) * NS_PER_US);
}

// A gap in the samples belongs to no function. After (idle) or (program) it blames none, so it
// stays.
static void charge_durations(struct pfz_v8_trees *trees)
{
	for (size_t i = 0; i < trees->durations.len; i++) {
		struct pfz_v8_time time = trees->durations.at[i].time;
		struct pfz_v8_tally *tally = &trees->tallies.at[trees->durations.at[i].tally];
		add_weight(tally, pfz_v8_runs_no_script(trees->profile, tally->frame)
					  ? time.microseconds
					  : pfz_v8_clock_charge(&trees->trees.at[tally->tree].clock,
								time));
	}
}

// Gives the tally and its callers their nodes. `path` has room for the deepest stack and a root.
static bool add_to_profile(struct pfz_v8_trees *trees, uint32_t id, uint32_t *path,
			   struct pfz_error *err)
{
	struct pfz_v8_tally *tallies = trees->tallies.at;
	size_t depth = 0;
	for (; id != PFZ_NONE && tallies[id].node == PFZ_NONE; id = tallies[id].parent) {
		if (tallies[id].frame == PFZ_NONE) {
			if (!trees->is_trace)
				return pfz_damaged(
					err, "the file ends without a node that a sample needs");
			trees->lacks_nodes = true;
			tallies[id].frame = pfz_profile_marker(
				trees->profile, tallies[id].parent == PFZ_NONE ? PFZ_MARK_TRUNCATED
									       : PFZ_MARK_UNKNOWN);
		}
		if (depth > PFZ_MAX_DEPTH)
			return pfz_damaged(err, "a node is among its own callers, or is too deep");
		path[depth++] = id;
	}
	for (uint32_t node = id == PFZ_NONE ? PFZ_ROOT : tallies[id].node; depth--;) {
		struct pfz_v8_tally *tally = &tallies[path[depth]];
		if (tally->frame != PFZ_V8_ROOT)
			node = pfz_profile_node(trees->profile, node, tally->frame);
		tally->node = node;
	}
	return true;
}

static uint32_t event_of(const struct pfz_v8_trees *trees)
{
	struct pfz_event event = { .weighted = true,
				   .unit = trees->is_heap ? PFZ_UNIT_BYTES : PFZ_UNIT_NANOSECONDS };
	if (!trees->is_heap && (trees->untimed || !trees->profile->about.duration_ns))
		return pfz_import_plain_event(trees->profile);
	return pfz_import_event(trees->profile, span_of(trees->is_heap ? "inuse_space" : "cpu"),
				event);
}

// A heap profile lists samples of objects that were made while it was written, and have no node.
static uint64_t samples_of(const struct pfz_v8_trees *trees, const struct pfz_v8_tally *tally)
{
	if (trees->is_heap)
		return tally->weight ? PFZ_MAX(tally->samples, 1) : 0;
	return trees->trees.at[tally->tree].samples ? tally->samples : tally->hits;
}

static int compare_ticks(const void *a, const void *b)
{
	const struct pfz_v8_ticks *left = a, *right = b;
	return PFZ_COMPARE(pfz_pair(left->node, left->line), pfz_pair(right->node, right->line));
}

static uint64_t share_of(uint64_t amount, uint64_t part, uint64_t whole)
{
	return part == whole
		       ? amount
		       : PFZ_MIN(pfz_import_round((double)amount * (double)part / (double)whole),
				 amount);
}

// Counts `stack`, and divides it among the lines of its leaf in proportion to their ticks.
static void count_by_line(const struct pfz_v8_trees *trees, uint32_t id, struct pfz_stack stack)
{
	struct pfz_profile *profile = trees->profile;
	struct pfz_node leaf = profile->tree.nodes.at[stack.node];
	const struct pfz_v8_ticks *ticks = trees->ticks.at;
	size_t first, end;
	uint64_t left = 0;
	PFZ_COUNT_UP_TO(first, trees->ticks.len, i, ticks[i].node < id);
	for (end = first; end < trees->ticks.len && ticks[end].node == id; end++)
		left += ticks[end].count;
	left = PFZ_MAX(left, trees->tallies.at[id].hits);
	for (size_t i = first; i < end && left; left -= ticks[i++].count) {
		struct pfz_stack line = stack;
		line.node = pfz_profile_node(profile, leaf.parent,
					     pfz_v8_frame_at(profile, leaf.key, ticks[i].line));
		line.samples = share_of(stack.samples, ticks[i].count, left);
		line.weight =
			line.samples ? share_of(stack.weight, line.samples, stack.samples) : 0;
		stack.samples -= line.samples;
		stack.weight -= line.weight;
		pfz_profile_count(profile, line);
	}
	pfz_profile_count(profile, stack);
}

// The stack of a sample at the root. Hermes takes such samples while it runs no script.
static uint32_t empty_stack(struct pfz_profile *profile, bool is_idle)
{
	if (!is_idle)
		return pfz_import_chain(profile, NULL, 0);
	return pfz_profile_node(profile, PFZ_ROOT,
				pfz_v8_frame(profile, span_of("(idle)"), span_of(""), 0, 0));
}

bool pfz_v8_count(struct pfz_v8_trees *trees, const uint32_t *threads, struct pfz_error *err)
{
	AUTO_FREE uint32_t *path = pfz_array(PFZ_MAX_DEPTH + 1, sizeof(*path));
	for (size_t i = 0; i < trees->trees.len; i++)
		close_seams(trees, &trees->trees.at[i]);
	charge_durations(trees);
	VEC_SORT(&trees->ticks, compare_ticks);
	uint32_t event = event_of(trees);
	for (uint32_t id = 0; id < trees->tallies.len; id++) {
		struct pfz_v8_tally tally = trees->tallies.at[id];
		uint64_t samples = tally.tree == PFZ_V8_SHARED_TREE ? 0 : samples_of(trees, &tally);
		if (!samples)
			continue;
		bool is_shared = trees->trees.at[tally.tree].is_shared;
		uint32_t leaf = id;
		if ((is_shared && !find_tally(trees, PFZ_V8_SHARED_TREE, tally.id, &leaf, err)) ||
		    !add_to_profile(trees, leaf, path, err))
			return false;
		uint32_t node = trees->tallies.at[leaf].node;
		node = node == PFZ_ROOT ? empty_stack(trees->profile, is_shared) : node;
		count_by_line(trees, id,
			      (struct pfz_stack){ event, threads[tally.tree], node, samples,
						  tally.weight });
	}
	return true;
}
