// The exception tables of 32-bit ARM: .ARM.exidx, and .ARM.extab for longer entries.
// They describe a function's body, not its prologue, and the linker merges equal neighbours.
#ifndef PFZ_UNWIND_EXIDX_H
#define PFZ_UNWIND_EXIDX_H

#include "unwind/row.h"

struct pfz_exidx {
	struct cursor index, extra;
	uint64_t index_address, extra_address;
};

// False where there is no entry, or it says that the code cannot be unwound.
// `*start` is set only for an entry that cannot have been merged, and so starts this very function.
bool pfz_exidx_row(const struct pfz_exidx *exidx, uint64_t address, struct pfz_row *row,
		   uint64_t *start);

#endif
