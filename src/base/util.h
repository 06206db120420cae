// Plumbing that knows nothing of profiles, for every other folder.
//
// Bytes come in through source.h, lines.h and mapping.h, are parsed with cursor.h, are built up in
// buf.h and leave through <pfz/output.h>. Containers start zeroed. error.h is the way to fail.
// This file has the small helpers that the language lacks.
#ifndef PFZ_BASE_UTIL_H
#define PFZ_BASE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PFZ_NONE UINT32_MAX // no such id
#define PFZ_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PFZ_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PFZ_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PFZ_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PFZ_UNUSED __attribute__((unused))

// Scope releases what it owns: `AUTO(pfz_buf_fini) struct pfz_buf text = { 0 };`
#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(pfz_drop_memory)
#define AUTO_CLOSE AUTO(pfz_drop_fd)
// Moves a pointer out of a variable, so that the scope no longer releases it.
#define TAKE(pointer) ((__typeof__(pointer))pfz_take(&(pointer)))

static inline void *pfz_take(void *variable)
{
	void *pointer;
	memcpy(&pointer, variable, sizeof(pointer));
	memset(variable, 0, sizeof(pointer));
	return pointer;
}

static inline void pfz_drop_memory(void *variable)
{
	free(pfz_take(variable));
}

static inline void pfz_drop_fd(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

// Says that memory ran out, and ends the program with status 1.
_Noreturn void pfz_out_of_memory(void);

// For the result of malloc(), strdup() and their like, which is then never NULL.
static inline void *pfz_require_memory(void *memory)
{
	if (!memory)
		pfz_out_of_memory();
	return memory;
}

// Zeroed room for `count` items, or NULL. For a count that an input states, which the caller
// refuses with a message if it is too large.
static inline void *pfz_try_array(size_t count, size_t size)
{
	return calloc(count ? count : 1, size);
}

// Zeroed room for `count` items.
static inline void *pfz_array(size_t count, size_t size)
{
	return pfz_require_memory(pfz_try_array(count, size));
}

// qsort() that takes an empty array at NULL.
static inline void pfz_sort(void *items, size_t count, size_t size,
			    int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, size, compare);
}

// Binary search: sets `result` to the number of leading items, of `count`, for whose `index` the
// condition `holds`. It must hold for none after the first for which it does not.
// NOLINTBEGIN(bugprone-macro-parentheses): `index` is declared here
#define PFZ_COUNT_UP_TO(result, count, index, holds)                                               \
	do {                                                                                       \
		(result) = 0;                                                                      \
		for (size_t end_ = (count); (result) < end_;) {                                    \
			size_t index = (result) + (end_ - (result)) / 2;                           \
			if (holds)                                                                 \
				(result) = index + 1;                                              \
			else                                                                       \
				end_ = index;                                                      \
		}                                                                                  \
	} while (0)
// NOLINTEND(bugprone-macro-parentheses)

static inline bool pfz_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool pfz_ends_with(const char *text, const char *suffix)
{
	size_t len = strlen(text), tail = strlen(suffix);
	return len >= tail && strcmp(text + len - tail, suffix) == 0;
}

static inline const char *pfz_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

// The value of a hexadecimal digit, or -1.
static inline int pfz_hex_digit(int c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static inline uint64_t pfz_add_saturating(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

#endif
