#include "record/stream.h"

#include <errno.h>
#include <poll.h>

#define BLOCK_BYTES ((size_t)1 << 20)
#define MAX_WAITING ((size_t)48 << 20) // most of a second, of one thread with the deepest stacks

struct pfz_block {
	struct pfz_block *next;
	size_t sent, len;
	_Alignas(8) uint8_t bytes[BLOCK_BYTES];
};

static void drop_oldest(struct pfz_stream *stream)
{
	struct pfz_block *block = stream->oldest;
	stream->waiting -= block->len - block->sent;
	stream->released = PFZ_MIN(stream->released, stream->waiting);
	stream->oldest = block->next;
	if (!stream->oldest)
		stream->newest = NULL;
	block->next = stream->spare;
	stream->spare = block;
}

void *pfz_stream_append(struct pfz_stream *stream, size_t len)
{
	struct pfz_block *block = stream->newest;
	if (!block || BLOCK_BYTES - block->len < len) {
		block = stream->spare ? stream->spare : pfz_require_memory(malloc(sizeof(*block)));
		stream->spare = stream->spare ? block->next : NULL;
		block->next = NULL;
		block->sent = block->len = 0;
		*(stream->newest ? &stream->newest->next : &stream->oldest) = block;
		stream->newest = block;
	}
	block->len += len;
	stream->waiting += len;
	return block->bytes + block->len - len;
}

void pfz_stream_begin(struct pfz_stream *stream, uint32_t type, unsigned misc)
{
	struct perf_event_header header = { .type = type, .misc = (uint16_t)misc };
	stream->len = 0;
	pfz_stream_add(stream, &header, sizeof(header));
}

void pfz_stream_add(struct pfz_stream *stream, const void *bytes, size_t len)
{
	len = PFZ_MIN(len, PFZ_MAX_RECORD - stream->len);
	memcpy(stream->record + stream->len, bytes, len);
	stream->len += len;
}

void pfz_stream_word(struct pfz_stream *stream, uint64_t word)
{
	pfz_stream_add(stream, &word, sizeof(word));
}

void pfz_stream_pair(struct pfz_stream *stream, uint32_t first, uint32_t second)
{
	const uint32_t pair[] = { first, second };
	pfz_stream_add(stream, pair, sizeof(pair));
}

void pfz_stream_text(struct pfz_stream *stream, const char *text)
{
	static const char zeros[8];
	pfz_stream_add(stream, text, strlen(text));
	pfz_stream_add(stream, zeros, 8 - stream->len % 8);
}

void pfz_stream_end(struct pfz_stream *stream)
{
	uint16_t size = (uint16_t)stream->len;
	memcpy(stream->record + offsetof(struct perf_event_header, size), &size, sizeof(size));
	memcpy(pfz_stream_append(stream, size), stream->record, size);
}

void pfz_stream_end_at(struct pfz_stream *stream, pid_t pid, pid_t tid, uint64_t time)
{
	pfz_stream_pair(stream, (uint32_t)pid, (uint32_t)tid);
	pfz_stream_word(stream, time);
	pfz_stream_word(stream, PFZ_ID_CPU);
	pfz_stream_end(stream);
}

bool pfz_stream_is_full(const struct pfz_stream *stream)
{
	return stream->waiting >= MAX_WAITING;
}

void pfz_stream_send(struct pfz_stream *stream)
{
	for (struct pfz_block *block; (block = stream->oldest); drop_oldest(stream)) {
		ssize_t len =
			write(stream->fd, block->bytes + block->sent, block->len - block->sent);
		if (len < 0 && errno == EAGAIN)
			return;
		if (len < 0)
			continue;
		block->sent += (size_t)len;
		stream->waiting -= (size_t)len;
		stream->released -= PFZ_MIN(stream->released, (size_t)len);
		if (block->sent < block->len)
			return;
	}
}

void pfz_stream_flush(struct pfz_stream *stream)
{
	for (pfz_stream_send(stream); stream->waiting; pfz_stream_send(stream))
		poll(&(struct pollfd){ .fd = stream->fd, .events = POLLOUT }, 1, -1);
}
