#include "unwind/prologue.h"

#define THUMB_FP 7
#define ARM_FP 11
#define SP 13
#define LR 14
#define PC 15
#define MAX_FUNCTION 8192 // how far back a prologue is looked for
#define MAX_PROLOGUE 96

struct instruction {
	unsigned size;
	uint32_t pushes, pops; // a bit for each register
	uint32_t grows;	       // bytes that it takes from the stack otherwise
	uint32_t frame_at;     // where it `sets_frame`, how far above sp
	bool sets_frame;       // it points the frame pointer into the stack
	bool moves_sp;	       // by an amount that only a register knows
	bool returns, calls;
};

static uint32_t rotate_right(uint32_t value, unsigned count)
{
	return count ? value >> count | value << (32 - count) : value;
}

static struct instruction decode_arm(uint32_t code)
{
	struct instruction is = { .size = 4 };
	if (code >> 16 == 0xe92d) // push {list}
		is.pushes = code & 0xffff;
	else if ((code & 0xffff0fff) == 0xe52d0004) // push {one}
		is.pushes = 1U << (code >> 12 & 15);
	else if (code >> 12 == 0xe24dd) // sub sp, sp, #n
		is.grows = rotate_right(code & 0xff, 2 * (code >> 8 & 15));
	else if ((code & 0xffbf0e00) == 0xed2d0a00) // vpush
		is.grows = 4 * (code & 0xff);
	else if (code >> 16 == 0xe8bd) // pop {list}
		is.pops = code & 0xffff;
	else if ((code & 0xffff0fff) == 0xe49d0004) // pop {one}
		is.pops = 1U << (code >> 12 & 15);
	is.sets_frame = code >> 8 == 0xe28db0 || code == 0xe1a0b00d; // add fp, sp, #n; mov fp, sp
	is.frame_at = code == 0xe1a0b00d ? 0 : code & 0xff;
	is.moves_sp = code >> 12 == 0xe04dd || code >> 4 == 0xe1a0d00; // sub sp, sp, r; mov sp, r
	is.returns = code == 0xe12fff1e || is.pops >> PC;
	is.calls = code >> 24 == 0xeb;
	return is;
}

static struct instruction decode_wide_thumb(uint32_t code)
{
	struct instruction is = { .size = 4 };
	uint32_t immediate = (code >> 15 & 0x800) | (code >> 4 & 0x700) | (code & 0xff);
	if (code >> 16 == 0xe92d && !(code & 0xa000)) // push.w {list}
		is.pushes = code & 0xffff;
	else if ((code & 0xffff0fff) == 0xf84d0d04) // push.w {one}
		is.pushes = 1U << (code >> 12 & 15);
	else if ((code & 0xfbff8f00) == 0xf2ad0d00) // subw sp, sp, #n
		is.grows = immediate;
	else if ((code & 0xfbef8f00) == 0xf1ad0d00) // sub.w sp, sp, #n
		is.grows = immediate < 0x400
				   ? immediate & 0xff
				   : rotate_right(0x80 | (immediate & 0x7f), immediate >> 7);
	else if ((code & 0xffbf0e00) == 0xed2d0a00) // vpush
		is.grows = 4 * (code & 0xff);
	else if (code >> 16 == 0xe8bd) // pop.w {list}
		is.pops = code & 0xffff;
	else if ((code & 0xffff0fff) == 0xf85d0b04) // pop.w {one}
		is.pops = 1U << (code >> 12 & 15);
	is.moves_sp = (code & 0xffff8f00) == 0xebad0d00; // sub.w sp, sp, r
	is.returns = is.pops >> PC;
	is.calls = (code & 0xf800c000) == 0xf000c000;
	return is;
}

// Instructions are little-endian on every system that is still in use.
static struct instruction decode(const struct pfz_elf *elf, uint64_t address, bool thumb)
{
	struct cursor in = pfz_elf_bytes_at(elf, address);
	in.big = false;
	if (!thumb)
		return decode_arm(cursor_u32(&in));
	uint32_t code = cursor_u16(&in);
	if (code >= 0xe800)
		return decode_wide_thumb(code << 16 | cursor_u16(&in));
	return (struct instruction){
		.size = 2,
		.pushes =
			(code & 0xfe00) == 0xb400 ? (code & 0xff) | (code & 0x100) << (LR - 8) : 0,
		.pops = (code & 0xfe00) == 0xbc00 ? (code & 0xff) | (code & 0x100) << (PC - 8) : 0,
		.sets_frame = code >> 8 == 0xaf || code == 0x466f, // add r7, sp, #n; mov r7, sp
		.frame_at = code == 0x466f ? 0 : 4 * (code & 0xff),
		.moves_sp = (code & 0xff87) == 0x4685, // mov sp, r
		.grows = (code & 0xff80) == 0xb080 ? 4 * (code & 0x7f) : 0,
		.returns = code == 0x4770 || code >> 8 == 0xbd,
	};
}

// Nearly every ARM instruction has the condition "always" in its top four bits; Thumb code rarely
// does.
static bool is_thumb(const struct pfz_elf *elf, uint64_t address)
{
	struct cursor in = pfz_elf_bytes_at(elf, (address & ~3ULL) - 16);
	unsigned always = 0;
	in.big = false;
	for (int i = 0; i < 8; i++)
		always += cursor_u32(&in) >> 28 == 0xe;
	return always < 5;
}

static void start_row(struct pfz_row *row)
{
	*row = (struct pfz_row){ .cfa = { PFZ_SAVED_IS_OFFSET, 0 },
				 .cfa_register = SP,
				 .return_column = LR };
}

// Follows the instructions from `start` up to `address`, or to where the body begins. With
// `by_frame` the row must come to rest on the frame pointer, and the result says whether it did.
static bool run(const struct pfz_elf *elf, uint64_t start, uint64_t address, bool thumb,
		bool by_frame, struct pfz_row *row)
{
	start_row(row);
	for (uint64_t at = start; at < address && at - start < MAX_PROLOGUE;) {
		struct instruction is = decode(elf, at, thumb);
		if (is.returns || is.calls || is.grows > (1U << 24))
			break;
		if (by_frame && is.sets_frame) {
			row->cfa_register = thumb ? THUMB_FP : ARM_FP;
			row->cfa.value -= (int32_t)is.frame_at;
			return true;
		}
		for (unsigned i = LR + 1; i-- > 0;) {
			if (!(is.pushes >> i & 1))
				continue;
			row->cfa.value += 4;
			if (row->saved[i].kind == PFZ_SAVED_SAME && i >= 4)
				row->saved[i] =
					(struct pfz_saved){ PFZ_SAVED_AT_OFFSET, -row->cfa.value };
		}
		row->cfa.value += (int32_t)is.grows;
		at += is.size;
	}
	return !by_frame;
}

// About to return, a function has nothing on its stack but what that instruction pops.
static bool leaving_row(struct instruction is, struct pfz_row *row)
{
	start_row(row);
	for (unsigned i = PC + 1; i-- > 0;) {
		if (!(is.pops >> i & 1))
			continue;
		row->cfa.value += 4;
		row->saved[i == PC ? LR : i] =
			(struct pfz_saved){ PFZ_SAVED_AT_OFFSET, -row->cfa.value };
	}
	return is.returns;
}

// Whether the frame of the function at `start` is not begun at `address`, or not finished.
static bool is_entering(const struct pfz_elf *elf, uint64_t start, uint64_t address, bool thumb)
{
	bool begun = false, straight = true;
	for (uint64_t at = start; at < address;) {
		struct instruction is = decode(elf, at, thumb);
		begun |= is.pushes || is.grows;
		straight &= !is.calls && !is.returns && !is.moves_sp;
		at += is.size;
	}
	struct instruction next = decode(elf, address, thumb);
	return !begun || (straight && (next.pushes || next.grows || next.sets_frame));
}

bool pfz_prologue_edge_row(const struct pfz_binary *binary, const struct pfz_symbol *symbol,
			   uint64_t address, struct pfz_row *row)
{
	const struct pfz_elf *elf = binary->runtime;
	if (!elf)
		return false;
	bool thumb = is_thumb(elf, address);
	return leaving_row(decode(elf, address, thumb), row) ||
	       (symbol && address - symbol->address < MAX_PROLOGUE &&
		is_entering(elf, symbol->address, address, thumb) &&
		run(elf, symbol->address, address, thumb, false, row));
}

bool pfz_prologue_row(const struct pfz_binary *binary, uint64_t address, bool returns,
		      struct pfz_row *row)
{
	const struct pfz_elf *elf = binary->runtime;
	const struct pfz_symbol *symbol = pfz_binary_symbol(binary, address);
	if (!elf)
		return false;
	bool thumb = is_thumb(elf, address), by_frame = false;
	uint64_t step = thumb ? 2 : 4,
		 floor = symbol ? symbol->address : address - PFZ_MIN(address, MAX_FUNCTION);
	for (uint64_t at = address & -step; at >= floor + step && address - at < MAX_FUNCTION;) {
		at -= step;
		struct instruction is = decode(elf, at, thumb);
		// A function that made a call has saved lr. One that was interrupted may not have,
		// and then an earlier return may be another function's end.
		if (is.returns && !returns && !symbol)
			return false;
		by_frame |= is.moves_sp;
		if (!(is.pushes >> LR & 1))
			continue;
		// A function with variable arguments pushes those first.
		uint32_t before = decode(elf, at - step, thumb).pushes;
		uint64_t start = at > floor && before && before < 16 ? at - step : at;
		return run(elf, start, address, thumb, by_frame, row) &&
		       pfz_binary_symbol(binary, at) == symbol;
	}
	return symbol && !returns && run(elf, symbol->address, address, thumb, false, row);
}
