// Writing the report's JSON.
#ifndef PFZ_VIEW_HTML_JSON_H
#define PFZ_VIEW_HTML_JSON_H

#include "view/quote.h"

// Every item of an array, and every member of an object, is written with a comma after it.
// This takes back the last one.
static inline void close_with(struct pfz_buf *out, const char *bracket)
{
	if (out->len && out->data[out->len - 1] == ',')
		pfz_buf_cut(out, out->len - 1);
	pfz_buf_puts(out, bracket);
}

static inline void put_text(struct pfz_buf *out, const char *text)
{
	pfz_quote_json(out, text);
	pfz_buf_putc(out, ',');
}

static inline void put_number(struct pfz_buf *out, uint64_t number)
{
	pfz_buf_number(out, number);
	pfz_buf_putc(out, ',');
}

static inline void put_pair(struct pfz_buf *out, const char *first, const char *second)
{
	pfz_buf_putc(out, '[');
	put_text(out, first);
	put_text(out, second);
	close_with(out, "],");
}

static inline const char *boolean(bool value)
{
	return value ? "true" : "false";
}

#endif
