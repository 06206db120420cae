#include "symbols/golang.h"

#define GO_1_2 0xfffffffbU
#define GO_1_16 0xfffffffaU
#define GO_1_18 0xfffffff0U
#define GO_1_20 0xfffffff1U

struct layout {
	uint64_t count;
	uint64_t text;	// added to each entry
	uint64_t names; // the offsets of the three parts
	uint64_t index;
	uint64_t records;
	unsigned field; // bytes in an entry or a record's offset
};

static bool read_layout(struct cursor in, uint64_t text, struct layout *layout)
{
	uint32_t magic = cursor_u32(&in);
	cursor_take(&in, 3);
	unsigned word = cursor_u8(&in);
	*layout = (struct layout){ .count = cursor_word(&in, word), .field = word };
	layout->index = in.pos;
	if (magic == GO_1_2)
		return !in.bad && (word == 4 || word == 8);
	cursor_word(&in, word); // the number of files
	if (magic == GO_1_18 || magic == GO_1_20) {
		// The field is zero where the loader fills it in, and in the newest versions.
		uint64_t stated = cursor_word(&in, word);
		layout->text = stated ? stated : text;
		layout->field = 4;
	} else if (magic != GO_1_16) {
		return false;
	}
	layout->names = cursor_word(&in, word);
	cursor_take_items(&in, 3, word);
	layout->index = layout->records = cursor_word(&in, word);
	return !in.bad && (word == 4 || word == 8);
}

bool pfz_golang_load(struct pfz_symbols *symbols, struct cursor table, uint64_t text)
{
	struct layout layout;
	if (!read_layout(table, text, &layout))
		return true;
	// Any name that starts before the table's last NUL also ends within it.
	const uint8_t *last_nul = memrchr(table.base, '\0', table.len);
	size_t name_limit = last_nul ? (size_t)(last_nul - table.base) : 0;
	struct cursor index = table;
	cursor_seek(&index, layout.index);
	uint64_t entry = cursor_word(&index, layout.field);
	for (uint64_t i = 0; i < layout.count; i++) {
		struct cursor record = table;
		cursor_seek(&record,
			    layout.records + cursor_word(&index, layout.field) + layout.field);
		uint64_t name = layout.names + cursor_u32(&record),
			 end = cursor_word(&index, layout.field);
		if (index.bad || record.bad || name >= name_limit || end < entry)
			break;
		struct pfz_symbol symbol = { .address = layout.text + entry,
					     .name = (const char *)table.base + name,
					     .size = (uint32_t)PFZ_MIN(end - entry, UINT32_MAX),
					     .flags = PFZ_SYMBOL_SIZED };
		if (!pfz_symbols_add(symbols, symbol))
			return false;
		entry = end;
	}
	return true;
}
