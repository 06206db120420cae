#include "base/map.h"

void pfz_map_fini(struct pfz_map *map)
{
	free(map->slots);
	*map = (struct pfz_map){ 0 };
}

void pfz_map_reserve(struct pfz_map *map, size_t count)
{
	if (count <= map->cap / 8 * 5)
		return;
	struct pfz_map bigger = { .len = map->len, .cap = 64 };
	while (bigger.cap / 8 * 5 < count)
		bigger.cap *= 2;
	bigger.shift = 64 - (unsigned)__builtin_ctzll(bigger.cap);
	bigger.slots = pfz_array(bigger.cap, sizeof(*bigger.slots));
	for (size_t i = 0; i < map->cap; i++)
		if (map->slots[i].stored)
			*pfz_map_probe(&bigger, map->slots[i].key) = map->slots[i];
	free(map->slots);
	*map = bigger;
}

void pfz_map_put(struct pfz_map *map, uint64_t key, uint32_t value)
{
	pfz_map_reserve(map, map->len + 1);
	struct pfz_map_slot *slot = pfz_map_probe(map, key);
	map->len += !slot->stored;
	*slot = (struct pfz_map_slot){ .key = key, .stored = value + 1 };
}
