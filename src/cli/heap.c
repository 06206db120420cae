#include "cli/heap.h"

#include <malloc.h>
#include <sys/mman.h>

#include "base/util.h"

#define HEAP_BYTES (48 << 20)
#define LARGE_BLOCK (16 << 20)
#define HUGE_PAGE ((size_t)2 << 20)

void cli_prepare_heap(void)
{
#ifdef M_ARENA_MAX
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
	mallopt(M_TRIM_THRESHOLD, 2 * HEAP_BYTES);
	char *start = sbrk(0);
	mallopt(M_TOP_PAD, HEAP_BYTES);
	void *volatile block = malloc(HUGE_PAGE); // more than there is, so the heap grows
	free(block);
	mallopt(M_TOP_PAD, HUGE_PAGE);
	start += -(uintptr_t)start & (HUGE_PAGE - 1);
	char *end = sbrk(0);
	if (end > start)
		madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
#endif
}
