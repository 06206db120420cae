/** Errors, owned bytes and the version: what every other header needs. */
#ifndef PFZ_BASE_H
#define PFZ_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PFZ_VERSION "1.0.0"

/** The kind of a failure. New kinds are added at the end. */
enum pfz_code {
	PFZ_OK,
	PFZ_NOMEM,	 /**< An allocation failed. */
	PFZ_IO,		 /**< The system refused a read, a write or a process. */
	PFZ_CORRUPT,	 /**< The input is damaged, or is not what it should be. */
	PFZ_POLICY,	 /**< A policy, rule or pattern is wrong or cannot finish. */
	PFZ_WRONG_KEY,	 /**< No key at hand opens the input. */
	PFZ_UNSUPPORTED, /**< The input is sound, but needs something that this version lacks. */
	PFZ_LIMIT,	 /**< The input is past one of the stated limits. */
	PFZ_EMPTY,	 /**< The input holds no samples. */
	PFZ_USAGE,	 /**< The caller asked for something that makes no sense. */
};

/** Filled in by a function that fails. The library prints and exits only when a small allocation
 * fails. */
struct pfz_error {
	enum pfz_code code;
	char text[1024]; /**< Where and what. It may run over several lines. */
	char hint[512];	 /**< What to do next, or empty. */
};

/** Bytes that the caller owns, followed by a NUL that @c len does not count. */
struct pfz_bytes {
	uint8_t *data;
	size_t len;
};

/** Release @p bytes and leave it empty. An empty one is fine. */
void pfz_bytes_fini(struct pfz_bytes *bytes);

#endif
