// Of all the frames that some rule matches, the one nearest to the leaf decides; and between the
// rules that match it, the first.
#include "query/breakdown.h"

#include <inttypes.h>

#include "query/graft.h"

struct verdict {
	uint32_t rule; // or PFZ_NONE
	uint32_t depth;
};

static const char *origin_word(const struct pfz_profile *profile, uint32_t id)
{
	static const char *const words[PFZ_ORIGIN_COUNT] = {
		[PFZ_ORIGIN_MARKER] = "marker",	    [PFZ_ORIGIN_UNNAMED] = "unnamed",
		[PFZ_ORIGIN_SYMBOL] = "symbol",	    [PFZ_ORIGIN_KERNEL] = "kernel",
		[PFZ_ORIGIN_BPF] = "kernel",	    [PFZ_ORIGIN_JIT] = "jit",
		[PFZ_ORIGIN_IMPORTED] = "imported",
	};
	uint32_t flags = pfz_frame_module(profile, id)->flags;
	if (flags & (PFZ_MODULE_KERNEL | PFZ_MODULE_JIT))
		return flags & PFZ_MODULE_KERNEL ? "kernel" : "jit";
	return words[profile->frames.at[id].origin];
}

static bool rule_failed(const struct pfz_category_rule *rule, struct pfz_error *err)
{
	return pfz_within(err, "line %" PRIu64 " of the categories", rule->line);
}

static bool judge_frame(const struct pfz_categories *categories, const struct pfz_profile *profile,
			uint32_t frame, uint32_t *first, struct pfz_error *err)
{
	const char *const fields[] = {
		[PFZ_TEST_FUNCTION] = pfz_frame_name(profile, frame),
		[PFZ_TEST_MODULE] = pfz_text(profile, pfz_frame_module(profile, frame)->name),
		[PFZ_TEST_ORIGIN] = origin_word(profile, frame),
	};
	for (*first = 0; *first < categories->rules.len; ++*first) {
		const struct pfz_category_rule *rule = &categories->rules.at[*first];
		if (rule->test == PFZ_TEST_MATCHER)
			continue;
		enum pfz_match found = pfz_regex_find(rule->regex, fields[rule->test], err);
		if (found != PFZ_MATCH_NO)
			return found == PFZ_MATCH_YES || rule_failed(rule, err);
	}
	*first = PFZ_NONE;
	return true;
}

static bool judge_by_frames(const struct pfz_categories *categories,
			    const struct pfz_profile *profile, struct verdict *stacks,
			    struct pfz_error *err)
{
	AUTO_FREE uint32_t *rules = pfz_array(profile->frames.len, sizeof(*rules));
	AUTO_FREE struct verdict *nodes = pfz_array(profile->tree.nodes.len, sizeof(*nodes));
	if (!rules || !nodes)
		return pfz_fail_nomem(err);
	for (uint32_t frame = 0; frame < profile->frames.len; frame++)
		if (!judge_frame(categories, profile, frame, &rules[frame], err))
			return false;
	nodes[PFZ_ROOT].rule = PFZ_NONE;
	for (size_t i = 1; i < profile->tree.nodes.len; i++) {
		const struct pfz_node *node = &profile->tree.nodes.at[i];
		nodes[i] = rules[node->key] == PFZ_NONE
				   ? nodes[node->parent]
				   : (struct verdict){ rules[node->key], node->depth };
	}
	for (size_t i = 0; i < profile->stacks.len; i++)
		stacks[i] = nodes[profile->stacks.at[i].node];
	return true;
}

// A matcher speaks for the last frame of its match.
static bool judge_by_matchers(const struct pfz_categories *categories,
			      const struct pfz_profile *profile, struct verdict *stacks,
			      struct pfz_error *err)
{
	AUTO_FREE struct pfz_span *spans = pfz_array(profile->stacks.len, sizeof(*spans));
	if (!spans)
		return pfz_fail_nomem(err);
	for (uint32_t id = 0; id < categories->rules.len; id++) {
		const struct pfz_category_rule *rule = &categories->rules.at[id];
		if (rule->test != PFZ_TEST_MATCHER)
			continue;
		if (!pfz_matcher_run(&rule->matcher, profile, PFZ_SEARCH_INNERMOST, spans, err))
			return rule_failed(rule, err);
		for (size_t i = 0; i < profile->stacks.len; i++)
			if (pfz_span_matched(spans[i]) &&
			    (spans[i].end > stacks[i].depth ||
			     (spans[i].end == stacks[i].depth && id < stacks[i].rule)))
				stacks[i] = (struct verdict){ id, spans[i].end };
	}
	return true;
}

static bool add_row(struct pfz_breakdown *breakdown, uint32_t category, const char *part)
{
	const struct pfz_intern *names = &breakdown->categories->names;
	struct pfz_breakdown_row row = { category, PFZ_TOTAL, part, breakdown->cells.len };
	if (category <= names->items.len)
		row.name = category < names->items.len ? pfz_intern_text(names, category)
						       : PFZ_UNCLASSIFIED;
	for (size_t i = 0; i < breakdown->column_count; i++)
		if (!VEC_PUSH(&breakdown->cells, (struct pfz_tally){ 0 }))
			return false;
	return VEC_PUSH(&breakdown->rows, row);
}

static void count(struct pfz_breakdown *breakdown, uint32_t id, size_t column,
		  struct pfz_tally tally)
{
	struct pfz_breakdown_row *row = &breakdown->rows.at[id];
	pfz_tally_add(&breakdown->cells.at[row->cells + column], tally);
	row->weight = pfz_add_saturating(row->weight, tally.weight);
}

static bool count_part(struct pfz_breakdown *breakdown, uint32_t category, uint32_t label,
		       size_t column, struct pfz_tally tally)
{
	if (label == PFZ_NONE)
		return false;
	uint32_t row = pfz_map_get(&breakdown->part_rows, pfz_pair(category, label));
	if (row == PFZ_NONE) {
		row = (uint32_t)breakdown->rows.len;
		if (!add_row(breakdown, category, pfz_intern_text(&breakdown->labels, label)) ||
		    !pfz_map_put(&breakdown->part_rows, pfz_pair(category, label), row))
			return false;
	}
	count(breakdown, row, column, tally);
	return true;
}

// The label of the frame that decided or, where none did, of the leaf.
static uint32_t frame_part(struct pfz_label_cache *cache, uint32_t leaf, struct verdict verdict)
{
	const struct pfz_trie *tree = &cache->profile->tree;
	uint32_t node = verdict.depth ? pfz_ancestor(tree, leaf, verdict.depth) : leaf;
	return node == PFZ_ROOT
		       ? pfz_intern_add(cache->labels, PFZ_MARK_UNKNOWN, strlen(PFZ_MARK_UNKNOWN))
		       : pfz_label(cache, tree->nodes.at[node].key);
}

static bool count_stacks(struct pfz_breakdown *breakdown, size_t column,
			 const struct pfz_side *side, const struct verdict *verdicts)
{
	const struct pfz_profile *profile = side->profile;
	const struct pfz_categories *categories = breakdown->categories;
	uint32_t unclassified = (uint32_t)categories->names.items.len, total = unclassified + 1;
	while (breakdown->rows.len <= total)
		if (!add_row(breakdown, (uint32_t)breakdown->rows.len, NULL))
			return false;
	struct pfz_labeling labeling = pfz_labeling_by(breakdown->by);
	AUTO_LABEL_CACHE struct pfz_label_cache parts = { 0 };
	if (!pfz_label_cache_init(&parts, &breakdown->labels, profile,
				  labeling.frame ? labeling.frame : labeling.thread,
				  labeling.frame ? profile->frames.len : profile->threads.len))
		return false;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		if (stack->event != side->event)
			continue;
		struct pfz_tally tally = pfz_tally_of(stack, side->by_samples);
		uint32_t rule = verdicts[i].rule;
		uint32_t category =
			rule == PFZ_NONE ? unclassified : categories->rules.at[rule].category;
		count(breakdown, category, column, tally);
		count(breakdown, total, column, tally);
		if (breakdown->by == PFZ_BY_DEFAULT)
			continue;
		uint32_t label = labeling.frame ? frame_part(&parts, stack->node, verdicts[i])
						: pfz_label(&parts, stack->thread);
		if (!count_part(breakdown, category, label, column, tally))
			return false;
	}
	return true;
}

bool pfz_breakdown_add(struct pfz_breakdown *breakdown, size_t column, const struct pfz_side *side,
		       struct pfz_error *err)
{
	AUTO_FREE struct verdict *verdicts =
		pfz_array(side->profile->stacks.len, sizeof(*verdicts));
	if (!verdicts)
		return pfz_fail_nomem(err);
	return judge_by_frames(breakdown->categories, side->profile, verdicts, err) &&
	       judge_by_matchers(breakdown->categories, side->profile, verdicts, err) &&
	       (count_stacks(breakdown, column, side, verdicts) || pfz_fail_nomem(err));
}

static int compare_rows(const void *left, const void *right)
{
	const struct pfz_breakdown_row *a = left, *b = right;
	if (a->category != b->category)
		return PFZ_COMPARE(a->category, b->category);
	if (!a->part || !b->part)
		return (a->part != NULL) - (b->part != NULL);
	return a->weight != b->weight ? PFZ_COMPARE(b->weight, a->weight)
				      : strcmp(a->part, b->part);
}

void pfz_breakdown_sort(struct pfz_breakdown *breakdown)
{
	VEC_SORT(&breakdown->rows, compare_rows);
}

void pfz_breakdown_fini(struct pfz_breakdown *breakdown)
{
	free(breakdown->rows.at);
	free(breakdown->cells.at);
	pfz_intern_fini(&breakdown->labels);
	pfz_map_fini(&breakdown->part_rows);
}
