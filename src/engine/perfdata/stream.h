// The records of one file or pipe, in the order in which they were written, with -z undone.
#ifndef PFZ_ENGINE_PERFDATA_STREAM_H
#define PFZ_ENGINE_PERFDATA_STREAM_H

#include <zstd.h>

#include "base/source.h"
#include "engine/records/chunk.h"
#include "engine/records/format.h"

// Bytes that have been read but not yet taken as records.
struct perf_window {
	struct perf_chunk *chunk;
	const uint8_t *next, *end;
};

// Set the first six members, and leave the rest zero. It must not move afterwards.
struct perf_stream {
	struct pfz_mapping mapping; // the whole file, or else
	struct pfz_source *source;  // the bytes from `offset` on
	uint64_t offset, end;	    // of the next record; and of the last one's end, or UINT64_MAX
	bool big;
	bool unfinished; // its writer was killed, so it may end in anything

	bool failed;
	bool cut;	    // it ended inside a record
	const char *damage; // what ended an unfinished one before its last byte, or NULL
	uint64_t damage_offset;
	struct perf_chunks mapped, heap;
	struct perf_window outer, inner;
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer packed;
	bool more_to_unpack;
	uint64_t packed_offset;
};

void perf_stream_fini(struct perf_stream *stream);
// False at the end, and on an error, which also sets `failed`. The record lasts until the next
// call, or for as long as the caller counts itself among its chunk's users.
bool perf_stream_next(struct perf_stream *stream, struct perf_record *record,
		      struct pfz_error *err);

#endif
