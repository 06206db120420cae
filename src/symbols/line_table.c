#include "symbols/line_table.h"

#include <dwarf.h>

#include "base/buf.h"

#define MAX_ROWS (64U << 20)
#define MAX_FILES (1U << 20)
#define MAX_PATH 4096
#define MAX_OVERLAPS 8

struct pfz_line_file {
	const char *name;
	char *path; // or NULL until it is asked for
	uint64_t folder;
};

struct pfz_line_row {
	uint64_t address;
	uint32_t file, line;
};

// Rows with rising addresses, for the code from `low` up to `high`.
struct pfz_line_sequence {
	uint64_t low, high;
	uint32_t first, count;
};

struct header {
	const struct pfz_line_sections *sections;
	unsigned version, offset_size;
	uint8_t step, line_range, opcode_base;
	int8_t line_base;
	const uint8_t *operand_counts; // of the standard opcodes, from 1
};

void pfz_line_table_fini(struct pfz_line_table *table)
{
	for (size_t i = 0; i < table->files.len; i++)
		free(table->files.at[i].path);
	free(table->folders.at);
	free(table->files.at);
	free(table->rows.at);
	free(table->sequences.at);
}

static const char *string_at(struct cursor strings, uint64_t offset)
{
	cursor_seek(&strings, offset);
	const char *text = cursor_string(&strings);
	return strings.bad ? NULL : text;
}

// One value of an entry in version 5: a text, or else a number.
static const char *read_form(struct cursor *in, const struct header *header, uint64_t form,
			     uint64_t *number)
{
	if (form == DW_FORM_string)
		return cursor_string(in);
	if (form == DW_FORM_line_strp || form == DW_FORM_strp)
		return string_at(form == DW_FORM_strp ? header->sections->strings
						      : header->sections->line_strings,
				 cursor_word(in, header->offset_size));
	if (form == DW_FORM_udata)
		*number = cursor_uleb(in);
	else if (form == DW_FORM_data1 || form == DW_FORM_data2)
		*number = form == DW_FORM_data1 ? cursor_u8(in) : cursor_u16(in);
	else if (form == DW_FORM_data4 || form == DW_FORM_data8)
		*number = cursor_word(in, form == DW_FORM_data4 ? 4 : 8);
	else if (form == DW_FORM_data16 || form == DW_FORM_block)
		cursor_take(in, form == DW_FORM_block ? cursor_uleb(in) : 16);
	else
		in->bad = true;
	return NULL;
}

static void add_entry(struct pfz_line_table *table, bool is_folder, struct pfz_line_file entry)
{
	if (table->folders.len + table->files.len >= MAX_FILES)
		return;
	if (is_folder)
		VEC_PUSH(&table->folders, entry.name);
	else
		VEC_PUSH(&table->files, entry);
}

static void read_entries(struct pfz_line_table *table, struct cursor *in,
			 const struct header *header, bool are_folders)
{
	unsigned fields = cursor_u8(in);
	const struct cursor layout = *in;
	for (unsigned i = 0; i < 2 * fields; i++)
		cursor_uleb(in);
	for (uint64_t left = cursor_uleb(in); left && fields && !in->bad; left--) {
		struct cursor field = layout;
		struct pfz_line_file entry = { 0 };
		for (unsigned i = 0; i < fields; i++) {
			uint64_t content = cursor_uleb(&field), number = 0;
			const char *text = read_form(in, header, cursor_uleb(&field), &number);
			entry.name = content == DW_LNCT_path ? text : entry.name;
			entry.folder = content == DW_LNCT_directory_index ? number : entry.folder;
		}
		if (!in->bad)
			add_entry(table, are_folders, entry);
	}
}

// Before version 5, both lists count from 1.
static void read_old_entries(struct pfz_line_table *table, struct cursor *in, bool are_folders)
{
	add_entry(table, are_folders, (struct pfz_line_file){ 0 });
	for (const char *name; (name = cursor_string(in)) && !in->bad && *name;) {
		add_entry(table, are_folders,
			  (struct pfz_line_file){ name, NULL, are_folders ? 0 : cursor_uleb(in) });
		for (unsigned i = 0; !are_folders && i < 2; i++)
			cursor_uleb(in); // its time and size
	}
}

// Leaves `unit` at the start of the program.
static bool read_header(struct pfz_line_table *table, struct cursor *unit, struct header *header)
{
	header->version = cursor_u16(unit);
	cursor_take(unit, header->version >= 5 ? 2 : 0);
	struct cursor in = cursor_split(unit, cursor_word(unit, header->offset_size));
	header->step = cursor_u8(&in);
	cursor_take(&in, header->version >= 4 ? 2 : 1);
	header->line_base = (int8_t)cursor_u8(&in);
	header->line_range = cursor_u8(&in);
	header->opcode_base = cursor_u8(&in);
	header->operand_counts = cursor_take(&in, header->opcode_base - 1U);
	if (in.bad || unit->bad || header->version < 2 || header->version > 5 ||
	    !header->line_range)
		return false;
	for (int are_folders = 1; are_folders >= 0; are_folders--) {
		if (header->version >= 5)
			read_entries(table, &in, header, are_folders);
		else
			read_old_entries(table, &in, are_folders);
	}
	return true;
}

struct machine {
	struct pfz_line_row row;
	uint32_t first; // row of the sequence in hand
};

// Of the rows at one address the last counts, and one that says nothing new is not kept.
static void add_row(struct pfz_line_table *table, const struct machine *machine)
{
	struct pfz_line_row row = machine->row;
	if (table->rows.len > machine->first) {
		struct pfz_line_row *last = &table->rows.at[table->rows.len - 1];
		if (last->address == row.address)
			*last = row;
		if (last->line == row.line && last->file == row.file)
			return;
	}
	if (table->rows.len < MAX_ROWS)
		VEC_PUSH(&table->rows, row);
}

// A linker leaves the code that it threw away at address 0 or 1, or at the very end.
static void end_sequence(struct pfz_line_table *table, struct machine *machine)
{
	struct pfz_line_sequence sequence = { .high = machine->row.address,
					      .first = machine->first,
					      .count = (uint32_t)table->rows.len - machine->first };
	sequence.low = sequence.count ? table->rows.at[sequence.first].address : 0;
	if (sequence.low > 1 && sequence.low < sequence.high && table->rows.len < MAX_ROWS)
		VEC_PUSH(&table->sequences, sequence);
	else
		table->rows.len = machine->first;
	*machine = (struct machine){ { .file = 1, .line = 1 }, (uint32_t)table->rows.len };
}

static void run_extended(struct pfz_line_table *table, struct machine *machine, struct cursor in)
{
	unsigned opcode = cursor_u8(&in);
	if (opcode == DW_LNE_end_sequence)
		end_sequence(table, machine);
	else if (opcode == DW_LNE_set_address)
		machine->row.address = cursor_word(&in, cursor_left(&in) == 4 ? 4 : 8);
}

static void run(struct pfz_line_table *table, struct cursor in, const struct header *header)
{
	struct machine machine = { { .file = 1, .line = 1 } };
	struct pfz_line_row *row = &machine.row;
	while (cursor_left(&in) && !in.bad) {
		unsigned opcode = cursor_u8(&in);
		if (opcode >= header->opcode_base) {
			opcode -= header->opcode_base;
			row->address += (uint64_t)header->step * (opcode / header->line_range);
			row->line += (uint32_t)header->line_base + opcode % header->line_range;
			add_row(table, &machine);
		} else if (opcode == 0) {
			run_extended(table, &machine, cursor_split(&in, cursor_uleb(&in)));
		} else if (opcode == DW_LNS_copy) {
			add_row(table, &machine);
		} else if (opcode == DW_LNS_advance_pc) {
			row->address += header->step * cursor_uleb(&in);
		} else if (opcode == DW_LNS_advance_line) {
			row->line += (uint32_t)cursor_sleb(&in);
		} else if (opcode == DW_LNS_set_file) {
			row->file = (uint32_t)cursor_uleb(&in);
		} else if (opcode == DW_LNS_const_add_pc) {
			row->address += (uint64_t)header->step *
					((UINT8_MAX - header->opcode_base) / header->line_range);
		} else if (opcode == DW_LNS_fixed_advance_pc) {
			row->address += cursor_u16(&in);
		} else {
			for (unsigned i = 0; i < header->operand_counts[opcode - 1]; i++)
				cursor_uleb(&in);
		}
	}
}

static int compare_sequences(const void *left, const void *right)
{
	const struct pfz_line_sequence *a = left, *b = right;
	return a->low != b->low ? PFZ_COMPARE(a->low, b->low) : PFZ_COMPARE(b->first, a->first);
}

void pfz_line_table_read(struct pfz_line_table *table, const struct pfz_line_sections *sections,
			 uint64_t offset, const char *home)
{
	struct cursor in = sections->lines;
	struct header header = { .sections = sections, .offset_size = 4 };
	table->home = home;
	cursor_seek(&in, offset);
	uint64_t length = cursor_u32(&in);
	if (length == UINT32_MAX) {
		header.offset_size = 8;
		length = cursor_u64(&in);
	}
	struct cursor unit = cursor_split(&in, length);
	if (!in.bad && read_header(table, &unit, &header))
		run(table, unit, &header);
	VEC_SORT(&table->sequences, compare_sequences);
}

// Follows `part` from `path`, as if no folder on the way were a link.
static void follow(struct pfz_buf *path, const char *part)
{
	if (!part || strnlen(part, MAX_PATH) == MAX_PATH)
		return;
	if (*part == '/')
		pfz_buf_cut(path, 0);
	for (size_t len; *(part += strspn(part, "/")); part += len) {
		len = strcspn(part, "/");
		const char *last = strrchr(pfz_buf_text(path), '/');
		if (len == 2 && memcmp(part, "..", 2) == 0)
			pfz_buf_cut(path, last ? (size_t)(last - path->data) : 0);
		else if (len != 1 || *part != '.')
			pfz_buf_printf(path, "/%.*s", (int)len, part);
	}
}

const char *pfz_line_table_path(struct pfz_line_table *table, uint64_t file)
{
	struct pfz_line_file *entry = file < table->files.len ? &table->files.at[file] : NULL;
	if (!entry || entry->path || !entry->name || !*entry->name ||
	    strnlen(entry->name, MAX_PATH) == MAX_PATH)
		return entry ? entry->path : NULL;
	AUTO_BUF struct pfz_buf path = { 0 };
	follow(&path, table->home);
	// The first folder is the home.
	if (entry->folder && entry->folder < table->folders.len)
		follow(&path, table->folders.at[entry->folder]);
	follow(&path, entry->name);
	entry->path = pfz_require_memory(strdup(pfz_buf_text(&path)));
	return entry->path;
}

struct pfz_source_line pfz_line_table_find(struct pfz_line_table *table, uint64_t address)
{
	size_t after, count;
	PFZ_COUNT_UP_TO(after, table->sequences.len, i, table->sequences.at[i].low <= address);
	for (size_t at = after; at-- > 0 && after - at <= MAX_OVERLAPS;) {
		const struct pfz_line_sequence *sequence = &table->sequences.at[at];
		const struct pfz_line_row *rows = &table->rows.at[sequence->first];
		PFZ_COUNT_UP_TO(count, sequence->count, i, rows[i].address <= address);
		if (address < sequence->high && count)
			return (struct pfz_source_line){ pfz_line_table_path(table,
									     rows[count - 1].file),
							 rows[count - 1].line };
	}
	return (struct pfz_source_line){ 0 };
}
