// The exception tables of 32-bit ARM: .ARM.exidx, and .ARM.extab for longer entries.
// They describe a function's body, not its prologue, and the linker merges equal neighbours.
#include "unwind/tables.h"

#define SP 13
#define LR 14
#define PC 15
#define CANNOT_UNWIND 1U
#define COMPACT 0x80000000U
#define FINISH 0xb0
#define MAX_OPCODES (3 + 255 * 4)

// An offset of 31 bits from the address at which it is stored.
static uint32_t relative(uint32_t word, uint64_t address)
{
	return (uint32_t)address + ((word & ~COMPACT) | (word << 1 & COMPACT));
}

static uint32_t entry_start(const struct pfz_exidx *exidx, size_t entry)
{
	struct cursor in = cursor_slice(exidx->index, entry * 8, 4);
	return relative(cursor_u32(&in), exidx->index_address + entry * 8) & ~1U;
}

// Gathers the bytes of an entry whose first word is `word` and whose others follow in `in`.
static size_t gather(uint32_t word, struct cursor *in, uint8_t opcodes[MAX_OPCODES])
{
	unsigned bytes = 3, more = 0;
	if (!(word & COMPACT)) { // a personality routine's address; GCC's all have this layout
		word = cursor_u32(in);
		more = word >> 24;
	} else if (word >> 24 != 0x80) {
		bytes = 2;
		more = word >> 16 & 0xff;
	}
	size_t count = 0;
	for (;; more--, bytes = 4, word = cursor_u32(in)) {
		while (bytes--)
			opcodes[count++] = (uint8_t)(word >> (8 * bytes));
		if (!more)
			return count;
	}
}

// While the opcodes run, the row's CFA is the virtual stack pointer, and locations hold offsets
// from its register.
static void pop(struct pfz_row *row, uint32_t mask)
{
	for (unsigned i = 0; i <= PC; i++) {
		if (mask >> i & 1) {
			row->saved[i] = (struct pfz_saved){ PFZ_SAVED_AT_OFFSET, row->cfa.value };
			row->cfa.value += 4;
		}
	}
}

static bool has_popped(const struct pfz_row *row)
{
	for (unsigned i = 0; i <= PC; i++)
		if (row->saved[i].kind != PFZ_SAVED_SAME)
			return true;
	return false;
}

// The bytes that an opcode for floating-point or other coprocessor registers pops, or -1.
static int coprocessor_bytes(uint8_t opcode, struct cursor *in)
{
	if (opcode == 0xb3)
		return 8 * ((cursor_u8(in) & 15) + 1) + 4;
	if (opcode == 0xc6 || opcode == 0xc8 || opcode == 0xc9)
		return 8 * ((cursor_u8(in) & 15) + 1);
	if (opcode == 0xc7)
		return 4 * __builtin_popcount(cursor_u8(in));
	if ((opcode & 0xf8) == 0xb8)
		return 8 * ((opcode & 7) + 1) + 4;
	return (opcode & 0xf8) == 0xc0 || (opcode & 0xf8) == 0xd0 ? 8 * ((opcode & 7) + 1) : -1;
}

static bool run_opcode(uint8_t opcode, struct cursor *in, struct pfz_row *row)
{
	if (opcode < 0x80) {
		row->cfa.value += (opcode & 0x40 ? -4 : 4) * ((opcode & 0x3f) + 1);
	} else if (opcode < 0x90) {
		uint32_t mask = (opcode & 15U) << 12 | (uint32_t)cursor_u8(in) << 4;
		pop(row, mask);
		return mask;
	} else if (opcode < 0xa0) {
		row->cfa_register = opcode & 15;
		row->cfa.value = 0;
		return !has_popped(row);
	} else if (opcode < FINISH) {
		pop(row, ((2U << (opcode & 7)) - 1) << 4 | (opcode & 8 ? 1U << LR : 0));
	} else if (opcode == 0xb1) {
		pop(row, cursor_u8(in) & 15U);
	} else if (opcode == 0xb2) {
		uint64_t words = cursor_uleb(in);
		row->cfa.value += 0x204 + (int32_t)(words & 0x7ffff) * 4;
		return words <= 0x7ffff;
	} else {
		int bytes = coprocessor_bytes(opcode, in);
		row->cfa.value += bytes;
		return bytes >= 0;
	}
	return true;
}

static bool run(struct cursor in, struct pfz_row *row)
{
	*row = (struct pfz_row){ .cfa = { PFZ_SAVED_IS_OFFSET, 0 }, .cfa_register = SP };
	while (cursor_left(&in)) {
		uint8_t opcode = cursor_u8(&in);
		if (opcode == FINISH)
			break;
		if (!run_opcode(opcode, &in, row))
			return false;
	}
	for (unsigned i = 0; i <= PC; i++)
		if (row->saved[i].kind == PFZ_SAVED_AT_OFFSET)
			row->saved[i].value -= row->cfa.value;
	// Only a signal's frame holds both the stack pointer and the program counter.
	row->return_column = row->saved[PC].kind == PFZ_SAVED_SAME ? LR : PC;
	row->signal = row->return_column == PC && row->saved[SP].kind != PFZ_SAVED_SAME;
	return !in.bad;
}

bool pfz_exidx_row(const struct pfz_exidx *exidx, uint64_t address, struct pfz_row *row,
		   uint64_t *start)
{
	size_t after;
	PFZ_COUNT_UP_TO(after, exidx->index.len / 8, i, entry_start(exidx, i) <= address);
	if (!after)
		return false;
	struct cursor in = cursor_slice(exidx->index, after * 8 - 4, 4);
	uint32_t word = cursor_u32(&in);
	if (word == CANNOT_UNWIND)
		return false;
	if (!(word & COMPACT)) {
		*start = entry_start(exidx, after - 1);
		in = exidx->extra;
		cursor_seek(&in, relative(word, exidx->index_address + after * 8 - 4) -
					 exidx->extra_address);
		word = cursor_u32(&in);
	}
	uint8_t opcodes[MAX_OPCODES];
	size_t count = gather(word, &in, opcodes);
	return !in.bad && run(cursor_of(opcodes, count, false), row);
}
