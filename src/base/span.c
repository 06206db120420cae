#include "base/span.h"

#include <math.h>

bool span_split_last(struct span text, const char *word, struct span *before, struct span *after)
{
	const char *hit;
	for (size_t at = text.len; at && (hit = memrchr(text.at, word[0], at));) {
		at = (size_t)(hit - text.at);
		struct span rest = span_after(text, at);
		if (span_take(&rest, word)) {
			*before = (struct span){ text.at, at };
			*after = rest;
			return true;
		}
	}
	return false;
}

bool span_among(struct span text, const char *const *words)
{
	while (*words && !(span_starts(text, *words) && span_is(text, *words)))
		words++;
	return *words != NULL;
}

struct span span_base_name(struct span path)
{
	struct span folder;
	span_split_last(path, "/", &folder, &path);
	return path;
}

static bool is_solid(char c)
{
	return !is_blank(c);
}

struct span span_take_word(struct span *text)
{
	struct span rest = span_after(*text, span_leading(*text, is_blank));
	struct span word = { rest.at, span_leading(rest, is_solid) };
	rest = span_after(rest, word.len);
	*text = span_after(rest, span_leading(rest, is_blank));
	return word;
}

struct span span_drop_word(struct span *text)
{
	text->len -= span_trailing(*text, is_blank);
	struct span word = span_after(*text, text->len - span_trailing(*text, is_solid));
	text->len -= word.len;
	text->len -= span_trailing(*text, is_blank);
	return word;
}

bool span_drop_group(struct span *text, struct span *inside)
{
	if (!span_ends(*text, ")"))
		return false;
	size_t at = text->len - 1;
	for (size_t depth = 1; depth;) {
		if (!at--)
			return false;
		depth += text->at[at] == ')';
		depth -= text->at[at] == '(';
	}
	if (at && !is_blank(text->at[at - 1]))
		return false;
	*inside = span_between(text->at + at + 1, span_end(*text) - 1);
	*text = span_trim((struct span){ text->at, at });
	return true;
}

static bool whole_number(struct span text, int base, uint64_t *value)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < text.len; i++) {
		int digit = pfz_hex_digit(text.at[i]);
		if (digit < 0 || digit >= base || __builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return false;
	}
	*value = sum;
	return text.len > 0;
}

bool span_decimal(struct span text, uint64_t *value)
{
	return whole_number(text, 10, value);
}

bool span_hexadecimal(struct span text, uint64_t *value)
{
	span_take(&text, "0x");
	return whole_number(text, 16, value);
}

// Appends the digits at the start of `text` to `value`, and returns how many there were.
static size_t take_digits(struct span *text, double *value)
{
	size_t count = span_leading(*text, is_digit);
	for (size_t i = 0; i < count; i++)
		*value = *value * 10 + (text->at[i] - '0');
	*text = span_after(*text, count);
	return count;
}

// strtod() would follow the locale of whichever program links the library.
bool span_real(struct span text, double *value)
{
	double digits = 0, exponent = 0;
	size_t whole = take_digits(&text, &digits), decimals = 0;
	if (span_take(&text, ".") || span_take(&text, ","))
		decimals = take_digits(&text, &digits);
	if (!whole && !decimals)
		return false;
	if (span_take(&text, "e") || span_take(&text, "E")) {
		bool negative = !span_take(&text, "+") && span_take(&text, "-");
		if (!take_digits(&text, &exponent))
			return false;
		exponent = negative ? -exponent : exponent;
	}
	double scale = 1;
	while (decimals--)
		scale *= 10;
	*value = digits / scale * (exponent != 0 ? pow(10, exponent) : 1);
	return !text.len && isfinite(*value);
}
