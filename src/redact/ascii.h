// Classes of bytes. Unlike <ctype.h>, they do not change with the locale of a library's user.
#ifndef PFZ_REDACT_ASCII_H
#define PFZ_REDACT_ASCII_H

#include <stdbool.h>

static inline bool pfz_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool pfz_is_lower(char c)
{
	return c >= 'a' && c <= 'z';
}

static inline bool pfz_is_upper(char c)
{
	return c >= 'A' && c <= 'Z';
}

static inline bool pfz_is_letter(char c)
{
	return pfz_is_lower((char)(c | 0x20));
}

static inline bool pfz_is_alnum(char c)
{
	return pfz_is_letter(c) || pfz_is_digit(c);
}

// Whether `c` can stand in an identifier.
static inline bool pfz_is_word(char c)
{
	return pfz_is_alnum(c) || c == '_' || c == '$' || (c & 0x80);
}

static inline char pfz_to_lower(char c)
{
	return pfz_is_upper(c) ? (char)(c | 0x20) : c;
}

#endif
