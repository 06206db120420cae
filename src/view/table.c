#include "view/table.h"

#define GAP 2
#define LEAST_COLUMNS_FOR_BARS 60

void pfz_table_fini(struct pfz_table *table)
{
	free(table->cells.at);
	pfz_buf_fini(&table->text);
}

static void add_cell(struct pfz_table *table, struct pfz_cell cell)
{
	pfz_buf_putc(&table->text, '\0'); // ends the cell before
	cell.start = table->text.len;
	table->longest_bar = PFZ_MAX(table->longest_bar, cell.total);
	VEC_PUSH(&table->cells, cell);
}

struct pfz_buf *pfz_table_cell(struct pfz_table *table, enum pfz_ink ink)
{
	add_cell(table, (struct pfz_cell){ .ink = ink });
	return &table->text;
}

void pfz_table_text(struct pfz_table *table, enum pfz_ink ink, const char *text)
{
	pfz_buf_puts(pfz_table_cell(table, ink), text);
}

void pfz_table_bar(struct pfz_table *table, double total, double self)
{
	if (table->options->columns >= LEAST_COLUMNS_FOR_BARS)
		add_cell(table, (struct pfz_cell){ .is_bar = true, .total = total, .self = self });
}

void pfz_table_end_row(struct pfz_table *table)
{
	if (!table->columns)
		table->columns = table->cells.len;
}

static size_t name_column(const struct pfz_table *table)
{
	return table->names_first ? 0 : table->columns - 1;
}

static void measure(const struct pfz_table *table, size_t *widths)
{
	const struct pfz_view_options *options = table->options;
	size_t bar = options->columns >= 120 ? 20 : 10, used = 0, names = name_column(table);
	for (size_t i = 0; i < table->cells.len; i++) {
		const struct pfz_cell *cell = &table->cells.at[i];
		size_t width = cell->is_bar ? bar : pfz_text_width(table->text.data + cell->start);
		widths[i % table->columns] = PFZ_MAX(widths[i % table->columns], width);
	}
	for (size_t column = 0; column < table->columns; column++)
		used += column == names ? 0 : widths[column] + GAP;
	// Elsewhere nothing is cut, and one very long name does not push every row's figures away.
	widths[names] =
		PFZ_MIN(widths[names], options->columns ? pfz_room_after(options, used) : 100);
}

static void write_cell(const struct pfz_table *table, const struct pfz_cell *cell, size_t width,
		       bool is_name, struct pfz_buf *out)
{
	const char *text = table->text.data + cell->start;
	if (cell->is_bar) {
		double scale = table->longest_bar > 0 ? 100 / table->longest_bar : 0;
		pfz_put_bar(out, table->options, cell->total * scale, cell->self * scale, width);
		return;
	}
	if (!is_name)
		pfz_buf_repeat(out, ' ', width - pfz_text_width(text));
	pfz_ink_on(out, table->options, cell->ink);
	size_t used = pfz_put_fitted(out, table->options, text, width);
	pfz_ink_off(out, table->options, cell->ink);
	if (is_name && used < width && table->names_first)
		pfz_buf_repeat(out, ' ', width - used);
}

void pfz_table_write(struct pfz_table *table, struct pfz_buf *out)
{
	AUTO_FREE size_t *widths = pfz_array(table->columns, sizeof(*widths));
	measure(table, widths);
	for (size_t i = 0; i < table->cells.len; i++) {
		size_t column = i % table->columns;
		write_cell(table, &table->cells.at[i], widths[column], column == name_column(table),
			   out);
		if (column + 1 < table->columns) {
			pfz_buf_repeat(out, ' ', GAP);
			continue;
		}
		while (out->len && out->data[out->len - 1] == ' ')
			pfz_buf_cut(out, out->len - 1);
		pfz_buf_putc(out, '\n');
	}
}
