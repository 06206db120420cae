#include "unwind/calls.h"

#define MAX_FUNCTION 65536
#define MAX_PROLOGUE 96 // from the setting of the frame pointer to the reserving of room
#define LONGEST_CALL 7	// less its prefixes
#define PROBE_STEP 4096 // a large frame is made a page at a time

static struct cursor code_at(const struct pfz_elf *elf, uint64_t address, uint64_t most)
{
	struct cursor in = pfz_elf_bytes_at(elf, address);
	in.big = false;
	return cursor_split(&in, PFZ_MIN(cursor_left(&in), most));
}

static int64_t signed_at(struct cursor code, size_t at, size_t size)
{
	cursor_seek(&code, at);
	return size == 1 ? (int8_t)cursor_u8(&code) : (int32_t)cursor_u32(&code);
}

// The length of `call *operand`, or 0 if `code` is not that.
static size_t indirect_call_length(struct cursor code)
{
	unsigned opcode = cursor_u8(&code), operand = cursor_u8(&code);
	unsigned mode = operand >> 6, base = operand & 7;
	if (opcode != 0xff || (operand >> 3 & 7) != 2)
		return 0;
	bool indexed = mode != 3 && base == 4;
	base = indexed ? cursor_u8(&code) & 7U : base;
	return 2U + indexed + (mode == 1 ? 1U : mode == 2 || (mode == 0 && base == 5) ? 4U : 0U);
}

enum pfz_call_kind pfz_call_before(const struct pfz_elf *elf, uint64_t address, uint64_t *target)
{
	struct cursor code = code_at(elf, address - 5, 5);
	if (code.len == 5 && code.base[0] == 0xe8) {
		*target = address + (uint64_t)signed_at(code, 1, 4);
		if (pfz_elf_bytes_at(elf, *target).len)
			return PFZ_CALL_DIRECT;
	}
	for (size_t len = 2; len <= LONGEST_CALL; len++)
		if (indirect_call_length(code_at(elf, address - len, len)) == len)
			return PFZ_CALL_INDIRECT;
	return PFZ_CALL_NONE;
}

bool pfz_function_jumps_to(const struct pfz_elf *elf, const struct pfz_unwind_tables *tables,
			   uint64_t from, uint64_t to)
{
	struct cursor code = code_at(elf, from, MAX_FUNCTION);
	for (size_t at = 0; at + 1 < code.len; at++) {
		uint8_t byte = code.base[at];
		bool is_far = byte == 0xe9 || (byte >> 4 == 8 && at && code.base[at - 1] == 0x0f);
		size_t size = is_far ? 4 : 1;
		if (!(is_far || byte == 0xeb || byte >> 4 == 7) ||
		    from + at + 1 + size + (uint64_t)signed_at(code, at + 1, size) != to)
			continue;
		struct pfz_row row;
		uint64_t start;
		pfz_unwind_row(tables, from + at, &row, &start);
		return start == from;
	}
	return false;
}

// `sub`, `add` or `mov` from a register to rsp, but for an epilogue's; or `and` with a mask.
static bool moves_stack_freely(const uint8_t *is)
{
	bool from_register = (is[0] == 0x48 || is[0] == 0x4c) && (is[2] & 0xc7) == 0xc4 &&
			     (is[1] == 0x29 || is[1] == 0x01 || is[1] == 0x89);
	bool aligns = is[0] == 0x48 && (is[1] == 0x83 || is[1] == 0x81) && is[2] == 0xe4;
	return aligns || (from_register && memcmp(is, "\x48\x89\xec", 3) != 0);
}

// What a `sub` or `add` of a constant at `at` takes from the stack, or 0.
static uint64_t reserved_at(struct cursor code, size_t at)
{
	const uint8_t *is = code.base + at;
	if (is[0] != 0x48 || (is[1] != 0x83 && is[1] != 0x81) || (is[2] != 0xec && is[2] != 0xc4))
		return 0;
	int64_t constant = signed_at(code, at + 3, is[1] == 0x83 ? 1 : 4);
	int64_t taken = is[2] == 0xec ? constant : -constant;
	return (uint64_t)PFZ_MAX(taken, 0);
}

bool pfz_function_reserves(const struct pfz_elf *elf, uint64_t start, uint64_t address,
			   uint64_t *bytes)
{
	struct cursor code = code_at(elf, start, PFZ_MIN(address - start, MAX_FUNCTION));
	const uint8_t *sets_frame =
		code.len ? memmem(code.base, code.len, "\x48\x89\xe5", 3) : NULL;
	if (!sets_frame)
		return false;
	*bytes = 0;
	size_t first = (size_t)(sets_frame - code.base), end = first + MAX_PROLOGUE;
	for (size_t at = first; at + 3 <= code.len; at++) {
		if (moves_stack_freely(code.base + at))
			return false;
		uint64_t more = at < end ? reserved_at(code, at) : 0;
		*bytes += more;
		if (more)
			end = more == PROBE_STEP ? at + 24 : 0;
	}
	return true;
}
