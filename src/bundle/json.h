// Building JSON. Every maker gives NULL when memory runs out. jansson takes that for a value, and
// fails in turn.
#ifndef PFZ_BUNDLE_JSON_H
#define PFZ_BUNDLE_JSON_H

#include <jansson.h>

#include "base/escape.h"

// Any bytes, with \xNN for those that are not plain UTF-8.
static inline json_t *pfz_json_text(const char *text)
{
	AUTO_BUF struct pfz_buf escaped = { 0 };
	pfz_escape_exact(&escaped, text);
	return escaped.failed ? NULL : json_string(pfz_buf_text(&escaped));
}

// These two take over `value`. After a failure `*to` is NULL, and stays so.
static inline void pfz_json_put(json_t **to, const char *key, json_t *value)
{
	if (json_object_set_new(*to, key, value) != 0)
		json_decref(TAKE(*to));
}

static inline void pfz_json_append(json_t **to, json_t *value)
{
	if (json_array_append_new(*to, value) != 0)
		json_decref(TAKE(*to));
}

// jansson passes over a failure to write a key, so it must stay in the buffer.
static inline int pfz_json_collect(const char *text, size_t len, void *out)
{
	pfz_buf_add(out, text, len);
	return 0;
}

// Appends `value` and a line break.
static inline void pfz_json_dump(const json_t *value, struct pfz_buf *out)
{
	if (!value || json_dump_callback(value, pfz_json_collect, out, JSON_INDENT(2)) != 0)
		out->failed = true;
	pfz_buf_putc(out, '\n');
}

#endif
