// Pieces of a line, and taking them apart from either end. Nothing here reads outside a span.
#ifndef PFZ_BASE_SPAN_H
#define PFZ_BASE_SPAN_H

#include "base/buf.h"

struct span {
	const char *at;
	size_t len;
};

static inline struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

static inline struct span span_of_buf(const struct pfz_buf *buf)
{
	return (struct span){ pfz_buf_text(buf), buf->len };
}

static inline struct span span_between(const char *start, const char *end)
{
	return (struct span){ start, (size_t)(end - start) };
}

static inline const char *span_end(struct span text)
{
	return text.at + text.len;
}

// All but the first `count` <= len bytes.
static inline struct span span_after(struct span text, size_t count)
{
	return (struct span){ text.at + count, text.len - count };
}

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_hex(char c)
{
	return ((unsigned char)(c - '0') < 10) | ((unsigned char)((c | 0x20) - 'a') < 6);
}

static inline bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

// How many bytes at the start pass `test`.
static inline size_t span_leading(struct span text, bool (*test)(char))
{
	size_t count = 0;
	while (count < text.len && test(text.at[count]))
		count++;
	return count;
}

static inline size_t span_trailing(struct span text, bool (*test)(char))
{
	size_t count = 0;
	while (count < text.len && test(text.at[text.len - count - 1]))
		count++;
	return count;
}

// Whether there are bytes, and all pass `test`.
static inline bool span_all(struct span text, bool (*test)(char))
{
	return text.len && span_leading(text, test) == text.len;
}

static inline struct span span_trim(struct span text)
{
	text.len -= span_trailing(text, is_blank);
	return span_after(text, span_leading(text, is_blank));
}

static inline bool span_starts(struct span text, const char *prefix)
{
	// The first byte settles most, without a call.
	if (*prefix && (!text.len || *text.at != *prefix))
		return false;
	return text.len >= strlen(prefix) && memcmp(text.at, prefix, strlen(prefix)) == 0;
}

static inline bool span_ends(struct span text, const char *suffix)
{
	return text.len >= strlen(suffix) &&
	       span_starts(span_after(text, text.len - strlen(suffix)), suffix);
}

static inline bool span_is(struct span text, const char *word)
{
	return text.len == strlen(word) && span_starts(text, word);
}

static inline bool span_equal(struct span a, struct span b)
{
	return a.len == b.len && (!a.len || memcmp(a.at, b.at, a.len) == 0);
}

// These two remove the affix if it is there, and say whether it was.
static inline bool span_take(struct span *text, const char *prefix)
{
	if (!span_starts(*text, prefix))
		return false;
	*text = span_after(*text, strlen(prefix));
	return true;
}

static inline bool span_drop(struct span *text, const char *suffix)
{
	if (!span_ends(*text, suffix))
		return false;
	text->len -= strlen(suffix);
	return true;
}

// The first occurrence of `word`, which is short, or NULL. On lines, this beats memmem().
static inline const char *span_find(struct span text, const char *word)
{
	size_t len = strlen(word), rare = len > 1 && word[0] == ' ';
	while (text.len >= len) {
		const char *hit = memchr(text.at + rare, word[rare], text.len - len + 1);
		if (!hit)
			break;
		if (memcmp(hit - rare, word, len) == 0)
			return hit - rare;
		text = span_between(hit - rare + 1, span_end(text));
	}
	return NULL;
}

// Whether `text` is one of `words`, which end with NULL.
bool span_among(struct span text, const char *const *words);

// What follows the last slash.
struct span span_base_name(struct span path);

// Divides `text` around the first `word`. Without one, nothing changes.
static inline bool span_split(struct span text, const char *word, struct span *before,
			      struct span *after)
{
	const char *found = span_find(text, word);
	if (!found)
		return false;
	*before = span_between(text.at, found);
	*after = span_between(found + strlen(word), span_end(text));
	return true;
}

// The same around the last.
bool span_split_last(struct span text, const char *word, struct span *before, struct span *after);

// These two remove and return the first or the last blank-separated word, and the blanks around it.
struct span span_take_word(struct span *text);
struct span span_drop_word(struct span *text);

// Removes a balanced "(...)" that ends `text` and is a word of its own, and gives what it holds.
bool span_drop_group(struct span *text, struct span *inside);

// These are false unless all of `text` is such a number, and it fits.
bool span_decimal(struct span text, uint64_t *value);
bool span_hexadecimal(struct span text, uint64_t *value); // with or without 0x
bool span_real(struct span text, double *value);	  // 12, 12.5, 12,5 or 1.2e+06; no sign

#endif
