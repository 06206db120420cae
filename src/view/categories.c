// The table of categories, with a column for each bundle.
#include "base/escape.h"
#include "profile/quality.h"
#include "view/figures.h"
#include "view/sheet.h"
#include "view/table.h"
#include "view/text_views.h"

#define ROOM_FOR_NAMES 26
#define ROOM_FOR_COLUMN 22

struct grid {
	const struct pfz_view_input *in;
	const struct pfz_breakdown *breakdown;
	bool base_names; // they tell the columns apart
};

static const struct pfz_side *side_of(const struct grid *grid, size_t column)
{
	return &grid->breakdown->columns.at[column]->side;
}

static const char *name_of(const struct grid *grid, size_t column)
{
	const char *name = side_of(grid, column)->name;
	return grid->base_names ? pfz_base_name(name) : name;
}

static void put_row_names(struct pfz_sheet *sheet, const struct grid *grid,
			  const struct pfz_breakdown_row *row)
{
	pfz_sheet_text(sheet, "category", row->name);
	if (grid->breakdown->by != PFZ_BY_DEFAULT)
		pfz_sheet_text(sheet, "name", row->part);
}

// JSON has an object for each bundle of each row.
static void put_json_rows(struct pfz_sheet *sheet, const struct grid *grid,
			  const struct pfz_breakdown_row *row)
{
	size_t count = sheet->heading ? 1 : grid->breakdown->columns.len;
	for (size_t i = 0; i < count; i++) {
		put_row_names(sheet, grid, row);
		pfz_sheet_text(sheet, "bundle", name_of(grid, i));
		pfz_sheet_share(sheet, NULL, pfz_breakdown_cell(grid->breakdown, row, i),
				side_of(grid, i)->whole);
		pfz_sheet_flag(sheet, "measured", pfz_breakdown_measured(grid->breakdown, row, i));
		pfz_sheet_end_row(sheet);
	}
}

static void put_csv_row(struct pfz_sheet *sheet, const struct grid *grid,
			const struct pfz_breakdown_row *row)
{
	AUTO_BUF struct pfz_buf prefix = { 0 };
	put_row_names(sheet, grid, row);
	for (size_t i = 0; i < grid->breakdown->columns.len; i++) {
		pfz_buf_cut(&prefix, 0);
		pfz_buf_printf(&prefix, "%s ", name_of(grid, i));
		pfz_sheet_share(sheet, prefix.data, pfz_breakdown_cell(grid->breakdown, row, i),
				side_of(grid, i)->whole);
	}
	// These come last, for readers that count columns.
	for (size_t i = 0; i < grid->breakdown->columns.len; i++) {
		pfz_buf_cut(&prefix, 0);
		pfz_buf_printf(&prefix, "%s measured", name_of(grid, i));
		pfz_sheet_flag(sheet, pfz_buf_text(&prefix),
			       pfz_breakdown_measured(grid->breakdown, row, i));
	}
	pfz_sheet_end_row(sheet);
}

static bool put_data(struct pfz_buf *out, const struct grid *grid, struct pfz_error *err)
{
	const struct pfz_breakdown_row *rows = grid->breakdown->rows.at;
	struct pfz_sheet sheet = pfz_sheet_begin(grid->in, out);
	void (*put_row)(struct pfz_sheet *, const struct grid *, const struct pfz_breakdown_row *) =
		sheet.is_json ? put_json_rows : put_csv_row;
	put_row(&sheet, grid, &rows[0]);
	for (size_t i = 0; i < grid->breakdown->rows.len; i++)
		put_row(&sheet, grid, &rows[i]);
	return pfz_sheet_end(&sheet, err);
}

static void add_headings(struct pfz_table *table, const struct grid *grid, size_t first, size_t end)
{
	pfz_table_text(table, PFZ_INK_BOLD, "Category");
	for (size_t i = first; i < end; i++) {
		AUTO_BUF struct pfz_buf name = { 0 };
		pfz_escape_visible(&name, name_of(grid, i));
		pfz_put_fitted(pfz_table_cell(table, PFZ_INK_BOLD), table->options,
			       pfz_buf_text(&name), ROOM_FOR_COLUMN - 2);
	}
	if (grid->breakdown->columns.len == 1)
		pfz_table_bar(table, 0, 0);
	pfz_table_end_row(table);
}

static void add_row(struct pfz_table *table, const struct grid *grid,
		    const struct pfz_breakdown_row *row, size_t first, size_t end)
{
	bool is_total = row->category > grid->breakdown->categories->names.items.len;
	enum pfz_ink ink = is_total ? PFZ_INK_BOLD : PFZ_INK_PLAIN;
	if (row->part || !row->weight)
		ink = PFZ_INK_FAINT;
	pfz_buf_printf(pfz_table_cell(table, ink), row->part ? "  %s" : "%s",
		       row->part ? row->part : row->name);
	double share = 0;
	for (size_t i = first; i < end; i++) {
		uint64_t weight = pfz_breakdown_cell(grid->breakdown, row, i).weight;
		struct pfz_buf *cell = pfz_table_cell(table, ink);
		share = pfz_percent(weight, side_of(grid, i)->whole.weight);
		if (!pfz_breakdown_measured(grid->breakdown, row, i)) {
			pfz_buf_puts(cell, "not measured");
			continue;
		}
		if (side_of(grid, i)->ns_per_weight > 0)
			pfz_put_time(cell, side_of(grid, i), weight);
		else
			pfz_put_weight(cell, (double)weight, pfz_view_unit(grid->in));
		pfz_buf_repeat(cell, ' ', (share < 9.95 ? 2U : 1U) + (share < 99.95));
		pfz_put_percent(cell, share, 1);
	}
	if (grid->breakdown->columns.len == 1)
		pfz_table_bar(table, is_total ? 0 : share, is_total || row->part ? 0 : share);
}

// Columns that do not fit a terminal go into another table below.
static void put_text(struct pfz_buf *out, const struct grid *grid)
{
	const struct pfz_view_options *options = grid->in->options;
	size_t count = grid->breakdown->columns.len, across = count;
	if (options->columns)
		across = PFZ_MAX(pfz_room_after(options, ROOM_FOR_NAMES) / ROOM_FOR_COLUMN, 1);
	for (size_t first = 0; first < count; first += across) {
		size_t end = PFZ_MIN(first + across, count);
		AUTO_TABLE struct pfz_table table = { .options = options, .names_first = true };
		add_headings(&table, grid, first, end);
		for (size_t i = 0; i < grid->breakdown->rows.len; i++)
			add_row(&table, grid, &grid->breakdown->rows.at[i], first, end);
		pfz_buf_puts(out, first ? "\n" : "");
		pfz_table_write(&table, out);
	}
}

bool pfz_view_categories(const struct pfz_view_input *in, struct pfz_buf *out,
			 struct pfz_error *err)
{
	AUTO(pfz_intern_fini) struct pfz_intern seen = { 0 };
	struct grid grid = { in, in->breakdown, true };
	if (!in->breakdown)
		return pfz_fail(err, PFZ_USAGE, "the query has no categories");
	for (size_t i = 0; grid.base_names && i < in->breakdown->columns.len; i++)
		grid.base_names =
			pfz_intern_add(&seen, name_of(&grid, i), strlen(name_of(&grid, i))) == i;
	if (in->options->format != PFZ_FORMAT_NATIVE)
		return put_data(out, &grid, err);
	put_text(out, &grid);
	return true;
}
