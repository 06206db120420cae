// The readers of profiles that list bare addresses, as gperftools and jemalloc write them.
//
//   gperftools  the binary CPU profile
//   heap        heap profiles, which are text
//   memory_map  the copy of /proc/PID/maps at the end of both, which leads to the binaries
//   names       the table of names that `pprof --raw` and `jeprof --raw` put before either
#ifndef PFZ_IMPORT_GPERFTOOLS_GPERFTOOLS_H
#define PFZ_IMPORT_GPERFTOOLS_GPERFTOOLS_H

#include "base/span.h"
#include "engine/resolve.h"

struct pfz_region {
	uint64_t start, end, offset;
	uint32_t module;
	uint32_t file; // the resolver's, or PFZ_NONE for code that has no file to name it from
};

// Set the first two members, and leave the rest zero. It owns the resolver.
struct pfz_memory_map {
	struct pfz_profile *profile;
	struct pfz_resolver *resolver;
	VEC(struct pfz_region) regions; // the executable ones
	uint32_t program;		// its base name, or PFZ_NO_TEXT
};

void pfz_memory_map_fini(struct pfz_memory_map *map);
// Whether `line` starts as one of a memory map does.
bool pfz_memory_map_has(struct span line);
// Reads "start-end r-xp offset device inode path" or "start-end: path", and ignores any other line.
bool pfz_memory_map_add(struct pfz_memory_map *map, struct span line, struct pfz_error *err);
// Comes between the last line and the first search.
void pfz_memory_map_sort(struct pfz_memory_map *map);
// NULL where there is no code.
const struct pfz_region *pfz_memory_map_find(const struct pfz_memory_map *map, uint64_t address);
// Passes the address of a call to pfz_resolver_note_caller().
void pfz_memory_map_note_caller(struct pfz_memory_map *map, uint64_t address);
// Extends the stack `parent` by the code at `address`, and returns the new leaf.
uint32_t pfz_memory_map_call(struct pfz_memory_map *map, uint32_t parent, uint64_t address);

// names.c

// Set the first two members, and leave the rest zero.
struct pfz_address_names {
	struct pfz_profile *profile;
	bool no_inline;
	struct pfz_map starts; // from an address to its first index in `frames`
	uint32_t program;      // its base name, or PFZ_NO_TEXT
	VEC(uint64_t) addresses;
	VEC(uint32_t) frames; // for each address from the outermost in, then PFZ_NONE
};

void pfz_address_names_fini(struct pfz_address_names *table);
void pfz_address_names_add(struct pfz_address_names *table, uint64_t address, struct span names,
			   uint32_t module);
// Reads a line of the table that `--raw` prints. False for any other line.
bool pfz_address_names_read(struct pfz_address_names *table, struct span line);
// Gives each name the module that the map has at its address.
void pfz_address_names_set_modules(struct pfz_address_names *table,
				   const struct pfz_memory_map *map);
// Extends the stack `*node` by the functions at `address`. False if it is not listed.
bool pfz_address_names_call(const struct pfz_address_names *table, uint32_t *node,
			    uint64_t address);

#endif
