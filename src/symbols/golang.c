#include "symbols/golang.h"

#define GO_1_2 0xfffffffbU
#define GO_1_16 0xfffffffaU
#define GO_1_18 0xfffffff0U
#define GO_1_20 0xfffffff1U

// Words of the runtime's moduledata, which starts with the table's address.
#define MODULE_MAX_PC 21
#define MODULE_TEXT 22
#define MAX_CANDIDATES 16

// Bytes into a function's `_func` structure, after its entry. A list gives a value for each of its
// addresses.
#define FUNC_FILES 16
#define FUNC_LINES 20
#define FUNC_LIST_COUNT 24
#define FUNC_UNIT 28
#define FUNC_LISTS 36
#define INLINE_LIST 2UL
#define NO_VALUE UINT32_MAX

struct layout {
	uint64_t count;
	uint64_t text;	// added to each entry
	uint64_t names; // the offsets of the three parts
	uint64_t index;
	uint64_t funcs;
	uint64_t units, files, values; // the offsets of what gives lines, or 0
	unsigned step;		       // the unit of addresses in `values`
	bool has_start_line;	       // in each `_func`
	unsigned field;		       // bytes in an entry or the offset of a `_func`
	bool relative;		       // entries count from `text`
};

static bool read_layout(struct cursor in, uint64_t text, struct layout *layout)
{
	uint32_t magic = cursor_u32(&in);
	cursor_take(&in, 2);
	unsigned step = cursor_u8(&in);
	unsigned word = cursor_u8(&in);
	*layout = (struct layout){ .count = cursor_word(&in, word),
				   .field = word,
				   .step = step,
				   .has_start_line = magic == GO_1_20 };
	layout->index = in.pos;
	if (magic == GO_1_2)
		return !in.bad && (word == 4 || word == 8);
	cursor_word(&in, word); // the number of files
	if (magic == GO_1_18 || magic == GO_1_20) {
		// The field is zero where the loader fills it in, and in the newest versions.
		uint64_t stated = cursor_word(&in, word);
		layout->text = stated ? stated : text;
		layout->field = 4;
		layout->relative = true;
	} else if (magic != GO_1_16) {
		return false;
	}
	layout->names = cursor_word(&in, word);
	layout->units = cursor_word(&in, word);
	layout->files = cursor_word(&in, word);
	layout->values = cursor_word(&in, word);
	layout->index = layout->funcs = cursor_word(&in, word);
	return !in.bad && (word == 4 || word == 8);
}

void pfz_golang_load(struct pfz_symbols *symbols, struct cursor table, uint64_t text)
{
	struct layout layout;
	if (!read_layout(table, text, &layout) || (layout.relative && !layout.text))
		return;
	// Any name that starts before the table's last NUL also ends within it.
	const uint8_t *last_nul = memrchr(table.base, '\0', table.len);
	size_t name_limit = last_nul ? (size_t)(last_nul - table.base) : 0;
	struct cursor index = table;
	cursor_seek(&index, layout.index);
	uint64_t entry = cursor_word(&index, layout.field);
	for (uint64_t i = 0; i < layout.count; i++) {
		struct cursor func = table;
		cursor_seek(&func, layout.funcs + cursor_word(&index, layout.field) + layout.field);
		uint64_t name = layout.names + cursor_u32(&func),
			 end = cursor_word(&index, layout.field);
		if (index.bad || func.bad || name >= name_limit || end < entry)
			break;
		struct pfz_symbol symbol = { .address = layout.text + entry,
					     .name = (const char *)table.base + name,
					     .size = (uint32_t)PFZ_MIN(end - entry, UINT32_MAX),
					     .flags = PFZ_SYMBOL_SIZED };
		pfz_symbols_add(symbols, symbol);
		entry = end;
	}
}

// The search for moduledata. With cgo, C code comes first in .text, so only that tells where Go's
// starts.
struct module_search {
	const struct pfz_elf *elf;
	struct cursor relocations;
	uint64_t table;	    // its address
	uint64_t code_size; // from the start of the code to the end of the last function
	uint64_t text;
	unsigned tried;
};

static bool next_relocation(struct cursor *in, unsigned word, uint64_t *target, uint64_t *addend)
{
	*target = cursor_word(in, word);
	cursor_take(in, word);
	*addend = cursor_word(in, word);
	return !in->bad;
}

// Some linkers leave a pointer zero in the file, for the loader to fill in.
static uint64_t pointer_at(const struct module_search *search, uint64_t address)
{
	struct cursor in = pfz_elf_bytes_at(search->elf, address), rest = search->relocations;
	uint64_t value = cursor_word(&in, search->elf->word), target, addend;
	while (!value && next_relocation(&rest, search->elf->word, &target, &addend))
		value = target == address ? addend : 0;
	return value;
}

static void try_module(struct module_search *search, uint64_t address)
{
	if (search->text || search->tried++ >= MAX_CANDIDATES)
		return;
	uint64_t word = search->elf->word, text = pointer_at(search, address + MODULE_TEXT * word);
	if (pointer_at(search, address + MODULE_MAX_PC * word) == text + search->code_size)
		search->text = text;
}

static uint64_t find_text(const struct pfz_elf *elf, const struct pfz_section *table,
			  const struct layout *layout)
{
	static const char *const homes[] = { ".go.module", ".noptrdata", ".data" };
	struct cursor last = cursor_slice(table->bytes, layout->index + 8 * layout->count, 4);
	struct module_search search = { .elf = elf,
					.relocations = pfz_elf_section(elf, ".rela.dyn").bytes,
					.table = table->header.sh_addr,
					.code_size = cursor_u32(&last) };
	for (size_t i = 0; i < PFZ_COUNT(homes); i++) {
		struct pfz_section home = pfz_elf_section(elf, homes[i]);
		while (!search.text && cursor_left(&home.bytes) >= elf->word)
			if (cursor_word(&home.bytes, elf->word) == search.table)
				try_module(&search,
					   home.header.sh_addr + home.bytes.pos - elf->word);
	}
	struct cursor rest = search.relocations;
	for (uint64_t target, addend;
	     !search.text && next_relocation(&rest, elf->word, &target, &addend);)
		if (addend == search.table)
			try_module(&search, target);
	return search.text;
}

// Before Go 1.26, a C linker merges the table of a position-independent program into other data.
static struct pfz_go_table find_merged(const struct pfz_elf *elf)
{
	struct pfz_section data = pfz_elf_section(elf, ".data.rel.ro");
	for (size_t at = 0, tried = 0; at < data.bytes.len && tried < MAX_CANDIDATES;
	     at += elf->word) {
		struct pfz_section table = { .header.sh_addr = data.header.sh_addr + at,
					     .bytes = cursor_slice(data.bytes, at,
								   data.bytes.len - at) };
		struct layout layout;
		if (!read_layout(table.bytes, 0, &layout) || !layout.relative)
			continue;
		tried++;
		uint64_t text = find_text(elf, &table, &layout);
		if (text)
			return (struct pfz_go_table){ table.bytes, text };
	}
	return (struct pfz_go_table){ 0 };
}

struct pfz_go_table pfz_golang_find(const struct pfz_elf *elf)
{
	struct pfz_section table = pfz_elf_section(elf, ".gopclntab");
	if (!table.bytes.len)
		table = pfz_elf_section(elf, ".data.rel.ro.gopclntab");
	struct layout layout;
	if (!read_layout(table.bytes, 0, &layout))
		return pfz_elf_has(elf, ".go.buildinfo") ? find_merged(elf)
							 : (struct pfz_go_table){ 0 };
	return (struct pfz_go_table){ table.bytes, layout.relative && !layout.text
							   ? find_text(elf, &table, &layout)
							   : 0 };
}

void pfz_golang_load_file(struct pfz_symbols *symbols, const struct pfz_elf *elf)
{
	struct pfz_go_table table = pfz_golang_find(elf);
	pfz_golang_load(symbols, table.bytes, table.text);
}

static uint64_t word_at(struct cursor table, uint64_t offset, unsigned size)
{
	cursor_seek(&table, offset);
	return cursor_word(&table, size);
}

// The value at byte `into` of a function, from its list of changes at `offset`; or NO_VALUE.
static uint32_t value_at(struct cursor in, const struct layout *layout, uint64_t offset,
			 uint64_t into)
{
	uint32_t value = NO_VALUE;
	cursor_seek(&in, layout->values + offset);
	for (uint64_t end = 0; offset;) {
		uint32_t change = (uint32_t)cursor_uleb(&in);
		uint64_t length = cursor_uleb(&in) * layout->step;
		if (in.bad || (!change && end) || !length)
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += length;
		if (into < end)
			return value;
	}
	return NO_VALUE;
}

struct pfz_source_line pfz_golang_line(const struct pfz_go_table *table, uint64_t address,
				       bool *inlined)
{
	struct cursor in = table->bytes;
	struct layout layout;
	if (!read_layout(in, table->text, &layout) || !layout.values || layout.count > in.len ||
	    (layout.relative && !layout.text))
		return (struct pfz_source_line){ 0 };
	uint64_t entry = address - layout.text, pair = 2 * (uint64_t)layout.field;
	size_t after;
	PFZ_COUNT_UP_TO(after, (size_t)layout.count + 1, i,
			word_at(in, layout.index + i * pair, layout.field) <= entry);
	if (!after || after > layout.count)
		return (struct pfz_source_line){ 0 };
	uint64_t slot = layout.index + (after - 1) * pair,
		 into = entry - word_at(in, slot, layout.field);
	uint64_t func =
		layout.funcs + word_at(in, slot + layout.field, layout.field) + layout.field;
	uint32_t file = value_at(in, &layout, word_at(in, func + FUNC_FILES, 4), into);
	uint32_t line = value_at(in, &layout, word_at(in, func + FUNC_LINES, 4), into);
	uint64_t list = func + FUNC_LISTS + (layout.has_start_line ? 4 : 0) + 4 * INLINE_LIST;
	*inlined = word_at(in, func + FUNC_LIST_COUNT, 4) > INLINE_LIST &&
		   value_at(in, &layout, word_at(in, list, 4), into) != NO_VALUE;
	uint64_t unit = word_at(in, func + FUNC_UNIT, 4);
	cursor_seek(&in, layout.files + word_at(in, layout.units + 4 * (unit + file), 4));
	const char *path = cursor_string(&in);
	return in.bad || file == NO_VALUE || line == NO_VALUE
		       ? (struct pfz_source_line){ 0 }
		       : (struct pfz_source_line){ path, line };
}
