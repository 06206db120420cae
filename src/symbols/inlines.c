#include "symbols/inlines.h"

#include "base/intern.h"
#include "base/lock.h"
#include "base/map.h"
#include "symbols/scopes.h"

#define MAX_CLAIMS 8 // units, or functions of a unit, that are tried for one address

// Addresses that belong to a unit, a function, or one inlined call.
struct range {
	uint64_t low, high;
	uint64_t die;
	uint32_t rank;	// of a unit, its number; otherwise the depth among the DIEs
	uint32_t outer; // the nearest range that this one starts in, or PFZ_NONE
	const char *name;
};

struct ranges {
	VEC(struct range) all;
	bool read;
};

// What a walk over DIEs collects.
enum search {
	OUTER_FUNCTIONS, // those that lie in no other, which is nearly all, and quick
	ALL_FUNCTIONS,
	CALLS, // that were inlined into one function
};

// Each unit has a lock of its own, so threads can read different units at the same time.
struct unit {
	pthread_mutex_t lock;
	struct ranges functions[ALL_FUNCTIONS + 1];
	VEC(struct ranges) calls;
	struct pfz_map calls_ids; // by the function's DIE
	struct pfz_line_table lines;
	bool has_lines, is_skeleton;
	bool split; // most of it is in another file, and that is yet to be noted
};

struct pfz_inlines {
	pthread_mutex_t lock; // over loading, and over the names
	struct pfz_locator *locator;
	struct pfz_elf *debug;
	struct pfz_dwarf_file file;
	bool with_lines;
	struct pfz_line_sections line_sections;
	_Atomic uint64_t left_to_load;
	atomic_bool loaded;
	_Atomic enum pfz_dwarf_gap gap;
	struct ranges unit_ranges;
	VEC(struct unit) units;
	struct pfz_intern scoped_names;
	VEC(const char *) names;
	struct pfz_map name_ids; // by the function's DIE
};

struct pfz_inlines *pfz_inlines_new(struct pfz_locator *locator, struct pfz_elf *debug,
				    bool with_lines)
{
	if (!pfz_elf_has(debug, ".debug_info"))
		return NULL;
	struct pfz_inlines *inlines = pfz_array(1, sizeof(*inlines));
	GElf_Shdr header = { .sh_size = 1 };
	gelf_getshdr(elf_getscn(debug->handle, pfz_elf_find(debug, ".debug_info")), &header);
	*inlines = (struct pfz_inlines){ .left_to_load = header.sh_size,
					 .lock = PTHREAD_MUTEX_INITIALIZER,
					 .locator = locator,
					 .debug = debug,
					 .with_lines = with_lines };
	return inlines;
}

static void unit_fini(struct unit *unit)
{
	free(unit->functions[OUTER_FUNCTIONS].all.at);
	free(unit->functions[ALL_FUNCTIONS].all.at);
	for (size_t i = 0; i < unit->calls.len; i++)
		free(unit->calls.at[i].all.at);
	free(unit->calls.at);
	pfz_map_fini(&unit->calls_ids);
	pfz_line_table_fini(&unit->lines);
}

void pfz_inlines_free(struct pfz_inlines *inlines)
{
	if (!inlines)
		return;
	pfz_dwarf_close(&inlines->file);
	for (size_t i = 0; i < inlines->units.len; i++)
		unit_fini(&inlines->units.at[i]);
	free(inlines->units.at);
	pfz_intern_fini(&inlines->scoped_names);
	free(inlines->names.at);
	pfz_map_fini(&inlines->name_ids);
	free(inlines->unit_ranges.all.at);
	free(inlines);
}

enum pfz_dwarf_gap pfz_inlines_gap(const struct pfz_inlines *inlines)
{
	return inlines ? inlines->gap : PFZ_DWARF_WHOLE;
}

struct range_owner {
	struct ranges *ranges;
	uint64_t die;
	uint32_t rank;
};

static void add_range(void *context, uint64_t low, uint64_t high)
{
	const struct range_owner *owner = context;
	// A linker leaves the code that it threw away at address 0, or at 1 where 0 ends a list.
	if (low > 1 && low < high)
		VEC_PUSH(&owner->ranges->all, (struct range){ .low = low,
							      .high = high,
							      .die = owner->die,
							      .rank = owner->rank });
}

static void add_ranges(struct ranges *ranges, const struct pfz_die *die, uint32_t rank)
{
	pfz_die_ranges(die, add_range, &(struct range_owner){ ranges, die->offset, rank });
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
	return tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
	       tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_try_block ||
	       tag == DW_TAG_catch_block;
}

// Lambdas and local classes keep their functions' code inside their types; Rust does for all
// methods.
static bool is_class(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
	       tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

static void collect(struct ranges *found, struct pfz_die die, enum search search)
{
	int wanted = search == CALLS ? DW_TAG_inlined_subroutine : DW_TAG_subprogram;
	bool in_classes = search != CALLS && pfz_die_language(&die) != PFZ_LANGUAGE_C;
	uint32_t depth = 0;
	for (bool enter = true; pfz_die_next(&die, enter, &depth);) {
		int tag = die.shape.tag;
		if (tag == wanted)
			add_ranges(found, &die, depth);
		enter = tag == DW_TAG_subprogram
				? search == ALL_FUNCTIONS
				: may_hold_code(tag) || (in_classes && is_class(tag));
	}
}

static const struct ranges *read_once(struct pfz_inlines *inlines, struct ranges *ranges,
				      const struct range *root, enum search search)
{
	struct pfz_die die;
	if (!ranges->read && pfz_die_at(&inlines->file.dwarf, root->die, &die)) {
		collect(ranges, die, search);
		link_ranges(ranges);
	}
	ranges->read = true;
	return ranges;
}

static void open_units(struct pfz_inlines *inlines)
{
	if (inlines->with_lines)
		inlines->line_sections = (struct pfz_line_sections){
			pfz_elf_section(inlines->debug, ".debug_line").bytes,
			pfz_elf_section(inlines->debug, ".debug_line_str").bytes,
			pfz_elf_section(inlines->debug, ".debug_str").bytes,
		};
	inlines->gap = pfz_dwarf_open(&inlines->file, inlines->locator, inlines->debug,
				      inlines->with_lines);
	struct pfz_dwarf *dwarf = &inlines->file.dwarf;
	for (size_t i = 0; i < dwarf->units.len; i++) {
		uint8_t type = dwarf->units.at[i].type;
		bool split = type == DW_UT_skeleton || type == DW_UT_split_compile;
		struct pfz_die root;
		if ((type == DW_UT_compile || split) &&
		    pfz_die_at(dwarf, dwarf->units.at[i].root, &root)) {
			add_ranges(&inlines->unit_ranges, &root, (uint32_t)inlines->units.len);
			VEC_PUSH(&inlines->units,
				 (struct unit){ .is_skeleton = split, .split = split });
		}
	}
}

static const char *read_name(struct pfz_inlines *inlines, const struct pfz_die *call)
{
	const char *symbol = pfz_die_symbol(call);
	if (symbol || pfz_die_language(call) != PFZ_LANGUAGE_CPP)
		return symbol ? symbol : pfz_die_name(call);
	AUTO_BUF struct pfz_buf name = { 0 };
	struct pfz_die declaration = pfz_die_declaration(*call);
	pfz_die_scoped_name(&name, &declaration);
	return pfz_intern_text(
		&inlines->scoped_names,
		pfz_intern_add(&inlines->scoped_names, pfz_buf_text(&name), name.len));
}

// All the calls of a function refer to one entry, whose name is read once.
static const char *name_of(struct pfz_inlines *inlines, struct range *call)
{
	struct pfz_die die;
	if (call->name || !pfz_die_at(&inlines->file.dwarf, call->die, &die))
		return call->name;
	struct pfz_die function = die;
	pfz_die_follow(&die, DW_AT_abstract_origin, &function);
	uint64_t key = function.offset << 2 | (function.unit->dwarf == die.unit->dwarf) << 1 |
		       (pfz_die_language(&die) == PFZ_LANGUAGE_CPP);
	pfz_lock_soon(&inlines->lock);
	uint32_t id = pfz_map_get(&inlines->name_ids, key);
	if (id == PFZ_NONE) {
		id = (uint32_t)inlines->names.len;
		VEC_PUSH(&inlines->names, read_name(inlines, &die));
		pfz_map_put(&inlines->name_ids, key, id);
	}
	call->name = inlines->names.at[id];
	pthread_mutex_unlock(&inlines->lock);
	return call->name;
}

// The result is good until the next call. The calls in a function that was thrown away are offsets
// from address 0, and so may seem to lie in live code. Only their function shows that they do not.
static const struct ranges *calls_in(struct pfz_inlines *inlines, struct unit *unit,
				     const struct range *function)
{
	uint32_t id = pfz_map_get(&unit->calls_ids, function->die);
	if (id == PFZ_NONE) {
		id = (uint32_t)unit->calls.len;
		VEC_PUSH(&unit->calls, (struct ranges){ 0 });
		pfz_map_put(&unit->calls_ids, function->die, id);
	}
	return read_once(inlines, &unit->calls.at[id], function, CALLS);
}

static const struct ranges *functions_in(struct pfz_inlines *inlines, const struct range *range,
					 enum search search)
{
	struct unit *unit = &inlines->units.at[range->rank];
	const struct ranges *functions =
		read_once(inlines, &unit->functions[search], range, search);
	// A compiler can be told to leave the calls in the program too.
	for (size_t i = 0; unit->split && i < functions->all.len; i++)
		unit->split = !calls_in(inlines, unit, &functions->all.at[i])->all.len;
	if (unit->split && inlines->gap == PFZ_DWARF_WHOLE)
		inlines->gap = PFZ_DWARF_SPLIT;
	unit->split = false;
	return functions;
}

// gold leaves a function that it threw away at its offset in its section. Such a one does not fit
// `within`, the unit's own range.
static const struct range *function_at(const struct ranges *functions, const struct range *within,
				       uint64_t address)
{
	const struct range *function = innermost(functions, address);
	for (unsigned tried = 0; function && tried < MAX_CLAIMS; tried++) {
		if (function->low >= within->low && function->high <= within->high)
			return function;
		function = enclosing(functions, function->outer, address);
	}
	return NULL;
}

// That of the unit which `range` is of. It stays empty where lines are not wanted.
static struct pfz_line_table *lines_in(struct pfz_inlines *inlines, const struct range *range)
{
	struct unit *unit = &inlines->units.at[range->rank];
	struct pfz_die root;
	if (inlines->with_lines && !unit->has_lines &&
	    pfz_die_at(&inlines->file.dwarf, range->die, &root))
		pfz_line_table_read(&unit->lines, &inlines->line_sections,
				    pfz_die_number(&root, DW_AT_stmt_list, UINT64_MAX),
				    pfz_die_text(&root, DW_AT_comp_dir));
	unit->has_lines = true;
	return &unit->lines;
}

static struct pfz_source_line line_of_call(struct pfz_inlines *inlines,
					   struct pfz_line_table *lines, const struct range *call)
{
	struct pfz_die die;
	if (!inlines->with_lines || !pfz_die_at(&inlines->file.dwarf, call->die, &die))
		return (struct pfz_source_line){ 0 };
	return (struct pfz_source_line){
		pfz_line_table_path(lines, pfz_die_number(&die, DW_AT_call_file, UINT64_MAX)),
		(uint32_t)pfz_die_number(&die, DW_AT_call_line, 0),
	};
}

static void name_calls(struct pfz_inlines *inlines, const struct ranges *calls,
		       struct pfz_line_table *lines, uint64_t address,
		       struct pfz_inline_stack *found)
{
	uint32_t below = UINT32_MAX;
	for (struct range *call = innermost(calls, address); call && found->count < PFZ_MAX_INLINES;
	     call = enclosing(calls, call->outer, address)) {
		if (call->rank >= below)
			continue;
		const char *name = name_of(inlines, call);
		if (name && *name)
			found->names[found->count++] = name;
		found->lines[found->count] = line_of_call(inlines, lines, call);
		below = call->rank;
	}
}

static void open_once(struct pfz_inlines *inlines)
{
	if (inlines->loaded)
		return;
	pthread_mutex_lock(&inlines->lock);
	if (!inlines->loaded) {
		inlines->left_to_load = 0;
		open_units(inlines);
		link_ranges(&inlines->unit_ranges);
		inlines->loaded = true;
	}
	pthread_mutex_unlock(&inlines->lock);
}

bool pfz_inlines_are_loaded(const struct pfz_inlines *inlines)
{
	return !inlines || inlines->loaded;
}

uint64_t pfz_inlines_left_to_load(const struct pfz_inlines *inlines)
{
	return inlines ? inlines->left_to_load : 0;
}

void pfz_inlines_load(struct pfz_inlines *inlines)
{
	if (atomic_exchange(&inlines->left_to_load, 0))
		open_once(inlines);
}

static void list_calls(struct pfz_inlines *inlines, const struct ranges *calls,
		       struct pfz_map *seen, struct pfz_buf *names)
{
	for (size_t i = 0; i < calls->all.len; i++) {
		const char *name = name_of(inlines, &calls->all.at[i]);
		if (!name || !*name || pfz_map_get(seen, (uintptr_t)name) != PFZ_NONE)
			continue;
		pfz_map_put(seen, (uintptr_t)name, 0);
		pfz_buf_add(names, name, strlen(name) + 1);
	}
}

void pfz_inlines_list(struct pfz_inlines *inlines, struct pfz_buf *names)
{
	AUTO(pfz_map_fini) struct pfz_map seen = { 0 }; // by where a name is in memory
	open_once(inlines);
	for (size_t i = 0; i < inlines->unit_ranges.all.len; i++) {
		const struct range *range = &inlines->unit_ranges.all.at[i];
		struct unit *unit = &inlines->units.at[range->rank];
		if (unit->functions[ALL_FUNCTIONS].read)
			continue;
		const struct ranges *functions = functions_in(inlines, range, ALL_FUNCTIONS);
		for (size_t j = 0; j < functions->all.len; j++)
			list_calls(inlines, calls_in(inlines, unit, &functions->all.at[j]), &seen,
				   names);
	}
}

// Whether the unit of `range` has a function at `address`.
static bool look_in(struct pfz_inlines *inlines, const struct range *range, uint64_t address,
		    struct pfz_inline_stack *found)
{
	struct unit *unit = &inlines->units.at[range->rank];
	const struct range *function = NULL;
	pfz_lock_soon(&unit->lock);
	for (enum search search = OUTER_FUNCTIONS; !function && search <= ALL_FUNCTIONS; search++)
		function = function_at(functions_in(inlines, range, search), range, address);
	struct pfz_line_table *lines = lines_in(inlines, range);
	// Assembly has lines and no functions, and so has a unit that was split.
	if (function || !found->lines[0].path) {
		found->lines[0] = pfz_line_table_find(lines, address);
		found->may_lack_calls = !function && unit->is_skeleton;
	}
	if (function)
		name_calls(inlines, calls_in(inlines, unit, function), lines, address, found);
	pthread_mutex_unlock(&unit->lock);
	return function != NULL;
}

void pfz_inlines_at(struct pfz_inlines *inlines, uint64_t address, struct pfz_inline_stack *found)
{
	found->count = 0;
	found->lines[0] = (struct pfz_source_line){ 0 };
	found->may_lack_calls = false;
	if (!inlines)
		return;
	open_once(inlines);
	const struct range *range = innermost(&inlines->unit_ranges, address);
	for (unsigned tried = 0;
	     range && tried < MAX_CLAIMS && !look_in(inlines, range, address, found); tried++)
		range = enclosing(&inlines->unit_ranges, range->outer, address);
}
