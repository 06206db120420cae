#include "import/gperftools/gperftools.h"

#include "import/imported.h"

#define MAX_REGIONS (1U << 20)

void pfz_memory_map_fini(struct pfz_memory_map *map)
{
	pfz_resolver_free(map->resolver);
	free(map->regions.at);
}

// Leaves the path in `line`.
static bool take_region(struct span *line, struct pfz_region *region, uint64_t *inode)
{
	struct span start, end, range = span_take_word(line);
	bool is_brief = span_drop(&range, ":");
	if (!span_split(range, "-", &start, &end) || !span_hexadecimal(start, &region->start) ||
	    !span_hexadecimal(end, &region->end))
		return false;
	if (is_brief)
		return true;
	if (!span_find(span_take_word(line), "x") ||
	    !span_hexadecimal(span_take_word(line), &region->offset))
		return false;
	span_take_word(line);
	span_decimal(span_take_word(line), inode);
	return true;
}

bool pfz_memory_map_has(struct span line)
{
	struct span start, end, range = span_take_word(&line), access = span_take_word(&line);
	bool is_brief = span_drop(&range, ":");
	return span_split(range, "-", &start, &end) && span_all(start, is_hex) &&
	       span_all(end, is_hex) &&
	       (is_brief ||
		(access.len == strlen("r-xp") && span_all(span_take_word(&line), is_hex)));
}

bool pfz_memory_map_add(struct pfz_memory_map *map, struct span line, struct pfz_error *err)
{
	struct pfz_region region = { .file = PFZ_NONE };
	uint64_t inode = 0;
	if (!take_region(&line, &region, &inode))
		return true;
	if (map->regions.len == MAX_REGIONS)
		return pfz_fail(err, PFZ_LIMIT, "the memory map is past the limit of %u regions",
				MAX_REGIONS);
	struct span path = line.len ? line : span_of(PFZ_MARK_JIT);
	region.module = map->program ? pfz_import_module(map->profile, path, 0)
				     : pfz_import_unix_module(map->profile, path);
	struct pfz_module module = map->profile->modules.at[region.module];
	if (module.flags & PFZ_MODULE_PROGRAM)
		map->program = module.name;
	// Whatever is at the path of a deleted file is another one.
	if (module.path != PFZ_NO_TEXT && !span_ends(path, " (deleted)"))
		region.file =
			pfz_resolver_mapped(map->resolver, pfz_text(map->profile, module.path),
					    NULL, inode, module.flags & PFZ_MODULE_PROGRAM);
	VEC_PUSH(&map->regions, region);
	return true;
}

static int compare_regions(const void *a, const void *b)
{
	const struct pfz_region *left = a, *right = b;
	return PFZ_COMPARE(left->start, right->start);
}

void pfz_memory_map_sort(struct pfz_memory_map *map)
{
	VEC_SORT(&map->regions, compare_regions);
}

const struct pfz_region *pfz_memory_map_find(const struct pfz_memory_map *map, uint64_t address)
{
	size_t after;
	PFZ_COUNT_UP_TO(after, map->regions.len, i, map->regions.at[i].start <= address);
	return after && address < map->regions.at[after - 1].end ? &map->regions.at[after - 1]
								 : NULL;
}

void pfz_memory_map_note_caller(struct pfz_memory_map *map, uint64_t address)
{
	const struct pfz_region *region = pfz_memory_map_find(map, address);
	if (region && region->file != PFZ_NONE)
		pfz_resolver_note_caller(map->resolver, region->file,
					 address - region->start + region->offset);
}

uint32_t pfz_memory_map_call(struct pfz_memory_map *map, uint32_t parent, uint64_t address)
{
	const struct pfz_region *region = pfz_memory_map_find(map, address);
	if (region && region->file != PFZ_NONE)
		return pfz_resolver_call(map->resolver, parent, region->file,
					 address - region->start + region->offset);
	uint32_t module = region ? region->module : PFZ_NO_MODULE;
	return pfz_profile_node(map->profile, parent,
				pfz_profile_unnamed(map->profile, module, PFZ_NO_START));
}
