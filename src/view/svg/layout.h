// A flame graph as an SVG picture. layout.c decides which frames are wide enough to draw, and where
// they go. draw.c writes them, with their colours and labels.
#ifndef PFZ_VIEW_SVG_LAYOUT_H
#define PFZ_VIEW_SVG_LAYOUT_H

#include "profile/quality.h"
#include "query/significance.h"
#include "view/flame.h"

#define PFZ_SVG_WIDTH 1168 // of the root, in pixels
#define PFZ_SVG_MAX_ROWS 300

struct pfz_svg_box {
	uint32_t node;
	uint64_t start; // the weight to its left
};

struct pfz_svg_layout {
	const struct pfz_view_input *in;
	struct pfz_flame flame;
	struct pfz_tally *totals;      // by node, then side
	VEC(struct pfz_svg_box) boxes; // row by row
	uint32_t rows;
	bool too_deep;
	struct pfz_comparison comparison;
};

// `layout` starts zeroed, and is safe to release whatever happens.
bool pfz_svg_lay_out(struct pfz_svg_layout *layout, const struct pfz_view_input *in,
		     struct pfz_error *err);
void pfz_svg_layout_fini(struct pfz_svg_layout *layout);

static inline struct pfz_tally *pfz_svg_totals(const struct pfz_svg_layout *layout, uint32_t node)
{
	return &layout->totals[node * layout->in->side_count];
}

static inline const struct pfz_flame_function *pfz_svg_function(const struct pfz_svg_layout *layout,
								uint32_t node)
{
	static const struct pfz_flame_function all = { "all", "", PFZ_FLAME_PROCESS };
	const struct pfz_flame *flame = &layout->flame;
	return node == PFZ_ROOT ? &all : &flame->functions.at[flame->tree.nodes.at[node].key];
}

static inline double pfz_svg_pixels(const struct pfz_svg_layout *layout, uint64_t weight)
{
	return PFZ_SVG_WIDTH * pfz_percent(weight, pfz_svg_totals(layout, PFZ_ROOT)->weight) / 100;
}

#endif
