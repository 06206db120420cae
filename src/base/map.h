// A hash table from 64-bit keys to 32-bit ids. Zeroed, it is empty.
#ifndef PFZ_BASE_MAP_H
#define PFZ_BASE_MAP_H

#include "base/hash.h"
#include "base/util.h"

struct pfz_map_slot {
	uint64_t key;
	uint32_t stored; // the value plus one, so that zeroed memory is empty
} __attribute__((packed, aligned(4)));

struct pfz_map {
	struct pfz_map_slot *slots;
	size_t len, cap;
	unsigned shift;
};

void pfz_map_fini(struct pfz_map *map);
// Room for `count` entries in all.
void pfz_map_reserve(struct pfz_map *map, size_t count);
// Adds or replaces a value other than PFZ_NONE.
void pfz_map_put(struct pfz_map *map, uint64_t key, uint32_t value);

// The slot that holds `key`, or the empty one where it belongs. The map must have slots.
static inline struct pfz_map_slot *pfz_map_probe(const struct pfz_map *map, uint64_t key)
{
	size_t at = (size_t)(pfz_hash_u64(key) >> map->shift);
	while (map->slots[at].stored && map->slots[at].key != key)
		at = (at + 1) & (map->cap - 1);
	return &map->slots[at];
}

// The value, or PFZ_NONE.
static inline uint32_t pfz_map_get(const struct pfz_map *map, uint64_t key)
{
	return map->cap ? pfz_map_probe(map, key)->stored - 1 : PFZ_NONE;
}

static inline uint64_t pfz_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

#endif
