// Go's own function table, .gopclntab, which stripping leaves in place. Go 1.2 and later.
#ifndef PFZ_SYMBOLS_GOLANG_H
#define PFZ_SYMBOLS_GOLANG_H

#include "symbols/elf_file.h"
#include "symbols/table.h"

// Adds the functions of `elf`, which may be NULL. Names point into the file. False when memory runs
// out; a damaged table adds what it can.
bool pfz_golang_load_file(struct pfz_symbols *symbols, const struct pfz_elf *elf);
// The same for the section's bytes. `text` is where Go's code starts, or 0 if that is not known.
bool pfz_golang_load(struct pfz_symbols *symbols, struct cursor table, uint64_t text);

#endif
