// How to find a caller's registers at one address, in full. DWARF CFI and ARM's tables both give
// this.
#ifndef PFZ_UNWIND_ROW_H
#define PFZ_UNWIND_ROW_H

#include "base/cursor.h"

#define PFZ_REGISTERS 33    // by DWARF number; higher ones never lead to a caller
#define PFZ_POWERPC_LINK 65 // except this one, which is kept in the last entry

enum pfz_saved_kind {
	PFZ_SAVED_SAME,
	PFZ_SAVED_UNDEFINED,
	PFZ_SAVED_AT_OFFSET,	 // saved at the CFA plus `value`
	PFZ_SAVED_IS_OFFSET,	 // equal to the CFA plus `value`
	PFZ_SAVED_IN_REGISTER,	 // held in register `value`
	PFZ_SAVED_AT_EXPRESSION, // `value` is where in the row's `section` the expression's
				 // length is
	PFZ_SAVED_IS_EXPRESSION,
};

struct pfz_saved {
	enum pfz_saved_kind kind;
	int32_t value;
};

struct pfz_row {
	// The canonical frame address, CFA: the caller's stack pointer. It is an expression, or
	// else `cfa_register` plus the value of `cfa`.
	struct pfz_saved cfa;
	uint32_t cfa_register;
	struct pfz_saved saved[PFZ_REGISTERS];
	uint32_t return_column;
	bool signal; // the address that it restores was interrupted, and is no return address
	struct cursor section;
};

#endif
