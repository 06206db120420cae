// Reading the prologue of a 32-bit ARM function that has no table. Much C code there has none, in
// the C library too, and no frame pointer either.
#ifndef PFZ_UNWIND_PROLOGUE_H
#define PFZ_UNWIND_PROLOGUE_H

#include "symbols/binary.h"
#include "unwind/row.h"

// The row for a load address, which for a return address is that of the byte before it.
// False where the code does not show one.
bool pfz_prologue_row(const struct pfz_binary *binary, uint64_t address, bool returns,
		      struct pfz_row *row);
// The row of a function that was interrupted before its frame was whole, or as it returns; false
// anywhere else. Exception tables describe only a function's body, and would be wrong there.
// `symbol` may be NULL.
bool pfz_prologue_edge_row(const struct pfz_binary *binary, const struct pfz_symbol *symbol,
			   uint64_t address, struct pfz_row *row);

#endif
