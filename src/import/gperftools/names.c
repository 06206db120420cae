#include "import/gperftools/gperftools.h"

#include "import/imported.h"

#define MIN_START_DIGITS 8

void pfz_address_names_fini(struct pfz_address_names *table)
{
	free(table->frames.at);
	free(table->addresses.at);
	pfz_map_fini(&table->starts);
}

// `pprof --raw` writes "outer--inlined".
static bool take_function(struct span *names, struct span *name)
{
	const char *start = names->at;
	while (span_split(*names, "--", name, names)) {
		*name = span_between(start, span_end(*name));
		if (!span_ends(*name, "operator"))
			return true;
	}
	*name = span_between(start, span_end(*names));
	return false;
}

// It also tells functions of one name apart by their addresses: "parse<00000000000011a0>".
static struct span without_start(struct span name)
{
	struct span bare, start;
	bool marked = span_split_last(name, "<", &bare, &start) && span_drop(&start, ">") &&
		      start.len >= MIN_START_DIGITS && span_all(start, is_hex);
	return marked ? bare : name;
}

void pfz_address_names_add(struct pfz_address_names *table, uint64_t address, struct span names,
			   uint32_t module)
{
	bool more = true;
	VEC_PUSH(&table->addresses, address);
	pfz_map_put(&table->starts, address, (uint32_t)table->frames.len);
	for (uint32_t flags = 0; more; flags = PFZ_FRAME_INLINE) {
		struct span name;
		more = take_function(&names, &name) && !table->no_inline;
		VEC_PUSH(&table->frames,
			 pfz_import_frame(table->profile, without_start(name), module, flags));
	}
	VEC_PUSH(&table->frames, PFZ_NONE);
}

bool pfz_address_names_read(struct pfz_address_names *table, struct span line)
{
	uint64_t address;
	if (span_take(&line, "binary=")) {
		pfz_import_note_paths(table->profile, line);
		table->program = pfz_profile_bytes(table->profile, span_base_name(line).at,
						   span_base_name(line).len);
		return true;
	}
	if (!span_starts(line, "0x") || !span_hexadecimal(span_take_word(&line), &address))
		return false;
	pfz_address_names_add(table, address, line, PFZ_NO_MODULE);
	return true;
}

void pfz_address_names_set_modules(struct pfz_address_names *table,
				   const struct pfz_memory_map *map)
{
	struct pfz_profile *profile = table->profile;
	uint32_t *frame = table->frames.at;
	for (size_t i = 0; i < table->addresses.len; i++, frame++) {
		const struct pfz_region *region = pfz_memory_map_find(map, table->addresses.at[i]);
		for (; *frame != PFZ_NONE; frame++)
			if (region)
				*frame = pfz_import_frame(
					profile, span_of(pfz_frame_name(profile, *frame)),
					region->module, profile->frames.at[*frame].flags);
	}
}

bool pfz_address_names_call(const struct pfz_address_names *table, uint32_t *node, uint64_t address)
{
	uint32_t at = pfz_map_get(&table->starts, address);
	if (at == PFZ_NONE)
		return false;
	for (; table->frames.at[at] != PFZ_NONE; at++)
		*node = pfz_profile_node(table->profile, *node, table->frames.at[at]);
	return true;
}
