// The call graph, in Graphviz's language.
#include <ctype.h>

#include "profile/quality.h"
#include "query/histogram.h"
#include "view/figures.h"
#include "view/text_views.h"

// A longer name runs over several lines: Graphviz cannot lay out a very wide node.
#define LINE_BYTES 120
// Its reader refuses a longer string, but joins "one" + "another".
#define LINES_IN_A_STRING 16

// Graphviz expands backslash escapes and HTML entities in a label.
static void put_name(struct pfz_buf *out, const char *name)
{
	for (size_t used = 0, lines = 0; *name; name++, used++) {
		if (used >= LINE_BYTES && ((uint8_t)*name & 0xc0) != 0x80) {
			pfz_buf_puts(out, ++lines % LINES_IN_A_STRING ? "\\n" : "\\n\" + \"");
			used = 0;
		}
		if (*name == '"' || *name == '\\')
			pfz_buf_putc(out, '\\');
		pfz_buf_putc(out, *name);
		if (*name == '&' && (name[1] == '#' || isalpha((uint8_t)name[1])))
			pfz_buf_puts(out, "amp;");
	}
}

static void put_node(struct pfz_buf *out, size_t id, const struct pfz_bin *bin, uint64_t whole)
{
	double self = pfz_percent(bin->self[PFZ_AFTER].weight, whole);
	pfz_buf_printf(out, "  n%zu [label=\"", id);
	put_name(out, bin->name);
	pfz_buf_puts(out, "\\n");
	pfz_put_percent(out, pfz_percent(bin->total[PFZ_AFTER].weight, whole), 1);
	pfz_buf_puts(out, " total, ");
	pfz_put_percent(out, self, 1);
	// From white to orange, which self weight reaches at half of the whole.
	double heat = PFZ_MIN(self / 50, 1);
	pfz_buf_printf(out, " self\", fillcolor=\"#ff%02x%02x\"];\n", 255 - (unsigned)(heat * 115),
		       255 - (unsigned)(heat * 195));
}

static void put_edge(struct pfz_buf *out, const struct pfz_edge *edge, uint64_t whole)
{
	double share = pfz_percent(edge->weight, whole);
	pfz_buf_printf(out, "  n%u -> n%u [label=\" ", edge->caller, edge->callee);
	pfz_put_percent(out, share, 1);
	pfz_buf_puts(out, "\", penwidth=");
	pfz_put_decimal(out, 1 + share / 25, 1);
	pfz_buf_puts(out, "];\n");
}

bool pfz_view_graph(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	const struct pfz_side *side = pfz_shown(in);
	AUTO_GRAPH struct pfz_graph graph = { 0 };
	if (!pfz_graph_build(&graph, side, pfz_view_labeling(in), in->options->top_n,
			     in->options->sort, in->stand_in, err))
		return false;
	pfz_buf_puts(out, "digraph calls {\n"
			  "  node [shape=box, style=\"filled,rounded\", fontname=\"sans-serif\"];\n"
			  "  edge [color=\"#707070\", fontname=\"sans-serif\", fontsize=11];\n");
	for (size_t i = 0; i < graph.nodes.bins.len; i++)
		put_node(out, i, &graph.nodes.bins.at[i], side->whole.weight);
	for (size_t i = 0; i < graph.edges.len; i++)
		put_edge(out, &graph.edges.at[i], side->whole.weight);
	pfz_buf_puts(out, "}\n");
	return true;
}
