#include "query/histogram.h"

#include <math.h>

#include "query/walk.h"

// Adds `sum` times `sign`, which is 1 or -1. Unsigned weights wrap, and end up right.
static void add_signed(struct pfz_tally *total, const struct pfz_tally *sum, size_t sides, int sign)
{
	for (size_t side = 0; side < sides; side++)
		pfz_tally_add(&total[side], (struct pfz_tally){ sum[side].weight * (uint64_t)sign,
								sum[side].samples * (uint64_t)sign,
								sum[side].squares * sign });
}

// A label's total is what the walk meets between entering its outermost node and leaving it.
static void fill_bins(const struct pfz_calltree *tree, struct pfz_bin *bins)
{
	AUTO_FREE uint32_t *open = pfz_array(tree->labels.items.len, sizeof(*open));
	AUTO_WALK struct pfz_walk walk = pfz_walk_of(&tree->trie, NULL, NULL);
	struct pfz_tally met[PFZ_SIDES] = { 0 };
	while (pfz_walk_next(&walk)) {
		uint32_t label = tree->trie.nodes.at[walk.node].key;
		if (walk.leaving ? --open[label] == 0 : open[label]++ == 0)
			add_signed(bins[label].total, met, tree->side_count, walk.leaving ? 1 : -1);
		if (walk.leaving || !tree->ending_at.at[walk.node])
			continue;
		add_signed(met, pfz_calltree_self(tree, walk.node), tree->side_count, 1);
		add_signed(bins[label].self, pfz_calltree_self(tree, walk.node), tree->side_count,
			   1);
	}
}

bool pfz_histogram_build(struct pfz_histogram *histogram, const struct pfz_side *sides,
			 size_t side_count, struct pfz_labeling labeling, struct pfz_error *err)
{
	struct pfz_calltree *tree = &histogram->tree;
	if (!pfz_calltree_build(tree, sides, side_count, labeling, err))
		return false;
	struct pfz_bin *bins = histogram->bins.at =
		pfz_array(tree->labels.items.len, sizeof(*bins));
	fill_bins(tree, bins);
	histogram->bins.cap = tree->labels.items.len;
	for (uint32_t label = 0; label < tree->labels.items.len; label++) {
		struct pfz_bin bin = bins[label];
		bin.name = pfz_intern_text(&tree->labels, label);
		bin.label = label;
		if (!pfz_tally_empty(bin.total[PFZ_AFTER]) ||
		    !pfz_tally_empty(bin.total[PFZ_BEFORE]))
			bins[histogram->bins.len++] = bin;
	}
	return true;
}

void pfz_histogram_fini(struct pfz_histogram *histogram)
{
	pfz_calltree_fini(&histogram->tree);
	free(histogram->bins.at);
	*histogram = (struct pfz_histogram){ 0 };
}

static int compare_bins(const void *left, const void *right)
{
	const struct pfz_bin *a = left, *b = right;
	int order = PFZ_COMPARE(b->rank, a->rank);
	order = order ? order : PFZ_COMPARE(b->total[PFZ_AFTER].weight, a->total[PFZ_AFTER].weight);
	order = order ? order : PFZ_COMPARE(b->self[PFZ_AFTER].weight, a->self[PFZ_AFTER].weight);
	return order ? order : strcmp(a->name, b->name);
}

void pfz_histogram_sort(struct pfz_histogram *histogram, enum pfz_order order)
{
	for (size_t i = 0; i < histogram->bins.len; i++) {
		struct pfz_bin *bin = &histogram->bins.at[i];
		bin->rank = order == PFZ_SORT_SELF ? (double)bin->self[PFZ_AFTER].weight : 0;
	}
	VEC_SORT(&histogram->bins, compare_bins);
}

// Grows with the size of the change, and is above zero only for a significant one.
static double rank_of(struct pfz_change change)
{
	double size = fabs(change.after - change.before);
	return change.significant ? size : -1 / (1 + size);
}

void pfz_histogram_sort_changes(struct pfz_histogram *histogram, enum pfz_order order,
				const struct pfz_comparison *comparison)
{
	for (size_t i = 0; i < histogram->bins.len; i++) {
		struct pfz_bin *bin = &histogram->bins.at[i];
		double total = rank_of(pfz_compare(comparison, bin->total));
		double self = rank_of(pfz_compare(comparison, bin->self));
		bin->rank = fmax(order == PFZ_SORT_SELF ? self : total,
				 order == PFZ_SORT_TOTAL ? total : self);
	}
	VEC_SORT(&histogram->bins, compare_bins);
}
