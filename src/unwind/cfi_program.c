// Running an entry's instructions, to get the row for one address.
#include <dwarf.h>

#include "unwind/cfi.h"

#define MAX_REMEMBERED 16
#define MAX_PROGRAM ((size_t)1 << 20)
#define NEGATE_RA_STATE 0x2d // signatures are cleared from every return address anyway
#define NEGATE_RA_STATE_WITH_PC 0x2c

struct machine {
	const struct pfz_cfi *cfi;
	const struct pfz_fde *fde;
	struct cursor in;
	uint64_t address;
	struct pfz_row *row;
	const struct pfz_row *initial; // NULL while the CIE's own instructions run
	struct pfz_row remembered[MAX_REMEMBERED];
	unsigned depth;
};

static int32_t narrow(struct machine *machine, uint64_t value)
{
	if ((int64_t)value != (int32_t)value)
		cursor_spoil(&machine->in);
	return (int32_t)value;
}

static int32_t factored(struct machine *machine, bool sign)
{
	return narrow(machine,
		      cursor_leb(&machine->in, sign) * (uint64_t)machine->fde->data_factor);
}

// Passes over an expression, and returns where it is.
static int32_t expression(struct machine *machine)
{
	int32_t at = narrow(machine, machine->in.pos);
	cursor_take(&machine->in, cursor_uleb(&machine->in));
	return at;
}

static uint64_t cell_of(const struct pfz_fde *fde, uint64_t column)
{
	return column == fde->return_column ? PFZ_MIN(column, PFZ_REGISTERS - 1) : column;
}

static void set(struct machine *machine, uint64_t column, enum pfz_saved_kind kind, int32_t value)
{
	column = cell_of(machine->fde, column);
	if (column < PFZ_REGISTERS)
		machine->row->saved[column] = (struct pfz_saved){ kind, value };
}

static void restore(struct machine *machine, uint64_t column)
{
	column = cell_of(machine->fde, column);
	if (column < PFZ_REGISTERS)
		machine->row->saved[column] = machine->initial ? machine->initial->saved[column]
							       : (struct pfz_saved){ 0 };
}

// The instructions whose first operand is a register to restore.
static bool run_on_register(struct machine *machine, uint8_t opcode)
{
	uint64_t column = cursor_uleb(&machine->in);
	switch (opcode) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set(machine, column, PFZ_SAVED_AT_OFFSET,
		    factored(machine, opcode == DW_CFA_offset_extended_sf));
		return true;
	case DW_CFA_GNU_negative_offset_extended:
		set(machine, column, PFZ_SAVED_AT_OFFSET,
		    narrow(machine, -(uint64_t)factored(machine, false)));
		return true;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		set(machine, column, PFZ_SAVED_IS_OFFSET,
		    factored(machine, opcode == DW_CFA_val_offset_sf));
		return true;
	case DW_CFA_restore_extended:
		restore(machine, column);
		return true;
	case DW_CFA_undefined:
	case DW_CFA_same_value:
		set(machine, column,
		    opcode == DW_CFA_undefined ? PFZ_SAVED_UNDEFINED : PFZ_SAVED_SAME, 0);
		return true;
	case DW_CFA_register:
		set(machine, column, PFZ_SAVED_IN_REGISTER,
		    narrow(machine, cursor_uleb(&machine->in)));
		return true;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		set(machine, column,
		    opcode == DW_CFA_expression ? PFZ_SAVED_AT_EXPRESSION : PFZ_SAVED_IS_EXPRESSION,
		    expression(machine));
		return true;
	default:
		return false;
	}
}

static bool run_on_cfa(struct machine *machine, uint8_t opcode)
{
	struct pfz_row *row = machine->row;
	if (opcode == DW_CFA_def_cfa_expression) {
		// The offset stays for a later def_cfa_register only in theory: compilers restate
		// it.
		row->cfa = (struct pfz_saved){ PFZ_SAVED_IS_EXPRESSION, expression(machine) };
		return true;
	}
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf ||
	    opcode == DW_CFA_def_cfa_register) {
		row->cfa_register = (uint32_t)narrow(machine, cursor_uleb(&machine->in));
		if (row->cfa.kind != PFZ_SAVED_IS_OFFSET)
			row->cfa = (struct pfz_saved){ PFZ_SAVED_IS_OFFSET, 0 };
	}
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
		row->cfa.value = narrow(machine, cursor_uleb(&machine->in));
	else if (opcode != DW_CFA_def_cfa_register)
		row->cfa.value = factored(machine, true);
	return row->cfa.kind == PFZ_SAVED_IS_OFFSET;
}

static bool run_extended(struct machine *machine, uint8_t opcode)
{
	struct cursor *in = &machine->in;
	switch (opcode) {
	case DW_CFA_nop:
	case NEGATE_RA_STATE:
	case NEGATE_RA_STATE_WITH_PC:
		return true;
	case DW_CFA_GNU_args_size:
		cursor_uleb(in);
		return true;
	case DW_CFA_set_loc:
		machine->address = pfz_cfi_pointer(in, machine->fde->encoding, machine->cfi->word,
						   machine->cfi->address);
		return true;
	case DW_CFA_advance_loc1:
		machine->address += cursor_u8(in) * machine->fde->code_factor;
		return true;
	case DW_CFA_advance_loc2:
		machine->address += cursor_u16(in) * machine->fde->code_factor;
		return true;
	case DW_CFA_advance_loc4:
		machine->address += cursor_u32(in) * machine->fde->code_factor;
		return true;
	case DW_CFA_remember_state:
		if (machine->depth == MAX_REMEMBERED)
			return false;
		machine->remembered[machine->depth++] = *machine->row;
		return true;
	case DW_CFA_restore_state:
		if (!machine->depth)
			return false;
		*machine->row = machine->remembered[--machine->depth];
		return true;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
	case DW_CFA_def_cfa_expression:
		return run_on_cfa(machine, opcode);
	default:
		return run_on_register(machine, opcode);
	}
}

static bool run(struct machine *machine, struct cursor program, uint64_t address)
{
	machine->in = program;
	if (cursor_left(&program) > MAX_PROGRAM)
		return false;
	while (cursor_left(&machine->in) && machine->address <= address) {
		uint8_t opcode = cursor_u8(&machine->in), operand = opcode & 0x3f;
		if ((opcode & 0xc0) == DW_CFA_advance_loc)
			machine->address += operand * machine->fde->code_factor;
		else if ((opcode & 0xc0) == DW_CFA_offset)
			set(machine, operand, PFZ_SAVED_AT_OFFSET, factored(machine, false));
		else if ((opcode & 0xc0) == DW_CFA_restore)
			restore(machine, operand);
		else if (!run_extended(machine, opcode))
			return false;
	}
	return !machine->in.bad;
}

bool pfz_cfi_row(const struct pfz_cfi *cfi, const struct pfz_fde *fde, uint64_t address,
		 struct pfz_row *row)
{
	*row = (struct pfz_row){ .return_column = (uint32_t)cell_of(fde, fde->return_column),
				 .signal = fde->signal,
				 .section = cfi->section };
	struct machine machine; // no initialiser, which would clear all the remembered rows
	machine.cfi = cfi;
	machine.fde = fde;
	machine.address = fde->start;
	machine.row = row;
	machine.initial = NULL;
	machine.depth = 0;
	if (!run(&machine, fde->common, address))
		return false;
	const struct pfz_row initial = *row;
	machine.initial = &initial;
	return run(&machine, fde->program, address) && row->cfa.kind != PFZ_SAVED_SAME;
}
