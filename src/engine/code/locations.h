// Giving the frames of a site their places, where lines were asked for.
#ifndef PFZ_ENGINE_CODE_LOCATIONS_H
#define PFZ_ENGINE_CODE_LOCATIONS_H

#include "engine/code/objects.h"

// Asks the object's DWARF, and then Go's table. Under `no_inline` only the function itself is left,
// at its own line. Any thread may call these two.
void pfz_locations_find(const struct pfz_objects *objects, struct pfz_object *object,
			uint64_t address, struct pfz_inline_stack *found);
// Replaces each of `frames`, which are those of `found` and then the function's, by the same at its
// place. Where no line is known, that is the offset of `address`.
void pfz_locations_give(struct pfz_objects *objects, const struct pfz_object *object,
			uint64_t address, const struct pfz_inline_stack *found, uint32_t *frames);

#endif
