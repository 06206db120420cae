// How to find a caller's registers at one address, in full. DWARF CFI and ARM's tables both give
// this.
#ifndef PFZ_UNWIND_ROW_H
#define PFZ_UNWIND_ROW_H

#include "base/cursor.h"

#define PFZ_REGISTERS 33    // by DWARF number; higher ones never lead to a caller
#define PFZ_POWERPC_LINK 65 // but for this one, which takes the last location

enum pfz_location_kind {
	PFZ_LOCATION_SAME,
	PFZ_LOCATION_UNDEFINED,
	PFZ_LOCATION_AT_OFFSET,	    // saved at the CFA plus `value`
	PFZ_LOCATION_IS_OFFSET,	    // equal to the CFA plus `value`
	PFZ_LOCATION_IN_REGISTER,   // held in register `value`
	PFZ_LOCATION_AT_EXPRESSION, // `value` is where in the row's `section` the expression's
				    // length is
	PFZ_LOCATION_IS_EXPRESSION,
};

struct pfz_location {
	enum pfz_location_kind kind;
	int32_t value;
};

struct pfz_row {
	// The canonical frame address, CFA: the caller's stack pointer. It is an expression, or
	// else `cfa_register` plus the value of `cfa`.
	struct pfz_location cfa;
	uint32_t cfa_register;
	struct pfz_location locations[PFZ_REGISTERS];
	uint32_t return_column;
	bool signal; // the address that it restores was interrupted, and is no return address
	struct cursor section;
};

#endif
