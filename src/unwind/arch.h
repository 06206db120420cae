// What the unwinder must know of an architecture. A new one is a row in arch.c.
#ifndef PFZ_UNWIND_ARCH_H
#define PFZ_UNWIND_ARCH_H

#include "unwind/row.h"

#define PFZ_KEPT 2
#define PFZ_NO_REGISTER 0xff

// Registers are given by their DWARF numbers.
struct pfz_arch {
	const char *name;
	const char *const *spellings; // patterns for what uname says, ended by NULL
	uint16_t machine;	      // in an ELF header
	uint16_t narrow_machine;      // of the 32-bit programs that it also runs, or 0
	uint8_t word;
	uint8_t sp, pc;
	uint8_t link;		// holds the return address on entry, or PFZ_NO_REGISTER
	uint8_t kept[PFZ_KEPT]; // the frame pointer, and the next most likely base of a frame
	bool signs_returns;	// pointer authentication
	bool thumb;		// bit 0 of a code address is a mode
	// Whether a frame record is at the top of its frame, so that it gives the stack pointer
	// too.
	bool record_ends_frame;
	// For a signal trampoline in the vDSO that has no table: where the kernel saved register 0,
	// and the others in order, from the stack pointer. Or 0.
	uint16_t signal_registers;
	uint8_t register_count;
	uint8_t perf_numbers[PFZ_REGISTERS]; // each register's bit in perf's mask
};

// Each gives NULL for one that cannot be unwound.
const struct pfz_arch *pfz_arch_named(const char *name);
const struct pfz_arch *pfz_arch_of_machine(uint16_t machine);

#endif
