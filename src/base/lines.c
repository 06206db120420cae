#include "base/lines.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>

#include "base/limits.h"

#define CHUNK ((size_t)128 << 10)

void pfz_lines_fini(struct pfz_lines *lines)
{
	pfz_buf_fini(&lines->window);
}

// Moves `head` past a byte-order mark.
static enum pfz_encoding detect(struct cursor *head)
{
	if (head->len >= 2 &&
	    (memcmp(head->base, "\xff\xfe", 2) == 0 || memcmp(head->base, "\xfe\xff", 2) == 0)) {
		head->pos = 2;
		return head->base[0] == 0xff ? PFZ_ENCODING_UTF16LE : PFZ_ENCODING_UTF16BE;
	}
	head->pos = head->len >= 3 && memcmp(head->base, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
	return PFZ_ENCODING_BYTES;
}

// Appends `in` to `out` as UTF-8. A character that is cut off at the end stays in `in`.
static bool decode_utf16(struct cursor *in, enum pfz_encoding encoding, struct pfz_buf *out,
			 struct pfz_error *err)
{
	iconv_t converter =
		iconv_open("UTF-8", encoding == PFZ_ENCODING_UTF16BE ? "UTF-16BE" : "UTF-16LE");
	bool ok = (intptr_t)converter != -1;
	size_t left = cursor_left(in), spare = left / 2 * 3;
	char *from = (char *)in->base + in->pos, *room = pfz_buf_room(out, spare);
	if (ok) {
		ok = iconv(converter, &from, &left, &room, &spare) != (size_t)-1 || errno == EINVAL;
		iconv_close(converter);
	}
	pfz_buf_cut(out, (size_t)(room - out->data));
	in->pos = in->len - left;
	if (ok)
		return true;
	pfz_error_set(err, PFZ_UNSUPPORTED, "the text is UTF-16, and iconv cannot decode it");
	return pfz_hint(err, "save the file as UTF-8");
}

bool pfz_text_decode_head(struct cursor head, struct pfz_buf *out, struct pfz_error *err)
{
	enum pfz_encoding encoding = detect(&head);
	if (encoding != PFZ_ENCODING_BYTES)
		return decode_utf16(&head, encoding, out, err);
	pfz_buf_add(out, head.base + head.pos, cursor_left(&head));
	return true;
}

static bool append_chunk(struct pfz_lines *lines, struct pfz_error *err)
{
	struct pfz_buf *window = &lines->window;
	struct cursor in;
	if (lines->encoding == PFZ_ENCODING_UNSEEN) {
		if (!pfz_source_peek(lines->source, 3, &in, err))
			return false;
		lines->encoding = detect(&in);
		pfz_source_pass(lines->source, in.pos);
	}
	if (lines->encoding != PFZ_ENCODING_BYTES) {
		if (!pfz_source_peek(lines->source, CHUNK, &in, err))
			return false;
		lines->drained = lines->source->ended;
		if (!decode_utf16(&in, lines->encoding, window, err))
			return false;
		pfz_source_pass(lines->source, in.pos);
		return true;
	}
	char *room = pfz_buf_room(window, CHUNK);
	size_t got;

	if (!pfz_source_read(lines->source, room, CHUNK, &got, err))
		return false;
	pfz_buf_cut(window, window->len + got);
	lines->drained = got < CHUNK;
	return true;
}

static bool refill(struct pfz_lines *lines, struct pfz_error *err)
{
	struct pfz_buf *window = &lines->window;
	if (lines->pos) {
		memmove(window->data, window->data + lines->pos, window->len - lines->pos);
		pfz_buf_cut(window, window->len - lines->pos);
		lines->pos = 0;
	}
	if (window->len > PFZ_MAX_LINE)
		return pfz_fail(err, PFZ_LIMIT,
				"line %" PRIu64 " is longer than the limit of %zu MiB",
				lines->number + 1, PFZ_MAX_LINE >> 20);
	bool first = lines->encoding == PFZ_ENCODING_UNSEEN;
	if (!append_chunk(lines, err))
		return false;
	// A CR alone ends a line only in a file with no LF: elsewhere it may be part of a name.
	if (first && window->len > 1)
		lines->cr_ends_lines = !memchr(window->data, '\n', window->len) &&
				       memchr(window->data, '\r', window->len - 1);
	return true;
}

bool pfz_lines_next(struct pfz_lines *lines, struct pfz_error *err)
{
	char *end = NULL;
	size_t searched = 0, left;
	while (!lines->failed) {
		left = lines->window.len - lines->pos;
		if (left > searched)
			end = memchr(lines->window.data + lines->pos + searched,
				     lines->cr_ends_lines ? '\r' : '\n', left - searched);
		if (end || lines->drained)
			break;
		searched = left;
		lines->failed = !refill(lines, err);
	}
	left = lines->window.len - lines->pos;
	if (lines->failed || !left)
		return false;
	char *text = lines->window.data + lines->pos;
	size_t len = end ? (size_t)(end - text) : left;
	lines->pos += len + (end != NULL);
	while (len && text[len - 1] == '\r')
		len--;
	text[len] = '\0';
	// Files that were joined with cat have a mark at the start of each part.
	size_t mark = len >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
	lines->text = text + mark;
	lines->len = len - mark;
	lines->number++;
	return true;
}

bool pfz_lines_next_piece(struct pfz_lines *lines, struct pfz_error *err)
{
	pfz_buf_cut(&lines->window, 0);
	while (!lines->failed && !lines->drained && !lines->window.len)
		lines->failed = !append_chunk(lines, err);
	lines->text = lines->window.data;
	lines->len = lines->window.len;
	return !lines->failed && lines->len;
}

// The length of the white space at `text`, or 0.
static size_t blank(const char *text)
{
	if (*text == ' ' || (*text >= '\t' && *text <= '\r'))
		return 1;
	return pfz_starts_with(text, "\xc2\xa0") ? 2 : 0;
}

char *pfz_text_trim(char *text)
{
	while (blank(text))
		text += blank(text);
	size_t len = strlen(text);
	for (;;) {
		size_t cut = len >= 1 && blank(text + len - 1) == 1 ? 1 : 0;
		if (len >= 2 && blank(text + len - 2) == 2)
			cut = 2;
		if (!cut)
			break;
		len -= cut;
	}
	text[len] = '\0';
	return text;
}
