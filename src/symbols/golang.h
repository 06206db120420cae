// Go's own function table, .gopclntab, which stripping leaves in place. Go 1.2 and later.
#ifndef PFZ_SYMBOLS_GOLANG_H
#define PFZ_SYMBOLS_GOLANG_H

#include "symbols/elf_file.h"
#include "symbols/table.h"

// Adds the functions in `table`, the section's bytes. `text` is the address of .text.
// Names point into those bytes. False when memory runs out; a damaged table adds what it can.
bool pfz_golang_load(struct pfz_symbols *symbols, struct cursor table, uint64_t text);

#endif
