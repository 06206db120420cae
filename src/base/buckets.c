#include "base/buckets.h"

#define PER_BUCKET 4
#define WORTH_IT 256

void pfz_buckets_init(struct pfz_buckets *buckets, const void *table, size_t count,
		      pfz_address_getter *address_at)
{
	if (count < WORTH_IT || count > UINT32_MAX)
		return;
	buckets->count = count / PER_BUCKET;
	buckets->lowest = address_at(table, 0);
	uint64_t extent = address_at(table, count - 1) - buckets->lowest;
	while (extent >> buckets->shift >= buckets->count)
		buckets->shift++;
	buckets->starts = pfz_array(buckets->count + 1, sizeof(*buckets->starts));

	for (size_t i = 0; i < count; i++) {
		uint64_t at = (address_at(table, i) - buckets->lowest) >> buckets->shift;
		buckets->starts[PFZ_MIN(at, buckets->count - 1) + 1]++;
	}
	for (size_t at = 1; at <= buckets->count; at++)
		buckets->starts[at] += buckets->starts[at - 1];
}

void pfz_buckets_fini(struct pfz_buckets *buckets)
{
	free(buckets->starts);
	*buckets = (struct pfz_buckets){ 0 };
}
