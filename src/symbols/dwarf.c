#include "symbols/dwarf.h"

#include <stdatomic.h>

#define VARIES PFZ_NONE
#define MAX_RANGES 65536 // of one entry

struct value {
	uint64_t form;	 // 0 for an attribute that is absent
	uint64_t number; // for DW_FORM_string, the offset of the text in .debug_info
};

// One table of abbreviations. Most units are never entered, so at first it is read only as far as
// their roots need. The rest is read when any other entry is, and after that it does not change.
struct pfz_abbreviations {
	atomic_bool whole;
	VEC(struct pfz_abbreviation) all;
	uint64_t unread;
	size_t in_order; // so many have their index plus one as their code, which is usually all
	struct pfz_map others; // from a code to an index
};

static inline uint32_t size_of_form(const struct pfz_dwarf_unit *unit, uint64_t form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_flag:
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sup8:
	case DW_FORM_ref_sig8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return unit->address_size;
	case DW_FORM_ref_addr:
		return unit->version == 2 ? unit->address_size : unit->offset_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_strp_alt:
	case DW_FORM_GNU_ref_alt:
		return unit->offset_size;
	default:
		return VARIES;
	}
}

static uint64_t read_number(struct cursor *in, uint32_t size)
{
	if (size == 4 || size == 8)
		return cursor_word(in, size);
	const uint8_t *bytes = cursor_take(in, size);
	uint64_t number = 0;
	for (uint32_t i = 0; bytes && i < size; i++)
		number = number << 8 | bytes[in->big ? i : size - 1 - i];
	return number;
}

static struct value read_value(struct cursor *in, const struct pfz_dwarf_unit *unit, uint64_t form)
{
	if (form == DW_FORM_indirect)
		form = cursor_uleb(in);
	uint32_t size = size_of_form(unit, form);
	if (size != VARIES)
		return (struct value){ form, read_number(in, size) };
	struct value value = { form, in->pos };
	switch (form) {
	case DW_FORM_string:
		cursor_string(in);
		break;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		cursor_take(in, cursor_uleb(in));
		break;
	case DW_FORM_block1:
	case DW_FORM_block2:
	case DW_FORM_block4:
		cursor_take(in, read_number(in, form == DW_FORM_block1	 ? 1
						: form == DW_FORM_block2 ? 2
									 : 4));
		break;
	case DW_FORM_sdata:
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_str_index:
	case DW_FORM_GNU_addr_index:
		value.number = cursor_leb(in, form == DW_FORM_sdata);
		break;
	default:
		cursor_spoil(in);
	}
	return value;
}

static struct cursor section_at(const struct pfz_dwarf *dwarf, enum pfz_dwarf_section section,
				uint64_t offset)
{
	struct cursor in = dwarf->sections[section];
	cursor_seek(&in, offset);
	return in;
}

// A cursor in .debug_info that ends with the unit.
static struct cursor unit_at(const struct pfz_dwarf_unit *unit, uint64_t offset)
{
	struct cursor in = unit->dwarf->sections[PFZ_DEBUG_INFO];
	in.len = (size_t)unit->end;
	cursor_seek(&in, offset);
	return in;
}

// Reads the name and form of an abbreviation's next attribute. False at the end of its list.
static inline bool next_attribute(struct cursor *list, uint64_t *name, struct value *value)
{
	*name = cursor_uleb(list);
	value->form = cursor_uleb(list);
	value->number = value->form == DW_FORM_implicit_const ? (uint64_t)cursor_sleb(list) : 0;
	return *name || value->form;
}

// Reads on in the unit's table until it meets `code`. Returns its index, or PFZ_NONE. No
// abbreviation has the code 0.
static uint32_t read_abbreviations(const struct pfz_dwarf_unit *unit, uint64_t code)
{
	struct pfz_dwarf *dwarf = unit->dwarf;
	struct pfz_abbreviations *table = &dwarf->tables.at[unit->table];
	struct cursor in = section_at(dwarf, PFZ_DEBUG_ABBREV, table->unread);
	// Only in a damaged file do tables overlap so much that the same bytes are read many times.
	for (uint64_t met; dwarf->abbreviation_bytes / 8 < in.len && (met = cursor_uleb(&in));) {
		struct pfz_abbreviation shape = { .tag = (uint16_t)cursor_uleb(&in) };
		shape.has_children = cursor_u8(&in) == DW_CHILDREN_yes;
		shape.attributes = (uint32_t)in.pos;
		uint64_t name, size = 0;
		for (struct value value; next_attribute(&in, &name, &value);) {
			size += size_of_form(unit, value.form);
			shape.has_sibling |= name == DW_AT_sibling;
		}
		shape.size = (uint32_t)PFZ_MIN(size, VARIES);
		dwarf->abbreviation_bytes += in.pos - table->unread;
		table->unread = in.pos;
		if (in.bad || in.pos > UINT32_MAX)
			break;
		uint32_t id = (uint32_t)table->all.len;
		VEC_PUSH(&table->all, shape);
		if (table->in_order == id && met == id + 1)
			table->in_order++;
		else
			pfz_map_put(&table->others, met, id);
		if (met == code)
			return id;
	}
	return PFZ_NONE;
}

static uint32_t index_of(const struct pfz_abbreviations *table, uint64_t code)
{
	return code - 1 < table->in_order ? (uint32_t)code - 1 : pfz_map_get(&table->others, code);
}

static const struct pfz_abbreviations *whole_table(const struct pfz_dwarf_unit *unit)
{
	struct pfz_abbreviations *table = &unit->dwarf->tables.at[unit->table];
	if (table->whole)
		return table;
	pthread_mutex_lock(&unit->dwarf->lock);
	if (!table->whole) {
		read_abbreviations(unit, 0);
		table->whole = true;
	}
	pthread_mutex_unlock(&unit->dwarf->lock);
	return table;
}

// Reads the start of an entry of `die`'s unit. The tag is 0 for the mark that ends a list of
// children.
static bool read_entry(struct pfz_die *die, uint64_t offset)
{
	const struct pfz_dwarf_unit *unit = die->unit;
	struct cursor in = unit_at(unit, offset);
	uint64_t code = cursor_uleb(&in);
	*die = (struct pfz_die){ .unit = unit, .offset = offset, .values = in.pos };
	if (!code)
		return !in.bad;
	if (offset == unit->root) {
		die->shape = unit->root_shape;
		return die->shape.tag;
	}
	const struct pfz_abbreviations *table = whole_table(unit);
	uint32_t id = index_of(table, code);
	if (id != PFZ_NONE)
		die->shape = table->all.at[id];
	return die->shape.tag;
}

// Sets `found[i]` to the attribute `names[i]`, and returns the offset of the entry's end.
static inline uint64_t read_attributes(const struct pfz_die *die, const unsigned *names,
				       struct value *found, size_t count)
{
	struct cursor list = section_at(die->unit->dwarf, PFZ_DEBUG_ABBREV, die->shape.attributes);
	struct cursor in = unit_at(die->unit, die->values);
	memset(found, 0, count * sizeof(*found));
	uint64_t name;
	for (struct value value; !in.bad && next_attribute(&list, &name, &value);) {
		if (value.form != DW_FORM_implicit_const)
			value = read_value(&in, die->unit, value.form);
		for (size_t i = 0; i < count; i++)
			if (name == names[i] && !in.bad)
				found[i] = value;
	}
	return in.pos;
}

static struct value attribute(const struct pfz_die *die, unsigned name)
{
	struct value value;
	read_attributes(die, &name, &value, 1);
	return value;
}

static bool is_local_reference(uint64_t form)
{
	return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
}

bool pfz_die_next(struct pfz_die *die, bool enter, uint32_t *depth)
{
	// Levels below `*depth` that are only being passed through.
	uint64_t passing = 0;
	do {
		const struct pfz_abbreviation *shape = &die->shape;
		struct value sibling = { 0 };
		bool may_jump = shape->has_sibling && shape->has_children && !enter;
		uint64_t next =
			shape->size != VARIES && !may_jump
				? die->values + shape->size
				: read_attributes(die, &(unsigned){ DW_AT_sibling }, &sibling, 1);
		uint64_t jump = die->unit->start + sibling.number;
		if (may_jump && is_local_reference(sibling.form) && jump >= next)
			next = jump;
		else if (shape->has_children && enter)
			++*depth;
		else if (shape->has_children)
			passing++;
		else if (!shape->tag && passing)
			passing--;
		else if (!shape->tag)
			--*depth;
		enter = false;
		if (!*depth || !read_entry(die, next))
			return false;
	} while (passing || !die->shape.tag);
	return true;
}

bool pfz_die_at(struct pfz_dwarf *dwarf, uint64_t offset, struct pfz_die *die)
{
	size_t after;
	PFZ_COUNT_UP_TO(after, dwarf->units.len, i, dwarf->units.at[i].root <= offset);
	if (!after)
		return false;
	die->unit = &dwarf->units.at[after - 1];
	return read_entry(die, offset) && die->shape.tag;
}

bool pfz_die_follow(const struct pfz_die *die, unsigned name, struct pfz_die *target)
{
	struct value link = attribute(die, name);
	struct pfz_dwarf *dwarf = die->unit->dwarf;
	struct pfz_die found;
	if (is_local_reference(link.form))
		link.number += die->unit->start;
	else if (link.form == DW_FORM_GNU_ref_alt)
		dwarf = dwarf->supplement;
	else if (link.form != DW_FORM_ref_addr)
		return false;
	if (!dwarf || !pfz_die_at(dwarf, link.number, &found))
		return false;
	*target = found;
	return true;
}

uint64_t pfz_die_number(const struct pfz_die *die, unsigned name, uint64_t otherwise)
{
	struct value value = attribute(die, name);
	return value.form ? value.number : otherwise;
}

// A word from one of the arrays that the forms ending in "x" index, or else UINT64_MAX.
static uint64_t indexed(const struct pfz_dwarf_unit *unit, enum pfz_dwarf_section section,
			uint64_t base, uint64_t index)
{
	unsigned size = section == PFZ_DEBUG_ADDR ? unit->address_size : unit->offset_size;
	struct cursor in = section_at(unit->dwarf, section, base);
	cursor_take_items(&in, index, size);
	uint64_t word = cursor_word(&in, size);
	return in.bad ? UINT64_MAX : word;
}

const char *pfz_die_text(const struct pfz_die *die, unsigned name)
{
	const struct pfz_dwarf_unit *unit = die->unit;
	const struct pfz_dwarf *dwarf = unit->dwarf;
	struct value value = attribute(die, name);
	enum pfz_dwarf_section section = PFZ_DEBUG_STR;
	if (value.form == DW_FORM_string)
		section = PFZ_DEBUG_INFO;
	else if (value.form == DW_FORM_line_strp)
		section = PFZ_DEBUG_LINE_STR;
	else if (value.form == DW_FORM_GNU_strp_alt && dwarf->supplement)
		dwarf = dwarf->supplement;
	else if (value.form == DW_FORM_strx || value.form == DW_FORM_GNU_str_index ||
		 (value.form >= DW_FORM_strx1 && value.form <= DW_FORM_strx4))
		value.number =
			indexed(unit, PFZ_DEBUG_STR_OFFSETS, unit->str_offsets_base, value.number);
	else if (value.form != DW_FORM_strp)
		return NULL;
	struct cursor in = section_at(dwarf, section, value.number);
	const char *text = cursor_string(&in);
	return in.bad ? NULL : text;
}

static uint64_t address_at(const struct pfz_dwarf_unit *unit, uint64_t index)
{
	return indexed(unit, PFZ_DEBUG_ADDR, unit->addr_base, index);
}

// If the value is an address, makes its number that address.
static bool as_address(const struct pfz_dwarf_unit *unit, struct value *value)
{
	bool is_index = value->form == DW_FORM_addrx || value->form == DW_FORM_GNU_addr_index ||
			(value->form >= DW_FORM_addrx1 && value->form <= DW_FORM_addrx4);
	if (is_index)
		value->number = address_at(unit, value->number);
	return is_index || value->form == DW_FORM_addr;
}

// Before version 5, a list has pairs of offsets. A pair may instead set the base of the next ones.
static void read_pairs(const struct pfz_dwarf_unit *unit, uint64_t offset, pfz_range_taker *take,
		       void *context)
{
	struct cursor in = section_at(unit->dwarf, PFZ_DEBUG_RANGES, offset);
	uint64_t base = unit->base_address;
	for (size_t count = 0; count < MAX_RANGES; count++) {
		uint64_t low = cursor_word(&in, unit->address_size);
		uint64_t high = cursor_word(&in, unit->address_size);
		if (in.bad || (!low && !high))
			return;
		if (low == (unit->address_size == 4 ? UINT32_MAX : UINT64_MAX))
			base = high;
		else
			take(context, base + low, base + high);
	}
}

static void read_range_list(const struct pfz_dwarf_unit *unit, uint64_t offset,
			    pfz_range_taker *take, void *context)
{
	struct cursor in = section_at(unit->dwarf, PFZ_DEBUG_RNGLISTS, offset);
	uint64_t base = unit->base_address;
	for (size_t count = 0; count < MAX_RANGES; count++) {
		uint8_t kind = cursor_u8(&in);
		if (kind == DW_RLE_end_of_list || kind > DW_RLE_start_length)
			return;
		uint64_t low = kind == DW_RLE_offset_pair  ? base + cursor_uleb(&in)
			       : kind < DW_RLE_offset_pair ? address_at(unit, cursor_uleb(&in))
							   : cursor_word(&in, unit->address_size);
		if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx) {
			base = low;
			continue;
		}
		uint64_t high = kind == DW_RLE_offset_pair   ? base + cursor_uleb(&in)
				: kind == DW_RLE_startx_endx ? address_at(unit, cursor_uleb(&in))
				: kind == DW_RLE_start_end   ? cursor_word(&in, unit->address_size)
							     : low + cursor_uleb(&in);
		if (!in.bad)
			take(context, low, high);
	}
}

void pfz_die_ranges(const struct pfz_die *die, pfz_range_taker *take, void *context)
{
	static const unsigned names[] = { DW_AT_low_pc, DW_AT_high_pc, DW_AT_ranges };
	const struct pfz_dwarf_unit *unit = die->unit;
	struct value found[PFZ_COUNT(names)];
	read_attributes(die, names, found, PFZ_COUNT(names));
	struct value low = found[0], high = found[1], list = found[2];
	if (high.form && as_address(unit, &low)) {
		uint64_t from = as_address(unit, &high) ? 0 : low.number;
		take(context, low.number, from + high.number);
	} else if (list.form == DW_FORM_rnglistx) {
		uint64_t into = indexed(unit, PFZ_DEBUG_RNGLISTS, unit->rnglists_base, list.number);
		read_range_list(unit, pfz_add_saturating(unit->rnglists_base, into), take, context);
	} else if (list.form) {
		(unit->version < 5 ? read_pairs : read_range_list)(unit, list.number, take,
								   context);
	}
}

static struct pfz_abbreviation shape_of_root(const struct pfz_dwarf_unit *unit)
{
	const struct pfz_abbreviations *table = &unit->dwarf->tables.at[unit->table];
	struct cursor in = unit_at(unit, unit->root);
	uint64_t code = cursor_uleb(&in);
	uint32_t id = index_of(table, code);
	if (id == PFZ_NONE && code)
		id = read_abbreviations(unit, code);
	return id == PFZ_NONE ? (struct pfz_abbreviation){ 0 } : table->all.at[id];
}

// Reads what the unit's first entry says about all of them.
static void read_root(struct pfz_dwarf_unit *unit)
{
	enum {
		LOW,
		LANGUAGE,
		STRINGS,
		ADDRESSES,
		OLD_ADDRESSES,
		RANGES,
		OLD_SPLIT,
		COUNT
	};
	static const unsigned names[COUNT] = {
		[LOW] = DW_AT_low_pc,
		[LANGUAGE] = DW_AT_language,
		[STRINGS] = DW_AT_str_offsets_base,
		[ADDRESSES] = DW_AT_addr_base,
		[OLD_ADDRESSES] = DW_AT_GNU_addr_base,
		[RANGES] = DW_AT_rnglists_base,
		[OLD_SPLIT] = DW_AT_GNU_dwo_id,
	};
	struct pfz_die root = { .unit = unit };
	struct value found[COUNT];
	unit->root_shape = shape_of_root(unit);
	if (!read_entry(&root, unit->root) || !root.shape.tag)
		return;
	read_attributes(&root, names, found, COUNT);
	unit->language = (uint16_t)found[LANGUAGE].number;
	unit->str_offsets_base = found[STRINGS].number;
	unit->addr_base = found[found[ADDRESSES].form ? ADDRESSES : OLD_ADDRESSES].number;
	unit->rnglists_base = found[RANGES].number;
	unit->base_address = as_address(unit, &found[LOW]) ? found[LOW].number : 0;
	if (unit->version < 5)
		unit->type = root.shape.tag != DW_TAG_compile_unit ? DW_UT_partial
			     : found[OLD_SPLIT].form		   ? DW_UT_skeleton
								   : DW_UT_compile;
}

// Units that share their abbreviations share a table, if the forms have the same sizes in both.
static uint32_t table_of(const struct pfz_dwarf_unit *unit, uint64_t offset)
{
	struct pfz_dwarf *dwarf = unit->dwarf;
	uint64_t key = offset << 3 | (unit->address_size == 4) << 2 |
		       (unit->offset_size == 4) << 1 | (unit->version == 2);
	uint32_t id = pfz_map_get(&dwarf->table_ids, key);
	if (id == PFZ_NONE) {
		id = (uint32_t)dwarf->tables.len;
		VEC_PUSH(&dwarf->tables, (struct pfz_abbreviations){ .unread = offset });
		pfz_map_put(&dwarf->table_ids, key, id);
	}
	return id;
}

static bool read_header(struct cursor *all, struct pfz_dwarf_unit *unit)
{
	unit->start = all->pos;
	uint64_t length = cursor_u32(all);
	unit->offset_size = length == UINT32_MAX ? 8 : 4;
	length = length == UINT32_MAX ? cursor_u64(all) : length;
	struct cursor in = cursor_split(all, PFZ_MIN(length, cursor_left(all)));
	unit->end = all->pos;
	uint16_t version = cursor_u16(&in);
	unit->version = (uint8_t)version;
	if (version >= 5) {
		unit->type = cursor_u8(&in);
		unit->address_size = cursor_u8(&in);
	}
	uint64_t abbreviations = cursor_word(&in, unit->offset_size);
	if (version < 5)
		unit->address_size = cursor_u8(&in);
	if (unit->type == DW_UT_skeleton || unit->type == DW_UT_split_compile)
		cursor_u64(&in); // the id of its other half
	else if (unit->type == DW_UT_type || unit->type == DW_UT_split_type)
		cursor_take(&in, 8U + unit->offset_size); // the type's signature and offset
	unit->root = unit->end - cursor_left(&in);
	unit->table = table_of(unit, abbreviations);
	return !in.bad && version >= 2 && version <= 5 &&
	       (unit->address_size == 4 || unit->address_size == 8);
}

bool pfz_dwarf_read_units(struct pfz_dwarf *dwarf)
{
	for (struct cursor all = dwarf->sections[PFZ_DEBUG_INFO]; cursor_left(&all) > 4;) {
		struct pfz_dwarf_unit unit = { .dwarf = dwarf };
		if (!read_header(&all, &unit))
			return false;
		read_root(&unit);
		VEC_PUSH(&dwarf->units, unit);
	}
	return true;
}

void pfz_dwarf_fini(struct pfz_dwarf *dwarf)
{
	for (size_t i = 0; i < dwarf->tables.len; i++) {
		free(dwarf->tables.at[i].all.at);
		pfz_map_fini(&dwarf->tables.at[i].others);
	}
	free(dwarf->units.at);
	free(dwarf->tables.at);
	pfz_map_fini(&dwarf->table_ids);
}
