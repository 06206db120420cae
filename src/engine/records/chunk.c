#include "engine/records/chunk.h"

#include "base/util.h"

// Pages are given back in whole huge pages, which are cheap to unmap and costly to split.
#define RELEASE_STEP ((size_t)2 << 20)
// Each release interrupts the other threads, so it waits until this many bytes can go.
#define RELEASE_AFTER ((size_t)4 << 20)
// A file with no rounds waits whole. Beyond this much, its pages are read a second time instead.
#define MAX_RESIDENT ((size_t)32 << 20)

struct perf_chunk *perf_chunk_new(struct perf_chunks *chunks, size_t offset, size_t size)
{
	struct perf_chunk *chunk = chunks->spare;
	if (chunk && size == CHUNK_BYTES)
		chunks->spare = chunk->newer;
	else
		chunk = pfz_require_memory(malloc(sizeof(*chunk) + (chunks->mapping ? 0 : size)));
	*chunk = (struct perf_chunk){
		.owner = chunks, .older = chunks->newest, .users = 1, .offset = offset, .size = size
	};
	*(chunks->newest ? &chunks->newest->newer : &chunks->oldest) = chunk;
	chunks->newest = chunk;
	chunks->live_bytes += size;
	if (chunks->mapping && chunks->live_bytes > MAX_RESIDENT && offset > 2 * RELEASE_STEP)
		pfz_mapping_release(chunks->mapping, (offset & -RELEASE_STEP) - 2 * RELEASE_STEP,
				    offset & -RELEASE_STEP);
	return chunk;
}

// Gives back the pages between the live chunks, wherever one has ended since the last call.
static void release_gaps(struct perf_chunks *chunks)
{
	for (struct perf_chunk *chunk = chunks->oldest; chunk; chunk = chunk->newer) {
		if (!chunk->follows_gap)
			continue;
		const struct perf_chunk *older = chunk->older;
		size_t from = older ? older->offset + older->size + RELEASE_STEP - 1
				    : chunks->released_to;
		size_t to = chunk->offset & -RELEASE_STEP;
		pfz_mapping_release(chunks->mapping, from & -RELEASE_STEP, to);
		if (!older)
			chunks->released_to = PFZ_MAX(to, chunks->released_to);
		chunk->follows_gap = false;
	}
	chunks->ended_bytes = 0;
}

void perf_chunk_retire(struct perf_chunk *chunk)
{
	struct perf_chunks *chunks = chunk->owner;
	*(chunk->older ? &chunk->older->newer : &chunks->oldest) = chunk->newer;
	*(chunk->newer ? &chunk->newer->older : &chunks->newest) = chunk->older;
	chunks->live_bytes -= chunk->size;
	chunks->ended_bytes += chunk->size;
	if (chunk->newer)
		chunk->newer->follows_gap = true;
	if (chunks->mapping && chunks->ended_bytes >= RELEASE_AFTER)
		release_gaps(chunks);
	if (chunks->mapping || chunk->size != CHUNK_BYTES) {
		free(chunk);
		return;
	}
	chunk->newer = chunks->spare;
	chunks->spare = chunk;
}

static void free_list(struct perf_chunk *chunk)
{
	while (chunk) {
		struct perf_chunk *next = chunk->newer;
		free(chunk);
		chunk = next;
	}
}

void perf_chunks_fini(struct perf_chunks *chunks)
{
	free_list(chunks->oldest);
	free_list(chunks->spare);
	*chunks = (struct perf_chunks){ 0 };
}
