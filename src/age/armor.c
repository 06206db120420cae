#include "age/armor.h"

void pfz_armor_encode(struct cursor binary, struct pfz_buf *out)
{
	pfz_buf_puts(out, PFZ_ARMOR_BEGIN "\n");
	while (cursor_left(&binary)) {
		size_t len = PFZ_MIN(cursor_left(&binary), PFZ_AGE_LINE_BYTES);
		pfz_base64_encode(out, cursor_take(&binary, len), len, PFZ_BASE64_PADDED);
		pfz_buf_putc(out, '\n');
	}
	pfz_buf_puts(out, PFZ_ARMOR_END "\n");
}

static void skip_space(struct cursor *text)
{
	while (pfz_age_skip(text, " ") || pfz_age_skip(text, "\t") || pfz_age_skip(text, "\r") ||
	       pfz_age_skip(text, "\n"))
		;
}

static struct cursor next_line(struct cursor *text)
{
	struct cursor line = pfz_age_until(text, '\n');
	if (line.len && line.base[line.len - 1] == '\r')
		line.len--;
	return line;
}

static bool damaged(size_t line, const char *problem, struct pfz_error *err)
{
	pfz_error_set(err, PFZ_CORRUPT, "line %zu of the armored block: %s", line, problem);
	return pfz_hint(err, "copy all of it again, from the BEGIN line to the END line");
}

bool pfz_armor_decode(struct cursor text, struct pfz_buf *out, struct pfz_error *err)
{
	size_t number = 1;
	skip_space(&text);
	if (!pfz_age_is(next_line(&text), PFZ_ARMOR_BEGIN))
		return damaged(number, "this is not the BEGIN line", err);
	for (size_t len = PFZ_AGE_LINE_BYTES;;) {
		number++;
		if (!cursor_left(&text))
			return damaged(number, "it is cut short before its END line", err);
		struct cursor line = next_line(&text);
		if (pfz_age_is(line, PFZ_ARMOR_END))
			break;
		if (len < PFZ_AGE_LINE_BYTES)
			return damaged(number, "a short line is not followed by the END line", err);
		uint8_t bytes[PFZ_AGE_LINE_BYTES];
		if (!pfz_base64_decode(line, PFZ_BASE64_PADDED, bytes, sizeof(bytes), &len) || !len)
			return damaged(number, "it is damaged", err);
		pfz_buf_add(out, bytes, len);
	}
	skip_space(&text);
	if (cursor_left(&text))
		return damaged(number, "other text follows", err);
	return true;
}
