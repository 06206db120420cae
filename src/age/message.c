// Finding an armored block in a saved mail, ticket or chat.
#include "age/envelope.h"

#include "age/armor.h"
#include "base/lines.h"

#define MAX_TAG 512 // bytes in an HTML tag between two lines

// What carriers put in the place of a block's own bytes. A line break stands for anything that
// merely parts two lines. No spelling here can occur in strict armor, but the line break itself.
static const struct spelling {
	const char *text;
	char meaning;
} spellings[] = {
	{ "\n", '\n' },	      { "\r", '\n' },	  { " ", '\n' },      { "\t", '\n' },
	{ "\xc2\xa0", '\n' }, { ">", '\n' },	  { "|", '\n' },      { "\\n", '\n' },
	{ "\\r", '\n' },      { "\\/", '/' },	  { "\\u002B", '+' }, { "&gt;", '\n' },
	{ "&nbsp;", '\n' },   { "&#43;", '+' },	  { "&#x2B;", '+' },  { "&#x2F;", '/' },
	{ "&#61;", '=' },     { "&#x3D;", '=' },  { "=3D", '=' },     { "=20", '\n' },
	{ "=0D", '\n' },      { "=C2=A0", '\n' },
};

static bool is_base64(uint8_t c)
{
	return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '+' ||
	       c == '/';
}

static bool skip_tag(struct cursor *text)
{
	struct cursor tag = cursor_slice(*text, text->pos, PFZ_MIN(cursor_left(text), MAX_TAG));
	if (!pfz_age_skip(&tag, "<"))
		return false;
	pfz_age_until(&tag, '>');
	return !tag.bad && cursor_take(text, tag.pos);
}

// The next byte of the block, or 0 at something that cannot be part of one.
static char next_byte(struct cursor *text)
{
	char first = (char)(cursor_left(text) ? text->base[text->pos] : 0);
	if (is_base64(first))
		return (char)cursor_u8(text);
	for (const struct spelling *row = spellings; row < spellings + PFZ_COUNT(spellings); row++)
		if (row->text[0] == first && pfz_age_skip(text, row->text))
			return row->meaning;
	if (skip_tag(text))
		return '\n';
	return pfz_age_skip(text, "=") ? '=' : '\0';
}

// Copies the block whose BEGIN line `text` has just passed, as far as it is sound.
static void copy_block(struct cursor *text, struct pfz_buf *block)
{
	char last = '-';
	pfz_buf_puts(block, PFZ_ARMOR_BEGIN);
	for (char byte; (byte = next_byte(text)); last = byte)
		if (byte != '\n' || last != '\n')
			pfz_buf_putc(block, byte);
	if (pfz_age_skip(text, PFZ_ARMOR_END))
		pfz_buf_puts(block, PFZ_ARMOR_END);
	else if (!cursor_left(text))
		return;
	// No carrier puts a control character right after a block, so that is damage like any
	// other.
	struct cursor rest = *text;
	if (cursor_left(text) && text->base[text->pos] < ' ' && !next_byte(&rest))
		pfz_buf_putc(block, '?');
}

static bool pass_begin(struct cursor *text)
{
	const uint8_t *found = memmem(text->base + text->pos, cursor_left(text), PFZ_ARMOR_BEGIN,
				      strlen(PFZ_ARMOR_BEGIN));
	if (found)
		cursor_seek(text, (size_t)(found - text->base) + strlen(PFZ_ARMOR_BEGIN));
	return found;
}

// `message` in UTF-8. Text in UTF-16 shows by its zero bytes, and only that is copied to `decoded`.
static struct cursor as_utf8(struct cursor message, struct pfz_buf *decoded)
{
	if (!memchr(message.base, 0, PFZ_MIN(message.len, 256)))
		return message;
	pfz_text_decode_head(message, decoded, &(struct pfz_error){ 0 });
	return pfz_age_bytes(decoded->data, decoded->len);
}

bool pfz_message_sniff(struct cursor head)
{
	AUTO_BUF struct pfz_buf decoded = { 0 };
	struct cursor text = as_utf8(head, &decoded);
	return pass_begin(&text);
}

// Keeps the first sound block in `binary`, and checks that a later one is the same.
static bool keep_one(struct pfz_buf *binary, struct pfz_buf *found, struct pfz_error *err)
{
	if (!binary->len) {
		struct pfz_buf empty = *binary;
		*binary = *found;
		*found = empty;
		return true;
	}
	if (found->len == binary->len && memcmp(found->data, binary->data, found->len) == 0)
		return true;
	pfz_error_set(err, PFZ_UNSUPPORTED, "the message holds more than one encrypted block");
	return pfz_hint(err, "save each in a file of its own, from its BEGIN line to its END line");
}

bool pfz_message_extract(struct cursor message, struct pfz_buf *binary, struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf decoded = { 0 }, block = { 0 }, found = { 0 };
	struct cursor text = as_utf8(message, &decoded);
	// A thread may also mention the BEGIN line, or quote the start of the block. If nothing in
	// it is sound, the longest attempt is the one to explain.
	size_t longest = 0;
	pfz_error_set(err, PFZ_CORRUPT, "there is no encrypted block in it");
	while (pass_begin(&text)) {
		pfz_buf_cut(&block, 0);
		pfz_buf_cut(&found, 0);
		copy_block(&text, &block);
		struct pfz_error problem;
		bool sound =
			pfz_armor_decode(pfz_age_bytes(block.data, block.len), &found, &problem);
		if (sound && found.len && !keep_one(binary, &found, err))
			return false;
		if (!sound && block.len > longest) {
			longest = block.len;
			*err = problem;
		}
	}
	if (!binary->len)
		return false;
	*err = (struct pfz_error){ 0 };
	return true;
}
