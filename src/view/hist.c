// Histograms, plain or compared with a base.
#include "profile/quality.h"
#include "view/figures.h"
#include "view/sheet.h"
#include "view/table.h"
#include "view/text_views.h"

#define LEAST_COLUMNS_FOR_BOTH_SIDES 72

struct rows {
	const struct pfz_view_input *in;
	const struct pfz_histogram *histogram;
	size_t count; // that are shown
	struct pfz_comparison comparison;
	const char *heading; // of the names, or NULL
};

static void put_data_row(struct pfz_sheet *sheet, const struct rows *rows,
			 const struct pfz_bin *bin)
{
	pfz_sheet_text(sheet, "name", bin->name);
	pfz_sheet_weights(sheet, rows->in, &rows->comparison, bin->total, bin->self);
	pfz_sheet_end_row(sheet);
}

static bool put_data(struct pfz_buf *out, const struct rows *rows, struct pfz_error *err)
{
	struct pfz_sheet sheet = pfz_sheet_begin(rows->in, out);
	put_data_row(&sheet, rows, &(struct pfz_bin){ 0 });
	for (size_t i = 0; i < rows->count; i++)
		put_data_row(&sheet, rows, &rows->histogram->bins.at[i]);
	return pfz_sheet_end(&sheet, err);
}

static void add_name_heading(struct pfz_table *table, const struct rows *rows)
{
	const char *word = pfz_grouping_word(table->options->by);
	if (rows->heading)
		pfz_table_text(table, PFZ_INK_BOLD, rows->heading);
	else
		pfz_buf_printf(pfz_table_cell(table, PFZ_INK_BOLD), "%c%s", word[0] - 'a' + 'A',
			       word + 1);
	pfz_table_end_row(table);
}

static void fill_shares(struct pfz_table *table, const struct rows *rows)
{
	const struct pfz_side *side = pfz_shown(rows->in);
	uint64_t whole = side->whole.weight;
	pfz_table_text(table, PFZ_INK_BOLD, " Total");
	pfz_table_text(table, PFZ_INK_BOLD, "  Self");
	if (side->ns_per_weight > 0) {
		pfz_table_text(table, PFZ_INK_BOLD, "Total time");
		pfz_table_text(table, PFZ_INK_BOLD, "Self time");
	}
	pfz_table_bar(table, 0, 0);
	add_name_heading(table, rows);
	for (size_t i = 0; i < rows->count; i++) {
		const struct pfz_bin *bin = &rows->histogram->bins.at[i];
		double total = pfz_percent(bin->total[PFZ_AFTER].weight, whole);
		double self = pfz_percent(bin->self[PFZ_AFTER].weight, whole);
		pfz_put_percent(pfz_table_cell(table, PFZ_INK_PLAIN), total, 1);
		pfz_put_percent(pfz_table_cell(table, self < 0.05 ? PFZ_INK_FAINT : PFZ_INK_PLAIN),
				self, 1);
		if (side->ns_per_weight > 0) {
			pfz_put_time(pfz_table_cell(table, PFZ_INK_PLAIN), side,
				     bin->total[PFZ_AFTER].weight);
			pfz_put_time(pfz_table_cell(table, PFZ_INK_PLAIN), side,
				     bin->self[PFZ_AFTER].weight);
		}
		pfz_table_bar(table, total, self);
		pfz_table_text(table, PFZ_INK_PLAIN, bin->name);
	}
}

static bool shows_both_sides(const struct pfz_view_options *options)
{
	return !options->columns ||
	       options->columns >= LEAST_COLUMNS_FOR_BOTH_SIDES + (options->absolute ? 24 : 0);
}

static void add_change_headings(struct pfz_table *table, const char *const words[3])
{
	for (size_t i = shows_both_sides(table->options) ? 0 : 2; i < 3; i++)
		pfz_table_text(table, PFZ_INK_BOLD, words[i]);
}

static void add_change(struct pfz_table *table, const struct rows *rows,
		       const struct pfz_tally *part)
{
	struct pfz_change change = pfz_compare(&rows->comparison, part);
	if (shows_both_sides(table->options)) {
		pfz_put_compared(pfz_table_cell(table, PFZ_INK_PLAIN), rows->in, change.before);
		pfz_put_compared(pfz_table_cell(table, PFZ_INK_PLAIN), rows->in, change.after);
	}
	pfz_put_change(pfz_table_cell(table, pfz_change_ink(change)), rows->in, change);
	if (change.significant)
		pfz_buf_putc(&table->text, ' '); // in place of the mark
}

static void fill_changes(struct pfz_table *table, const struct rows *rows)
{
	add_change_headings(table, (const char *const[]){ "Total", "Total", "Total " });
	add_change_headings(table, (const char *const[]){ "Self", "Self", "Self " });
	pfz_table_text(table, PFZ_INK_PLAIN, "");
	pfz_table_end_row(table);
	for (int twice = 0; twice < 2; twice++)
		add_change_headings(table, (const char *const[]){ "before", "after", "change " });
	add_name_heading(table, rows);
	for (size_t i = 0; i < rows->count; i++) {
		const struct pfz_bin *bin = &rows->histogram->bins.at[i];
		add_change(table, rows, bin->total);
		add_change(table, rows, bin->self);
		pfz_table_text(table, PFZ_INK_PLAIN, bin->name);
	}
}

static bool any_significant(const struct rows *rows)
{
	for (size_t i = 0; i < rows->histogram->bins.len; i++) {
		const struct pfz_bin *bin = &rows->histogram->bins.at[i];
		if (pfz_compare(&rows->comparison, bin->total).significant ||
		    pfz_compare(&rows->comparison, bin->self).significant)
			return true;
	}
	return false;
}

static void put_text(struct pfz_buf *out, const struct rows *rows)
{
	const struct pfz_view_input *in = rows->in;
	AUTO_TABLE struct pfz_table table = { .options = in->options };
	if (!rows->count)
		return;
	if (pfz_compares(in))
		fill_changes(&table, rows);
	else
		fill_shares(&table, rows);
	pfz_table_write(&table, out);
	if (pfz_compares(in))
		pfz_put_legend(out, in, any_significant(rows));
}

struct pfz_comparison pfz_sort_bins(const struct pfz_view_input *in,
				    struct pfz_histogram *histogram, enum pfz_order order)
{
	struct pfz_comparison comparison = { 0 };
	if (pfz_compares(in)) {
		comparison = pfz_comparison_of(in->sides, in->options->absolute,
					       pfz_histogram_tests(histogram));
		pfz_histogram_sort_changes(histogram, order, &comparison);
	} else {
		pfz_histogram_sort(histogram, order);
	}
	return comparison;
}

void pfz_put_bins(struct pfz_buf *out, const struct pfz_view_input *in,
		  const struct pfz_histogram *histogram, const struct pfz_comparison *comparison,
		  const char *heading)
{
	struct rows rows = { in, histogram, PFZ_MIN(histogram->bins.len, in->options->top_n),
			     *comparison, heading };
	put_text(out, &rows);
}

static bool is_for_people(const struct pfz_view_input *in)
{
	return in->options->format == PFZ_FORMAT_NATIVE && in->options->top_n != SIZE_MAX;
}

void pfz_busy_input_fini(struct pfz_busy_input *busy)
{
	for (size_t side = 0; side < PFZ_SIDES; side++)
		pfz_profile_free(busy->made[side]);
}

bool pfz_set_idle_aside(struct pfz_busy_input *busy, const struct pfz_view_input *in,
			struct pfz_error *err)
{
	busy->in = *in;
	// Whoever gives a matcher has asked for those very stacks.
	if (!is_for_people(in) || in->matcher || !pfz_event_has_waits(pfz_shown_event(in)))
		return true;
	struct pfz_view_input without = *in;
	for (size_t i = 0; i < in->side_count; i++) {
		struct pfz_side *side = &without.sides[i];
		side->profile = busy->made[i] =
			pfz_select_states(side->profile, PFZ_STATE_IDLE, err);
		if (!side->profile)
			return false;
		side->whole = (struct pfz_tally){ 0 };
		for (size_t j = 0; j < side->profile->stacks.len; j++)
			if (side->profile->stacks.at[j].event == side->event)
				pfz_tally_add(&side->whole,
					      pfz_tally_of(&side->profile->stacks.at[j],
							   side->by_samples));
		// A table of idle threads says more than an empty one.
		if (!side->whole.weight)
			return true;
	}
	busy->idle_percent =
		100 - pfz_percent(pfz_shown(&without)->whole.weight, pfz_shown(in)->whole.weight);
	busy->in = without;
	return true;
}

static void put_left_out(struct pfz_buf *out, const struct pfz_busy_input *busy, size_t functions)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	if (busy->idle_percent > 0)
		pfz_buf_printf(&text, "idle threads (%.0f%%, as --no-idle does)%s",
			       busy->idle_percent, functions ? " and " : "");
	if (functions)
		pfz_buf_printf(&text, "%zu pass-through function%s", functions,
			       functions == 1 ? "" : "s");
	if (!text.len)
		return;
	pfz_buf_puts(&text, "; --top-n 0 shows all");
	pfz_buf_putc(out, '\n');
	pfz_put_paragraph(out, busy->in.options, PFZ_INK_FAINT, "Left out", PFZ_MARGIN, text.data);
}

bool pfz_put_histogram(struct pfz_buf *out, const struct pfz_busy_input *busy,
		       struct pfz_histogram *histogram, enum pfz_order order, struct pfz_error *err)
{
	const struct pfz_view_input *in = &busy->in;
	struct rows rows = { in, histogram, .comparison = pfz_sort_bins(in, histogram, order) };
	// The callers and the callees of a match are short lists, and each row is wanted.
	bool drops = is_for_people(in) && in->options->by <= PFZ_BY_FUNCTION &&
		     in->scope == PFZ_SCOPE_STACKS;
	size_t dropped = drops ? pfz_histogram_drop_chains(histogram, pfz_shown(in)->profile,
							   in->options->top_n)
			       : 0;
	rows.count = PFZ_MIN(histogram->bins.len, in->options->top_n);
	if (in->options->format != PFZ_FORMAT_NATIVE)
		return put_data(out, &rows, err);
	put_text(out, &rows);
	put_left_out(out, busy, dropped);
	return true;
}

bool pfz_view_hist(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	AUTO_BUSY_INPUT struct pfz_busy_input busy = { 0 };
	AUTO_HISTOGRAM struct pfz_histogram histogram = { 0 };
	return pfz_set_idle_aside(&busy, in, err) &&
	       pfz_histogram_build(&histogram, busy.in.sides, in->side_count, pfz_view_labeling(in),
				   err) &&
	       pfz_put_histogram(out, &busy, &histogram, in->options->sort, err);
}

// Whether it grew that much. Weights are judged in percent of the base's whole.
static bool put_growth(struct pfz_buf *out, const struct pfz_view_input *in, const char *name,
		       const char *kind, struct pfz_change change, double points)
{
	bool absolute = in->options->absolute;
	double growth = change.after - change.before;
	if (absolute && change.significant)
		growth *= 100 / (double)in->sides[PFZ_BEFORE].whole.weight;
	// Shares such as 30% and 20% are not exact in binary, and 10 points is not more than 10.
	if (!change.significant || growth <= points + 1e-9)
		return false;
	pfz_buf_printf(out, "  %s: %s %s ", name, kind, absolute ? "weight" : "share");
	pfz_put_compared(out, in, change.before);
	pfz_buf_puts(out, " -> ");
	pfz_put_compared(out, in, change.after);
	pfz_buf_putc(out, '\n');
	return true;
}

bool pfz_put_regressions(struct pfz_buf *out, const struct pfz_view_input *in, double points,
			 struct pfz_error *err)
{
	AUTO_HISTOGRAM struct pfz_histogram histogram = { 0 };
	if (!pfz_histogram_build(&histogram, in->sides, in->side_count,
				 pfz_labeling_by(PFZ_BY_FUNCTION), err))
		return false;
	struct pfz_comparison comparison = pfz_comparison_of(in->sides, in->options->absolute,
							     pfz_histogram_tests(&histogram));
	pfz_histogram_sort_changes(&histogram, PFZ_SORT_DEFAULT, &comparison);
	for (size_t i = 0; i < histogram.bins.len; i++) {
		const struct pfz_bin *bin = &histogram.bins.at[i];
		if (!put_growth(out, in, bin->name, "self", pfz_compare(&comparison, bin->self),
				points))
			put_growth(out, in, bin->name, "total",
				   pfz_compare(&comparison, bin->total), points);
	}
	return true;
}
