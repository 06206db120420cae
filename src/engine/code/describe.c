// Working out what is at a place, the first time that it is met.
#include "base/lock.h"
#include "engine/code/frames.h"
#include "engine/code/sites.h"
#include "profile/entry.h"
#include "profile/locations.h"
#include "profile/runtime.h"
#include "unwind/prologue.h"

// The dynamic linker's start-up code has no table, and lies just after its entry address.
#define ENTRY_CODE_BYTES 128

// A debug file has no valid file offsets. But if it has only one code segment, and the map has that
// segment's length, then the map must be that segment.
static bool address_by_length(const struct pfz_object *object, uint64_t offset, uint64_t *address)
{
	const struct pfz_elf *elf = object->binary.debug;
	const GElf_Phdr *code = NULL;
	for (size_t i = 0; i < elf->segments.len; i++) {
		if (elf->segments.at[i].p_type != PT_LOAD || !(elf->segments.at[i].p_flags & PF_X))
			continue;
		if (code)
			return false;
		code = &elf->segments.at[i];
	}
	for (uint64_t page = 4096; code && page <= 65536; page *= 4) {
		uint64_t start = code->p_vaddr & -page,
			 end = (code->p_vaddr + code->p_memsz + page - 1) & -page;
		*address = start + offset - object->facts.map_offset;
		if (end - start == object->facts.map_length)
			return *address - start < end - start;
	}
	return false;
}

// The load address of a file offset. False where the file shows that there is no code there.
static bool address_of(const struct pfz_object *object, uint64_t offset, uint64_t *address)
{
	const struct pfz_elf *elf = object->binary.runtime;
	// The segments that `perf inject` writes can be wrong, but its files have one function
	// each.
	if ((object->facts.module_flags & PFZ_MODULE_JIT) && object->binary.functions.all.len) {
		*address = object->binary.functions.all.at[0].address + offset -
			   object->facts.map_offset;
		return true;
	}
	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *segment = &elf->segments.at[i];
		*address = offset - segment->p_offset + segment->p_vaddr;
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    offset - segment->p_offset < segment->p_filesz)
			return true;
	}
	return false;
}

static bool any_address_of(const struct pfz_object *object, uint64_t offset, uint64_t *address)
{
	if (object->binary.runtime)
		return address_of(object, offset, address);
	return object->binary.debug && address_by_length(object, offset, address);
}

bool pfz_place_address(const struct pfz_place *place, uint64_t *address)
{
	return any_address_of(place->object, place->offset, address);
}

// A JIT that still runs may not have written its tables yet.
static bool jit_row(const struct pfz_place *place, uint64_t time, struct pfz_row *row)
{
	if (place->object->live)
		return false;
	const struct pfz_jit *jit = pfz_jit_names(place->object);
	return pfz_unwind_jit_row(place->object->arch, jit,
				  pfz_jit_find(jit, place->offset, time, &(bool){ false }),
				  place->offset, row);
}

bool pfz_place_row(const struct pfz_place *place, uint64_t time, struct pfz_row *row)
{
	uint64_t address, start;
	if (place->object->facts.kind == PFZ_OBJECT_JIT)
		return jit_row(place, time, row);
	return any_address_of(place->object, place->offset, &address) &&
	       pfz_unwind_row(&place->object->tables, address, row, &start);
}

// Finds a function's frame, in the thread's own cache if it can. The key is the symbol's address in
// memory, or for unnamed code the object and the start. The kernel's symbols, and those inside a
// recording, can belong to several objects, and so are not cached.
static struct pfz_function function_of(struct pfz_sites *sites, struct pfz_object *object,
				       const struct pfz_code_name *code, uint64_t start)
{
	const char *symbol = code->text;
	bool keyed = symbol ? !object->facts.embedded && code->origin != PFZ_ORIGIN_KERNEL
			    : start + 1 <= UINT32_MAX;
	uint64_t key =
		symbol ? pfz_code_name_key(code) : pfz_pair(object->id | 1U << 31, (uint32_t)start);
	uint32_t known = keyed ? pfz_map_get(&sites->functions, key) : PFZ_NONE;
	if (known != PFZ_NONE)
		return (struct pfz_function){ .frame = known >> 1, .is_entry_point = known & 1 };
	struct pfz_function function = {
		.frame = symbol ? 0 : pfz_frame_unnamed(sites->objects, object, start)
	};
	if (symbol)
		function = pfz_frame_named(sites->objects, object, code);
	if (keyed)
		pfz_map_put(&sites->functions, key, function.frame << 1 | function.is_entry_point);
	return function;
}

static void name_code(struct pfz_sites *sites, struct pfz_object *object, struct pfz_code_name code,
		      uint64_t start, struct pfz_site *site)
{
	code.text = code.text && *code.text ? code.text : NULL;
	code.origin = object->facts.module_flags & PFZ_MODULE_JIT ? PFZ_ORIGIN_JIT : code.origin;
	struct pfz_function function = function_of(sites, object, &code, start);
	site->frames = function.frame;
	site->count = 1;
	site->flags |= !code.text		 ? PFZ_SITE_UNNAMED
		       : function.is_entry_point ? PFZ_SITE_ENTRY_POINT
						 : 0;
}

static void name(struct pfz_sites *sites, struct pfz_object *object, const char *symbol,
		 enum pfz_origin origin, uint64_t start, struct pfz_site *site)
{
	name_code(sites, object, (struct pfz_code_name){ .text = symbol, .origin = origin }, start,
		  site);
}

// Asks the object's DWARF, and then Go's table. Under `no_inline` only the function itself is left,
// at its own line.
static void find_locations(const struct pfz_objects *objects, struct pfz_object *object,
			   uint64_t address, struct pfz_inline_stack *found)
{
	pfz_inlines_at(object->inlines, address, found);
	if (objects->no_inline) {
		found->lines[0] = found->lines[found->count];
		found->count = 0;
	}
	if (!found->count && !found->lines[0].path)
		found->lines[0] = pfz_golang_line(&object->go, address, &found->may_lack_calls);
}

// Gives a source location to each of `frames`, which are those of `found` and then the function's.
// Where no line is known, the location is the offset of `address`.
static void give_locations(struct pfz_objects *objects, const struct pfz_object *object,
			   uint64_t address, const struct pfz_inline_stack *found, uint32_t *frames)
{
	struct pfz_profile *profile = objects->profile;
	const struct pfz_elf *elf = pfz_binary_any(&object->binary);
	pfz_lock_soon(&objects->lock);
	for (size_t i = 0; i <= found->count; i++) {
		const struct pfz_source_line *line = &found->lines[i];
		struct pfz_source_location location = { 0 };
		if (line->path)
			location = pfz_location_in_file(profile, span_of(line->path), line->line);
		else if (!found->count && elf->build_id[0] && address - elf->base <= UINT32_MAX)
			location.offset = (uint32_t)(address - elf->base);
		frames[i] = pfz_frame_at(profile, frames[i], location,
					 found->may_lack_calls ? PFZ_FRAME_MAYBE_INLINED : 0);
	}
	pthread_mutex_unlock(&objects->lock);
}

// Whether the thread is to go on without DWARF that is not loaded yet.
static bool skips_dwarf(struct pfz_sites *sites, struct pfz_inlines *inlines)
{
	if (!pfz_sites_skip(sites, !pfz_inlines_are_loaded(inlines)))
		return false;
	if (pfz_inlines_left_to_load(inlines) > pfz_inlines_left_to_load(sites->wanted))
		sites->wanted = inlines;
	return true;
}

// Adds inline frames and source locations to a site that has its function's frame.
static void add_detail(struct pfz_sites *sites, struct pfz_object *object, uint64_t address,
		       struct pfz_site *site, uint32_t *frames)
{
	struct pfz_inline_stack found;
	if (object->facts.module_flags & PFZ_MODULE_JIT)
		return;
	if (skips_dwarf(sites, object->inlines)) {
		site->flags |= PFZ_SITE_TIMED; // so that no cache keeps it
		return;
	}
	if (sites->objects->lines)
		find_locations(sites->objects, object, address, &found);
	else
		pfz_inlines_at(object->inlines, address, &found);
	for (size_t i = 0; i < found.count; i++) {
		struct pfz_code_name code = { .text = found.names[i],
					      .origin = PFZ_ORIGIN_SYMBOL,
					      .flags = PFZ_FRAME_INLINE };
		frames[i] = function_of(sites, object, &code, 0).frame;
	}
	frames[found.count] = site->frames;
	if (sites->objects->lines)
		give_locations(sites->objects, object, address, &found, frames);
	site->frames = frames[0];
	site->count = (uint16_t)(found.count + 1);
}

static struct pfz_unwind_rule rule_for(const struct pfz_place *place, uint64_t address,
				       const struct pfz_symbol *symbol,
				       const struct pfz_row *listed)
{
	const struct pfz_binary *binary = &place->object->binary;
	const struct pfz_arch *arch = place->object->arch;
	uint64_t entry = pfz_binary_any(binary)->header.e_entry & ~(uint64_t)arch->thumb;
	bool at_start = symbol && (symbol->address == address || (symbol->flags & PFZ_SYMBOL_STUB));
	struct pfz_row row;
	// Compilers for 32-bit ARM leave epilogues out of .debug_frame too.
	if (arch->thumb && !place->returns && !at_start && !(listed && listed->signal) &&
	    pfz_prologue_edge_row(binary, listed && listed->section.len ? NULL : symbol, address,
				  &row))
		return pfz_unwind_rule_of(arch, &row);
	if (listed && (listed->section.len || listed->signal || place->returns || !at_start))
		return pfz_unwind_rule_of(arch, listed);
	if (place->returns && entry && address - entry < ENTRY_CODE_BYTES &&
	    (!symbol || symbol->address == entry ||
	     (symbol->address > entry && !(symbol->flags & PFZ_SYMBOL_SIZED))))
		return (struct pfz_unwind_rule){ .kind = PFZ_UNWIND_END };
	if (at_start && !place->returns)
		pfz_unwind_entry_row(arch, &row);
	else if (!arch->thumb || !pfz_prologue_row(binary, address, place->returns, &row))
		return (struct pfz_unwind_rule){ .kind = PFZ_UNWIND_GUESS };
	return pfz_unwind_rule_of(arch, &row);
}

static void describe_code(struct pfz_sites *sites, const struct pfz_place *place, uint64_t address,
			  struct pfz_site *site, uint32_t *frames)
{
	struct pfz_object *object = place->object;
	const struct pfz_symbol *symbol = pfz_binary_symbol(&object->binary, address);
	struct pfz_row row;
	uint64_t start;
	bool has_row = pfz_unwind_row(&object->tables, address, &row, &start);
	if (place->returns && symbol && pfz_switches_stack(symbol->name))
		site->rule.kind = PFZ_UNWIND_END;
	else if (object->arch)
		site->rule = rule_for(place, address, symbol, has_row ? &row : NULL);
	// Only DWARF's tables hold at every instruction.
	site->flags |= has_row && (row.section.len || row.signal) ? PFZ_SITE_EXACT_TABLE : 0;

	// A handler returns to the very start of a signal trampoline, which no call precedes.
	if (site->rule.kind == PFZ_UNWIND_SIGNAL || (site->flags & PFZ_SITE_VDSO)) {
		const struct pfz_symbol *next =
			pfz_binary_symbol(&object->binary, address + place->returns);
		symbol = next ? next : symbol;
		if (!has_row && symbol && pfz_ends_with(symbol->name, "rt_sigreturn"))
			site->rule.kind = PFZ_UNWIND_SIGNAL;
	}
	// A symbol with no size would swallow the unexported functions after it.
	if (symbol && !(symbol->flags & PFZ_SYMBOL_SIZED) && object->binary.exports_only &&
	    start != PFZ_START_UNKNOWN && start > symbol->address)
		symbol = NULL;
	if (symbol && pfz_starts_with(symbol->name, PFZ_PYTHON_EVAL))
		site->flags |= PFZ_SITE_PYTHON_EVAL;
	uint64_t base = pfz_binary_any(&object->binary)->base;
	struct pfz_code_name code = { .text = symbol ? symbol->name : NULL,
				      .symbol = symbol,
				      .origin = PFZ_ORIGIN_SYMBOL };
	name_code(sites, object, code,
		  start != PFZ_START_UNKNOWN && start >= base ? start - base : PFZ_NO_START, site);
	add_detail(sites, object, address, site, frames);
}

static void describe_file(struct pfz_sites *sites, const struct pfz_place *place,
			  struct pfz_site *site, uint32_t *frames)
{
	const char *file = pfz_base_name(place->object->facts.file.path);
	if (pfz_starts_with(file, "[vdso"))
		site->flags |= PFZ_SITE_VDSO;
	if (pfz_is_c_library(file))
		site->flags |= PFZ_SITE_C_LIBRARY;
	uint64_t address;
	if (any_address_of(place->object, place->offset, &address)) {
		describe_code(sites, place, address, site, frames);
	} else if (!place->object->binary.runtime) {
		site->flags |= PFZ_SITE_NO_FILE;
		name(sites, place->object, NULL, PFZ_ORIGIN_SYMBOL, PFZ_NO_START, site);
	}
}

static void describe_jit(struct pfz_sites *sites, const struct pfz_place *place, uint64_t time,
			 struct pfz_site *site)
{
	struct pfz_object *object = place->object;
	bool timed = object->facts.file.path[0] && sites->objects->monotonic_clock;
	if (object->live) {
		site->frames =
			pfz_frame_pending(sites->objects, object, place->offset, timed ? time : 0);
		site->count = 1;
	} else {
		const struct pfz_jit_code *code =
			pfz_jit_find(pfz_jit_names(object), place->offset, time, &timed);
		name(sites, object, code ? code->name : NULL, PFZ_ORIGIN_JIT, PFZ_NO_START, site);
	}
	site->flags = PFZ_SITE_JIT | (timed ? PFZ_SITE_TIMED : 0);
	struct pfz_row row;
	if (jit_row(place, time, &row)) {
		site->rule = pfz_unwind_rule_of(object->arch, &row);
		site->flags |= PFZ_SITE_EXACT_TABLE;
	}
}

static void describe_kernel_module(struct pfz_sites *sites, const struct pfz_place *place,
				   struct pfz_site *site)
{
	struct pfz_object *object = place->object;
	const struct pfz_symbol *symbol = pfz_kernel_module_symbol(
		&sites->objects->kernel, object->facts.map_offset + place->offset);
	if (!symbol || symbol->address < object->facts.map_offset)
		symbol = pfz_binary_symbol(&object->binary, place->offset);
	name(sites, object, symbol ? symbol->name : NULL, PFZ_ORIGIN_KERNEL, PFZ_NO_START, site);
}

static void describe_kernel(struct pfz_sites *sites, const struct pfz_place *place,
			    struct pfz_site *site)
{
	const struct pfz_kernel *kernel = &sites->objects->kernel;
	const struct pfz_object_facts *facts = &place->object->facts;
	const struct pfz_symbol *symbol = pfz_kernel_core_symbol(kernel, place->offset);
	if (!symbol)
		symbol = pfz_kernel_module_symbol(kernel, place->offset);
	// Entry code sets up returns to labels such as ret_fast_syscall, which no call precedes.
	const struct pfz_symbol *next =
		place->returns ? pfz_kernel_core_symbol(kernel, place->offset + 1) : NULL;
	if (next && pfz_starts_with(next->name + strspn(next->name, "_"), "ret_"))
		symbol = next;
	bool bpf = symbol && strcmp(pfz_kallsyms_module(&kernel->kallsyms, symbol), "bpf") == 0;
	// Where addresses were hidden, the kernel's map has no bounds.
	if (symbol || !facts->map_length || place->offset - facts->map_offset < facts->map_length)
		name(sites, place->object, symbol ? symbol->name : NULL,
		     bpf ? PFZ_ORIGIN_BPF : PFZ_ORIGIN_KERNEL, PFZ_NO_START, site);
}

void pfz_site_describe(struct pfz_sites *sites, const struct pfz_place *place, uint64_t time,
		       struct pfz_site *site, uint32_t frames[PFZ_MAX_INLINES + 1])
{
	struct pfz_object *object = place->object;
	const struct pfz_object_facts *facts = &object->facts;
	pfz_object_open(sites->objects, object);
	if (facts->embedded) {
		const struct pfz_symbol *symbol = pfz_symbols_find(
			&facts->embedded->symbols, place->offset + facts->embedded->bias);
		bool in_kernel =
			facts->kind == PFZ_OBJECT_KERNEL || facts->kind == PFZ_OBJECT_KERNEL_MODULE;
		site->flags = PFZ_SITE_NO_FILE;
		name(sites, object, symbol ? symbol->name : NULL,
		     in_kernel ? PFZ_ORIGIN_KERNEL : PFZ_ORIGIN_SYMBOL, PFZ_NO_START, site);
	} else if (facts->kind == PFZ_OBJECT_FILE) {
		describe_file(sites, place, site, frames);
	} else if (facts->kind == PFZ_OBJECT_JIT) {
		describe_jit(sites, place, time, site);
	} else if (facts->kind == PFZ_OBJECT_KERNEL) {
		describe_kernel(sites, place, site);
	} else if (facts->kind == PFZ_OBJECT_KERNEL_MODULE) {
		describe_kernel_module(sites, place, site);
	} else {
		name(sites, object, facts->file.path, PFZ_ORIGIN_BPF, PFZ_NO_START, site);
	}
}
