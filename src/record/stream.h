// The sampler's output: records in perf's pipe format, on their way to the reader.
//
// The reader pauses while it opens a large binary, for longer than the kernel's rings last. So
// records wait here, in memory, and the pipe is never waited for.
#ifndef PFZ_RECORD_STREAM_H
#define PFZ_RECORD_STREAM_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/sampled.h"
#include "base/util.h"

#define PFZ_MAX_RECORD 65528

// Every sample starts with these fields, and every other record of the kernel's kind ends with
// some of them.
#define PFZ_SAMPLE_FIELDS                                                                          \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

struct pfz_sample_head {
	struct perf_event_header header;
	uint64_t id, ip;
	uint32_t pid, tid;
	uint64_t time, period;
};

enum pfz_event_id {
	PFZ_ID_CPU = 1,
	PFZ_ID_WALL,
	PFZ_ID_LOCK_HOLDER,
	PFZ_ID_DEADLOCK,
	PFZ_ID_STALL,
	PFZ_ID_STALL_COUNT,
	PFZ_ID_SPAWN,
	PFZ_ID_SPAWN_ORIGIN,
	PFZ_ID_MEMORY_GROWTH,
};

// Records that perf writes itself.
enum pfz_record_type {
	PFZ_RECORD_ATTR = 64,
	PFZ_RECORD_FINISHED_ROUND = 68,
	PFZ_RECORD_EVENT_UPDATE = 78,
	PFZ_RECORD_FEATURE = 80,
};

// Set `fd`, and leave the rest zero.
struct pfz_stream {
	int fd;
	struct pfz_block *oldest, *newest, *spare;
	size_t waiting;	 // bytes
	size_t released; // those of them that should go as soon as the pipe takes them
	// The record that is being made.
	size_t len;
	_Alignas(8) uint8_t record[PFZ_MAX_RECORD];
};

// A record is begun, added to, and ended. What does not fit in it is left out.
void pfz_stream_begin(struct pfz_stream *stream, uint32_t type, unsigned misc);
void pfz_stream_add(struct pfz_stream *stream, const void *bytes, size_t len);
void pfz_stream_word(struct pfz_stream *stream, uint64_t word);
void pfz_stream_pair(struct pfz_stream *stream, uint32_t first, uint32_t second);
// With a NUL, and padded to whole words.
void pfz_stream_text(struct pfz_stream *stream, const char *text);
void pfz_stream_end(struct pfz_stream *stream);
// Ends a record of the kernel's kind. A time of 0 means that it was so from the start.
void pfz_stream_end_at(struct pfz_stream *stream, pid_t pid, pid_t tid, uint64_t time);

// Room at the end of the queue, which the caller fills.
void *pfz_stream_append(struct pfz_stream *stream, size_t len);
// Whether so much is waiting that no more samples should be taken.
bool pfz_stream_is_full(const struct pfz_stream *stream);
// Writes what the pipe will take at once.
void pfz_stream_send(struct pfz_stream *stream);
// Writes all, unless the reader has gone.
void pfz_stream_flush(struct pfz_stream *stream);

#endif
