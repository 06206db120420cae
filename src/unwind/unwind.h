// Stepping from a frame to its caller, over a copy of the stack.
//
// For each address, a binary's tables (tables.h) give a row: where the caller's registers are. Code
// with no table is left by its frame pointer. The loop over the frames is the engine's.
//
// Nearly every row reduces to a rule of a few bytes, which is what gets cached. A rule restores
// only the stack pointer and the architecture's two kept registers. In the rare stack where a row
// then needs another, the step says so, and the caller starts again and steps by whole rows.
//
//   tables     a binary's tables: cfi and cfi_program read DWARF's, and exidx reads ARM's
//   row        what a table says of one address
//   prologue   makes a row from the instructions of 32-bit ARM code that has no table
//   calls      reads x86-64 instructions, to find the frames of a blocked thread
//   arch       the registers of each architecture
//   unwind     the step itself; expression evaluates DWARF expressions for it
//   stride     the same step for the usual rule, fast enough for the engine's inner loop
#ifndef PFZ_UNWIND_UNWIND_H
#define PFZ_UNWIND_UNWIND_H

#include "unwind/arch.h"

#define PFZ_NOT_SAVED INT16_MAX

enum pfz_unwind_kind {
	PFZ_UNWIND_GUESS,   // there is no table: try the frame pointer
	PFZ_UNWIND_OFFSETS, // the rest of the rule says it all
	PFZ_UNWIND_ROW,	    // only the whole row will do
	PFZ_UNWIND_SIGNAL,  // the same, and it is a signal trampoline
	PFZ_UNWIND_END,	    // the outermost frame
};

struct pfz_unwind_rule {
	int32_t cfa_offset;
	int16_t return_at; // from the CFA; PFZ_NOT_SAVED where it is still in the link register
	int16_t kept_at[PFZ_KEPT];
	uint8_t cfa_register;
	uint8_t kind; // enum pfz_unwind_kind
};

struct pfz_unwinder {
	const struct pfz_arch *arch;
	uint64_t registers[PFZ_REGISTERS];
	uint64_t known; // a bit for each register
	uint64_t pc;
	bool exact;	       // `pc` was interrupted, and is no return address
	bool sp_unsure;	       // a frame record gave only a lower bound
	uint64_t address_mask; // clears signatures and modes from a code address
	struct cursor stack;
	uint64_t stack_start;
};

enum pfz_step {
	PFZ_STEP_DONE,
	PFZ_STEP_END,	       // there is no caller
	PFZ_STEP_OUT_OF_STACK, // the caller is beyond the copy
	PFZ_STEP_NO_REGISTER,
	PFZ_STEP_FAILED,
};

struct pfz_unwind_rule pfz_unwind_rule_of(const struct pfz_arch *arch, const struct pfz_row *row);
// The row of a function that has pushed nothing.
void pfz_unwind_entry_row(const struct pfz_arch *arch, struct pfz_row *row);
// The row of a signal trampoline that has no table; false where the layout is not known.
bool pfz_unwind_signal_row(const struct pfz_arch *arch, struct pfz_row *row);

// Each leaves `unwinder` at the caller if it gives PFZ_STEP_DONE, and unchanged if not.
enum pfz_step pfz_unwind_by_rule(struct pfz_unwinder *unwinder, const struct pfz_unwind_rule *rule);
enum pfz_step pfz_unwind_by_row(struct pfz_unwinder *unwinder, const struct pfz_row *row);
enum pfz_step pfz_unwind_by_frame_pointer(struct pfz_unwinder *unwinder);

// Evaluates the DWARF expression whose length is at the position of `code`. It starts with `*value`
// on its stack if `pushed`, and leaves the result there.
enum pfz_step pfz_unwind_evaluate(const struct pfz_unwinder *unwinder, struct cursor code,
				  bool pushed, uint64_t *value);

static inline bool pfz_unwind_knows(const struct pfz_unwinder *unwinder, uint64_t number)
{
	return number < PFZ_REGISTERS && (unwinder->known >> number & 1);
}

// The outcome of needing a word at `offset` in the stack, where the stack's copy has none.
static inline enum pfz_step pfz_unwind_beyond(uint64_t offset)
{
	// No frame is that large, so an address so far away is a wrong one.
	return offset < ((uint64_t)64 << 20) ? PFZ_STEP_OUT_OF_STACK : PFZ_STEP_FAILED;
}

// A word of the stack.
static inline enum pfz_step pfz_unwind_read(const struct pfz_unwinder *unwinder, uint64_t address,
					    uint64_t *value)
{
	struct cursor in = unwinder->stack;
	cursor_seek(&in, address - unwinder->stack_start);
	*value = cursor_word(&in, unwinder->arch->word);
	if (!in.bad)
		return PFZ_STEP_DONE;
	return pfz_unwind_beyond(address - unwinder->stack_start);
}

#endif
