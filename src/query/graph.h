// The calls among the top functions. All others are spliced out, so an edge may skip frames.
#ifndef PFZ_QUERY_GRAPH_H
#define PFZ_QUERY_GRAPH_H

#include "query/histogram.h"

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
