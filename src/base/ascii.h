// Classes of bytes. Unlike <ctype.h>, they do not change with the locale of a library's user.
#ifndef PFZ_BASE_ASCII_H
#define PFZ_BASE_ASCII_H

#include "base/util.h"

enum {
	PFZ_DIGIT = 1 << 0,
	PFZ_LOWER = 1 << 1,
	PFZ_UPPER = 1 << 2,
	PFZ_WORD = 1 << 3, // it can stand in an identifier
	PFZ_HEX = 1 << 4,
	PFZ_BASE64 = 1 << 5, // of either alphabet
};

// A table, as every byte of every name is looked up several times.
extern const uint8_t pfz_byte_classes[256];

static inline bool pfz_is(char c, unsigned classes)
{
	return pfz_byte_classes[(uint8_t)c] & classes;
}

// The number of bytes at the start of `text` that are in one of `classes`.
static inline size_t pfz_match_range(const char *text, unsigned classes)
{
	size_t len = 0;
	while (pfz_is(text[len], classes))
		len++;
	return len;
}

static inline bool pfz_is_digit(char c)
{
	return pfz_is(c, PFZ_DIGIT);
}

static inline bool pfz_is_lower(char c)
{
	return pfz_is(c, PFZ_LOWER);
}

static inline bool pfz_is_upper(char c)
{
	return pfz_is(c, PFZ_UPPER);
}

static inline bool pfz_is_letter(char c)
{
	return pfz_is(c, PFZ_LOWER | PFZ_UPPER);
}

static inline bool pfz_is_alnum(char c)
{
	return pfz_is(c, PFZ_LOWER | PFZ_UPPER | PFZ_DIGIT);
}

static inline bool pfz_is_word(char c)
{
	return pfz_is(c, PFZ_WORD);
}

static inline char pfz_to_lower(char c)
{
	return pfz_is_upper(c) ? (char)(c | 0x20) : c;
}

#endif
