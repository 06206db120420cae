// Aligned columns of figures, beside one column of names that gives way on a narrow terminal.
#ifndef PFZ_VIEW_TABLE_H
#define PFZ_VIEW_TABLE_H

#include "view/terminal.h"

struct pfz_cell {
	size_t start; // of its text
	enum pfz_ink ink;
	bool is_bar;
	double total, self; // of a bar
};

// Set the first two members and leave the rest zero. Cells are added row by row.
struct pfz_table {
	const struct pfz_view_options *options;
	bool names_first; // and not last

	size_t columns;
	double longest_bar; // which fills its column
	VEC(struct pfz_cell) cells;
	struct pfz_buf text;
};

#define AUTO_TABLE AUTO(pfz_table_fini)

void pfz_table_fini(struct pfz_table *table);
// Starts a cell, and returns where to append its text.
struct pfz_buf *pfz_table_cell(struct pfz_table *table, enum pfz_ink ink);
void pfz_table_text(struct pfz_table *table, enum pfz_ink ink, const char *text);
// A cell with a bar for these percentages, if there is a terminal with room for it.
void pfz_table_bar(struct pfz_table *table, double total, double self);
void pfz_table_end_row(struct pfz_table *table);
void pfz_table_write(struct pfz_table *table, struct pfz_buf *out);

#endif
