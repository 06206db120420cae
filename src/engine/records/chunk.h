// Records are never copied. Each waits where it was read, in a chunk that counts its users, so
// memory follows the records that are still waiting and not the size of the file. For the reading
// thread.
#ifndef PFZ_ENGINE_RECORDS_CHUNK_H
#define PFZ_ENGINE_RECORDS_CHUNK_H

#include "base/mapping.h"

#define CHUNK_BYTES ((size_t)1 << 20)

// The chunks of one mapped file, oldest first; or, with no `mapping`, those on the heap.
struct perf_chunks {
	const struct pfz_mapping *mapping;
	struct perf_chunk *oldest, *newest;
	struct perf_chunk *spare;
	size_t released_to; // the mapping's pages before this offset have been given back
	size_t live_bytes;
	size_t ended_bytes; // of the chunks whose pages have not been given back yet
};

struct perf_chunk {
	struct perf_chunks *owner;
	struct perf_chunk *older, *newer;
	bool follows_gap; // the chunk before it has ended, and may still have its pages
	size_t users;
	size_t offset, size; // of a mapped one, its part of the file
	uint8_t bytes[];     // of one on the heap
};

// A chunk with one user. `offset` matters only for a mapping.
struct perf_chunk *perf_chunk_new(struct perf_chunks *chunks, size_t offset, size_t size);
void perf_chunk_retire(struct perf_chunk *chunk);
// Frees every chunk, in use or not.
void perf_chunks_fini(struct perf_chunks *chunks);

// NULL is fine.
static inline void perf_chunk_drop(struct perf_chunk *chunk)
{
	if (chunk && !--chunk->users)
		perf_chunk_retire(chunk);
}

#endif
