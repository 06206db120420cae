#include "import/v8/v8.h"

#include "import/imported.h"
#include "profile/module.h"

#define NS_PER_US 1000

// A sample lasts until the next one, which for the last of a part is in another part.
struct seam {
	uint64_t time;
	uint32_t last;	// tally
	uint32_t delta; // before its first sample
};

struct pfz_v8_tree {
	VEC(struct seam) seams;
	uint64_t samples, microseconds;
};

struct pfz_v8_tally {
	uint32_t tree;
	uint32_t frame;	 // PFZ_NONE until the node is described
	uint32_t parent; // a tally, or PFZ_NONE
	uint32_t node;	 // in the profile, or PFZ_NONE
	uint64_t samples, hits, weight;
};

void pfz_v8_part_fini(struct pfz_v8_part *part)
{
	free(part->nodes.at);
	free(part->links.at);
	free(part->samples.at);
	free(part->deltas.at);
}

void pfz_v8_part_clear(struct pfz_v8_part *part)
{
	part->nodes.len = part->links.len = part->samples.len = part->deltas.len = 0;
	part->time = 0;
	part->is_heap = false;
}

void pfz_v8_trees_fini(struct pfz_v8_trees *trees)
{
	for (size_t i = 0; i < trees->trees.len; i++)
		free(trees->trees.at[i].seams.at);
	free(trees->trees.at);
	free(trees->tallies.at);
	pfz_map_fini(&trees->tally_ids);
}

// What V8 does when it runs no script. These are the engine's words, so every policy keeps them.
static uint32_t state_frame(struct pfz_profile *profile, struct span name)
{
	static const char *const states[] = { "(program)",
					      "(idle)",
					      "(garbage collector)",
					      "(GC)",
					      "(JS)",
					      "(PARSER)",
					      "(BYTECODE_COMPILER)",
					      "(COMPILER)",
					      "(IDLE)",
					      "(EXTERNAL)",
					      "(deopt)",
					      NULL };
	if (span_is(name, "(V8 API)"))
		name = span_of("(V8_API)"); // as an identifier
	else if (!span_among(name, states))
		return PFZ_NONE;
	struct pfz_module engine = { .name = pfz_profile_string(profile, "v8"),
				     .flags = PFZ_MODULE_SYSTEM };
	return pfz_import_frame(profile, name, pfz_profile_module(profile, engine), 0);
}

// A space would make the start of the URL a part of the name.
static void put_url(struct pfz_buf *out, struct span url)
{
	for (struct span word; span_split(url, " ", &word, &url); pfz_buf_puts(out, "%20"))
		pfz_buf_add(out, word.at, word.len);
	pfz_buf_add(out, url.at, url.len);
}

uint32_t pfz_v8_frame(struct pfz_profile *profile, struct span name, struct span url, uint64_t line,
		      uint64_t column)
{
	if (!url.len && span_starts(name, "(")) {
		uint32_t state = span_is(name, "(root)") ? PFZ_V8_ROOT : state_frame(profile, name);
		if (state != PFZ_NONE)
			return state;
	}
	AUTO_BUF struct pfz_buf text = { 0 };
	if (span_starts(name, "RegExp:")) {
		pfz_buf_puts(&text, "RegExp:");
	} else {
		pfz_buf_puts(&text, "JS:~");
		pfz_buf_add(&text, name.at, span_starts(name, "(anonymous") ? 0 : name.len);
		pfz_buf_putc(&text, ' ');
		put_url(&text, url);
		pfz_buf_putc(&text, ':');
		pfz_buf_number(&text, line);
		pfz_buf_putc(&text, ':');
		pfz_buf_number(&text, column);
	}
	if (text.failed)
		pfz_profile_out_of_memory(profile);
	size_t known = profile->strings.items.len;
	struct pfz_module jit = { .name = pfz_profile_string(profile, PFZ_MARK_JIT),
				  .flags = PFZ_MODULE_JIT };
	uint32_t frame = pfz_profile_named(profile, pfz_buf_text(&text),
					   pfz_profile_module(profile, jit), PFZ_ORIGIN_JIT);
	if (profile->strings.items.len > known)
		pfz_profile_user_of_path(profile, pfz_buf_text(&text));
	return frame;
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
	return (VEC_PUSH(&trees->tallies,
			 (struct pfz_v8_tally){ tree, PFZ_NONE, PFZ_NONE, PFZ_NONE }) &&
		pfz_map_put(&trees->tally_ids, pfz_pair(tree, id), *tally)) ||
	       pfz_fail_nomem(err);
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

static void add_time(struct pfz_v8_trees *trees, uint32_t id, uint64_t microseconds)
{
	struct pfz_v8_tally *tally = &trees->tallies.at[id];
	tally->weight = pfz_add_saturating(tally->weight, microseconds * NS_PER_US);
	trees->trees.at[tally->tree].microseconds += microseconds;
}

static bool add_samples(struct pfz_v8_trees *trees, uint32_t tree, const struct pfz_v8_part *part,
			struct pfz_error *err)
{
	uint32_t id = 0;
	int64_t ahead = 0; // below zero while the clock makes up for a step back
	for (size_t i = 0; i < part->samples.len; i++) {
		if ((!i || part->samples.at[i] != part->samples.at[i - 1]) &&
		    !find_tally(trees, tree, part->samples.at[i], &id, err))
			return false;
		trees->tallies.at[id].samples++;
		ahead += i + 1 < part->deltas.len ? part->deltas.at[i + 1] : 0;
		if (ahead > 0) {
			add_time(trees, id, (uint64_t)ahead);
			ahead = 0;
		}
	}
	trees->trees.at[tree].samples += part->samples.len;
	return !part->deltas.len ||
	       VEC_PUSH(&trees->trees.at[tree].seams,
			(struct seam){ part->time, id, PFZ_MAX(part->deltas.at[0], 0) }) ||
	       pfz_fail_nomem(err);
}

bool pfz_v8_add(struct pfz_v8_trees *trees, uint32_t tree, const struct pfz_v8_part *part,
		struct pfz_error *err)
{
	while (trees->trees.len <= tree)
		if (!VEC_PUSH(&trees->trees, (struct pfz_v8_tree){ 0 }))
			return pfz_fail_nomem(err);
	if (part->deltas.len && part->deltas.len != part->samples.len)
		return pfz_damaged(err, "the samples and their times differ in number");
	trees->is_heap |= part->is_heap;
	trees->untimed |= part->samples.len && !part->deltas.len;
	return add_nodes(trees, tree, part, err) && add_samples(trees, tree, part, err);
}

static int compare_seams(const void *a, const void *b)
{
	const struct seam *left = a, *right = b;
	return PFZ_COMPARE(left->time, right->time);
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
	add_time(trees, seam->last,
		 tree->samples > 1 ? tree->microseconds / (tree->samples - 1) : seam->delta);
	uint64_t *duration = &trees->profile->about.duration_ns;
	*duration = PFZ_MAX(*duration, tree->microseconds * NS_PER_US);
}

// Gives the tally and its callers their nodes. `path` has room for the deepest stack and a root.
static bool place(struct pfz_v8_trees *trees, uint32_t id, uint32_t *path, struct pfz_error *err)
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

bool pfz_v8_count(struct pfz_v8_trees *trees, const uint32_t *threads, struct pfz_error *err)
{
	AUTO_FREE uint32_t *path = pfz_array(PFZ_MAX_DEPTH + 1, sizeof(*path));
	if (!path)
		return pfz_fail_nomem(err);
	for (size_t i = 0; i < trees->trees.len; i++)
		close_seams(trees, &trees->trees.at[i]);
	uint32_t event = event_of(trees);
	for (uint32_t id = 0; id < trees->tallies.len; id++) {
		const struct pfz_v8_tally *tally = &trees->tallies.at[id];
		uint64_t samples = samples_of(trees, tally);
		if (!samples)
			continue;
		if (!place(trees, id, path, err))
			return false;
		uint32_t node = tally->node == PFZ_ROOT ? pfz_import_chain(trees->profile, NULL, 0)
							: tally->node;
		pfz_profile_count(trees->profile,
				  (struct pfz_stack){ event, threads[tally->tree], node, samples,
						      tally->weight });
	}
	return true;
}
