// Untrusted bytes are read through a cursor, so that the bounds check lives in one place.
// A read past the end gives zero and sets `bad`, which stays set: read a group of fields, then
// check.
#ifndef PFZ_BASE_CURSOR_H
#define PFZ_BASE_CURSOR_H

#include "base/util.h"

#define PFZ_HOST_IS_BIG (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct cursor {
	const uint8_t *base;
	size_t len, pos; // pos <= len, always
	bool big;	 // the byte order of the data
	bool bad;
};

static inline struct cursor cursor_of(const void *data, size_t len, bool big)
{
	return (struct cursor){ .base = data ? data : "", .len = len, .big = big };
}

static inline size_t cursor_left(const struct cursor *cur)
{
	return cur->len - cur->pos;
}

static inline void cursor_spoil(struct cursor *cur)
{
	cur->pos = cur->len;
	cur->bad = true;
}

// The next `count` bytes, or NULL.
static inline const uint8_t *cursor_take(struct cursor *cur, uint64_t count)
{
	if (count > cursor_left(cur)) {
		cursor_spoil(cur);
		return NULL;
	}
	cur->pos += count;
	return cur->base + cur->pos - count;
}

// As cursor_take(), for `count` items of `size` bytes, where the product may overflow.
static inline const uint8_t *cursor_take_items(struct cursor *cur, uint64_t count, size_t size)
{
	uint64_t bytes;
	return cursor_take(cur, __builtin_mul_overflow(count, size, &bytes) ? UINT64_MAX : bytes);
}

static inline void cursor_seek(struct cursor *cur, uint64_t pos)
{
	if (pos > cur->len || cur->bad)
		cursor_spoil(cur);
	else
		cur->pos = pos;
}

// A cursor over the next `count` bytes, which `cur` passes.
static inline struct cursor cursor_split(struct cursor *cur, uint64_t count)
{
	const uint8_t *start = cursor_take(cur, count);
	struct cursor part = cursor_of(start, start ? count : 0, cur->big);
	part.bad = cur->bad;
	return part;
}

// A cursor over `count` bytes at `pos`; `cur` does not move.
static inline struct cursor cursor_slice(struct cursor cur, uint64_t pos, uint64_t count)
{
	cursor_seek(&cur, pos);
	return cursor_split(&cur, count);
}

static inline uint8_t cursor_u8(struct cursor *cur)
{
	const uint8_t *at = cursor_take(cur, 1);
	return at ? *at : 0;
}

#define CURSOR_READER(bits)                                                                        \
	static inline uint##bits##_t cursor_u##bits(struct cursor *cur)                            \
	{                                                                                          \
		uint##bits##_t value = 0;                                                          \
		if (cursor_left(cur) < sizeof(value)) {                                            \
			cursor_spoil(cur);                                                         \
			return 0;                                                                  \
		}                                                                                  \
		memcpy(&value, cur->base + cur->pos, sizeof(value));                               \
		cur->pos += sizeof(value);                                                         \
		return cur->big == PFZ_HOST_IS_BIG ? value : __builtin_bswap##bits(value);         \
	}
CURSOR_READER(16)
CURSOR_READER(32)
CURSOR_READER(64)

// A word of 4 or 8 bytes.
static inline uint64_t cursor_word(struct cursor *cur, unsigned size)
{
	return size == 4 ? cursor_u32(cur) : cursor_u64(cur);
}

// LEB128, which protobuf calls a varint. `sign` extends the last group's top bit.
static inline uint64_t cursor_leb(struct cursor *cur, bool sign)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(cur);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return sign && (byte & 0x40) && shift < 57 ? value | ~0ULL << (shift + 7)
								   : value;
	}
	cursor_spoil(cur);
	return 0;
}

static inline uint64_t cursor_uleb(struct cursor *cur)
{
	if (cursor_left(cur) && cur->base[cur->pos] < 0x80)
		return cur->base[cur->pos++];
	return cursor_leb(cur, false);
}

static inline int64_t cursor_sleb(struct cursor *cur)
{
	return (int64_t)cursor_leb(cur, true);
}

// A string that ends in a NUL, or "" when there is none.
static inline const char *cursor_string(struct cursor *cur)
{
	const char *start = (const char *)cur->base + cur->pos;
	return cursor_take(cur, strnlen(start, cursor_left(cur)) + 1) ? start : "";
}

#endif
