#include "record/python/code.h"

#include <limits.h>

#include "base/cursor.h"

#define GENERATOR_FLAGS 0x2a0 // CO_GENERATOR, CO_COROUTINE and CO_ASYNC_GENERATOR
#define MAX_TABLE_BYTES (4U << 20)
#define MAX_KEPT_BYTES ((size_t)32 << 20)
// In a string's state:
#define KIND_SHIFT 2
#define COMPACT (1 << 5)
#define ASCII (1 << 6)

static void drop_code(struct pfz_py_code *code)
{
	pfz_buf_fini(&code->instructions);
	pfz_buf_fini(&code->line_table);
	free(code->calls_python);
	free(code);
}

static void forget_all(struct pfz_py_codes *codes)
{
	while (codes->all.len)
		drop_code(codes->all.at[--codes->all.len]);
	pfz_map_fini(&codes->by_address);
	codes->bytes = 0;
}

void pfz_py_codes_fini(struct pfz_py_codes *codes)
{
	forget_all(codes);
	free(codes->all.at);
	pfz_py_proofs_fini(&codes->proofs);
}

void pfz_py_codes_begin(struct pfz_py_codes *codes)
{
	codes->reading++;
	if (codes->bytes > MAX_KEPT_BYTES)
		forget_all(codes);
}

static bool read_run(const struct pfz_py_target *target, uint64_t address, uint64_t len,
		     struct pfz_buf *out)
{
	if (len > MAX_TABLE_BYTES ||
	    !pfz_py_read(target, address, pfz_buf_room(out, (size_t)len), (size_t)len))
		return false;
	pfz_buf_cut(out, (size_t)len);
	return true;
}

static bool read_bytes(const struct pfz_py_target *target, uint64_t address, struct pfz_buf *out)
{
	uint8_t head[PFZ_PY_BYTES_DATA];
	return pfz_py_read(target, address, head, sizeof(head)) &&
	       pfz_py_word(head, PFZ_PY_TYPE) == target->bytes_type &&
	       read_run(target, address + sizeof(head), pfz_py_word(head, PFZ_PY_SIZE), out);
}

// Python holds each byte of a path that is no UTF-8 as a surrogate.
static void put_character(struct pfz_buf *out, uint32_t c)
{
	if (c < 0x80 || (c >= 0xdc80 && c <= 0xdcff)) {
		pfz_buf_putc(out, (char)c);
		return;
	}
	unsigned more = c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
	pfz_buf_putc(out, (char)(0xff80 >> more | c >> 6 * more));
	while (more--)
		pfz_buf_putc(out, (char)(0x80 | (c >> 6 * more & 0x3f)));
}

// Leaves `out` empty for a string that can be neither a name nor a path.
static void read_string(const struct pfz_py_target *target, uint64_t address, struct pfz_buf *out)
{
	uint8_t head[PFZ_PY_STRING_STATE + 8];
	if (!pfz_py_read(target, address, head, sizeof(head)) ||
	    pfz_py_word(head, PFZ_PY_TYPE) != target->string_type)
		return;
	unsigned state = head[PFZ_PY_STRING_STATE], width = state >> KIND_SHIFT & 7;
	uint64_t len = pfz_py_word(head, PFZ_PY_SIZE);
	uint32_t data = state & ASCII ? target->layout.ascii_data : target->layout.wide_data;
	AUTO_BUF struct pfz_buf raw = { 0 };
	if (!(state & COMPACT) || (width != 1 && width != 2 && width != 4) || len >= PATH_MAX ||
	    !read_run(target, address + data, len * width, &raw))
		return;
	for (struct cursor in = cursor_of(raw.data, raw.len, false); cursor_left(&in);)
		put_character(out, width == 1	? cursor_u8(&in)
				   : width == 2 ? cursor_u16(&in)
						: cursor_u32(&in));
	if (strlen(pfz_buf_text(out)) != out->len)
		pfz_buf_cut(out, 0);
}

// Reads the start of a code object. Gives its identity, or 0 if it is none.
static uint64_t identify(const struct pfz_py_target *target, uint64_t address,
			 uint8_t head[PFZ_PY_CODE_BYTES])
{
	const struct pfz_py_layout *layout = &target->layout;
	if (!pfz_py_read(target, address, head, PFZ_PY_CODE_BYTES) ||
	    pfz_py_word(head, PFZ_PY_TYPE) != target->code_type)
		return 0;
	const uint64_t fields[] = { address,
				    pfz_py_word(head, PFZ_PY_SIZE),
				    (uint32_t)pfz_py_int(head, layout->code.first_line),
				    pfz_py_word(head, layout->code.file),
				    pfz_py_word(head, layout->code.name),
				    pfz_py_word(head, layout->code.lines) };
	return pfz_hash_bytes(fields, sizeof(fields)) | 1;
}

static bool read_instructions(const struct pfz_py_target *target, uint64_t address,
			      const uint8_t *head, struct pfz_py_code *code)
{
	uint32_t at = target->layout.code.instructions;
	if (target->layout.minor == 10) {
		code->start = pfz_py_word(head, at) + PFZ_PY_BYTES_DATA;
		return read_bytes(target, pfz_py_word(head, at), &code->instructions);
	}
	code->start = address + at;
	return read_run(target, code->start, 2 * pfz_py_word(head, PFZ_PY_SIZE),
			&code->instructions);
}

static bool load(struct pfz_py_codes *codes, const struct pfz_py_process *process, uint64_t address,
		 uint8_t *head, struct pfz_py_code *code)
{
	const struct pfz_py_target *target = &process->target;
	const struct pfz_py_layout *layout = &target->layout;
	AUTO_BUF struct pfz_buf name = { 0 }, file = { 0 };
	read_string(target, pfz_py_word(head, layout->code.name), &name);
	read_string(target, pfz_py_word(head, layout->code.file), &file);
	code->first_line = (uint32_t)pfz_py_int(head, layout->code.first_line);
	code->is_generator = pfz_py_int(head, layout->code.flags) & GENERATOR_FLAGS;
	// From 3.13 on, a frame with this file checks what a class's __init__ returns.
	code->is_shim = strcmp(pfz_buf_text(&file), "__init__") == 0;
	read_bytes(target, pfz_py_word(head, layout->code.lines), &code->line_table);
	// The object may have been freed while its parts were read.
	if (!read_instructions(target, address, head, code) ||
	    identify(target, address, head) != code->identity)
		return false;
	code->calls_python = pfz_array(code->instructions.len / 2, sizeof(bool));
	struct pfz_py_claim claim = { name.data,     file.data,	      code->first_line, target->tid,
				      layout->minor, process->binary, process->started };
	code->function =
		name.len && file.len ? pfz_py_prove(&codes->proofs, &claim) : PFZ_PY_UNPROVEN;
	return true;
}

struct pfz_py_code *pfz_py_code_at(struct pfz_py_codes *codes, const struct pfz_py_process *process,
				   uint64_t address)
{
	uint32_t index = pfz_map_get(&codes->by_address, address ^ process->salt);
	struct pfz_py_code *code = index < codes->all.len ? codes->all.at[index] : NULL;
	if (code && code->checked_at == codes->reading)
		return code;
	uint8_t head[PFZ_PY_CODE_BYTES];
	uint64_t identity = identify(&process->target, address, head);
	if (!identity || codes->bytes > 2 * MAX_KEPT_BYTES)
		return NULL;
	if (!code || code->identity != identity) {
		code = pfz_array(1, sizeof(*code));
		code->identity = identity;
		if (!load(codes, process, address, head, code)) {
			drop_code(code);
			return NULL;
		}
		codes->bytes += sizeof(*code) + 2 * code->instructions.cap + code->line_table.cap;
		pfz_map_put(&codes->by_address, address ^ process->salt, (uint32_t)codes->all.len);
		VEC_PUSH(&codes->all, code);
	}
	code->checked_at = codes->reading;
	return code;
}

// In 3.10 each entry is a length in bytes and a change of line, of which -128 means no line.
static uint32_t line_in_pairs(struct cursor table, uint32_t line, uint32_t offset)
{
	for (uint32_t end = 0; cursor_left(&table);) {
		end += cursor_u8(&table);
		int8_t change = (int8_t)cursor_u8(&table);
		line += change == INT8_MIN ? 0 : (uint32_t)change;
		if (end > offset)
			return change == INT8_MIN ? 0 : line;
	}
	return 0;
}

// Six bits at a time, lowest first, with the sign in the lowest bit.
static uint32_t take_signed(struct cursor *table)
{
	uint32_t value = 0;
	for (unsigned shift = 0, more = 1; more && shift < 32; shift += 6) {
		uint8_t byte = cursor_u8(table);
		value |= (byte & 63U) << shift;
		more = byte & 64;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

// From 3.11 on, only an entry's first byte has its top bit set. It holds the entry's form and
// length. Forms 10 to 12 add 0 to 2 lines, 13 and 14 state the change, and 15 has no line.
static uint32_t line_in_entries(struct cursor table, uint32_t line, uint32_t offset)
{
	for (uint32_t end = 0; cursor_left(&table);) {
		uint8_t byte = cursor_u8(&table);
		unsigned form = byte >> 3 & 15;
		if (byte < 128)
			continue;
		end += 2 * ((byte & 7U) + 1);
		if (form >= 10 && form < 15)
			line += form < 13 ? form - 10 : take_signed(&table);
		if (end > offset)
			return form == 15 ? 0 : line;
	}
	return 0;
}

uint32_t pfz_py_location(struct pfz_py_codes *codes, struct pfz_py_code *code, unsigned minor,
			 uint32_t offset)
{
	if (code->last_offset == offset + 1)
		return code->last_location;
	struct cursor table = cursor_of(code->line_table.data, code->line_table.len, false);
	uint32_t line = minor == 10 ? line_in_pairs(table, code->first_line, offset)
				    : line_in_entries(table, code->first_line, offset);
	code->last_offset = offset + 1;
	return code->last_location = pfz_py_locate(&codes->proofs, code->function, line);
}
