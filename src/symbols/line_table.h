// The line table of one unit of DWARF, versions 2 to 5.
// The sequences of code that the linker threw away are left out. Their addresses may lie among
// those of live code, which would get their lines.
#ifndef PFZ_SYMBOLS_LINE_TABLE_H
#define PFZ_SYMBOLS_LINE_TABLE_H

#include "base/cursor.h"
#include "base/vec.h"

struct pfz_source_line {
	const char *path; // or NULL
	uint32_t line;	  // 0 for code that the compiler gave to no line
};

struct pfz_line_sections {
	struct cursor lines, line_strings, strings;
};

// Zeroed, it is empty.
struct pfz_line_table {
	VEC(const char *) folders;
	VEC(struct pfz_line_file) files;
	VEC(struct pfz_line_row) rows;
	VEC(struct pfz_line_sequence) sequences;
	const char *home; // where the compiler ran
};

// Reads the table at `offset`; a damaged one gives what it can. `home` may be NULL.
void pfz_line_table_read(struct pfz_line_table *table, const struct pfz_line_sections *sections,
			 uint64_t offset, const char *home);
void pfz_line_table_fini(struct pfz_line_table *table);
// The path of a file, spelled alike in every unit and freed with the table; or NULL.
const char *pfz_line_table_path(struct pfz_line_table *table, uint64_t file);
struct pfz_source_line pfz_line_table_find(struct pfz_line_table *table, uint64_t address);

#endif
