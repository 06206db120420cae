// Heap profiles as text, from jemalloc and gperftools: counts and addresses, then the memory map.
#include <inttypes.h>
#include <math.h>

#include "import/formats.h"
#include "import/gperftools/gperftools.h"
#include "import/imported.h"
#include "import/text.h"

#define GPERFTOOLS_HEADING "heap profile:"
#define JEMALLOC_HEADING "heap_v2/"
#define MAX_ADDRESSES (32U << 20)
// The most frames that each allocator keeps.
#define GPERFTOOLS_DEPTH 31
#define JEMALLOC_DEPTH 128

enum {
	IN_USE,
	ALLOCATED,
	COLUMNS
};

struct amount {
	uint64_t objects, bytes;
};

struct site {
	struct amount amounts[COLUMNS];
	size_t first, depth; // of its addresses, leaf first
};

struct heap {
	struct pfz_memory_map map;
	struct pfz_address_names names; // from `jeprof --raw`
	VEC(struct site) sites;
	VEC(uint64_t) addresses;
	uint64_t rate;		       // mean bytes between samples, or 0 where all were counted
	const char *prefixes[COLUMNS]; // of the events' names; NULL for a column that says nothing
	bool is_jemalloc, in_table, awaits_counts, in_map;
};

static void heap_fini(struct heap *heap)
{
	pfz_memory_map_fini(&heap->map);
	pfz_address_names_fini(&heap->names);
	free(heap->sites.at);
	free(heap->addresses.at);
}

static bool is_heading(struct span line)
{
	line = span_trim(line);
	return (span_take(&line, JEMALLOC_HEADING) && span_all(line, is_digit)) ||
	       (span_starts(line, GPERFTOOLS_HEADING) && span_find(line, "] @ "));
}

static bool is_table_heading(struct span line)
{
	return span_is(line, "--- symbol");
}

bool pfz_heap_sniff(struct cursor head)
{
	return pfz_text_census(head, is_heading).passed ||
	       pfz_text_census(head, is_table_heading).passed;
}

static bool take_number(struct span *text, const char *end, uint64_t *value)
{
	struct span digits;
	return span_split(*text, end, &digits, text) && span_decimal(span_trim(digits), value);
}

// "OBJECTS: BYTES [OBJECTS: BYTES]"
static bool take_amounts(struct span *text, struct amount amounts[COLUMNS])
{
	return take_number(text, ":", &amounts[IN_USE].objects) &&
	       take_number(text, "[", &amounts[IN_USE].bytes) &&
	       take_number(text, ":", &amounts[ALLOCATED].objects) &&
	       take_number(text, "]", &amounts[ALLOCATED].bytes);
}

static bool read_heading(struct heap *heap, struct span line, struct pfz_error *err)
{
	static const char *const others[] = { "growth", "growthz", "fragmentation",
					      "fragmentationz", NULL };
	struct span counts, kind = line;
	heap->is_jemalloc = !span_split(line, "] @ ", &counts, &kind);
	// Where gperftools samples, it prints what is in use twice.
	heap->prefixes[IN_USE] = span_among(kind, others) ? "" : "inuse_";
	heap->prefixes[ALLOCATED] =
		heap->is_jemalloc || span_is(kind, "heapprofile") ? "alloc_" : NULL;
	if (span_is(kind, "heapprofile") || span_among(kind, others) ||
	    ((span_take(&kind, JEMALLOC_HEADING) || span_take(&kind, "heapz_v2/")) &&
	     span_decimal(kind, &heap->rate)))
		return true;
	pfz_error_set(err, PFZ_UNSUPPORTED, "this kind of heap profile is not read");
	return pfz_hint(err, "from Go, save the profile in pprof's format, without debug=1");
}

static bool add_site(struct heap *heap, struct site site, struct span addresses,
		     struct pfz_error *err)
{
	site.first = heap->addresses.len;
	for (uint64_t address; addresses.len; site.depth++) {
		if (!span_hexadecimal(span_take_word(&addresses), &address))
			return pfz_damaged(err, "a stack holds something that is no address");
		VEC_PUSH(&heap->addresses, address);
	}
	if (heap->addresses.len > MAX_ADDRESSES || heap->sites.len == PFZ_MAX_STACKS)
		return pfz_fail(err, PFZ_LIMIT,
				"the profile is past the limit of %u stacks or %u addresses",
				PFZ_MAX_STACKS, MAX_ADDRESSES);
	VEC_PUSH(&heap->sites, site);
	return true;
}

static bool is_key_byte(char c)
{
	return (c >= 'a' && c <= 'z') || c == '_';
}

static bool is_figure_byte(char c)
{
	return is_digit(c) || is_blank(c);
}

// "@ ADDRESS...", then the counts for all threads, then the same for each, perhaps with its name.
static bool read_jemalloc(struct heap *heap, struct pfz_text_input *in, struct span line,
			  struct pfz_error *err)
{
	struct span key = { 0 }, rest = { 0 };
	struct amount amounts[COLUMNS];
	bool has_key = span_split(line, ":", &key, &rest);
	// Some builds add figures on single objects and on fragmentation, which the counts include.
	if (has_key && span_all(key, is_key_byte) && span_all(rest, is_figure_byte))
		return span_is(key, "f") || span_is(key, "frag_util") || pfz_text_skip(in);
	if (heap->awaits_counts) {
		heap->awaits_counts = false;
		return (span_take(&line, "t*:") &&
			take_amounts(&line, heap->sites.at[heap->sites.len - 1].amounts)) ||
		       pfz_damaged(err, "the stack above has no counts");
	}
	heap->awaits_counts = span_take(&line, "@");
	if (heap->awaits_counts)
		return add_site(heap, (struct site){ 0 }, span_trim(line), err);
	if (has_key && span_take(&key, "t") && take_amounts(&rest, amounts) &&
	    (span_all(key, is_digit) || (span_is(key, "*") && !heap->sites.len)))
		return true;
	return pfz_damaged(err, "this is neither a stack nor its counts");
}

static bool read_gperftools(struct heap *heap, struct span line, struct pfz_error *err)
{
	struct site site = { 0 };
	if (!take_amounts(&line, site.amounts) || !span_is(span_take_word(&line), "@"))
		return pfz_damaged(err, "this is not a stack with its counts");
	return add_site(heap, site, line, err);
}

static bool read_preamble(struct heap *heap, struct pfz_text_input *in, struct span line,
			  struct pfz_error *err)
{
	if (span_starts(line, "---")) {
		heap->in_table = is_table_heading(line);
		return true;
	}
	if (heap->in_table)
		return pfz_address_names_read(&heap->names, line) ||
		       pfz_text_refuse(in, in->lines.number, err);
	return span_starts(line, "0x") || span_starts(line, "@ ")
		       ? pfz_text_refuse(in, in->lines.number, err)
		       : pfz_text_skip(in);
}

// A line that is no region may be a damaged one, or a stack, if it holds a path or an address.
static bool read_map(struct heap *heap, struct pfz_text_input *in, struct span line,
		     struct pfz_error *err)
{
	if (pfz_memory_map_has(line))
		return pfz_memory_map_add(&heap->map, line, err);
	struct span name, value;
	if (span_split(line, "=", &name, &value) && span_all(name, is_key_byte)) // "build=/dir"
		return true;
	if (span_find(line, " /") || span_find(line, "0x") || span_find(line, "-xp") ||
	    pfz_is_address(line))
		return pfz_text_refuse(in, in->lines.number, err);
	return pfz_text_skip(in);
}

static bool read_line(struct pfz_text_input *in, void *state, struct pfz_error *err)
{
	struct heap *heap = state;
	struct span line = span_trim(in->line);
	if (!line.len)
		return true;
	if (is_heading(line)) {
		if (in->started)
			return pfz_damaged(err, "a second profile starts here");
		in->started = true;
		return read_heading(heap, line, err);
	}
	if (!in->started)
		return read_preamble(heap, in, line, err);
	if (heap->in_map)
		return read_map(heap, in, line, err);
	heap->in_map = !heap->awaits_counts &&
		       (span_is(line, "MAPPED_LIBRARIES:") || span_is(line, "--- Memory map: ---"));
	return heap->in_map || (heap->is_jemalloc ? read_jemalloc(heap, in, line, err)
						  : read_gperftools(heap, line, err));
}

static bool is_allocator(const struct pfz_profile *profile, uint32_t frame)
{
	static const char *const entries[] = {
		"malloc", "calloc",	   "realloc", "memalign", "posix_memalign",
		"valloc", "aligned_alloc", "mallocx", "rallocx",  NULL
	};
	static const char *const starts[] = { "operator new",
					      "je_",
					      "_rjem_",
					      "prof_backtrace",
					      "prof_alloc_prep",
					      "prof_tctx_create",
					      "imalloc",
					      "malloc_default",
					      "tc_",
					      "tcmalloc::" };
	const char *file = pfz_text(profile, pfz_frame_module(profile, frame)->name);
	const char *name = pfz_frame_name(profile, frame);
	for (size_t i = 0; i < PFZ_COUNT(starts); i++)
		if (pfz_starts_with(name, starts[i]))
			return true;
	return span_among(span_of(name), entries) || pfz_starts_with(file, "libjemalloc") ||
	       pfz_starts_with(file, "libtcmalloc");
}

// The address of the call at `index` in a stack, which is one byte before its return address. A
// table of names may list either: jeprof leaves the first address of each stack as it is.
static uint64_t call_at(const struct heap *heap, const struct site *site, size_t index)
{
	uint64_t address = heap->addresses.at[site->first + index];
	bool is_listed = pfz_map_get(&heap->names.starts, address) != PFZ_NONE;
	bool call_is_listed = pfz_map_get(&heap->names.starts, address - 1) != PFZ_NONE;
	return is_listed && (!index || !call_is_listed) ? address : address - 1;
}

static bool is_code(const struct heap *heap, uint64_t address)
{
	return pfz_map_get(&heap->names.starts, address) != PFZ_NONE || !heap->map.regions.len ||
	       pfz_memory_map_find(&heap->map, address);
}

static uint32_t call_chain(struct heap *heap, uint32_t node, const struct site *site, size_t depth)
{
	while (depth--) {
		uint64_t address = call_at(heap, site, depth);
		if (!pfz_address_names_call(&heap->names, &node, address))
			node = pfz_memory_map_call(&heap->map, node, address);
	}
	return node;
}

// The allocator's own frames go, so that memory counts for the function that asked for it.
static uint32_t stack_of(struct heap *heap, const struct site *site)
{
	struct pfz_profile *profile = heap->map.profile;
	size_t depth = 0;
	while (depth < site->depth && is_code(heap, call_at(heap, site, depth)))
		depth++;
	if (!depth)
		return pfz_import_chain(profile, NULL, 0);
	uint32_t node = call_chain(heap, PFZ_ROOT, site, depth);
	bool is_cut = depth < site->depth ||
		      depth >= (heap->is_jemalloc ? JEMALLOC_DEPTH : GPERFTOOLS_DEPTH);
	if (is_cut && !pfz_import_is_whole(profile, node))
		node = call_chain(heap, pfz_import_truncated(profile), site, depth);
	const struct pfz_node *nodes = profile->tree.nodes.at;
	while (nodes[node].depth > 1 && is_allocator(profile, nodes[node].key))
		node = nodes[node].parent;
	return node;
}

// An object is sampled with a chance that grows with its size, and stands for those that were not.
static double scale_of(const struct heap *heap, struct amount amount)
{
	if (heap->rate <= 1 || !amount.objects || !amount.bytes)
		return 1;
	return -1 / expm1(-(double)amount.bytes / (double)amount.objects / (double)heap->rate);
}

static uint32_t event_of(const struct heap *heap, size_t column, bool in_bytes)
{
	AUTO_BUF struct pfz_buf name = { 0 };
	pfz_buf_printf(&name, "%s%s", heap->prefixes[column], in_bytes ? "space" : "objects");
	struct pfz_event event = { .unit = in_bytes ? PFZ_UNIT_BYTES : PFZ_UNIT_COUNT,
				   .weighted = in_bytes || heap->rate > 1,
				   .preferred = in_bytes && column == IN_USE };
	return pfz_import_event(heap->map.profile, span_of_buf(&name), event);
}

static void count_site(struct heap *heap, const struct site *site, uint32_t thread)
{
	struct pfz_stack stack = { .thread = thread, .node = stack_of(heap, site) };
	for (size_t column = 0; column < COLUMNS && heap->prefixes[column]; column++) {
		struct amount amount = site->amounts[column];
		stack.samples = amount.objects;
		for (int in_bytes = 0; in_bytes < 2 && amount.objects; in_bytes++) {
			stack.event = event_of(heap, column, in_bytes);
			stack.weight = pfz_import_round(
				(double)(in_bytes ? amount.bytes : amount.objects) *
				scale_of(heap, amount));
			pfz_profile_count(heap->map.profile, stack);
		}
	}
}

bool pfz_heap_read(struct pfz_source *source, const struct pfz_read_options *options,
		   struct pfz_profile *into, struct pfz_error *err)
{
	AUTO(heap_fini)
	struct heap heap = { .map.profile = into,
			     .names = { .profile = into, .no_inline = options->no_inline } };
	heap.map.resolver = pfz_resolver_new(options, into, err);
	if (!heap.map.resolver ||
	    !pfz_text_read(source, options, into, "a heap profile", read_line, &heap, err))
		return false;
	if (heap.map.regions.len && !heap.names.addresses.len)
		pfz_resolver_date(heap.map.resolver, source);
	if (heap.sites.len && !heap.map.regions.len && !heap.names.addresses.len) {
		pfz_damaged(err, "the profile is cut short, before its memory map");
		return pfz_within(err, "byte %" PRIu64, source->offset);
	}
	pfz_memory_map_sort(&heap.map);
	pfz_address_names_set_modules(&heap.names, &heap.map);
	for (size_t i = 0; !heap.names.addresses.len && i < heap.addresses.len; i++)
		pfz_memory_map_note_caller(&heap.map, heap.addresses.at[i] - 1);
	pfz_resolver_judge_files(heap.map.resolver);
	uint32_t thread =
		pfz_import_process(into, heap.map.program ? heap.map.program : heap.names.program);
	for (size_t i = 0; i < heap.sites.len && into->fault.code == PFZ_OK; i++)
		count_site(&heap, &heap.sites.at[i], thread);
	return true;
}
