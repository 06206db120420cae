#include "engine/perfdata/stream.h"

#include <inttypes.h>
#include <zstd_errors.h>

#define MAX_RECORD ((size_t)64 << 20)
#define AUXTRACE_FIELD_BYTES 40
#define PREFETCH_BYTES 1024

void perf_stream_fini(struct perf_stream *stream)
{
	ZSTD_freeDCtx(stream->zstd);
	perf_chunks_fini(&stream->mapped);
	perf_chunks_fini(&stream->heap);
	pfz_mapping_close(&stream->mapping);
}

static size_t held(const struct perf_window *window)
{
	return window->chunk ? (size_t)(window->end - window->next) : 0;
}

static bool fail(struct perf_stream *stream)
{
	stream->failed = true;
	return false;
}

// Makes sure that the window's chunk can come to hold `want` bytes, and returns where more would
// go.
static uint8_t *make_room(struct perf_stream *stream, struct perf_window *window, size_t want,
			  size_t *room)
{
	struct perf_chunk *chunk = window->chunk;
	size_t have = held(window), start = chunk ? (size_t)(window->next - chunk->bytes) : 0;
	if (!chunk || chunk->size - start < want) {
		chunk = perf_chunk_new(&stream->heap, 0, PFZ_MAX(want, CHUNK_BYTES));
		if (have)
			memcpy(chunk->bytes, window->next, have);
		perf_chunk_drop(window->chunk);
		*window = (struct perf_window){ chunk, chunk->bytes, chunk->bytes + have };
		start = 0;
	}
	*room = chunk->size - start - have;
	return chunk->bytes + start + have;
}

static void slide_over_mapping(struct perf_stream *stream, size_t want)
{
	size_t end = (size_t)PFZ_MIN(stream->end, stream->mapping.len),
	       start = (size_t)PFZ_MIN(stream->offset, end);
	size_t size = PFZ_MIN(PFZ_MAX(want, CHUNK_BYTES), end - start);
	stream->mapped.mapping = &stream->mapping;
	struct perf_chunk *chunk = perf_chunk_new(&stream->mapped, start, size);
	perf_chunk_drop(stream->outer.chunk);
	stream->outer = (struct perf_window){ chunk, stream->mapping.data + start,
					      stream->mapping.data + start + size };
}

// Tries to make the outer window hold `want` bytes. False only on an error.
static bool fill(struct perf_stream *stream, size_t want, struct pfz_error *err)
{
	if (!stream->source) {
		slide_over_mapping(stream, want);
		return true;
	}
	size_t room, got;
	uint8_t *into = make_room(stream, &stream->outer, want, &room);
	room = (size_t)PFZ_MIN(room, stream->end - stream->offset - held(&stream->outer));
	// A live recording's processes must be met while they run.
	if (!pfz_source_read_some(stream->source, into, want - held(&stream->outer), room, &got,
				  err))
		return fail(stream);
	stream->outer.end += got;
	return true;
}

// Passes over bytes that belong to no record. False if they end first.
static bool skip(struct perf_stream *stream, uint64_t count, struct pfz_error *err)
{
	while (count) {
		if (!held(&stream->outer) && (!fill(stream, 1, err) || !held(&stream->outer))) {
			stream->cut = true;
			return false;
		}
		size_t step = (size_t)PFZ_MIN(count, held(&stream->outer));
		stream->outer.next += step;
		stream->offset += step;
		count -= step;
	}
	return true;
}

static bool damaged(struct perf_stream *stream, uint64_t offset, const char *what,
		    struct pfz_error *err)
{
	if (stream->unfinished) {
		skip(stream, UINT64_MAX, err);
		stream->damage = what;
		stream->damage_offset = offset;
		return false;
	}
	pfz_error_set(err, PFZ_CORRUPT, "byte %" PRIu64 ": the recording is damaged: %s", offset,
		      what);
	pfz_error_hint(err,
		       "copy the file again, or record anew; `head -c %" PRIu64
		       "` keeps the part before the damage",
		       offset);
	return fail(stream);
}

// The size of the record that starts the window, which holds at least a header.
static size_t read_header(const struct perf_stream *stream, const struct perf_window *window,
			  struct perf_record *record)
{
	struct cursor in = cursor_of(window->next, RECORD_HEADER_BYTES, stream->big);
	record->type = cursor_u32(&in);
	record->misc = cursor_u16(&in);
	bool large = record->type >= RECORD_SIMPLEPERF && record->type < RECORD_SIMPLEPERF + 64;
	return cursor_u16(&in) | (large ? (size_t)record->misc << 16 : 0);
}

static void take(const struct perf_stream *stream, struct perf_window *window, size_t size,
		 struct perf_record *record)
{
	record->body = cursor_of(window->next + RECORD_HEADER_BYTES, size - RECORD_HEADER_BYTES,
				 stream->big);
	record->chunk = window->chunk;
	window->next += size;
	// Records of a kind are often of one size, so this guesses where the next few start.
	size_t ahead = PFZ_MAX(4 * size, PREFETCH_BYTES);
	if (ahead < held(window))
		__builtin_prefetch(window->next + ahead);
}

// `perf record -o - 2>&1` leaves perf's closing words after the last record.
static bool is_text(const struct perf_window *window)
{
	for (size_t i = 0; i < held(window); i++)
		if ((window->next[i] < ' ' || window->next[i] > '~') && window->next[i] != '\n')
			return false;
	return held(window) >= RECORD_HEADER_BYTES;
}

static bool ran_out(struct perf_stream *stream, struct pfz_error *err)
{
	size_t left = held(&stream->outer);
	if (stream->end != UINT64_MAX && stream->offset + left == stream->end && left)
		return damaged(stream, stream->offset, "a record runs past the end of the data",
			       err);
	stream->cut |= stream->end == UINT64_MAX ? left && !is_text(&stream->outer)
						 : stream->offset < stream->end;
	stream->cut |= held(&stream->inner) > 0;
	return false;
}

static bool next_outer(struct perf_stream *stream, struct perf_record *record,
		       struct pfz_error *err)
{
	struct perf_window *window = &stream->outer;
	if (held(window) < RECORD_HEADER_BYTES && !fill(stream, RECORD_HEADER_BYTES, err))
		return false;
	if (held(window) < RECORD_HEADER_BYTES)
		return ran_out(stream, err);
	size_t size = read_header(stream, window, record);
	if (size < RECORD_HEADER_BYTES || size > MAX_RECORD)
		return damaged(stream, stream->offset, "a record has an impossible size", err);
	if (held(window) < size && !fill(stream, size, err))
		return false;
	if (held(window) < size)
		return ran_out(stream, err);
	// No kind of record has such a number, so this is not the start of one.
	if (!record->type || record->type > UINT16_MAX)
		return damaged(stream, stream->offset, "no record starts here", err);
	take(stream, window, size, record);
	record->offset = stream->offset;
	stream->offset += size;
	return true;
}

// All the compressed records of a file are one zstd frame, which is never closed.
static bool unpack(struct perf_stream *stream, size_t want, struct pfz_error *err)
{
	ZSTD_outBuffer out = { 0 };
	out.dst = make_room(stream, &stream->inner, want, &out.size);
	if (!stream->zstd)
		stream->zstd = pfz_require_memory(ZSTD_createDCtx());
	size_t result = ZSTD_decompressStream(stream->zstd, &out, &stream->packed);
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		pfz_out_of_memory();
	if (ZSTD_isError(result))
		return damaged(stream, stream->packed_offset,
			       "its compressed records cannot be read", err);
	stream->inner.end += out.pos;
	stream->more_to_unpack = stream->packed.pos < stream->packed.size || out.pos == out.size;
	return true;
}

static void start_unpacking(struct perf_stream *stream, struct perf_record *record)
{
	uint64_t size =
		record->type == RECORD_COMPRESSED2 ? cursor_u64(&record->body) : record->body.len;
	struct cursor bytes =
		cursor_split(&record->body, PFZ_MIN(size, cursor_left(&record->body)));
	stream->packed = (ZSTD_inBuffer){ .src = bytes.base, .size = bytes.len };
	stream->packed_offset = record->offset;
	stream->more_to_unpack = true;
}

// perf leaves the data that follows these records out of their size. Older simpleperf counts it.
static uint64_t trailing_bytes(struct perf_record *record)
{
	bool aux = record->type == RECORD_AUXTRACE;
	size_t fields = aux ? AUXTRACE_FIELD_BYTES : 4;
	uint64_t count = cursor_word(&record->body, aux ? 8 : 4);
	return record->body.len >= fields && record->body.len - fields >= count ? 0 : count;
}

bool perf_stream_next(struct perf_stream *stream, struct perf_record *record, struct pfz_error *err)
{
	for (;;) {
		size_t want = RECORD_HEADER_BYTES;
		if (held(&stream->inner) >= want) {
			want = read_header(stream, &stream->inner, record);
			if (want < RECORD_HEADER_BYTES || want > MAX_RECORD)
				return damaged(stream, stream->packed_offset,
					       "a compressed record has an impossible size", err);
		}
		if (held(&stream->inner) >= want) {
			take(stream, &stream->inner, want, record);
			record->offset = stream->packed_offset;
			return true;
		}
		if (stream->more_to_unpack) {
			if (!unpack(stream, want, err))
				return false;
			continue;
		}
		if (!next_outer(stream, record, err))
			return false;
		uint64_t extra = 0;
		if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
			start_unpacking(stream, record);
		else if (record->type == RECORD_TRACING_DATA || record->type == RECORD_AUXTRACE)
			extra = trailing_bytes(record);
		else
			return true;
		if (!skip(stream, extra, err))
			return false;
	}
}
