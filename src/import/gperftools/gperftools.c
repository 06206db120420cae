// A CPU profile of gperftools: words of the machine that wrote it, then its memory map as text.
// `pprof --raw` puts a table of names before them.
#include "import/gperftools/gperftools.h"
#include "import/formats.h"
#include "import/imported.h"

#define HEADER_WORDS 3 // after the first two
#define VERSION_JAVA 1 // has a table of names where others have the map
#define SYMBOLS_HEADING "--- symbol"
#define WORDS_HEADING "--- profile"
#define MAX_SIGNAL_FRAMES 2

struct cpu_profile {
	struct pfz_profile *profile;
	unsigned word;
	uint64_t version, period_us;
	struct cursor entries;
	struct pfz_memory_map map;
	struct pfz_address_names names;
	bool has_table;	       // of names
	uint64_t signal_frame; // a second word that is no caller, or 0
	VEC(uint64_t) chain;   // of the current entry, leaf first
};

static void cpu_profile_fini(struct cpu_profile *cpu)
{
	pfz_memory_map_fini(&cpu->map);
	pfz_address_names_fini(&cpu->names);
	free(cpu->chain.at);
}

// Finds the size and byte order in which the header makes sense, and passes it.
static bool read_header(struct cursor *in, struct cpu_profile *cpu)
{
	for (unsigned form = 0; form < 4; form++) {
		struct cursor at = cursor_of(in->base, in->len, form & 1);
		cpu->word = form & 2 ? 4 : 8;
		if (cursor_word(&at, cpu->word) != 0 || cursor_word(&at, cpu->word) != HEADER_WORDS)
			continue;
		cpu->version = cursor_word(&at, cpu->word);
		cpu->period_us = cursor_word(&at, cpu->word);
		if (cursor_word(&at, cpu->word) == 0 && !at.bad && cpu->version <= VERSION_JAVA) {
			*in = at;
			return true;
		}
	}
	return false;
}

bool pfz_gperftools_sniff(struct cursor head)
{
	struct span text = { (const char *)head.base, head.len };
	return read_header(&head, &(struct cpu_profile){ 0 }) ||
	       span_starts(text, SYMBOLS_HEADING "\n") || span_starts(text, WORDS_HEADING "\n");
}

// Loads the next entry into `chain`, which the trailer leaves empty.
static bool read_entry(struct cpu_profile *cpu, struct cursor *in, uint64_t *count, bool *last,
		       struct pfz_error *err)
{
	size_t start = in->pos;
	*last = cpu->has_table && cpu->version != VERSION_JAVA && !cursor_left(in);
	if (*last) { // `pprof --raw` writes no trailer
		cpu->chain.len = 0;
		return true;
	}
	*count = cursor_word(in, cpu->word);
	uint64_t depth = cursor_word(in, cpu->word);
	if (depth > PFZ_MAX_DEPTH)
		return pfz_fail(err, PFZ_LIMIT, "byte %zu: a stack is past the limit of %u frames",
				start, PFZ_MAX_DEPTH);
	VEC_RESERVE(&cpu->chain, depth);
	for (cpu->chain.len = 0; cpu->chain.len < depth; cpu->chain.len++)
		cpu->chain.at[cpu->chain.len] = cursor_word(in, cpu->word);
	*last = !*count && depth == 1 && !cpu->chain.at[0];
	if (!in->bad)
		return true;
	pfz_error_set(err, PFZ_CORRUPT, "byte %zu: the profile is cut short, before its memory map",
		      start);
	return pfz_hint(
		err,
		"let the program exit normally or call ProfilerStop(), so that the file is completed");
}

// Reads and passes the text that `pprof --raw` puts before the words, if there is any.
static bool read_symbols(struct cpu_profile *cpu, struct pfz_error *err)
{
	struct span text = { (const char *)cpu->entries.base, cpu->entries.len }, line;
	if (!span_starts(text, "--- "))
		return true;
	cpu->has_table = span_take(&text, SYMBOLS_HEADING "\n");
	for (size_t number = 2; !span_starts(text, "--- ") && span_split(text, "\n", &line, &text);
	     number++) {
		if (line.len && !span_is(line, "---") &&
		    !pfz_address_names_read(&cpu->names, line)) {
			pfz_damaged(err, "this is no line of a table of names");
			return pfz_within(err, "line %zu", number);
		}
	}
	cpu->map.program = cpu->names.program;
	if (!span_take(&text, WORDS_HEADING "\n"))
		return pfz_fail(
			err, PFZ_UNSUPPORTED,
			"this is the output of pprof --raw, but of neither CPU time nor a heap");
	cpu->entries = cursor_of(text.at, text.len, false);
	return true;
}

// "0x12 name (File.java:34)" or "0x12 name (/path/library.so)"
static void read_name(struct cpu_profile *cpu, struct span line)
{
	struct span file = span_of("");
	uint64_t address;
	if (!span_hexadecimal(span_take_word(&line), &address))
		return;
	span_drop_group(&line, &file);
	uint32_t module =
		pfz_is_library(file) ? pfz_import_module(cpu->profile, file, 0) : PFZ_NO_MODULE;
	pfz_address_names_add(&cpu->names, address, line, module);
}

static bool read_trailer(struct cpu_profile *cpu, struct cursor in, struct pfz_error *err)
{
	uint64_t count;
	for (bool last = false; !last;)
		if (!read_entry(cpu, &in, &count, &last, err))
			return false;
	struct span text = { (const char *)in.base + in.pos, cursor_left(&in) };
	for (bool more = !cpu->has_table; more;) {
		struct span line = text;
		more = span_split(text, "\n", &line, &text);
		line = span_trim(line);
		if (cpu->version == VERSION_JAVA)
			read_name(cpu, line);
		else if (!pfz_memory_map_add(&cpu->map, line, err))
			return false;
		if (!pfz_profile_check(cpu->profile, err))
			return false;
	}
	pfz_memory_map_sort(&cpu->map);
	cpu->has_table |= cpu->version == VERSION_JAVA;
	return true;
}

// Old versions put the signal's return trampoline below every leaf. It is the one second word that
// nearly all entries share although their callers differ, and it lies in a system library.
static bool find_signal_frame(struct cpu_profile *cpu, struct pfz_error *err)
{
	uint64_t candidate = 0, caller = 0, count;
	int64_t lead = 0, entries = 0;
	bool varied = false, last = false;
	for (struct cursor in = cpu->entries; !last;) {
		if (!read_entry(cpu, &in, &count, &last, err))
			return false;
		if (cpu->chain.len < 3)
			continue;
		entries++;
		candidate = lead ? candidate : cpu->chain.at[1];
		lead += cpu->chain.at[1] == candidate ? 1 : -1;
		varied |= caller && caller != cpu->chain.at[2];
		caller = cpu->chain.at[2];
	}
	const struct pfz_region *region = pfz_memory_map_find(&cpu->map, candidate);
	if (varied && lead >= entries - entries / 16 && region &&
	    (cpu->profile->modules.at[region->module].flags &
	     (PFZ_MODULE_SYSTEM | PFZ_MODULE_PROGRAM)) == PFZ_MODULE_SYSTEM)
		cpu->signal_frame = candidate;
	return true;
}

// Leaves in `chain` the addresses of code, and says whether it ended at a word that is none.
static bool check_chain(struct cpu_profile *cpu)
{
	uint64_t *words = cpu->chain.at;
	size_t kept = 0, all = cpu->chain.len, i = 0;
	for (; i < all; i++) {
		// The handler can also see the leaf a second time.
		if (kept == 1 && i <= MAX_SIGNAL_FRAMES &&
		    (words[i] == cpu->signal_frame || words[i] == words[0]))
			continue;
		uint64_t address = i ? words[i] - 1 : words[i];
		if (!pfz_memory_map_find(&cpu->map, address))
			break;
		words[kept++] = address;
	}
	cpu->chain.len = kept;
	return i < all;
}

static bool judge_binaries(struct cpu_profile *cpu, struct pfz_error *err)
{
	uint64_t count;
	bool last = cpu->has_table;
	for (struct cursor in = cpu->entries; !last;) {
		if (!read_entry(cpu, &in, &count, &last, err))
			return false;
		check_chain(cpu);
		for (size_t i = 1; i < cpu->chain.len; i++)
			pfz_memory_map_note_caller(&cpu->map, cpu->chain.at[i]);
	}
	pfz_resolver_judge_files(cpu->map.resolver);
	return true;
}

static uint32_t call_chain(struct cpu_profile *cpu, uint32_t node)
{
	for (size_t i = cpu->chain.len; i--;) {
		uint64_t address = cpu->chain.at[i];
		// A table may list a caller at its call, one byte before the return address.
		bool listed = pfz_address_names_call(&cpu->names, &node, address) ||
			      (i && cpu->version != VERSION_JAVA &&
			       pfz_address_names_call(&cpu->names, &node, address - 1));
		if (!listed)
			node = pfz_memory_map_call(&cpu->map, node, address);
	}
	return node;
}

static uint32_t stack_of_entry(struct cpu_profile *cpu)
{
	struct pfz_profile *profile = cpu->profile;
	bool cut = !cpu->has_table && check_chain(cpu);
	if (!cpu->chain.len)
		return pfz_import_chain(profile, NULL, 0);
	uint32_t node = call_chain(cpu, PFZ_ROOT);
	if (!cut || pfz_import_is_whole(profile, node))
		return node;
	return call_chain(cpu, pfz_import_truncated(profile));
}

static bool count_entries(struct cpu_profile *cpu, struct pfz_error *err)
{
	struct pfz_event event = { .unit = cpu->period_us ? PFZ_UNIT_NANOSECONDS : PFZ_UNIT_COUNT,
				   .weighted = cpu->period_us > 0,
				   .rate = cpu->period_us
						   ? pfz_import_round(1e6 / (double)cpu->period_us)
						   : 0 };
	struct pfz_stack stack = { .event = pfz_import_event(cpu->profile, span_of("cpu"), event),
				   .thread = pfz_import_process(cpu->profile, cpu->map.program) };
	bool last = false;
	for (struct cursor in = cpu->entries;;) {
		if (!pfz_profile_check(cpu->profile, err) ||
		    !read_entry(cpu, &in, &stack.samples, &last, err))
			return false;
		if (last)
			return true;
		if (!stack.samples)
			continue;
		stack.node = stack_of_entry(cpu);
		if (__builtin_mul_overflow(stack.samples, cpu->period_us, &stack.weight) ||
		    __builtin_mul_overflow(stack.weight, 1000, &stack.weight))
			stack.weight = UINT64_MAX;
		pfz_profile_count(cpu->profile, stack);
	}
}

// The same table may stand before a heap profile. It can be too long for a sniffer to see past it.
static bool is_heap(struct span text)
{
	struct span table;
	return span_take(&text, SYMBOLS_HEADING "\n") &&
	       span_split(text, "\n--- ", &table, &text) &&
	       (span_starts(text, "heap") || span_starts(text, "growth"));
}

bool pfz_gperftools_read(struct pfz_source *source, const struct pfz_read_options *options,
			 struct pfz_profile *into, struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf bytes = { 0 };
	AUTO(cpu_profile_fini)
	struct cpu_profile cpu = { .profile = into,
				   .map.profile = into,
				   .names = { .profile = into, .no_inline = options->no_inline } };
	if (!pfz_source_read_all(source, PFZ_MAX_INFLATED, &bytes, err))
		return false;
	if (is_heap(span_of_buf(&bytes))) {
		AUTO_SOURCE struct pfz_source text = { 0 };
		pfz_source_from_buf(&text, &bytes, source->name);
		return pfz_heap_read(&text, options, into, err);
	}
	cpu.entries = cursor_of(bytes.data, bytes.len, false);
	if (!read_symbols(&cpu, err))
		return false;
	if (!read_header(&cpu.entries, &cpu))
		return pfz_damaged(err,
				   "byte 0: this is not the header of a gperftools CPU profile");
	if (cpu.has_table && cpu.period_us == 1) // what `pprof --raw` writes for any period
		cpu.period_us = 0;
	cpu.map.resolver = pfz_resolver_new(options, into, err);
	if (!cpu.map.resolver || !read_trailer(&cpu, cpu.entries, err))
		return false;
	if (cpu.map.regions.len && !cpu.has_table)
		pfz_resolver_date(cpu.map.resolver, source);
	if (!find_signal_frame(&cpu, err) || !judge_binaries(&cpu, err))
		return false;
	if (!cpu.map.regions.len && !cpu.names.starts.len)
		pfz_profile_warn(into,
				 "%s: there is no memory map at its end, so no code can be named",
				 source->name);
	return count_entries(&cpu, err);
}
