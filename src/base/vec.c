#include "base/vec.h"

void pfz_vec_grow(void *items, size_t *cap, size_t want, size_t item_size)
{
	size_t room = PFZ_MAX(want, *cap < 8 ? 16 : *cap * 2);
	void *old;
	memcpy(&old, items, sizeof(old));
	void *grown = pfz_require_memory(reallocarray(old, room, item_size));
	memcpy(items, &grown, sizeof(grown));
	*cap = room;
}
