// The hottest lines, plain or compared with a base.
#include "view/lines.h"

#include "base/escape.h"
#include "profile/locations.h"
#include "view/sheet.h"
#include "view/terminal.h"
#include "view/text_views.h"

#define WIDEST_LOCATION 40 // a wider one pushes only its own function aside

// The members of a struct pfz_hot_line, between tabs, which no visible text holds.
static void put_label(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id,
		      uint32_t file_number)
{
	const struct pfz_source_location *location = &profile->frames.at[id].location;
	const char *file = pfz_base_name(pfz_text(profile, location->file));
	pfz_label_function(out, profile, id);
	pfz_buf_putc(out, '\t');
	pfz_escape_visible(out, file);
	pfz_buf_putc(out, '\t');
	pfz_put_location(out, profile, id, file_number);
	pfz_buf_printf(out, "\t%u %u", file_number, location->line);
}

static void label_line(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	put_label(out, profile, id, profile->frames.at[id].location.file_number);
}

// A file's number holds only in its own bundle.
static void label_compared_line(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	put_label(out, profile, id, 0);
}

bool pfz_hot_lines_build(struct pfz_hot_lines *lines, const struct pfz_side *sides,
			 size_t side_count, struct pfz_error *err)
{
	struct pfz_histogram *histogram = &lines->histogram;
	struct pfz_labeling labeling = { .frame = side_count > 1 ? label_compared_line
								 : label_line };
	if (!pfz_histogram_build(histogram, sides, side_count, labeling, err))
		return false;
	lines->of_label = pfz_array(histogram->tree.labels.items.len, sizeof(*lines->of_label));
	for (size_t i = 0; i < histogram->bins.len; i++) {
		const struct pfz_bin *bin = &histogram->bins.at[i];
		struct pfz_hot_line *line = &lines->of_label[bin->label];
		char *rest = pfz_arena_copy(&lines->texts, bin->name, strlen(bin->name));
		line->function = strsep(&rest, "\t");
		line->file = strsep(&rest, "\t");
		line->location = strsep(&rest, "\t");
		line->file_number = (uint32_t)strtoul(rest, &rest, 10);
		line->line = (uint32_t)strtoul(rest, NULL, 10);
	}
	return true;
}

void pfz_hot_lines_fini(struct pfz_hot_lines *lines)
{
	pfz_histogram_fini(&lines->histogram);
	free(lines->of_label);
	pfz_arena_fini(&lines->texts);
}

struct table {
	const struct pfz_view_input *in;
	struct pfz_hot_lines lines;
	size_t count; // of the bins that are shown
	struct pfz_comparison comparison;
};

static void table_fini(struct table *table)
{
	pfz_hot_lines_fini(&table->lines);
}

static void put_number_or_null(struct pfz_sheet *sheet, const char *key, uint32_t number)
{
	if (number)
		pfz_sheet_number(sheet, key, number);
	else
		pfz_sheet_text(sheet, key, NULL);
}

static void put_data_row(struct pfz_sheet *sheet, const struct table *table,
			 const struct pfz_bin *bin, const struct pfz_hot_line *line)
{
	pfz_sheet_text(sheet, "place", line->location);
	pfz_sheet_text(sheet, "file", *line->file ? line->file : NULL);
	put_number_or_null(sheet, "file_number", line->file_number);
	put_number_or_null(sheet, "line", line->line);
	pfz_sheet_text(sheet, "function", line->function);
	pfz_sheet_weights(sheet, table->in, &table->comparison, bin->total, bin->self);
	pfz_sheet_end_row(sheet);
}

static bool put_data(struct pfz_buf *out, const struct table *table, struct pfz_error *err)
{
	const struct pfz_bin *bins = table->lines.histogram.bins.at;
	struct pfz_sheet sheet = pfz_sheet_begin(table->in, out);
	put_data_row(&sheet, table, &(struct pfz_bin){ 0 }, &(struct pfz_hot_line){ .file = "" });
	for (size_t i = 0; i < table->count; i++)
		put_data_row(&sheet, table, &bins[i], &table->lines.of_label[bins[i].label]);
	return pfz_sheet_end(&sheet, err);
}

// A text that lives as long as `lines`, with `second` in a column of its own.
static const char *side_by_side(struct pfz_hot_lines *lines, const char *first, size_t width,
				const char *second)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	pfz_buf_puts(&text, first);
	pfz_buf_repeat(&text, ' ', width - PFZ_MIN(width, pfz_text_width(first)) + 2);
	pfz_buf_puts(&text, second);
	return pfz_arena_copy(&lines->texts, text.data, text.len);
}

static void put_text(struct pfz_buf *out, struct table *table)
{
	struct pfz_hot_lines *lines = &table->lines;
	struct pfz_bin *bins = lines->histogram.bins.at;
	size_t width = strlen("Line");
	for (size_t i = 0; i < table->count; i++)
		width = PFZ_MAX(width, pfz_text_width(lines->of_label[bins[i].label].location));
	width = PFZ_MIN(width, WIDEST_LOCATION);
	const char *heading = side_by_side(lines, "Line", width, "Function");
	for (size_t i = 0; i < table->count; i++) {
		const struct pfz_hot_line *line = &lines->of_label[bins[i].label];
		bins[i].name = side_by_side(lines, line->location, width, line->function);
	}
	pfz_put_bins(out, table->in, &lines->histogram, &table->comparison, heading);
}

bool pfz_view_lines(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	AUTO(table_fini) struct table table = { in };
	struct pfz_histogram *histogram = &table.lines.histogram;
	if (!pfz_hot_lines_build(&table.lines, in->sides, in->side_count, err))
		return false;
	table.comparison =
		pfz_sort_bins(in, histogram, in->options->sort ? in->options->sort : PFZ_SORT_SELF);
	table.count = PFZ_MIN(histogram->bins.len, in->options->top_n);
	if (in->options->format != PFZ_FORMAT_NATIVE)
		return put_data(out, &table, err);
	put_text(out, &table);
	return true;
}
