#include "base/vec.h"

bool pfz_vec_grow(void *items, size_t *cap, size_t want, size_t item_size)
{
	size_t room = PFZ_MAX(want, *cap < 8 ? 16 : *cap * 2);
	void *old;
	memcpy(&old, items, sizeof(old));
	void *grown = reallocarray(old, room, item_size);
	if (!grown)
		return false;
	memcpy(items, &grown, sizeof(grown));
	*cap = room;
	return true;
}
