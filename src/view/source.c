// The source of the hottest functions, with each line's shares in the margin.
#include "profile/quality.h"
#include "view/figures.h"
#include "view/passages.h"

struct listing {
	const struct pfz_view_input *in;
	struct pfz_buf *out;
};

static void put_share(const struct listing *listing, uint64_t weight)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	if (weight)
		pfz_put_percent(&text, pfz_percent(weight, pfz_shown(listing->in)->whole.weight),
				1);
	pfz_buf_printf(listing->out, "%6s  ", weight ? pfz_buf_text(&text) : ".");
}

static void put_line(void *context, const struct pfz_passage_line *line)
{
	const struct listing *listing = context;
	struct pfz_buf *out = listing->out;
	const struct pfz_view_options *options = listing->in->options;
	enum pfz_ink ink = line->total ? PFZ_INK_BOLD : PFZ_INK_PLAIN;
	if (line->after_gap)
		pfz_buf_printf(out, "%22s\n", "...");
	pfz_ink_on(out, options, ink);
	put_share(listing, line->total);
	put_share(listing, line->self);
	if (line->number)
		pfz_buf_printf(out, "%6u", line->number);
	else
		pfz_buf_printf(out, "%6s", "?");
	pfz_buf_printf(out, "%s%s", *line->text ? "  " : "", line->text);
	pfz_ink_off(out, options, ink);
	pfz_buf_putc(out, '\n');
}

static void put_passage(struct listing *listing, const struct pfz_passage *passage)
{
	const struct pfz_view_options *options = listing->in->options;
	AUTO_BUF struct pfz_buf heading = { 0 }, remark = { 0 };
	const struct pfz_source_file *file =
		pfz_passage_source(passage, listing->in->sources, &remark);
	pfz_buf_printf(&heading, "%s in ", passage->last->function);
	pfz_put_passage_file(&heading, passage, file);
	pfz_buf_puts(&heading, ": ");
	pfz_put_percent(&heading, pfz_percent(passage->self, pfz_shown(listing->in)->whole.weight),
			1);
	pfz_buf_puts(&heading, " self");
	pfz_put_paragraph(listing->out, options, PFZ_INK_BOLD, "", 0, pfz_buf_text(&heading));
	if (remark.len)
		pfz_put_paragraph(listing->out, options, PFZ_INK_CAUTION, "", 0, remark.data);
	pfz_buf_puts(listing->out, " Total    Self    Line\n");
	pfz_passage_walk(passage, file, put_line, listing);
}

static int compare_totals(const void *left, const void *right)
{
	const struct pfz_passage *a = left, *b = right;
	return a->heaviest != b->heaviest ? PFZ_COMPARE(b->heaviest, a->heaviest)
					  : PFZ_COMPARE(a->bins, b->bins);
}

static int compare_selves(const void *left, const void *right)
{
	const struct pfz_passage *a = left, *b = right;
	return a->self != b->self ? PFZ_COMPARE(b->self, a->self) : compare_totals(a, b);
}

bool pfz_view_source(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	AUTO_HOT_LINES struct pfz_hot_lines lines = { 0 };
	AUTO_VEC pfz_passages passages = { 0 };
	if (!pfz_hot_lines_build(&lines, in->sides, 1, err))
		return false;
	pfz_passages_find(&passages, &lines);
	bool by_total = in->options->sort == PFZ_SORT_TOTAL;
	VEC_SORT(&passages, by_total ? compare_totals : compare_selves);
	struct listing listing = { in, out };
	for (size_t i = 0; i < PFZ_MIN(passages.len, in->options->top_n); i++) {
		// Callers are worth showing only where nothing with a line ran by itself.
		if (!by_total && passages.at[0].self && !passages.at[i].self)
			break;
		pfz_buf_puts(out, i ? "\n" : "");
		put_passage(&listing, &passages.at[i]);
	}
	return true;
}
