// The total and self weight of each label. A label counts once for a stack, however it recurses.
#ifndef PFZ_QUERY_HISTOGRAM_H
#define PFZ_QUERY_HISTOGRAM_H

#include "query/calltree.h"
#include "query/significance.h"

struct pfz_bin {
	const char *name; // the tree's own text
	uint32_t label;
	struct pfz_tally total[PFZ_SIDES], self[PFZ_SIDES];
	double rank; // what it was last sorted by
};

struct pfz_histogram {
	struct pfz_calltree tree;
	VEC(struct pfz_bin) bins;
};

#define AUTO_HISTOGRAM AUTO(pfz_histogram_fini)

// `histogram` starts zeroed, and is safe to release whatever happens. The bins are in no order.
bool pfz_histogram_build(struct pfz_histogram *histogram, const struct pfz_side *sides,
			 size_t side_count, struct pfz_labeling labeling, struct pfz_error *err);
void pfz_histogram_fini(struct pfz_histogram *histogram);
// Heaviest first; by total unless `order` says otherwise.
void pfz_histogram_sort(struct pfz_histogram *histogram, enum pfz_order order);
// Largest change first, and significant ones before all others. The default takes total or self,
// whichever changed more.
void pfz_histogram_sort_changes(struct pfz_histogram *histogram, enum pfz_order order,
				const struct pfz_comparison *comparison);

// Drops the bins of functions that only pass their weight on to one callee, until `wanted` bins are
// kept. `profile` is the newer side's. Returns how many were dropped.
size_t pfz_histogram_drop_chains(struct pfz_histogram *histogram, const struct pfz_profile *profile,
				 size_t wanted);

// Each bin is tested twice: for its total and for its self weight.
static inline size_t pfz_histogram_tests(const struct pfz_histogram *histogram)
{
	return 2 * histogram->bins.len;
}

#endif
