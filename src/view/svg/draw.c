// A flame graph as plain SVG. It has no script, for issue trackers would strip it or refuse the
// file.
#include "view/exports.h"

#include <inttypes.h>
#include <math.h>

#include "profile/quality.h"
#include "profile/shorten.h"
#include "view/quote.h"
#include "view/svg/layout.h"

// In pixels.
#define MARGIN 16
#define PAGE_WIDTH (PFZ_SVG_WIDTH + 2 * MARGIN)
#define HEADING_HEIGHT 66
#define ROW_HEIGHT 18
#define TEXT_MARGIN 3
#define CHARACTER_WIDTH 6.63 // of any usual monospaced font at 11 px

#define TITLE_COLUMNS 80
#define TOOLTIP_COLUMNS 500
#define SHADES 16
#define SHORTEST_CLASS 4 // columns, with its ellipsis

// `strength` runs from 0, pale, to 1. Not every program that draws SVG knows hsl().
static void write_fill(struct pfz_buf *out, struct pfz_flame_style style, double strength)
{
	static const int channel_turns[] = { 0, 8, 4 };
	double light = 0.90 - 0.24 * strength, reach = style.saturation / 100 * (1 - light);
	pfz_buf_puts(out, " fill=\"#");
	for (size_t i = 0; i < PFZ_COUNT(channel_turns); i++) {
		double turn = fmod(channel_turns[i] + style.hue / 30, 12);
		double value = light - reach * fmax(-1, fmin(fmin(turn - 3, 9 - turn), 1));
		pfz_buf_printf(out, "%02lx", lround(255 * value));
	}
	pfz_buf_putc(out, '"');
}

// The shade tells neighbours apart, and is the same for a name in every picture.
static void write_kind_fill(struct pfz_buf *out, const struct pfz_flame_function *function)
{
	unsigned hash = 0;
	for (size_t i = 0; i < TOOLTIP_COLUMNS && function->name[i]; i++)
		hash = (hash * 31 + (uint8_t)function->name[i]) % 65521;
	double shade = function->kind == PFZ_FLAME_PROCESS ? 0 : (hash % SHADES) / (SHADES - 1.0);
	struct pfz_flame_style style = pfz_flame_styles[function->kind];
	style.hue += 10 * (0.5 - shade);
	write_fill(out, style, 0.3 + 0.45 * shade);
}

static void write_change_fill(struct pfz_buf *out, struct pfz_change change)
{
	double gap = change.after - change.before;
	if (change.significant)
		write_fill(out, pfz_flame_styles[gap > 0 ? PFZ_FLAME_GREW : PFZ_FLAME_SHRANK],
			   sqrt(fabs(gap) / fmax(change.after, change.before)));
	else
		write_fill(out, pfz_flame_styles[PFZ_FLAME_UNCHANGED], 0.1);
}

static void write_samples(struct pfz_buf *out, uint64_t samples)
{
	pfz_buf_printf(out, "%" PRIu64 " sample%s", samples, samples == 1 ? "" : "s");
}

// In percent: for --absolute, both of the newer side's whole.
static struct pfz_change change_of(const struct pfz_svg_layout *layout,
				   const struct pfz_tally *total)
{
	struct pfz_change change = pfz_compare(&layout->comparison, total);
	if (layout->comparison.absolute) {
		uint64_t whole = layout->comparison.whole[PFZ_AFTER].weight;
		change.before = pfz_percent(total[PFZ_BEFORE].weight, whole);
		change.after = pfz_percent(total[PFZ_AFTER].weight, whole);
	}
	return change;
}

// The first "::" outside brackets, or NULL.
static char *scope_end(char *name)
{
	for (int depth = 0; *name; name++) {
		depth += (strchr("<({", *name) != NULL) - (strchr(">)}", *name) != NULL);
		if (depth == 0 && pfz_starts_with(name, "::"))
			return name;
	}
	return NULL;
}

static void write_scoped(struct pfz_buf *out, char *name, size_t columns)
{
	size_t len = strlen(name);
	for (char *end; len > columns && (end = scope_end(name)); name = end + 2) {
		len -= (size_t)(end + 2 - name);
		if (len + 2 + SHORTEST_CLASS <= columns && !scope_end(end + 2)) {
			*end = '\0';
			pfz_quote_xml(out, name, columns - len - 2);
			pfz_buf_puts(out, "::");
			columns = len;
		}
	}
	pfz_quote_xml(out, name, columns);
}

// Appends, as XML, what says most about `name` in that many columns.
// The end of "a::b<T>::c" says more than its start, and the class more than its arguments. So the
// arguments go first, then the outer scopes, then the end of the class.
static void write_label(struct pfz_buf *out, const char *name, size_t columns)
{
	AUTO_BUF struct pfz_buf bare = { 0 };
	if (strlen(name) > columns && strstr(name, "::"))
		(void)pfz_symbol_shorten(&bare, name, true);
	if (bare.len)
		write_scoped(out, bare.data, columns);
	else
		pfz_quote_xml(out, name, columns);
}

static void write_box(struct pfz_buf *out, const struct pfz_svg_layout *layout,
		      struct pfz_svg_box box)
{
	const struct pfz_flame_function *function = pfz_svg_function(layout, box.node);
	const struct pfz_tally *total = pfz_svg_totals(layout, box.node);
	double x = MARGIN + pfz_svg_pixels(layout, box.start),
	       width = pfz_svg_pixels(layout, total->weight);
	uint32_t depth = layout->flame.tree.nodes.at[box.node].depth;
	uint32_t y = HEADING_HEIGHT + (layout->rows - 1 - depth) * ROW_HEIGHT;

	pfz_buf_puts(out, "<g><title>");
	pfz_quote_xml(out, function->name, TOOLTIP_COLUMNS);
	pfz_buf_puts(out, " (");
	write_samples(out, total->samples);
	pfz_buf_printf(out, ", %.2f%%",
		       pfz_percent(total->weight, pfz_shown(layout->in)->whole.weight));
	struct pfz_change change = { 0 };
	if (pfz_compares(layout->in)) {
		change = change_of(layout, total);
		pfz_buf_printf(out, "; %+.2f from %.2f%%%s", change.after - change.before,
			       change.before, change.significant ? "" : ", within noise");
	}
	pfz_buf_puts(out, *function->module ? ")\n" : ")");
	pfz_quote_xml(out, function->module, TOOLTIP_COLUMNS);
	pfz_buf_printf(out,
		       "</title><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" rx=\"2\"", x,
		       y, width - fmin(width / 4, 0.8), ROW_HEIGHT - 1);
	if (pfz_compares(layout->in))
		write_change_fill(out, change);
	else
		write_kind_fill(out, function);
	pfz_buf_puts(out, "/>");

	size_t columns = (size_t)(fmax(width - 2 * TEXT_MARGIN, 0) / CHARACTER_WIDTH);
	if (columns >= 3) {
		pfz_buf_printf(out, "<text x=\"%.1f\" y=\"%u\">", x + TEXT_MARGIN, y + 12);
		write_label(out, function->name, columns);
		pfz_buf_puts(out, "</text>");
	}
	pfz_buf_puts(out, "</g>\n");
}

// From the right edge leftwards, and only where there are colours to tell apart.
static void write_legend(struct pfz_buf *out, const struct pfz_svg_layout *layout)
{
	unsigned used = 0;
	for (size_t i = 0; i < layout->boxes.len; i++)
		used |= 1U << pfz_svg_function(layout, layout->boxes.at[i].node)->kind;
	used &= ~(1U << PFZ_FLAME_PROCESS);
	if (pfz_compares(layout->in))
		used = 1U << PFZ_FLAME_GREW | 1U << PFZ_FLAME_SHRANK | 1U << PFZ_FLAME_UNCHANGED;
	if (__builtin_popcount(used) < 2)
		return;
	double x = PAGE_WIDTH - MARGIN;
	for (unsigned kind = PFZ_FLAME_KINDS; kind-- > 0;) {
		if (!(used >> kind & 1))
			continue;
		struct pfz_flame_style style = pfz_flame_styles[kind];
		x -= CHARACTER_WIDTH * (double)strlen(style.legend);
		pfz_buf_printf(out, "<text x=\"%.0f\" y=\"28\">%s</text>", x, style.legend);
		pfz_buf_printf(out, "<rect x=\"%.0f\" y=\"19\" width=\"10\" height=\"10\" rx=\"2\"",
			       x - 14);
		write_fill(out, style, kind == PFZ_FLAME_UNCHANGED ? 0.1 : 0.6);
		pfz_buf_puts(out, "/>\n");
		x -= 28;
	}
}

// Widths come from the newer side, so what only the older one ran has no box. Rare stacks
// come and go by chance, and do not count.
static double vanished_percent(const struct pfz_svg_layout *layout)
{
	const struct pfz_trie *tree = &layout->flame.tree;
	uint64_t vanished = 0;
	for (uint32_t node = 1; node < tree->nodes.len; node++)
		if (!pfz_svg_totals(layout, node)->weight &&
		    pfz_svg_totals(layout, tree->nodes.at[node].parent)->weight &&
		    pfz_compare(&layout->comparison, pfz_svg_totals(layout, node)).significant)
			vanished += pfz_svg_totals(layout, node)[PFZ_BEFORE].weight;
	return pfz_percent(vanished, layout->in->sides[PFZ_BEFORE].whole.weight);
}

static void write_heading(struct pfz_buf *out, const struct pfz_svg_layout *layout)
{
	const struct pfz_view_input *in = layout->in;
	const struct pfz_tally *whole = pfz_svg_totals(layout, PFZ_ROOT);
	const char *event = pfz_text(pfz_shown(in)->profile, pfz_shown_event(in)->name);
	pfz_buf_printf(out,
		       "<g font-family=\"Inter,system-ui,Helvetica,Arial,sans-serif\">\n"
		       "<text x=\"%d\" y=\"29\" font-size=\"16\" font-weight=\"bold\">",
		       MARGIN);
	pfz_quote_xml(out, in->title, TITLE_COLUMNS);
	pfz_buf_printf(out, "</text>\n<text x=\"%d\" y=\"49\" font-size=\"12\" fill=\"#5f6878\">",
		       MARGIN);
	write_samples(out, whole->samples);
	if (pfz_compares(in))
		pfz_buf_printf(out, " against %" PRIu64, whole[PFZ_BEFORE].samples);
	if (strcmp(event, "samples") != 0) {
		pfz_buf_puts(out, " · ");
		pfz_quote_xml(out, event, TITLE_COLUMNS / 2);
	}
	if (in->matcher) {
		pfz_buf_puts(out, " · matching ");
		pfz_quote_xml(out, in->matcher, TITLE_COLUMNS);
	}
	double vanished = pfz_compares(in) ? vanished_percent(layout) : 0;
	if (vanished > 0)
		pfz_buf_printf(out, " · %.1f%% of the older profile is in stacks that are gone",
			       vanished);
	if (layout->too_deep)
		pfz_buf_printf(out, " · only the outer %" PRIu32 " frames are drawn", layout->rows);
	pfz_buf_puts(out, "</text>\n</g>\n");
}

bool pfz_view_flamegraph(const struct pfz_view_input *in, struct pfz_buf *out,
			 struct pfz_error *err)
{
	AUTO(pfz_svg_layout_fini) struct pfz_svg_layout layout = { 0 };
	if (in->options->path &&
	    (pfz_ends_with(in->options->path, ".png") || pfz_ends_with(in->options->path, ".pdf") ||
	     pfz_ends_with(in->options->path, ".jpg"))) {
		pfz_error_set(err, PFZ_USAGE, "--flamegraph writes only SVG");
		return pfz_hint(err, "give it a name that ends in .svg");
	}
	if (!pfz_svg_lay_out(&layout, in, err))
		return false;

	uint32_t height = HEADING_HEIGHT + layout.rows * ROW_HEIGHT + MARGIN;
	pfz_buf_printf(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\"\n"
		" font-family=\"Menlo,Consolas,'DejaVu Sans Mono',monospace\" font-size=\"11\" fill=\"#1b1f27\">\n"
		"<style>g:hover>rect{stroke:#1b1f27}</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		PAGE_WIDTH, height, PAGE_WIDTH, height);
	write_heading(out, &layout);
	write_legend(out, &layout);
	for (size_t i = 0; i < layout.boxes.len; i++)
		write_box(out, &layout, layout.boxes.at[i]);
	pfz_buf_puts(out, "</svg>\n");
	return true;
}
