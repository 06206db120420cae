// A growing run of bytes.
#ifndef PFZ_BASE_BUF_H
#define PFZ_BASE_BUF_H

#include "base/error.h"
#include "base/util.h"

struct pfz_buf {
	char *data; // NULL until something is added; then a NUL follows the last byte
	size_t len, cap;
};

#define AUTO_BUF AUTO(pfz_buf_fini)

void pfz_buf_fini(struct pfz_buf *buf);
// Room for `more` bytes after the last, and a NUL. Follow with pfz_buf_cut().
char *pfz_buf_room(struct pfz_buf *buf, size_t more);
// Sets the length: a smaller one, or one within the room just asked for.
void pfz_buf_cut(struct pfz_buf *buf, size_t len);
void pfz_buf_add(struct pfz_buf *buf, const void *data, size_t len);
void pfz_buf_repeat(struct pfz_buf *buf, char byte, size_t count);
void pfz_buf_number(struct pfz_buf *buf, uint64_t value);
PFZ_PRINTF(2, 3) void pfz_buf_printf(struct pfz_buf *buf, const char *fmt, ...);
// Hands the bytes to `out` and leaves `buf` empty.
void pfz_buf_finish(struct pfz_buf *buf, struct pfz_bytes *out);

static inline void pfz_buf_puts(struct pfz_buf *buf, const char *text)
{
	pfz_buf_add(buf, text, strlen(text));
}

static inline void pfz_buf_putc(struct pfz_buf *buf, char byte)
{
	if (buf->len + 1 < buf->cap) {
		buf->data[buf->len++] = byte;
		buf->data[buf->len] = '\0';
	} else {
		pfz_buf_add(buf, &byte, 1);
	}
}

// The bytes as a C string; never NULL.
static inline const char *pfz_buf_text(const struct pfz_buf *buf)
{
	return buf->data ? buf->data : "";
}

#endif
