#include "symbols/inlines.h"

#include <dwarf.h>
#include <errno.h>

#include "base/intern.h"
#include "base/map.h"
#include "symbols/scopes.h"

#define MAX_NESTING 512

// Addresses that belong to a unit, or to one inlined call.
struct range {
	uint64_t low, high;
	Dwarf_Off die;
	uint32_t rank;	// of a call, its depth among the DIEs; of a unit, its number
	uint32_t outer; // the nearest range that this one starts in, or PFZ_NONE
	const char *name;
};

struct ranges {
	VEC(struct range) all;
	bool read;
};

struct pfz_inlines {
	pthread_mutex_t lock; // libdw is not thread-safe
	struct pfz_trouble *trouble;
	struct pfz_elf *debug, *shared;
	Dwarf *dwarf, *shared_dwarf;
	bool opened;
	struct ranges units;
	VEC(struct ranges) calls; // for each unit
	struct pfz_intern scoped_names;
	struct pfz_map scoped_name_ids; // by where the declaration is in memory
};

struct pfz_inlines *pfz_inlines_new(struct pfz_locator *locator, struct pfz_elf *debug)
{
	if (!pfz_elf_has(debug, ".debug_info"))
		return NULL;
	// Left to find a supplement itself, libdw would open whatever path the file names.
	AUTO_ELF struct pfz_elf *shared = pfz_locate_shared_dwarf(locator, debug);
	if ((!shared && pfz_elf_find(debug, ".gnu_debugaltlink")) ||
	    pfz_elf_find(shared, ".gnu_debugaltlink"))
		return NULL;
	struct pfz_inlines *inlines = calloc(1, sizeof(*inlines));
	if (pfz_allocated(&locator->trouble, inlines))
		*inlines = (struct pfz_inlines){ .lock = PTHREAD_MUTEX_INITIALIZER,
						 .trouble = &locator->trouble,
						 .debug = debug,
						 .shared = TAKE(shared) };
	return inlines;
}

void pfz_inlines_free(struct pfz_inlines *inlines)
{
	if (!inlines)
		return;
	dwarf_end(inlines->dwarf);
	dwarf_end(inlines->shared_dwarf);
	pfz_elf_free(inlines->shared);
	for (size_t i = 0; i < inlines->calls.len; i++)
		free(inlines->calls.at[i].all.at);
	free(inlines->calls.at);
	pfz_intern_fini(&inlines->scoped_names);
	pfz_map_fini(&inlines->scoped_name_ids);
	free(inlines->units.all.at);
	free(inlines);
}

static bool add_ranges(struct ranges *ranges, Dwarf_Die *die, uint32_t rank)
{
	Dwarf_Addr base, low, high;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &low, &high)) > 0;) {
		// The linker leaves the code that it threw away at address 0.
		struct range range = {
			.low = low, .high = high, .die = dwarf_dieoffset(die), .rank = rank
		};
		if (low && low < high && !VEC_PUSH(&ranges->all, range))
			return false;
	}
	return true;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;
	if (a->low != b->low)
		return PFZ_COMPARE(a->low, b->low);
	return a->rank != b->rank ? PFZ_COMPARE(a->rank, b->rank) : PFZ_COMPARE(a->die, b->die);
}

static void link_ranges(struct ranges *ranges)
{
	VEC_SORT(&ranges->all, compare_ranges);
	struct range *all = ranges->all.at;
	for (uint32_t i = 0; i < ranges->all.len; i++) {
		uint32_t outer = i ? i - 1 : PFZ_NONE;
		while (outer != PFZ_NONE && all[outer].high <= all[i].low)
			outer = all[outer].outer;
		all[i].outer = outer;
	}
}

// The first range that holds `address`, from number `at` outwards; or NULL.
static struct range *enclosing(const struct ranges *ranges, uint32_t at, uint64_t address)
{
	while (at != PFZ_NONE && ranges->all.at[at].high <= address)
		at = ranges->all.at[at].outer;
	return at == PFZ_NONE ? NULL : &ranges->all.at[at];
}

static struct range *innermost(const struct ranges *ranges, uint64_t address)
{
	size_t after;
	PFZ_COUNT_UP_TO(after, ranges->all.len, i, ranges->all.at[i].low <= address);
	return enclosing(ranges, after ? (uint32_t)after - 1 : PFZ_NONE, address);
}

static bool may_hold_code(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

// Lambdas and local classes keep their functions' code inside their types; Rust does for all
// methods.
static bool is_class(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
	       tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

static bool read_calls(struct ranges *calls, Dwarf_Die *unit)
{
	bool plain_c = pfz_die_language(unit) == PFZ_LANGUAGE_C;
	Dwarf_Die path[MAX_NESTING];
	uint32_t depth = dwarf_child(unit, &path[0]) == 0;
	while (depth) {
		Dwarf_Die *die = &path[depth - 1];
		int tag = dwarf_tag(die);
		if (tag == DW_TAG_inlined_subroutine && !add_ranges(calls, die, depth))
			return false;
		if ((may_hold_code(tag) || (!plain_c && is_class(tag))) && depth < MAX_NESTING &&
		    dwarf_child(die, &path[depth]) == 0) {
			depth++;
			continue;
		}
		while (depth && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0)
			depth--;
	}
	return true;
}

// libdw decompresses every section that it knows, and these are nearly half of them.
static Dwarf *begin_dwarf(const struct pfz_elf *elf)
{
	static const char *const unused[] = { ".debug_line", ".debug_loc", ".debug_loclists",
					      ".debug_macro", ".debug_aranges" };
	for (size_t i = 0; i < PFZ_COUNT(unused); i++) {
		size_t index = pfz_elf_find(elf, unused[i]);
		Elf_Scn *section = index ? elf_getscn(elf->handle, index) : NULL;
		GElf_Shdr header;
		if (!section || !gelf_getshdr(section, &header))
			continue;
		header.sh_type = SHT_NOBITS;
		gelf_update_shdr(section, &header);
	}
	return dwarf_begin_elf(elf->handle, DWARF_C_READ, NULL);
}

static bool open_units(struct pfz_inlines *inlines)
{
	inlines->dwarf = begin_dwarf(inlines->debug);
	if (inlines->shared)
		inlines->shared_dwarf = begin_dwarf(inlines->shared);
	if (!inlines->dwarf || (inlines->shared && !inlines->shared_dwarf))
		return true;
	if (inlines->shared)
		dwarf_setalt(inlines->dwarf, inlines->shared_dwarf);
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;
	// Asking for no split unit keeps libdw from opening .dwo files by the paths in the DWARF.
	while (dwarf_get_units(inlines->dwarf, unit, &unit, NULL, &type, &die, NULL) == 0)
		if (type == DW_UT_compile &&
		    (!VEC_PUSH(&inlines->calls, (struct ranges){ 0 }) ||
		     !add_ranges(&inlines->units, &die, (uint32_t)inlines->calls.len - 1)))
			return false;
	return true;
}

static const char *scoped_name(struct pfz_inlines *inlines, Dwarf_Die declaration)
{
	uint32_t id = pfz_map_get(&inlines->scoped_name_ids, (uintptr_t)declaration.addr);
	if (id == PFZ_NONE) {
		AUTO_BUF struct pfz_buf name = { 0 };
		pfz_die_scoped_name(&name, &declaration);
		id = pfz_intern_add(&inlines->scoped_names, pfz_buf_text(&name), name.len);
		if (!pfz_allocated(inlines->trouble,
				   !name.failed && id != PFZ_NONE &&
					   pfz_map_put(&inlines->scoped_name_ids,
						       (uintptr_t)declaration.addr, id)))
			return NULL;
	}
	return pfz_intern_text(&inlines->scoped_names, id);
}

static const char *name_of(struct pfz_inlines *inlines, struct range *call)
{
	Dwarf_Die die;
	if (call->name || !dwarf_offdie(inlines->dwarf, call->die, &die))
		return call->name;
	call->name = pfz_die_symbol(&die);
	if (!call->name)
		call->name = pfz_die_language(&die) == PFZ_LANGUAGE_CPP
				     ? scoped_name(inlines, pfz_die_declaration(die))
				     : dwarf_diename(&die);
	return call->name;
}

static size_t look_up(struct pfz_inlines *inlines, uint64_t address,
		      const char *names[PFZ_MAX_INLINES])
{
	if (!inlines->opened) {
		inlines->opened = true;
		pfz_allocated(inlines->trouble, open_units(inlines));
		link_ranges(&inlines->units);
	}
	const struct range *unit = innermost(&inlines->units, address);
	if (!unit)
		return 0;
	struct ranges *calls = &inlines->calls.at[unit->rank];
	Dwarf_Die die;
	if (!calls->read && dwarf_offdie(inlines->dwarf, unit->die, &die)) {
		calls->read = true;
		pfz_allocated(inlines->trouble, read_calls(calls, &die));
		link_ranges(calls);
	}
	size_t count = 0;
	uint32_t below = UINT32_MAX;
	for (struct range *call = innermost(calls, address); call && count < PFZ_MAX_INLINES;
	     call = enclosing(calls, call->outer, address)) {
		// Where the linker folded equal functions, several calls of one depth claim the
		// address.
		const char *name = call->rank < below ? name_of(inlines, call) : NULL;
		if (name && *name)
			names[count++] = name;
		below = PFZ_MIN(below, call->rank);
	}
	return count;
}

size_t pfz_inlines_at(struct pfz_inlines *inlines, uint64_t address,
		      const char *names[PFZ_MAX_INLINES])
{
	pthread_mutex_lock(&inlines->lock);
	// libdw reports a failed allocation as it does damage, after which frames would be missing.
	errno = 0;
	size_t count = look_up(inlines, address, names);
	pfz_allocated(inlines->trouble, errno != ENOMEM);
	pthread_mutex_unlock(&inlines->lock);
	return count;
}
