#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/vec.h"

void pfz_bytes_fini(struct pfz_bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct pfz_bytes){ 0 };
}

void pfz_buf_fini(struct pfz_buf *buf)
{
	free(buf->data);
	*buf = (struct pfz_buf){ 0 };
}

char *pfz_buf_room(struct pfz_buf *buf, size_t more)
{
	if (more >= buf->cap - buf->len) {
		if (more >= SIZE_MAX / 2 - buf->len)
			pfz_out_of_memory();
		pfz_vec_grow(&buf->data, &buf->cap, buf->len + more + 1, 1);
		buf->data[buf->len] = '\0';
	}
	return buf->data + buf->len;
}

void pfz_buf_cut(struct pfz_buf *buf, size_t len)
{
	if (len >= buf->cap)
		return;
	buf->len = len;
	buf->data[len] = '\0';
}

void pfz_buf_add(struct pfz_buf *buf, const void *data, size_t len)
{
	char *room = pfz_buf_room(buf, len);
	if (!len)
		return;
	memcpy(room, data, len);
	pfz_buf_cut(buf, buf->len + len);
}

void pfz_buf_repeat(struct pfz_buf *buf, char byte, size_t count)
{
	char *room = pfz_buf_room(buf, count);
	memset(room, byte, count);
	pfz_buf_cut(buf, buf->len + count);
}

void pfz_buf_number(struct pfz_buf *buf, uint64_t value)
{
	char digits[20];
	size_t start = sizeof(digits);
	do {
		digits[--start] = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	pfz_buf_add(buf, digits + start, sizeof(digits) - start);
}

void pfz_buf_printf(struct pfz_buf *buf, const char *fmt, ...)
{
	for (size_t want = 128;;) {
		char *room = pfz_buf_room(buf, want);
		va_list args;
		va_start(args, fmt);
		int len = vsnprintf(room, want + 1, fmt, args);
		va_end(args);
		if (len >= 0 && (size_t)len <= want) {
			pfz_buf_cut(buf, buf->len + (size_t)len);
			return;
		}
		*room = '\0';
		if (len < 0) // the text would be longer than an int can count
			pfz_out_of_memory();
		want = (size_t)len;
	}
}

void pfz_buf_finish(struct pfz_buf *buf, struct pfz_bytes *out)
{
	pfz_buf_room(buf, 0);
	*out = (struct pfz_bytes){ .data = (uint8_t *)buf->data, .len = buf->len };
	*buf = (struct pfz_buf){ 0 };
}
