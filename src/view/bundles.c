// The views of many bundles, each alone: a row for each, and those that differ from the rest.
#include "base/escape.h"
#include "base/grouped.h"
#include "query/outliers.h"
#include "view/figures.h"
#include "view/sheet.h"
#include "view/table.h"
#include "view/text_views.h"

#define WIDEST_ALIGNED_NAME 40

static const struct pfz_member nobody;

static const char *note_of(const struct pfz_member *member)
{
	return member->notes && *member->notes ? member->notes : NULL;
}

// Its name, padded to `width`, and its notes on the same line.
static void put_name(struct pfz_buf *out, const struct pfz_member *member, size_t width)
{
	size_t start = out->len;
	pfz_escape_visible(out, member->name);
	size_t used = pfz_text_width(pfz_buf_text(out) + start);
	AUTO_FREE char *notes = pfz_require_memory(strdup(member->notes));
	for (char *rest = note_of(member) ? notes : NULL, *line; (line = strsep(&rest, "\n"));) {
		pfz_buf_repeat(out, ' ', line == notes ? 2 + width - PFZ_MIN(used, width) : 0);
		pfz_buf_puts(out, line == notes ? "" : "; ");
		pfz_escape_visible(out, line);
	}
}

static void put_bundle_data(struct pfz_sheet *sheet, const struct pfz_view_input *in,
			    const struct pfz_member *member)
{
	const struct pfz_quality *quality = &member->quality;
	pfz_sheet_text(sheet, "bundle", member->name);
	pfz_sheet_text(sheet, "note", note_of(member));
	pfz_sheet_text(sheet, "event", member->event_name);
	pfz_sheet_text(sheet, "unit", member->unit);
	pfz_sheet_number(sheet, "samples", member->all.samples);
	pfz_sheet_number(sheet, "weight", member->all.weight);
	pfz_sheet_percent(sheet, "lost_percent", pfz_lost_percent(quality));
	pfz_sheet_percent(sheet, "truncated_percent",
			  pfz_percent(quality->truncated, quality->samples));
	pfz_sheet_percent(sheet, "unnamed_percent",
			  pfz_percent(quality->unnamed, quality->samples));
	if (in->matcher)
		pfz_sheet_share(sheet, "matched_", member->matched, member->all);
	pfz_sheet_end_row(sheet);
}

static void add_percent(struct pfz_table *table, double percent)
{
	pfz_put_percent(pfz_table_cell(table, percent < 0.05 ? PFZ_INK_FAINT : PFZ_INK_PLAIN),
			percent, 1);
}

static void add_bundle(struct pfz_table *table, const struct pfz_view_input *in,
		       const struct pfz_member *member, size_t width)
{
	const struct pfz_quality *quality = &member->quality;
	if (in->matcher && member->all.weight)
		add_percent(table, pfz_percent(member->matched.weight, member->all.weight));
	else if (in->matcher)
		pfz_table_text(table, PFZ_INK_FAINT, "-");
	pfz_buf_grouped(pfz_table_cell(table, PFZ_INK_PLAIN), member->all.samples);
	add_percent(table, pfz_lost_percent(quality));
	add_percent(table, pfz_percent(quality->truncated, quality->samples));
	add_percent(table, pfz_percent(quality->unnamed, quality->samples));
	put_name(pfz_table_cell(table, PFZ_INK_PLAIN), member, width);
}

bool pfz_view_bundles(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	static const char *const headings[] = { "Matches",   "Samples", "Lost",
						"Truncated", "Unnamed", "Bundle" };
	const struct pfz_members *members = in->members;
	if (in->options->format != PFZ_FORMAT_NATIVE) {
		struct pfz_sheet sheet = pfz_sheet_begin(in, out);
		put_bundle_data(&sheet, in, &nobody);
		for (size_t i = 0; i < members->list.len; i++)
			put_bundle_data(&sheet, in, members->list.at[i]);
		return pfz_sheet_end(&sheet, err);
	}
	AUTO_TABLE struct pfz_table table = { .options = in->options };
	size_t width = 0;
	for (size_t i = 0; i < members->list.len; i++)
		width = PFZ_MAX(width, strnlen(members->list.at[i]->name, WIDEST_ALIGNED_NAME));
	for (size_t i = !in->matcher; i < PFZ_COUNT(headings); i++)
		pfz_table_text(&table, PFZ_INK_BOLD, headings[i]);
	pfz_table_end_row(&table);
	for (size_t i = 0; i < members->list.len; i++)
		add_bundle(&table, in, members->list.at[i], width);
	pfz_table_write(&table, out);
	return true;
}

static void put_deviation_data(struct pfz_sheet *sheet, const struct pfz_deviation *deviation,
			       size_t rank)
{
	pfz_sheet_number(sheet, "rank", rank);
	pfz_sheet_text(sheet, "bundle", deviation->member->name);
	pfz_sheet_text(sheet, "note", note_of(deviation->member));
	pfz_sheet_text(sheet, "name", deviation->function);
	pfz_sheet_text(sheet, "share", deviation->self ? "self" : "total");
	pfz_sheet_percent(sheet, "percent", deviation->share);
	pfz_sheet_percent(sheet, "usual_percent", deviation->usual);
	pfz_sheet_end_row(sheet);
}

static void put_outlier(struct pfz_buf *out, const struct pfz_view_input *in,
			const struct pfz_deviation *deviations, size_t count)
{
	static const char *const headings[] = { "  Here", " Usual", "Share", "Function" };
	AUTO_TABLE struct pfz_table table = { .options = in->options };
	AUTO_BUF struct pfz_buf title = { 0 };
	put_name(&title, deviations->member, 0);
	pfz_buf_putc(out, '\n');
	pfz_put_paragraph(out, in->options, PFZ_INK_BOLD, "", 0, pfz_buf_text(&title));
	for (size_t i = 0; i < PFZ_COUNT(headings); i++)
		pfz_table_text(&table, PFZ_INK_FAINT, headings[i]);
	pfz_table_end_row(&table);
	for (const struct pfz_deviation *at = deviations; at < deviations + count; at++) {
		enum pfz_ink ink = at->share > at->usual ? PFZ_INK_WORSE : PFZ_INK_PLAIN;
		pfz_put_percent(pfz_table_cell(&table, ink), at->share, 1);
		add_percent(&table, at->usual);
		pfz_table_text(&table, PFZ_INK_PLAIN, at->self ? "self" : "total");
		pfz_table_text(&table, PFZ_INK_PLAIN, at->function);
	}
	pfz_table_write(&table, out);
}

// Where the deviations of the member at `start` end.
static size_t end_of_member(const struct pfz_outliers *outliers, size_t start)
{
	size_t end = start;
	while (end < outliers->deviations.len &&
	       outliers->deviations.at[end].member == outliers->deviations.at[start].member)
		end++;
	return end;
}

static bool put_outlier_data(struct pfz_buf *out, const struct pfz_view_input *in,
			     const struct pfz_outliers *outliers, struct pfz_error *err)
{
	struct pfz_sheet sheet = pfz_sheet_begin(in, out);
	put_deviation_data(&sheet, &(struct pfz_deviation){ &nobody }, 0);
	for (size_t start = 0, end, rank = 1; start < outliers->deviations.len;
	     start = end, rank++) {
		end = end_of_member(outliers, start);
		for (size_t i = start; i < end && i - start < in->options->top_n; i++)
			put_deviation_data(&sheet, &outliers->deviations.at[i], rank);
	}
	return pfz_sheet_end(&sheet, err);
}

bool pfz_view_outliers(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	AUTO_OUTLIERS struct pfz_outliers outliers = { 0 };
	if (!pfz_outliers_find(&outliers, in->members, err))
		return false;
	if (in->options->format != PFZ_FORMAT_NATIVE)
		return put_outlier_data(out, in, &outliers, err);
	size_t count = 0;
	for (size_t at = 0; at < outliers.deviations.len; at = end_of_member(&outliers, at))
		count++;
	if (count)
		pfz_buf_grouped(out, count);
	pfz_buf_puts(out, count ? " of " : "None of ");
	pfz_put_counted(out, outliers.compared, "bundle");
	pfz_buf_printf(out, " differ%s from the rest beyond noise.\n", count > 1 ? "" : "s");
	for (size_t start = 0, end; start < outliers.deviations.len; start = end) {
		end = end_of_member(&outliers, start);
		put_outlier(out, in, &outliers.deviations.at[start],
			    PFZ_MIN(end - start, in->options->top_n));
	}
	return true;
}
