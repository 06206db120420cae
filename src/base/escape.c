#include "base/escape.h"

size_t pfz_utf8_decode(const char *text, size_t len, uint32_t *point)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint8_t lead = (uint8_t)text[0];
	*point = lead;
	if (lead < 0x80)
		return 1;
	size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	if (lead < 0xc2 || lead > 0xf4 || size > len)
		return 0;
	uint32_t value = lead & (0x7fU >> size);
	for (size_t i = 1; i < size; i++) {
		if (((uint8_t)text[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | ((uint8_t)text[i] & 0x3f);
	}
	if (value < least[size] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
		return 0;
	*point = value;
	return size;
}

void pfz_utf8_encode(struct pfz_buf *out, uint32_t point)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned more = (point >= 0x80 ? 1U : 0U) + (point >= 0x800) + (point >= 0x10000);
	pfz_buf_putc(out, (char)(leads[more] | point >> (6 * more)));
	while (more--)
		pfz_buf_putc(out, (char)(0x80 | (point >> (6 * more) & 0x3f)));
}

static bool is_hidden(uint32_t point)
{
	static const uint32_t ranges[][2] = {
		{ 0x0000, 0x001f },   // C0 controls
		{ 0x007f, 0x009f },   // DEL and C1 controls
		{ 0x00ad, 0x00ad },   // soft hyphen
		{ 0x061c, 0x061c },   // Arabic letter mark
		{ 0x200b, 0x200f },   // zero-width characters and direction marks
		{ 0x2028, 0x202e },   // line breaks and direction overrides
		{ 0x2060, 0x206f },   // invisible operators and direction isolates
		{ 0xfeff, 0xfeff },   // byte-order mark
		{ 0xfff9, 0xfffb },   // annotation controls
		{ 0xfffe, 0xffff },   // not characters, which XML forbids
		{ 0xe0000, 0xe007f }, // tags
	};
	for (size_t i = 0; i < PFZ_COUNT(ranges); i++)
		if (point >= ranges[i][0] && point <= ranges[i][1])
			return true;
	return false;
}

// `flipped` is one ASCII character that gets the opposite of its usual treatment, or NUL.
static void escape(struct pfz_buf *out, const char *text, char flipped)
{
	const char *end = text + strlen(text), *plain = text;
	while (text < end) {
		if (*text >= ' ' && *text <= '~' && *text != flipped) {
			text++;
			continue;
		}
		uint32_t point;
		size_t size = pfz_utf8_decode(text, (size_t)(end - text), &point);
		if (size && is_hidden(point) == (*text == flipped)) {
			text += size;
			continue;
		}
		pfz_buf_add(out, plain, (size_t)(text - plain));
		for (size_t i = size ? size : 1; i > 0; i--)
			pfz_buf_printf(out, "\\x%02x", (uint8_t)*text++);
		plain = text;
	}
	pfz_buf_add(out, plain, (size_t)(text - plain));
}

void pfz_escape_visible(struct pfz_buf *out, const char *text)
{
	escape(out, text, '\0');
}

void pfz_escape_message(struct pfz_buf *out, const char *text)
{
	escape(out, text, '\n');
}

void pfz_escape_exact(struct pfz_buf *out, const char *text)
{
	escape(out, text, '\\');
}

bool pfz_unescape(struct pfz_buf *out, const char *text, size_t len)
{
	const char *end = text + len;
	if (memchr(text, '\0', len))
		return false;
	for (const char *mark; (mark = memchr(text, '\\', (size_t)(end - text))); text = mark + 4) {
		if (end - mark < 4 || mark[1] != 'x')
			return false;
		int high = pfz_hex_digit(mark[2]), low = pfz_hex_digit(mark[3]);
		if (high < 0 || low < 0 || high + low == 0)
			return false;
		pfz_buf_add(out, text, (size_t)(mark - text));
		pfz_buf_putc(out, (char)(high * 16 + low));
	}
	pfz_buf_add(out, text, (size_t)(end - text));
	return true;
}

void pfz_replace_bytes(struct pfz_buf *out, size_t start, const char *special,
		       const char *const *replacements)
{
	start += strcspn(pfz_buf_text(out) + start, special);
	if (start == out->len)
		return;
	AUTO_FREE char *rest = pfz_require_memory(strdup(out->data + start));
	pfz_buf_cut(out, start);
	for (const char *at = rest; *at;) {
		size_t plain = strcspn(at, special);
		pfz_buf_add(out, at, plain);
		at += plain;
		if (*at)
			pfz_buf_puts(out, replacements[strchr(special, *at++) - special]);
	}
}

void pfz_escape_shell(struct pfz_buf *out, const char *text)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@";
	const char *quote = *text && !text[strspn(text, plain)] ? "" : "'";
	pfz_buf_puts(out, quote);
	size_t start = out->len;
	pfz_escape_visible(out, text);
	pfz_replace_bytes(out, start, "'", (const char *const[]){ "'\\''" });
	pfz_buf_puts(out, quote);
}
