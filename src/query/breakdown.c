// Of all the frames that some rule matches, the one nearest to the leaf decides; and between the
// rules that match it, the first.
#include "query/breakdown.h"

#include <inttypes.h>

#include "query/graft.h"
#include "query/members.h"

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
	const char *module = pfz_text(profile, pfz_frame_module(profile, frame)->name);
	for (*first = 0; *first < categories->rules.len; ++*first) {
		const struct pfz_category_rule *rule = &categories->rules.at[*first];
		if (rule->test == PFZ_TEST_MATCHER)
			continue;
		enum pfz_match found =
			rule->test == PFZ_TEST_FUNCTION
				? pfz_function_find(rule->regex, profile, frame, err)
				: pfz_regex_find(rule->regex,
						 rule->test == PFZ_TEST_MODULE
							 ? module
							 : origin_word(profile, frame),
						 err);
		if (found == PFZ_MATCH_ERROR)
			return rule_failed(rule, err);
		if (found == PFZ_MATCH_YES)
			return true;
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
	AUTO_FREE struct pfz_match_range *ranges = pfz_array(profile->stacks.len, sizeof(*ranges));
	for (uint32_t id = 0; id < categories->rules.len; id++) {
		const struct pfz_category_rule *rule = &categories->rules.at[id];
		if (rule->test != PFZ_TEST_MATCHER)
			continue;
		if (!pfz_matcher_run(&rule->matcher, profile, PFZ_SEARCH_INNERMOST, ranges, err))
			return rule_failed(rule, err);
		for (size_t i = 0; i < profile->stacks.len; i++)
			if (pfz_range_matched(ranges[i]) &&
			    (ranges[i].end > stacks[i].depth ||
			     (ranges[i].end == stacks[i].depth && id < stacks[i].rule)))
				stacks[i] = (struct verdict){ id, ranges[i].end };
	}
	return true;
}

// ptrace never stops a thread inside the kernel. Other profilers do not say whether they looked
// there, and do not mark waits.
static void note_unseen(struct pfz_column *column, const struct pfz_profile *profile)
{
	const struct pfz_about *about = &profile->about;
	column->wall = PFZ_NONE;
	column->unseen_in_wall = (about->imported ? PFZ_UNSEEN_KERNEL | PFZ_UNSEEN_WAITS : 0U) |
				 (about->figures[PFZ_FIGURE_TRACED] ? PFZ_UNSEEN_KERNEL : 0U);
	bool kernel_unseen = about->figures[PFZ_FIGURE_UNSAMPLED_KERNEL];
	for (uint32_t i = 0; i < profile->events.len; i++) {
		if (profile->events.at[i].kind == PFZ_EVENT_WALL)
			column->wall = i;
		kernel_unseen |= profile->events.at[i].skips_kernel;
	}
	column->unseen_in_others = column->unseen_in_wall | PFZ_UNSEEN_WAITS |
				   (kernel_unseen ? PFZ_UNSEEN_KERNEL : 0U);
}

static unsigned unseen_in(const struct pfz_column *column)
{
	return column->side.event == column->wall ? column->unseen_in_wall
						  : column->unseen_in_others;
}

bool pfz_column_fill(struct pfz_column *column, const struct pfz_categories *categories,
		     const struct pfz_profile *profile, bool detailed, struct pfz_error *err)
{
	note_unseen(column, profile);
	AUTO_FREE struct verdict *verdicts = pfz_array(profile->stacks.len, sizeof(*verdicts));
	AUTO(pfz_intern_fini) struct pfz_intern known = { 0 };
	if (!judge_by_frames(categories, profile, verdicts, err) ||
	    !judge_by_matchers(categories, profile, verdicts, err))
		return false;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		uint32_t rule = verdicts[i].rule, node = detailed ? stack->node : PFZ_ROOT;
		node = verdicts[i].depth ? pfz_ancestor(&profile->tree, node, verdicts[i].depth)
					 : node;
		const uint32_t key[] = { rule == PFZ_NONE ? (uint32_t)categories->names.items.len
							  : categories->rules.at[rule].category,
					 node == PFZ_ROOT ? PFZ_NONE
							  : profile->tree.nodes.at[node].key,
					 stack->event, detailed ? stack->thread : 0,
					 pfz_marked_in_kernel(profile, stack) };
		struct pfz_portion empty = { key[0], key[1], { key[2], key[3] }, key[4] };
		uint32_t id = pfz_intern_add(&known, key, sizeof(key));
		if (id == column->portions.len)
			VEC_PUSH(&column->portions, empty);
		column->portions.at[id].sum.samples += stack->samples;
		column->portions.at[id].sum.weight += stack->weight;
	}
	return true;
}

static void add_row(struct pfz_breakdown *breakdown, uint32_t category, uint32_t label)
{
	const struct pfz_intern *names = &breakdown->categories->names;
	struct pfz_breakdown_row row = { category, label, PFZ_TOTAL };
	if (category <= names->items.len)
		row.name = category < names->items.len ? pfz_intern_text(names, category)
						       : PFZ_UNCLASSIFIED;
	row.part = label == PFZ_NONE ? NULL : pfz_intern_text(&breakdown->labels, label);
	pfz_map_put(&breakdown->positions, pfz_pair(category, label),
		    (uint32_t)breakdown->rows.len);
	VEC_PUSH(&breakdown->rows, row);
}

// It runs in two passes. Before there are cells, it makes the row and weighs it. Afterwards it
// fills the cell, if the row was kept.
static void count(struct pfz_breakdown *breakdown, uint32_t category, uint32_t label, size_t column,
		  struct pfz_tally tally)
{
	uint32_t id = pfz_map_get(&breakdown->positions, pfz_pair(category, label));
	if (breakdown->cells) {
		if (id != PFZ_NONE)
			pfz_tally_add(&breakdown->cells[id * breakdown->columns.len + column],
				      tally);
		return;
	}
	if (id == PFZ_NONE)
		add_row(breakdown, category, label);
	struct pfz_breakdown_row *row = &breakdown->rows.at[PFZ_MIN(id, breakdown->rows.len - 1)];
	row->weight = pfz_add_saturating(row->weight, tally.weight);
}

static uint32_t label_of(struct pfz_breakdown *breakdown, const struct pfz_profile *profile,
			 const struct pfz_portion *portion, struct pfz_buf *text)
{
	struct pfz_labeling labeling = pfz_labeling_by(breakdown->by);
	pfz_buf_cut(text, 0);
	if (labeling.thread)
		labeling.thread(text, profile, portion->sum.thread);
	else if (portion->frame != PFZ_NONE)
		labeling.frame(text, profile, portion->frame);
	else
		pfz_buf_puts(text, PFZ_MARK_UNKNOWN);
	return pfz_intern_add(&breakdown->labels, pfz_buf_text(text), text->len);
}

static void count_column(struct pfz_breakdown *breakdown, size_t index)
{
	const struct pfz_column *column = breakdown->columns.at[index];
	uint32_t total = (uint32_t)breakdown->categories->names.items.len + 1;
	AUTO_BUF struct pfz_buf text = { 0 };
	for (size_t i = 0; i < column->portions.len; i++) {
		const struct pfz_portion *portion = &column->portions.at[i];
		if (portion->sum.event != column->side.event)
			continue;
		struct pfz_tally tally = pfz_tally_of(&portion->sum, column->side.by_samples);
		count(breakdown, portion->category, PFZ_NONE, index, tally);
		count(breakdown, total, PFZ_NONE, index, tally);
		if (breakdown->by == PFZ_BY_DEFAULT)
			continue;
		count(breakdown, portion->category,
		      label_of(breakdown, column->side.profile, portion, &text), index, tally);
	}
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

// A category of nothing but waits has no row in a table of CPU time.
static bool is_beside_the_point(const struct pfz_breakdown *breakdown,
				const struct pfz_breakdown_row *row)
{
	unsigned unseen = row->weight ? 0 : PFZ_UNSEEN_WAITS;
	for (size_t i = 0; unseen && i < breakdown->columns.len; i++)
		unseen &= unseen_in(breakdown->columns.at[i]);
	return unseen &&
	       (unseen & pfz_category_asks_for(breakdown->categories, row->category, true));
}

static void choose_rows(struct pfz_breakdown *breakdown, size_t most)
{
	for (uint32_t i = 0; i < breakdown->categories->names.items.len + 2; i++)
		add_row(breakdown, i, PFZ_NONE);
	for (size_t i = 0; i < breakdown->columns.len; i++)
		count_column(breakdown, i);
	VEC_SORT(&breakdown->rows, compare_rows);
	pfz_map_fini(&breakdown->positions);
	uint32_t kept = 0;
	for (size_t i = 0, parts = 0; i < breakdown->rows.len; i++) {
		struct pfz_breakdown_row row = breakdown->rows.at[i];
		parts = row.part ? parts + 1 : 0;
		if (parts > most || is_beside_the_point(breakdown, &row))
			continue;
		pfz_map_put(&breakdown->positions, pfz_pair(row.category, row.label), kept);
		breakdown->rows.at[kept++] = row;
	}
	breakdown->rows.len = kept;
}

// Cells are made only for the rows that stay: there may be as many parts as in all columns
// together.
bool pfz_breakdown_fill(struct pfz_breakdown *breakdown, size_t parts, struct pfz_error *err)
{
	choose_rows(breakdown, parts);
	uint64_t cells = (uint64_t)breakdown->rows.len * breakdown->columns.len;
	if (cells > PFZ_MAX_BREAKDOWN_CELLS)
		return pfz_fail(err, PFZ_LIMIT, "the table is past the limit of %u cells",
				PFZ_MAX_BREAKDOWN_CELLS);
	breakdown->cells = pfz_array(cells, sizeof(*breakdown->cells));
	for (size_t i = 0; i < breakdown->columns.len; i++)
		count_column(breakdown, i);
	return true;
}

bool pfz_breakdown_measured(const struct pfz_breakdown *breakdown,
			    const struct pfz_breakdown_row *row, size_t column)
{
	return pfz_breakdown_cell(breakdown, row, column).weight ||
	       !(pfz_category_asks_for(breakdown->categories, row->category, false) &
		 unseen_in(breakdown->columns.at[column]));
}

void pfz_breakdown_fini(struct pfz_breakdown *breakdown)
{
	free(breakdown->columns.at);
	free(breakdown->rows.at);
	free(breakdown->cells);
	pfz_intern_fini(&breakdown->labels);
	pfz_map_fini(&breakdown->positions);
}
