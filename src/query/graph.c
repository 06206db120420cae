// The calls among the top functions. All others are spliced out, so an edge may skip frames.
#include "query/histogram.h"

#include "query/walk.h"

struct tracer {
	struct pfz_graph *graph;
	uint32_t *bins;	    // by label: the index of its bin plus one, or 0 if it is spliced out
	struct pfz_map ids; // of the edges, by caller and callee
	VEC(uint32_t) path; // the bins of the shown functions above the walk
	uint64_t met;	    // the weight that the walk has passed
};

static void tracer_fini(struct tracer *tracer)
{
	free(tracer->bins);
	pfz_map_fini(&tracer->ids);
	free(tracer->path.at);
}

// As in a histogram, an edge's weight is what the walk meets while the edge is open.
static void cross_edge(struct tracer *tracer, uint32_t caller, uint32_t callee, bool leaving)
{
	struct pfz_graph *graph = tracer->graph;
	uint32_t id = pfz_map_get(&tracer->ids, pfz_pair(caller, callee));
	if (id == PFZ_NONE) {
		id = (uint32_t)graph->edges.len;
		VEC_PUSH(&graph->edges, (struct pfz_edge){ caller, callee });
		pfz_map_put(&tracer->ids, pfz_pair(caller, callee), id);
	}
	struct pfz_edge *edge = &graph->edges.at[id];
	if (leaving && --edge->open == 0)
		edge->weight += tracer->met;
	if (!leaving && edge->open++ == 0)
		edge->weight -= tracer->met;
}

static void trace_edges(struct pfz_graph *graph)
{
	const struct pfz_calltree *tree = &graph->nodes.tree;
	AUTO(tracer_fini) struct tracer tracer = { .graph = graph };
	tracer.bins = pfz_array(tree->labels.items.len, sizeof(*tracer.bins));
	AUTO_WALK struct pfz_walk walk = pfz_walk_of(&tree->trie, NULL, NULL);
	for (uint32_t i = 0; i < graph->nodes.bins.len; i++)
		tracer.bins[graph->nodes.bins.at[i].label] = i + 1;
	while (pfz_walk_next(&walk)) {
		uint32_t bin = tracer.bins[tree->trie.nodes.at[walk.node].key] - 1;
		if (bin != PFZ_NONE) {
			tracer.path.len -= walk.leaving && tracer.path.len;
			if (tracer.path.len)
				cross_edge(&tracer, tracer.path.at[tracer.path.len - 1], bin,
					   walk.leaving);
			if (!walk.leaving)
				VEC_PUSH(&tracer.path, bin);
		}
		if (!walk.leaving)
			tracer.met += pfz_calltree_self(tree, walk.node)->weight;
	}
}

static int compare_edges(const void *left, const void *right)
{
	const struct pfz_edge *a = left, *b = right;
	return PFZ_COMPARE(pfz_pair(a->caller, a->callee), pfz_pair(b->caller, b->callee));
}

bool pfz_graph_build(struct pfz_graph *graph, const struct pfz_side *side,
		     struct pfz_labeling labeling, size_t count, enum pfz_order order,
		     const char *pinned, struct pfz_error *err)
{
	if (!pfz_histogram_build(&graph->nodes, side, 1, labeling, err))
		return false;
	pfz_histogram_sort(&graph->nodes, order);
	struct pfz_bin *bins = graph->nodes.bins.at;
	size_t kept = 0, others = 0;
	for (size_t i = 0; i < graph->nodes.bins.len; i++)
		if ((pinned && strcmp(bins[i].name, pinned) == 0) || others++ < count)
			bins[kept++] = bins[i];
	graph->nodes.bins.len = kept;
	trace_edges(graph);
	VEC_SORT(&graph->edges, compare_edges);
	return true;
}

void pfz_graph_fini(struct pfz_graph *graph)
{
	pfz_histogram_fini(&graph->nodes);
	free(graph->edges.at);
	*graph = (struct pfz_graph){ 0 };
}
