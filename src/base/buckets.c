#include "base/buckets.h"

#define PER_BUCKET 4
#define WORTH_IT 256

bool pfz_buckets_init(struct pfz_buckets *buckets, const void *table, size_t count,
		      pfz_address_getter *address_at)
{
	if (count < WORTH_IT || count > UINT32_MAX)
		return true;
	buckets->count = count / PER_BUCKET;
	buckets->lowest = address_at(table, 0);
	uint64_t span = address_at(table, count - 1) - buckets->lowest;
	while (span >> buckets->shift >= buckets->count)
		buckets->shift++;
	buckets->starts = pfz_array(buckets->count + 1, sizeof(*buckets->starts));
	if (!buckets->starts)
		return false;
	for (size_t i = 0; i < count; i++) {
		uint64_t at = (address_at(table, i) - buckets->lowest) >> buckets->shift;
		buckets->starts[PFZ_MIN(at, buckets->count - 1) + 1]++;
	}
	for (size_t at = 1; at <= buckets->count; at++)
		buckets->starts[at] += buckets->starts[at - 1];
	return true;
}

void pfz_buckets_fini(struct pfz_buckets *buckets)
{
	free(buckets->starts);
	*buckets = (struct pfz_buckets){ 0 };
}
