// Call trees, plain or compared with a base.
#include "base/span.h"
#include "profile/quality.h"
#include "query/walk.h"
#include "view/figures.h"
#include "view/sheet.h"
#include "view/text_views.h"

// Where indenting in full would take more than this, it starts again every SHORT_INDENT levels.
#define MAX_INDENT_BYTES ((uint64_t)256 << 20)
#define SHORT_INDENT 32
#define ROOM_FOR_NAME 20
#define ROOM_FOR_SHARES 28
#define ROOM_FOR_CHANGES 56
#define ROOM_FOR_OUTCOMES 36

struct row {
	const char *name;
	size_t name_len;
	uint32_t depth; // 0 for a root
	const struct pfz_tally *total, *self;
	bool cut; // it has callees, and none is shown
};

// The figures that end a row, as they were last written.
struct tail {
	struct pfz_buf text;
	enum pfz_ink ink;
	struct row row;
};

struct printer {
	const struct pfz_view_input *in;
	struct pfz_calltree tree;
	bool *shown;	     // by node
	uint64_t name_bytes; // of the rows that are shown
	struct pfz_comparison comparison;
	size_t indent_levels; // after so many, the indent starts again
	struct pfz_buf indent;
	struct tail tails[2]; // of a row with no self weight, and of one with some
	struct pfz_sheet sheet;
	bool significant;
};

static void printer_fini(struct printer *printer)
{
	pfz_calltree_fini(&printer->tree);
	free(printer->shown);
	pfz_buf_fini(&printer->indent);
	pfz_buf_fini(&printer->tails[0].text);
	pfz_buf_fini(&printer->tails[1].text);
}

static bool is_heavy_enough(const struct printer *printer, uint32_t node, double least)
{
	const struct pfz_tally *total = pfz_calltree_total(&printer->tree, node);
	for (size_t side = 0; side < printer->tree.side_count; side++)
		if (100 * (double)total[side].weight >=
		    least * (double)PFZ_MAX(printer->in->sides[side].whole.weight, 1))
			return true;
	return false;
}

// Sums the tree, and marks the nodes that are within `levels` and have a share of `least`.
static void choose_rows(struct printer *printer, unsigned levels, double least)
{
	const struct pfz_trie *trie = &printer->tree.trie;
	pfz_calltree_sum(&printer->tree);
	free(printer->shown);
	printer->shown = pfz_array(trie->nodes.len, sizeof(*printer->shown));
	size_t rows = 0;
	uint64_t indent_bytes = 0;
	printer->name_bytes = 0;
	for (uint32_t node = 1; node < trie->nodes.len; node++) {
		uint32_t depth = trie->nodes.at[node].depth;
		if ((levels && depth > levels) ||
		    (least > 0 && !is_heavy_enough(printer, node, least)))
			continue;
		printer->shown[node] = true;
		indent_bytes += 2 * (uint64_t)depth;
		printer->name_bytes += pfz_calltree_label(&printer->tree, node)->len;
		rows++;
	}
	printer->indent_levels = indent_bytes > MAX_INDENT_BYTES ? SHORT_INDENT : PFZ_MAX_DEPTH + 2;
	if (pfz_compares(printer->in))
		printer->comparison = pfz_comparison_of(printer->in->sides,
							printer->in->options->absolute, 2 * rows);
}

static int heaviest_first(const void *left, const void *right, void *context)
{
	const struct pfz_calltree *tree = context;
	const struct pfz_tally *a = pfz_calltree_total(tree, *(const uint32_t *)left);
	const struct pfz_tally *b = pfz_calltree_total(tree, *(const uint32_t *)right);
	for (size_t side = 0; side < tree->side_count; side++)
		if (a[side].weight != b[side].weight)
			return PFZ_COMPARE(b[side].weight, a[side].weight);
	return pfz_calltree_by_label(left, right, context);
}

static inline bool same_tallies(const struct pfz_tally *a, const struct pfz_tally *b, size_t sides)
{
	for (size_t side = 0; a != b && side < sides; side++)
		if (a[side].weight != b[side].weight || a[side].samples != b[side].samples ||
		    a[side].squares < b[side].squares || a[side].squares > b[side].squares)
			return false;
	return true;
}

// Most rows have the same figures as a row just above, whose text can then be used again. If the
// figures differ, the tail that is returned is empty.
static inline struct tail *tail_for(struct printer *printer, const struct row *row)
{
	struct tail *tail = &printer->tails[row->self->samples > 0];
	size_t sides = printer->tree.side_count;
	if (!tail->row.total || tail->row.cut != row->cut ||
	    !same_tallies(tail->row.total, row->total, sides) ||
	    !same_tallies(tail->row.self, row->self, sides))
		pfz_buf_cut(&tail->text, 0);
	tail->row.total = row->total;
	tail->row.self = row->self;
	tail->row.cut = row->cut;
	return tail;
}

static void put_data_row(struct printer *printer, const struct row *row)
{
	struct pfz_sheet *sheet = &printer->sheet;
	struct tail *tail = tail_for(printer, row);
	pfz_sheet_number(sheet, "depth", row->depth);
	pfz_sheet_text(sheet, "name", row->name);
	size_t start = sheet->out->len;
	if (tail->text.len) {
		pfz_buf_add(sheet->out, tail->text.data, tail->text.len);
	} else {
		pfz_sheet_weights(sheet, printer->in, &printer->comparison, row->total, row->self);
		pfz_sheet_flag(sheet, "cut", row->cut);
		if (!sheet->heading)
			pfz_buf_add(&tail->text, pfz_buf_text(sheet->out) + start,
				    sheet->out->len - start);
	}
	pfz_sheet_end_row(sheet);
}

// A narrow terminal has room for the outcome only.
static bool shows_both_sides(const struct pfz_view_options *options)
{
	return !options->columns || options->columns >= ROOM_FOR_CHANGES + 3 * ROOM_FOR_NAME;
}

// Appends "25% total" or "20.0% -> 25.0% total +5.0", and returns the ink for it.
static enum pfz_ink put_figure(struct printer *printer, struct pfz_buf *out,
			       const struct pfz_tally *part, const char *kind)
{
	const struct pfz_view_input *in = printer->in;
	if (!pfz_compares(in)) {
		pfz_put_percent(out, pfz_percent(part->weight, pfz_shown(in)->whole.weight), 0);
		pfz_buf_puts(out, kind);
		return PFZ_INK_FAINT;
	}
	struct pfz_change change = pfz_compare(&printer->comparison, part);
	if (shows_both_sides(in->options)) {
		pfz_put_compared(out, in, change.before);
		pfz_buf_puts(out, " -> ");
	}
	pfz_put_compared(out, in, change.after);
	pfz_buf_puts(out, kind);
	pfz_buf_putc(out, ' ');
	pfz_put_change(out, in, change);
	printer->significant |= change.significant;
	return pfz_change_ink(change);
}

static enum pfz_ink put_figures(struct printer *printer, struct pfz_buf *out, const struct row *row)
{
	pfz_buf_add(out, " (", 2);
	enum pfz_ink total = put_figure(printer, out, row->total, " total");
	pfz_buf_add(out, ", ", 2);
	enum pfz_ink self = put_figure(printer, out, row->self, " self");
	pfz_buf_putc(out, ')');
	if (!pfz_compares(printer->in) && pfz_shown(printer->in)->ns_per_weight > 0) {
		pfz_buf_putc(out, ' ');
		pfz_put_time(out, pfz_shown(printer->in), row->total->weight);
	}
	if (row->cut)
		pfz_buf_puts(out, " [...]");
	return total == PFZ_INK_FAINT ? self : total;
}

// Says where an indent starts again, and returns the rest of it.
static struct span start_indent(const struct printer *printer, struct pfz_buf *out, uint32_t depth)
{
	size_t levels = depth;
	if (depth >= printer->indent_levels) {
		levels %= printer->indent_levels;
		pfz_buf_printf(out, "+%zu ", depth - levels);
	}
	return (struct span){ printer->indent.data + 2 * (printer->indent_levels - levels),
			      2 * levels + 2 };
}

static void put_terminal_row(struct printer *printer, struct pfz_buf *out, const struct row *row,
			     const struct tail *tail)
{
	const struct pfz_view_options *options = printer->in->options;
	bool hot = pfz_percent(row->self->weight, pfz_shown(printer->in)->whole.weight) >= 5;
	pfz_ink_on(out, options, PFZ_INK_FAINT);
	size_t start = out->len;
	struct span indent = start_indent(printer, out, row->depth);
	pfz_buf_add(out, indent.at, indent.len);
	size_t used = out->len - start + tail->text.len;
	pfz_ink_off(out, options, PFZ_INK_FAINT);
	pfz_ink_on(out, options, hot ? PFZ_INK_BOLD : PFZ_INK_PLAIN);
	pfz_put_fitted(out, options, row->name, pfz_room_after(options, used));
	pfz_ink_off(out, options, hot ? PFZ_INK_BOLD : PFZ_INK_PLAIN);
	pfz_ink_on(out, options, tail->ink);
	pfz_buf_add(out, tail->text.data, tail->text.len);
	pfz_ink_off(out, options, tail->ink);
}

static void put_row(struct printer *printer, struct pfz_buf *out, const struct row *row)
{
	if (printer->in->options->format != PFZ_FORMAT_NATIVE) {
		put_data_row(printer, row);
		return;
	}
	struct tail *tail = tail_for(printer, row);
	if (!tail->text.len)
		tail->ink = put_figures(printer, &tail->text, row);
	if (printer->in->options->columns) {
		put_terminal_row(printer, out, row, tail);
	} else {
		struct span indent = start_indent(printer, out, row->depth);
		size_t len = indent.len + row->name_len + tail->text.len;
		char *room = pfz_buf_room(out, len);
		room = mempcpy(mempcpy(room, indent.at, indent.len), row->name, row->name_len);
		memcpy(room, tail->text.data, tail->text.len);
		out->len += len;
	}
	pfz_buf_putc(out, '\n');
}

static bool put_rows(struct printer *printer, struct pfz_buf *out, struct pfz_error *err)
{
	struct pfz_calltree *tree = &printer->tree;
	AUTO_WALK struct pfz_walk walk = pfz_walk_of(&tree->trie, heaviest_first, tree);
	while (pfz_walk_next(&walk)) {
		if (walk.leaving)
			continue;
		if (!printer->shown[walk.node]) {
			pfz_walk_skip(&walk);
			continue;
		}
		uint32_t child = walk.links[walk.node].child, shown = child;
		while (shown && !printer->shown[shown])
			shown = walk.links[shown].sibling;
		put_row(printer, out,
			&(struct row){ .name = pfz_calltree_label(tree, walk.node)->data,
				       .name_len = pfz_calltree_label(tree, walk.node)->len,
				       .depth = tree->trie.nodes.at[walk.node].depth - 1,
				       .total = pfz_calltree_total(tree, walk.node),
				       .self = pfz_calltree_self(tree, walk.node),
				       .cut = child && !shown });
		if (out->len > PFZ_MAX_VIEW_BYTES)
			return pfz_view_fits(out, 0, err);
	}
	return true;
}

static bool put_text(struct printer *printer, struct pfz_buf *out, struct pfz_error *err)
{
	const struct pfz_view_input *in = printer->in;
	if (in->options->columns) {
		size_t figures = !pfz_compares(in)		 ? ROOM_FOR_SHARES
				 : shows_both_sides(in->options) ? ROOM_FOR_CHANGES
								 : ROOM_FOR_OUTCOMES;
		printer->indent_levels = pfz_room_after(in->options, figures + ROOM_FOR_NAME) / 2;
	}
	for (size_t level = 0; level < printer->indent_levels; level++)
		pfz_buf_add(&printer->indent, ": ", 2);
	pfz_buf_add(&printer->indent, "| ", 2);
	if (!put_rows(printer, out, err))
		return false;
	if (pfz_compares(in))
		pfz_put_legend(out, in, printer->significant);
	return true;
}

static bool put_tree(const struct pfz_view_input *in, enum pfz_extent extent, struct pfz_buf *out,
		     struct pfz_error *err)
{
	static const struct pfz_tally nothing[PFZ_SIDES];
	const struct pfz_view_options *options = in->options;
	AUTO(printer_fini) struct printer printer = { .in = in };
	struct pfz_labeling labeling = pfz_view_labeling(in);
	labeling.extent = extent;
	if (!pfz_calltree_build(&printer.tree, in->sides, in->side_count, labeling, err))
		return false;
	choose_rows(&printer, options->tree_levels, options->tree_min_percent);
	if (options->tree_leaf) {
		pfz_calltree_keep_leaves(&printer.tree, printer.shown);
		choose_rows(&printer, 0, 0);
	}
	if (!options->columns && !pfz_view_fits(out, printer.name_bytes, err))
		return false;
	if (options->format == PFZ_FORMAT_NATIVE)
		return put_text(&printer, out, err);
	printer.sheet = pfz_sheet_begin(in, out);
	put_data_row(&printer, &(struct row){ .total = nothing, .self = nothing });
	bool whole = put_rows(&printer, out, err);
	return pfz_sheet_end(&printer.sheet, err) && whole;
}

bool pfz_view_tree(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	return put_tree(in, PFZ_EXTENT_ALL, out, err);
}

bool pfz_view_inverted_tree(const struct pfz_view_input *in, struct pfz_buf *out,
			    struct pfz_error *err)
{
	return put_tree(in, PFZ_EXTENT_INVERTED, out, err);
}
