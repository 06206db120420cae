// Many small allocations that never move and are released together.
#ifndef PFZ_BASE_ARENA_H
#define PFZ_BASE_ARENA_H

#include <stddef.h>

struct pfz_arena {
	struct pfz_arena_block *blocks;
	char *next;
	size_t left;
};

void pfz_arena_fini(struct pfz_arena *arena);
// Room aligned to 8 bytes and not zeroed.
void *pfz_arena_alloc(struct pfz_arena *arena, size_t size);
// A copy of `len` bytes with a NUL after them.
char *pfz_arena_copy(struct pfz_arena *arena, const void *data, size_t len);

#endif
