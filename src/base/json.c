#include "base/json.h"

static void start_line(struct pfz_json *json)
{
	pfz_buf_putc(json->out, '\n');
	pfz_buf_repeat(json->out, ' ', json->indented ? 2 * json->depth : 0);
	json->breaks_line = false;
}

struct pfz_buf *pfz_json_value(struct pfz_json *json, const char *key)
{
	struct pfz_buf *out = json->out;
	if (json->has_value)
		pfz_buf_putc(out, ',');
	if (json->breaks_line || (json->indented && json->depth))
		start_line(json);
	json->has_value = true;
	if (key) {
		pfz_buf_putc(out, '"');
		pfz_buf_puts(out, key);
		pfz_buf_add(out, "\": ", json->indented ? 3 : 2);
	}
	return out;
}

static void open_level(struct pfz_json *json, const char *key, bool is_array)
{
	pfz_buf_putc(pfz_json_value(json, key), is_array ? '[' : '{');
	json->depth++;
	json->in_array = json->in_array << 1 | is_array;
	json->has_value = false;
}

void pfz_json_object(struct pfz_json *json, const char *key)
{
	open_level(json, key, false);
}

void pfz_json_array(struct pfz_json *json, const char *key)
{
	open_level(json, key, true);
}

void pfz_json_end(struct pfz_json *json)
{
	json->depth--;
	if (json->breaks_line || (json->indented && json->has_value))
		start_line(json);
	pfz_buf_putc(json->out, json->in_array & 1 ? ']' : '}');
	json->in_array >>= 1;
	json->has_value = true;
}

void pfz_json_break_line(struct pfz_json *json)
{
	json->breaks_line = true;
}

void pfz_json_text(struct pfz_json *json, const char *key, const char *text)
{
	static const char *const replacements[] = { "\\\"", "\\\\", "\\n", "\\u003c" };
	struct pfz_buf *out = pfz_json_value(json, key);
	if (!text) {
		pfz_buf_puts(out, "null");
		return;
	}
	pfz_buf_putc(out, '"');
	size_t start = out->len;
	(json->escape ? json->escape : pfz_escape_visible)(out, text);
	pfz_replace_bytes(out, start, json->indented ? "\"\\\n" : "\"\\\n<", replacements);
	pfz_buf_putc(out, '"');
}

void pfz_json_number(struct pfz_json *json, const char *key, uint64_t number)
{
	pfz_buf_number(pfz_json_value(json, key), number);
}

void pfz_json_real(struct pfz_json *json, const char *key, double number)
{
	struct pfz_buf *out = pfz_json_value(json, key);
	size_t start = out->len;
	pfz_buf_printf(out, "%.6g", number);
	// A program that links the library may have set a locale with a decimal comma.
	pfz_replace_bytes(out, start, ",", (const char *const[]){ "." });
	if (!strpbrk(out->data + start, ".e"))
		pfz_buf_puts(out, ".0");
}

void pfz_json_flag(struct pfz_json *json, const char *key, bool flag)
{
	pfz_buf_puts(pfz_json_value(json, key), flag ? "true" : "false");
}
