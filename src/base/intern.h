// Gives each distinct run of bytes an id, counting from 0. Zeroed, it is empty.
#ifndef PFZ_BASE_INTERN_H
#define PFZ_BASE_INTERN_H

#include "base/arena.h"
#include "base/vec.h"

struct pfz_interned {
	const char *data; // never moves, and ends in a NUL
	uint32_t len, hash;
};

struct pfz_intern {
	VEC(struct pfz_interned) items;
	// A slot has an id plus one in the bits that an index needs, and the rest of the hash above
	// them. So a search seldom reads an item that does not match, which would wait for memory.
	uint32_t *slots;
	size_t slot_count;
	size_t bytes;
	struct pfz_arena arena;
};

void pfz_intern_fini(struct pfz_intern *set);
// The id, which is items.len - 1 for new bytes.
uint32_t pfz_intern_add(struct pfz_intern *set, const void *data, size_t len);
// The id, or PFZ_NONE.
uint32_t pfz_intern_find(const struct pfz_intern *set, const void *data, size_t len);

static inline const char *pfz_intern_text(const struct pfz_intern *set, uint32_t id)
{
	return set->items.at[id].data;
}

#endif
