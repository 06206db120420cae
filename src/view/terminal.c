#include "view/terminal.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <wchar.h>

#include "base/escape.h"

#define FIRST_WIDE_CHARACTER 0x1100
#define LEAST_ROOM 6

static locale_t utf8_locale;

static void open_utf8_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

// The C library knows the widths, but tells them only under a UTF-8 locale.
static size_t point_width(uint32_t point)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int width = -1;
	pthread_once(&once, open_utf8_locale);
	if (utf8_locale) {
		locale_t callers = uselocale(utf8_locale);
		width = wcwidth((wchar_t)point);
		uselocale(callers);
	}
	if (width >= 0)
		return (size_t)width;
	return point >= FIRST_WIDE_CHARACTER ? 2 : 1;
}

// Passes one character, and returns its width.
static size_t pass_character(const char **text)
{
	uint32_t point = (uint8_t) * *text;
	size_t size = point < 0x80 ? 1 : pfz_utf8_decode(*text, strnlen(*text, 4), &point);
	*text += size ? size : 1;
	return size > 1 ? point_width(point) : 1;
}

// Passes as many characters as fit in `room`, and returns their width.
static size_t pass_columns(const char **text, size_t room)
{
	size_t used = 0;
	for (const char *next = *text; *next; *text = next) {
		size_t width = pass_character(&next);
		if (width > room - used)
			break;
		used += width;
	}
	return used;
}

size_t pfz_text_width(const char *text)
{
	return pass_columns(&text, SIZE_MAX);
}

void pfz_ink_on(struct pfz_buf *out, const struct pfz_view_options *options, enum pfz_ink ink)
{
	static const char *const codes[] = {
		[PFZ_INK_BOLD] = "\033[1m",	[PFZ_INK_FAINT] = "\033[2m",
		[PFZ_INK_WORSE] = "\033[31m",	[PFZ_INK_BETTER] = "\033[32m",
		[PFZ_INK_CAUTION] = "\033[33m", [PFZ_INK_BAR] = "\033[36m",
	};
	if (options->colour && ink != PFZ_INK_PLAIN)
		pfz_buf_puts(out, codes[ink]);
}

void pfz_ink_off(struct pfz_buf *out, const struct pfz_view_options *options, enum pfz_ink ink)
{
	if (options->colour && ink != PFZ_INK_PLAIN)
		pfz_buf_puts(out, "\033[0m");
}

// A long name says most at its ends: the namespace first, and the function last.
size_t pfz_put_fitted(struct pfz_buf *out, const struct pfz_view_options *options, const char *text,
		      size_t room)
{
	size_t width = pfz_text_width(text);
	if (!options->columns || width <= room) {
		pfz_buf_puts(out, text);
		return width;
	}
	const char *gap = options->unicode ? "…" : "...", *rest = text;
	size_t gap_width = pfz_text_width(gap), left = room - PFZ_MIN(room, gap_width);
	size_t head = pass_columns(&rest, left / 2), tail = width - head;
	pfz_buf_add(out, text, (size_t)(rest - text));
	pfz_buf_puts(out, gap);
	while (tail > left - head)
		tail -= pass_character(&rest);
	pfz_buf_puts(out, rest);
	return head + gap_width + tail;
}

size_t pfz_room_after(const struct pfz_view_options *options, size_t used)
{
	return options->columns > used + LEAST_ROOM ? options->columns - used : LEAST_ROOM;
}

void pfz_put_paragraph(struct pfz_buf *out, const struct pfz_view_options *options,
		       enum pfz_ink ink, const char *label, size_t indent, const char *text)
{
	size_t room = options->columns ? pfz_room_after(options, indent) : SIZE_MAX;
	do {
		const char *end = text;
		pass_columns(&end, room);
		const char *space = *end ? memrchr(text, ' ', (size_t)(end - text) + 1) : NULL;
		if (space && space > text)
			end = space;
		enum pfz_ink margin = *label ? PFZ_INK_BOLD : PFZ_INK_PLAIN;
		pfz_ink_on(out, options, margin);
		pfz_buf_puts(out, label);
		pfz_ink_off(out, options, margin);
		pfz_buf_repeat(out, ' ', indent - PFZ_MIN(indent, strlen(label)));
		pfz_ink_on(out, options, ink);
		pfz_buf_add(out, text, (size_t)(end - text));
		pfz_ink_off(out, options, ink);
		pfz_buf_putc(out, '\n');
		text = end + strspn(end, " ");
		label = "";
	} while (*text);
}

void pfz_put_bar(struct pfz_buf *out, const struct pfz_view_options *options, double total,
		 double self, size_t width)
{
	size_t solid = (size_t)lround(self / 100 * (double)width);
	size_t light = (size_t)lround(total / 100 * (double)width);
	pfz_ink_on(out, options, PFZ_INK_BAR);
	for (size_t i = 0; i < width; i++) {
		if (i < solid)
			pfz_buf_puts(out, options->unicode ? "█" : "#");
		else if (i < light)
			pfz_buf_puts(out, options->unicode ? "░" : "-");
		else
			pfz_buf_putc(out, ' ');
	}
	pfz_ink_off(out, options, PFZ_INK_BAR);
}
