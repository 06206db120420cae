#include "base/intern.h"

#include "base/hash.h"

void pfz_intern_fini(struct pfz_intern *set)
{
	free(set->items.at);
	free(set->slots);
	pfz_arena_fini(&set->arena);
	*set = (struct pfz_intern){ 0 };
}

static uint32_t id_in(const struct pfz_intern *set, uint32_t slot)
{
	return (slot & (uint32_t)(set->slot_count - 1)) - 1;
}

static uint32_t slot_for(size_t slot_count, uint32_t id, uint32_t hash)
{
	return (hash & ~(uint32_t)(slot_count - 1)) | (id + 1);
}

static uint32_t *probe(const struct pfz_intern *set, const void *data, size_t len, uint32_t hash)
{
	size_t mask = set->slot_count - 1, at = hash & mask;
	for (; set->slots[at]; at = (at + 1) & mask) {
		if ((set->slots[at] ^ hash) > mask)
			continue;
		const struct pfz_interned *item = &set->items.at[id_in(set, set->slots[at])];
		if (item->hash == hash && item->len == len &&
		    (!len || memcmp(item->data, data, len) == 0))
			break;
	}
	return &set->slots[at];
}

static void grow(struct pfz_intern *set)
{
	size_t count = set->slot_count ? set->slot_count * 2 : 64;
	uint32_t *slots = pfz_array(count, sizeof(*slots));
	for (uint32_t id = 0; id < set->items.len; id++) {
		size_t at = set->items.at[id].hash & (count - 1);
		while (slots[at])
			at = (at + 1) & (count - 1);
		slots[at] = slot_for(count, id, set->items.at[id].hash);
	}
	free(set->slots);
	set->slots = slots;
	set->slot_count = count;
}

uint32_t pfz_intern_add(struct pfz_intern *set, const void *data, size_t len)
{
	if (len >= UINT32_MAX)
		pfz_out_of_memory();
	if (set->items.len >= set->slot_count / 2)
		grow(set);
	uint32_t hash = (uint32_t)pfz_hash_bytes(data, len);
	uint32_t *slot = probe(set, data, len, hash);
	if (!*slot) {
		const char *copy = pfz_arena_copy(&set->arena, data, len);
		VEC_PUSH(&set->items, (struct pfz_interned){ copy, (uint32_t)len, hash });
		set->bytes += len;
		*slot = slot_for(set->slot_count, (uint32_t)set->items.len - 1, hash);
	}
	return id_in(set, *slot);
}

uint32_t pfz_intern_find(const struct pfz_intern *set, const void *data, size_t len)
{
	if (!set->slot_count)
		return PFZ_NONE;
	return id_in(set, *probe(set, data, len, (uint32_t)pfz_hash_bytes(data, len)));
}
