#include "view/quote.h"

#include "base/escape.h"

#define FIRST_WIDE_CHARACTER 0x1100

// Shortens the valid UTF-8 from offset `start` on. Characters that may be wide count twice.
static void clip_from(struct pfz_buf *out, size_t start, size_t columns)
{
	size_t used = 0, last_fit = start;
	for (size_t at = start; at < out->len;) {
		uint32_t point;
		at += pfz_utf8_decode(out->data + at, out->len - at, &point);
		used += point >= FIRST_WIDE_CHARACTER ? 2 : 1;
		if (used < columns)
			last_fit = at;
		if (used > columns) {
			pfz_buf_cut(out, last_fit);
			pfz_buf_puts(out, "…");
			return;
		}
	}
}

void pfz_quote_xml(struct pfz_buf *out, const char *text, size_t columns)
{
	static const char *const replacements[] = { "&amp;", "&lt;", "&gt;" };
	size_t start = out->len;
	pfz_escape_visible(out, text);
	clip_from(out, start, columns);
	pfz_replace_bytes(out, start, "&<>", replacements);
}

void pfz_quote_sql(struct pfz_buf *out, const char *text)
{
	static const char *const replacements[] = { "''", "\\\\" };
	pfz_buf_puts(out, "E'");
	size_t start = out->len;
	pfz_escape_visible(out, text);
	pfz_replace_bytes(out, start, "'\\", replacements);
	pfz_buf_putc(out, '\'');
}
