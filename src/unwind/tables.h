// All the unwind tables of one binary. Once they are open, any thread may use them.
#ifndef PFZ_UNWIND_TABLES_H
#define PFZ_UNWIND_TABLES_H

#include "symbols/binary.h"
#include "symbols/jit.h"
#include "unwind/arch.h"
#include "unwind/cfi.h"

#define PFZ_START_UNKNOWN UINT64_MAX

// The exception tables of 32-bit ARM, which exidx.c reads.
struct pfz_exidx {
	struct cursor index, extra;
	uint64_t index_address, extra_address;
};

// False where there is no entry, or it says that the code cannot be unwound.
// `*start` is set only for an entry that cannot have been merged, and so starts this very function.
bool pfz_exidx_row(const struct pfz_exidx *exidx, uint64_t address, struct pfz_row *row,
		   uint64_t *start);

struct pfz_unwind_tables {
	struct pfz_cfi eh_frame, debug_frame;
	struct pfz_exidx exidx;
};

// They point into `binary`.
void pfz_unwind_tables_open(struct pfz_unwind_tables *tables, const struct pfz_binary *binary);
// A zeroed one is fine.
void pfz_unwind_tables_close(struct pfz_unwind_tables *tables);
// The row for a load address, if there is one. Either way `*start` is where the function starts, or
// PFZ_START_UNKNOWN.
bool pfz_unwind_row(const struct pfz_unwind_tables *tables, uint64_t address, struct pfz_row *row,
		    uint64_t *start);
// The row for an address in a JIT's `code`, which may be NULL, if its jitdump has one.
bool pfz_unwind_jit_row(const struct pfz_arch *arch, const struct pfz_jit *jit,
			const struct pfz_jit_code *code, uint64_t address, struct pfz_row *row);

#endif
