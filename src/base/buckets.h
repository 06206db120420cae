// Narrows a binary search of sorted addresses to a few neighbours. In a large table the search
// would otherwise wait for memory at nearly every step. Zeroed, it narrows nothing.
#ifndef PFZ_BASE_BUCKETS_H
#define PFZ_BASE_BUCKETS_H

#include "base/util.h"

struct pfz_buckets {
	uint32_t *starts; // for each bucket and one more, the number of addresses before it
	size_t count;
	uint64_t lowest;
	unsigned shift;
};

struct pfz_stretch {
	size_t first, count;
};

typedef uint64_t pfz_address_getter(const void *table, size_t index);

// `buckets` must be zeroed. A table that is not sorted gives wrong stretches, but none outside it.
void pfz_buckets_init(struct pfz_buckets *buckets, const void *table, size_t count,
		      pfz_address_getter *address_at);
void pfz_buckets_fini(struct pfz_buckets *buckets);

// Of a table's `count` addresses, all before the stretch are below `address`, and all after it
// above.
static inline struct pfz_stretch pfz_buckets_find(const struct pfz_buckets *buckets, size_t count,
						  uint64_t address)
{
	if (!buckets->starts || address < buckets->lowest)
		return (struct pfz_stretch){ 0, count };
	uint64_t at = PFZ_MIN((address - buckets->lowest) >> buckets->shift, buckets->count - 1);
	return (struct pfz_stretch){ buckets->starts[at],
				     buckets->starts[at + 1] - buckets->starts[at] };
}

#endif
