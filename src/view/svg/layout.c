#include "view/svg/layout.h"

#define NARROWEST 0.5 // pixels
#define VISIBLE 12    // pixels in all, for a row to be worth its height
#define SPARE_ROWS 8  // that are drawn above the last such row

void pfz_svg_layout_fini(struct pfz_svg_layout *layout)
{
	pfz_flame_fini(&layout->flame);
	free(layout->totals);
	free(layout->boxes.at);
}

static void add_side(struct pfz_svg_layout *layout, size_t side, const uint32_t *leaves)
{
	const struct pfz_profile *profile = layout->in->sides[side].profile;
	for (size_t i = 0; i < profile->stacks.len; i++)
		if (leaves[i] != PFZ_NONE)
			pfz_tally_add(&pfz_svg_totals(layout, leaves[i])[side],
				      pfz_tally_of(&profile->stacks.at[i],
						   pfz_shown(layout->in)->by_samples));
	const struct pfz_trie *tree = &layout->flame.tree;
	for (uint32_t node = (uint32_t)tree->nodes.len - 1; node > PFZ_ROOT; node--)
		pfz_tally_add(&pfz_svg_totals(layout, tree->nodes.at[node].parent)[side],
			      pfz_svg_totals(layout, node)[side]);
}

static bool measure(struct pfz_svg_layout *layout, struct pfz_error *err)
{
	const struct pfz_view_input *in = layout->in;
	AUTO_FREE uint32_t *after = pfz_flame_add(&layout->flame, pfz_shown(in)->profile,
						  pfz_shown(in)->event, in->options->threads, err);
	AUTO_FREE uint32_t *before = NULL;
	if (after && pfz_compares(in))
		before = pfz_flame_add(&layout->flame, in->sides[PFZ_BEFORE].profile,
				       in->sides[PFZ_BEFORE].event, in->options->threads, err);
	if (!after || (pfz_compares(in) && !before))
		return false;
	layout->totals =
		pfz_array(layout->flame.tree.nodes.len * in->side_count, sizeof(struct pfz_tally));
	add_side(layout, PFZ_AFTER, after);
	if (before)
		add_side(layout, PFZ_BEFORE, before);
	return true;
}

// Row by row, and among siblings the heaviest first.
static int compare_boxes(const void *left, const void *right, void *context)
{
	const struct pfz_svg_layout *layout = context;
	const struct pfz_node *nodes = layout->flame.tree.nodes.at;
	uint32_t a = ((const struct pfz_svg_box *)left)->node,
		 b = ((const struct pfz_svg_box *)right)->node;
	int order = PFZ_COMPARE(nodes[a].depth, nodes[b].depth);
	if (!order)
		order = PFZ_COMPARE(pfz_svg_totals(layout, b)->weight,
				    pfz_svg_totals(layout, a)->weight);
	return order ? order
		     : strcmp(pfz_svg_function(layout, a)->name, pfz_svg_function(layout, b)->name);
}

// One rare deep stack must not fill the picture with blank rows.
static uint32_t count_rows(const struct pfz_svg_layout *layout)
{
	const struct pfz_trie *tree = &layout->flame.tree;
	double widths[PFZ_SVG_MAX_ROWS] = { 0 };
	for (uint32_t node = PFZ_ROOT; node < tree->nodes.len; node++) {
		double width = pfz_svg_pixels(layout, pfz_svg_totals(layout, node)->weight);
		if (width >= NARROWEST && tree->nodes.at[node].depth < PFZ_SVG_MAX_ROWS)
			widths[tree->nodes.at[node].depth] += width;
	}
	uint32_t rows = 0;
	while (rows < PFZ_SVG_MAX_ROWS && widths[rows] >= VISIBLE)
		rows++;
	return PFZ_MIN(rows + SPARE_ROWS, PFZ_SVG_MAX_ROWS);
}

static void arrange_boxes(struct pfz_svg_layout *layout)
{
	const struct pfz_trie *tree = &layout->flame.tree;
	uint32_t most_rows = count_rows(layout);
	for (uint32_t node = PFZ_ROOT; node < tree->nodes.len; node++) {
		uint32_t depth = tree->nodes.at[node].depth;
		if (pfz_svg_pixels(layout, pfz_svg_totals(layout, node)->weight) < NARROWEST)
			continue;
		layout->too_deep |= depth >= most_rows;
		if (depth >= most_rows)
			continue;
		layout->rows = PFZ_MAX(layout->rows, depth + 1);
		VEC_PUSH(&layout->boxes, (struct pfz_svg_box){ .node = node });
	}
	AUTO_FREE uint64_t *next_child = pfz_array(tree->nodes.len, sizeof(*next_child));
	if (layout->boxes.len)
		qsort_r(layout->boxes.at, layout->boxes.len, sizeof(struct pfz_svg_box),
			compare_boxes, layout);
	for (size_t i = 1; i < layout->boxes.len; i++) {
		struct pfz_svg_box *box = &layout->boxes.at[i];
		uint64_t *start = &next_child[tree->nodes.at[box->node].parent];
		next_child[box->node] = box->start = *start;
		*start += pfz_svg_totals(layout, box->node)->weight;
	}
}

bool pfz_svg_lay_out(struct pfz_svg_layout *layout, const struct pfz_view_input *in,
		     struct pfz_error *err)
{
	layout->in = in;
	if (!measure(layout, err))
		return false;
	arrange_boxes(layout);
	if (pfz_compares(in))
		layout->comparison =
			pfz_comparison_of(in->sides, in->options->absolute, layout->boxes.len);
	return true;
}
