// Finding and decoding the entry for an address.
#include "unwind/cfi.h"

#include <dwarf.h>

#define MAX_AUGMENTATION 16

uint64_t pfz_cfi_pointer(struct cursor *in, uint8_t encoding, unsigned word, uint64_t base)
{
	uint64_t value = (encoding & 0x70) == DW_EH_PE_pcrel ? base + in->pos : 0;
	if ((encoding & 0x70) > DW_EH_PE_pcrel)
		cursor_spoil(in);
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		value += cursor_word(in, word);
		break;
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		value += cursor_leb(in, encoding & DW_EH_PE_signed);
		break;
	case DW_EH_PE_udata2:
		value += cursor_u16(in);
		break;
	case DW_EH_PE_sdata2:
		value += (uint64_t)(int16_t)cursor_u16(in);
		break;
	case DW_EH_PE_udata4:
		value += cursor_u32(in);
		break;
	case DW_EH_PE_sdata4:
		value += (uint64_t)(int32_t)cursor_u32(in);
		break;
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		value += cursor_u64(in);
		break;
	default:
		cursor_spoil(in);
	}
	return word == 4 ? (uint32_t)value : value;
}

uint64_t pfz_cfi_use_header(struct pfz_cfi *cfi, struct cursor header, uint64_t address)
{
	uint8_t version = cursor_u8(&header), frame_encoding = cursor_u8(&header);
	uint8_t count_encoding = cursor_u8(&header), table_encoding = cursor_u8(&header);
	uint64_t frames = pfz_cfi_pointer(&header, frame_encoding, cfi->word, address);
	if (header.bad || version != 1)
		return 0;
	uint64_t count = pfz_cfi_pointer(&header, count_encoding, cfi->word, address);
	if (!header.bad && table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
	    count <= cursor_left(&header) / 8) {
		cfi->search_table = cursor_split(&header, count * 8);
		cfi->search_base = address;
	}
	return frames;
}

// An entry of either kind. `body` is the section cut off at the entry's end, just past its id.
struct entry {
	struct cursor body;
	bool is_common;
	uint64_t common_offset;
};

static bool read_entry(const struct pfz_cfi *cfi, uint64_t offset, struct entry *entry)
{
	struct cursor in = cfi->section;
	cursor_seek(&in, offset);
	uint64_t length = cursor_u32(&in);
	bool wide = length == UINT32_MAX;
	if (wide)
		length = cursor_u64(&in);
	if (in.bad || length < 4 || length > cursor_left(&in))
		return false;
	in.len = in.pos + length;
	size_t id_at = in.pos;
	uint64_t id = cursor_word(&in, wide && cfi->is_debug_frame ? 8 : 4);
	entry->body = in;
	entry->is_common = cfi->is_debug_frame ? id == (wide ? UINT64_MAX : UINT32_MAX) : id == 0;
	entry->common_offset = cfi->is_debug_frame ? id : id_at - id;
	return !in.bad;
}

static void read_augmentation(const struct pfz_cfi *cfi, const char *letters, struct cursor *in,
			      struct pfz_fde *fde)
{
	struct cursor data = cursor_split(in, cursor_uleb(in));
	for (size_t i = 1; i < MAX_AUGMENTATION && letters[i]; i++) {
		if (letters[i] == 'R')
			fde->encoding = cursor_u8(&data);
		else if (letters[i] == 'L')
			cursor_u8(&data);
		else if (letters[i] == 'P')
			pfz_cfi_pointer(&data, cursor_u8(&data) & 0x0f, cfi->word, 0);
		else if (letters[i] == 'S')
			fde->signal = true;
	}
}

static bool read_fde(const struct pfz_cfi *cfi, struct entry entry, struct pfz_fde *fde)
{
	struct entry common;
	if (entry.is_common || !read_entry(cfi, entry.common_offset, &common) || !common.is_common)
		return false;
	struct cursor *in = &common.body;
	*fde = (struct pfz_fde){ .encoding = DW_EH_PE_absptr };
	uint8_t version = cursor_u8(in);
	struct cursor start =
		cursor_slice(*in, in->pos, PFZ_MIN(cursor_left(in), MAX_AUGMENTATION));
	const char *letters = cursor_string(&start);
	cursor_take(in, start.pos + (version >= 4 ? 2 : 0));
	fde->code_factor = cursor_uleb(in);
	fde->data_factor = cursor_sleb(in);
	fde->return_column = version == 1 ? cursor_u8(in) : cursor_uleb(in);
	if (letters[0] == 'z')
		read_augmentation(cfi, letters, in, fde);
	else if (start.bad || (letters[0] && strcmp(letters, "S") != 0))
		return false;
	fde->signal |= letters[0] == 'S';
	fde->common = *in;

	fde->start = pfz_cfi_pointer(&entry.body, fde->encoding, cfi->word, cfi->address);
	fde->size = pfz_cfi_pointer(&entry.body, fde->encoding & 0x0f, cfi->word, 0);
	if (letters[0] == 'z')
		cursor_take(&entry.body, cursor_uleb(&entry.body));
	fde->program = entry.body;
	return !in->bad && !entry.body.bad &&
	       (fde->return_column < PFZ_REGISTERS || fde->return_column == PFZ_POWERPC_LINK);
}

static int compare_entries(const void *left, const void *right)
{
	const struct pfz_cfi_entry *a = left, *b = right;
	return a->start != b->start ? PFZ_COMPARE(a->start, b->start)
				    : PFZ_COMPARE(a->offset, b->offset);
}

static void list_entries(struct pfz_cfi *cfi)
{
	struct entry entry;
	for (size_t offset = 0; read_entry(cfi, offset, &entry); offset = entry.body.len) {
		struct pfz_fde fde;
		// The linker leaves the entries of code that it threw away at address 0.
		if (read_fde(cfi, entry, &fde) && fde.start && fde.size)
			VEC_PUSH(&cfi->index, (struct pfz_cfi_entry){ fde.start, offset });
	}
	VEC_SORT(&cfi->index, compare_entries);
}

void pfz_cfi_fini(struct pfz_cfi *cfi)
{
	free(cfi->index.at);
	pfz_buckets_fini(&cfi->buckets);
	*cfi = (struct pfz_cfi){ 0 };
}

static uint64_t table_field(const struct pfz_cfi *cfi, size_t field)
{
	struct cursor in = cfi->search_table;
	cursor_seek(&in, field * 4);
	uint64_t value = cfi->search_base + (uint64_t)(int32_t)cursor_u32(&in);
	return cfi->word == 4 ? (uint32_t)value : value;
}

static size_t count_entries(const struct pfz_cfi *cfi)
{
	return cfi->search_table.len ? cfi->search_table.len / 8 : cfi->index.len;
}

static uint64_t start_of_entry(const void *context, size_t index)
{
	const struct pfz_cfi *cfi = context;
	return cfi->search_table.len ? table_field(cfi, 2 * index) : cfi->index.at[index].start;
}

void pfz_cfi_index(struct pfz_cfi *cfi)
{
	if (!cfi->search_table.len)
		list_entries(cfi);
	pfz_buckets_init(&cfi->buckets, cfi, count_entries(cfi), start_of_entry);
}

bool pfz_cfi_find(const struct pfz_cfi *cfi, uint64_t address, struct pfz_fde *fde)
{
	size_t after;
	struct pfz_stretch near = pfz_buckets_find(&cfi->buckets, count_entries(cfi), address);
	PFZ_COUNT_UP_TO(after, near.count, i, start_of_entry(cfi, near.first + i) <= address);
	after += near.first;
	if (!after)
		return false;
	uint64_t offset = cfi->search_table.len ? table_field(cfi, 2 * after - 1) - cfi->address
						: cfi->index.at[after - 1].offset;
	struct entry entry;
	return read_entry(cfi, offset, &entry) && read_fde(cfi, entry, fde) &&
	       address - fde->start < fde->size;
}

bool pfz_cfi_scan(const struct pfz_cfi *cfi, uint64_t address, struct pfz_fde *fde)
{
	struct entry entry;
	for (size_t offset = 0; read_entry(cfi, offset, &entry); offset = entry.body.len)
		if (read_fde(cfi, entry, fde) && address - fde->start < fde->size)
			return true;
	return false;
}
