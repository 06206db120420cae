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

// The calls among the top functions. All others are spliced out, so an edge may skip frames.
struct pfz_edge {
	uint32_t caller, callee; // indexes of bins
	uint64_t weight;	 // of the stacks that hold it, each counted once
	uint32_t open;		 // how often it is on the path of the walk
};

struct pfz_graph {
	struct pfz_histogram nodes; // heaviest first
	VEC(struct pfz_edge) edges; // by caller, then callee
};

#define AUTO_GRAPH AUTO(pfz_graph_fini)

// `graph` starts zeroed, and is safe to release whatever happens. The function called `pinned`, if
// any, is there besides the top `count`.
bool pfz_graph_build(struct pfz_graph *graph, const struct pfz_side *side,
		     struct pfz_labeling labeling, size_t count, enum pfz_order order,
		     const char *pinned, struct pfz_error *err);
void pfz_graph_fini(struct pfz_graph *graph);

#endif
