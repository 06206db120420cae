// Putting records into time order. perf writes each CPU's buffer in turn, so a sample can come
// before the map that explains it.
#ifndef PFZ_ENGINE_RECORDS_ORDER_H
#define PFZ_ENGINE_RECORDS_ORDER_H

#include "engine/records/attrs.h"

// How much may wait where a source takes turns between files.
#define MAX_INTERLEAVED_BYTES ((size_t)32 << 20)

struct perf_timed {
	uint64_t time;
	const uint8_t *body;
	struct perf_chunk *chunk; // it counts as a user
	uint64_t offset;
	uint16_t size, misc, attr;
	uint8_t type;
};

struct perf_order {
	VEC(struct perf_timed) waiting, spare;
	size_t bytes;	 // in the waiting records
	uint64_t latest; // the highest time so far
};

void perf_order_fini(struct perf_order *order);
// These two return false when memory runs out.
bool perf_order_add(struct perf_order *order, const struct perf_record *record,
		    const struct perf_attr *attr, uint64_t time);
// Records of one time keep their order.
bool perf_order_sort(struct perf_order *order);
// Forgets the first `count`, whose users of chunks the caller has taken over.
void perf_order_remove(struct perf_order *order, size_t count);

#endif
