// The table of categories, with a column for each bundle.
#include "base/escape.h"
#include "profile/quality.h"
#include "query/breakdown.h"
#include "query/query.h"
#include "view/figures.h"
#include "view/sheet.h"
#include "view/table.h"
#include "view/text_views.h"

#define ROOM_FOR_NAMES 26
#define ROOM_FOR_COLUMN 22

struct column {
	const char *name;
	struct pfz_side side; // with no profile
};

struct grid {
	const struct pfz_view_input *in;
	struct pfz_breakdown breakdown;
	struct column *columns;
};

static void grid_fini(struct grid *grid)
{
	pfz_breakdown_fini(&grid->breakdown);
	free(grid->columns);
}

// The base, if there is one, and then each input.
static const struct pfz_dataset *dataset_of(const struct pfz_view_input *in, size_t column)
{
	const struct pfz_query *query = in->query;
	if (in->base && column-- == 0)
		return &query->sides[PFZ_BEFORE];
	return query->apart.len ? &query->apart.at[column] : &query->sides[PFZ_AFTER];
}

// Base names, where those tell the columns apart.
static void shorten_names(struct column *columns, size_t count)
{
	AUTO(pfz_intern_fini) struct pfz_intern seen = { 0 };
	for (size_t i = 0; i < count; i++) {
		const char *name = pfz_base_name(columns[i].name);
		if (pfz_intern_add(&seen, name, strlen(name)) != i)
			return;
	}
	for (size_t i = 0; i < count; i++)
		columns[i].name = pfz_base_name(columns[i].name);
}

static void keep_top_parts(struct pfz_breakdown *breakdown, size_t most)
{
	size_t kept = 0, parts = 0;
	for (size_t i = 0; i < breakdown->rows.len; i++) {
		parts = breakdown->rows.at[i].part ? parts + 1 : 0;
		if (parts <= most)
			breakdown->rows.at[kept++] = breakdown->rows.at[i];
	}
	breakdown->rows.len = kept;
}

static bool fill_grid(struct grid *grid, struct pfz_error *err)
{
	const struct pfz_view_input *in = grid->in;
	size_t count = PFZ_MAX(in->query->apart.len, 1) + (in->base != NULL);
	grid->breakdown = (struct pfz_breakdown){ &in->query->categories, in->options->by, count };
	grid->columns = pfz_array(count, sizeof(*grid->columns));
	if (!grid->columns)
		return pfz_fail_nomem(err);
	for (size_t i = 0; i < count; i++) {
		const struct pfz_dataset *dataset = dataset_of(in, i);
		AUTO_SLICE struct pfz_slice slice = { 0 };
		if (!pfz_query_slice(in->query, dataset, (struct pfz_selection){ 0 },
				     in->options->relative, &slice, err) ||
		    !pfz_breakdown_add(&grid->breakdown, i, &slice.side, err))
			return false;
		slice.side.profile = NULL;
		grid->columns[i] = (struct column){ dataset->name, slice.side };
	}
	shorten_names(grid->columns, count);
	pfz_breakdown_sort(&grid->breakdown);
	keep_top_parts(&grid->breakdown, in->options->top_n);
	return true;
}

static void put_row_names(struct pfz_sheet *sheet, const struct grid *grid,
			  const struct pfz_breakdown_row *row)
{
	pfz_sheet_text(sheet, "category", row->name);
	if (grid->breakdown.by != PFZ_BY_DEFAULT)
		pfz_sheet_text(sheet, "name", row->part);
}

// JSON has an object for each bundle of each row.
static void put_json_rows(struct pfz_sheet *sheet, const struct grid *grid,
			  const struct pfz_breakdown_row *row)
{
	size_t count = sheet->heading ? 1 : grid->breakdown.column_count;
	for (size_t i = 0; i < count; i++) {
		put_row_names(sheet, grid, row);
		pfz_sheet_text(sheet, "bundle", grid->columns[i].name);
		pfz_sheet_share(sheet, NULL, pfz_breakdown_cell(&grid->breakdown, row, i),
				grid->columns[i].side.whole);
		pfz_sheet_end_row(sheet);
	}
}

static void put_csv_row(struct pfz_sheet *sheet, const struct grid *grid,
			const struct pfz_breakdown_row *row)
{
	AUTO_BUF struct pfz_buf prefix = { 0 };
	put_row_names(sheet, grid, row);
	for (size_t i = 0; i < grid->breakdown.column_count; i++) {
		pfz_buf_cut(&prefix, 0);
		pfz_buf_printf(&prefix, "%s ", grid->columns[i].name);
		pfz_sheet_share(sheet, prefix.data, pfz_breakdown_cell(&grid->breakdown, row, i),
				grid->columns[i].side.whole);
	}
	sheet->out->failed |= prefix.failed;
	pfz_sheet_end_row(sheet);
}

static bool put_data(struct pfz_buf *out, const struct grid *grid, struct pfz_error *err)
{
	const struct pfz_breakdown_row *rows = grid->breakdown.rows.at;
	struct pfz_sheet sheet = pfz_sheet_begin(grid->in, out);
	void (*put_row)(struct pfz_sheet *, const struct grid *, const struct pfz_breakdown_row *) =
		sheet.json ? put_json_rows : put_csv_row;
	put_row(&sheet, grid, &rows[0]);
	for (size_t i = 0; i < grid->breakdown.rows.len; i++)
		put_row(&sheet, grid, &rows[i]);
	return pfz_sheet_end(&sheet, err);
}

static void add_headings(struct pfz_table *table, const struct grid *grid, size_t first, size_t end)
{
	pfz_table_text(table, PFZ_INK_BOLD, "Category");
	for (size_t i = first; i < end; i++) {
		AUTO_BUF struct pfz_buf name = { 0 };
		pfz_escape_visible(&name, grid->columns[i].name);
		pfz_put_fitted(pfz_table_cell(table, PFZ_INK_BOLD), table->options,
			       pfz_buf_text(&name), ROOM_FOR_COLUMN - 2);
		table->text.failed |= name.failed;
	}
	if (grid->breakdown.column_count == 1)
		pfz_table_bar(table, 0, 0);
	pfz_table_end_row(table);
}

static void add_row(struct pfz_table *table, const struct grid *grid,
		    const struct pfz_breakdown_row *row, size_t first, size_t end)
{
	bool is_total = row->category > grid->breakdown.categories->names.items.len;
	enum pfz_ink ink = is_total ? PFZ_INK_BOLD : PFZ_INK_PLAIN;
	if (row->part || !row->weight)
		ink = PFZ_INK_FAINT;
	pfz_buf_printf(pfz_table_cell(table, ink), row->part ? "  %s" : "%s",
		       row->part ? row->part : row->name);
	double share = 0;
	for (size_t i = first; i < end; i++) {
		uint64_t weight = pfz_breakdown_cell(&grid->breakdown, row, i).weight;
		struct pfz_buf *cell = pfz_table_cell(table, ink);
		share = pfz_percent(weight, grid->columns[i].side.whole.weight);
		if (grid->columns[i].side.ns_per_weight > 0)
			pfz_put_time(cell, &grid->columns[i].side, weight);
		else
			pfz_put_weight(cell, (double)weight, pfz_view_unit(grid->in));
		pfz_buf_repeat(cell, ' ', (share < 9.95 ? 2U : 1U) + (share < 99.95));
		pfz_put_percent(cell, share, 1);
	}
	if (grid->breakdown.column_count == 1)
		pfz_table_bar(table, is_total ? 0 : share, is_total || row->part ? 0 : share);
}

// Columns that do not fit a terminal go into another table below.
static bool put_text(struct pfz_buf *out, const struct grid *grid, struct pfz_error *err)
{
	const struct pfz_view_options *options = grid->in->options;
	size_t count = grid->breakdown.column_count, across = count;
	if (options->columns)
		across = PFZ_MAX(pfz_room_after(options, ROOM_FOR_NAMES) / ROOM_FOR_COLUMN, 1);
	for (size_t first = 0; first < count; first += across) {
		size_t end = PFZ_MIN(first + across, count);
		AUTO_TABLE struct pfz_table table = { .options = options, .names_first = true };
		add_headings(&table, grid, first, end);
		for (size_t i = 0; i < grid->breakdown.rows.len; i++)
			add_row(&table, grid, &grid->breakdown.rows.at[i], first, end);
		pfz_buf_puts(out, first ? "\n" : "");
		if (!pfz_table_write(&table, out, err))
			return false;
	}
	return true;
}

bool pfz_view_categories(const struct pfz_view_input *in, struct pfz_buf *out,
			 struct pfz_error *err)
{
	AUTO(grid_fini) struct grid grid = { .in = in };
	if (!in->query->categories.rules.len)
		return pfz_fail(err, PFZ_USAGE, "the query has no categories");
	if (!fill_grid(&grid, err))
		return false;
	return in->options->format == PFZ_FORMAT_NATIVE ? put_text(out, &grid, err)
							: put_data(out, &grid, err);
}
