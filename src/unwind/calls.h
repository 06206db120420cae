// Reading x86-64 code for what a stack without its frame pointer does not tell: how large a frame
// is, and where a return address was called from. These look for the few byte patterns that
// compilers use, and decode nothing else, so what they say is evidence to be checked.
#ifndef PFZ_UNWIND_CALLS_H
#define PFZ_UNWIND_CALLS_H

#include "symbols/binary.h"
#include "unwind/tables.h"

enum pfz_call_kind {
	PFZ_CALL_NONE, // no call ends at the address, so it is no return address
	PFZ_CALL_DIRECT,
	PFZ_CALL_INDIRECT,
};

// All addresses are load addresses. `*target` is set for a direct call.
enum pfz_call_kind pfz_call_before(const struct pfz_elf *elf, uint64_t address, uint64_t *target);
// Whether the function at `from` has a jump to `to`, as for a tail call.
bool pfz_function_jumps_to(const struct pfz_elf *elf, const struct pfz_unwind_tables *tables,
			   uint64_t from, uint64_t to);
// The bytes that the function at `start` has reserved for its variables when it reaches `address`.
// False if that depends on run time, as with alloca(), or it keeps no frame pointer.
bool pfz_function_reserves(const struct pfz_elf *elf, uint64_t start, uint64_t address,
			   uint64_t *bytes);

#endif
