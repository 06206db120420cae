// Go's own function table, .gopclntab, which stripping leaves in place. Go 1.2 and later.
#ifndef PFZ_SYMBOLS_GOLANG_H
#define PFZ_SYMBOLS_GOLANG_H

#include "symbols/elf_file.h"
#include "symbols/line_table.h"
#include "symbols/table.h"

// Zeroed, it is empty.
struct pfz_go_table {
	struct cursor bytes;
	uint64_t text; // where Go's code starts, or 0 if the table says so itself
};

// `elf` may be NULL.
struct pfz_go_table pfz_golang_find(const struct pfz_elf *elf);
// The line of a load address, from Go 1.16 on. `*inlined` is set if that is in inlined code.
struct pfz_source_line pfz_golang_line(const struct pfz_go_table *table, uint64_t address,
				       bool *inlined);

// Adds the functions of `elf`, which may be NULL. Names point into the file. A damaged table adds
// what it can.
void pfz_golang_load_file(struct pfz_symbols *symbols, const struct pfz_elf *elf);
// The same for the section's bytes. `text` is where Go's code starts, or 0 if that is not known.
void pfz_golang_load(struct pfz_symbols *symbols, struct cursor table, uint64_t text);

#endif
