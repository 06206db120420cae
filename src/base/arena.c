#include "base/arena.h"

#include "base/util.h"

#define BLOCK_BYTES ((size_t)32 << 10)

struct pfz_arena_block {
	struct pfz_arena_block *older;
	uint64_t room[];
};

void pfz_arena_fini(struct pfz_arena *arena)
{
	while (arena->blocks) {
		struct pfz_arena_block *block = arena->blocks;
		arena->blocks = block->older;
		free(block);
	}
	*arena = (struct pfz_arena){ 0 };
}

void *pfz_arena_alloc(struct pfz_arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		pfz_out_of_memory();
	size = size ? (size + 7) & ~(size_t)7 : 8;
	if (size > arena->left) {
		bool alone = size > BLOCK_BYTES / 4;
		struct pfz_arena_block *block =
			pfz_require_memory(malloc(sizeof(*block) + (alone ? size : BLOCK_BYTES)));
		block->older = arena->blocks;
		arena->blocks = block;
		if (alone)
			return block->room;
		arena->next = (char *)block->room;
		arena->left = BLOCK_BYTES;
	}
	arena->next += size;
	arena->left -= size;
	return arena->next - size;
}

char *pfz_arena_copy(struct pfz_arena *arena, const void *data, size_t len)
{
	char *copy = pfz_arena_alloc(arena, len + 1);
	if (len)
		memcpy(copy, data, len);
	copy[len] = '\0';
	return copy;
}
