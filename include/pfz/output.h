/** Publishing finished bytes: whole or not at all, and never over an input. */
#ifndef PFZ_OUTPUT_H
#define PFZ_OUTPUT_H

#include <pfz/base.h>

enum pfz_output_flag {
	PFZ_OUTPUT_REPLACE = 1 << 0,	   /**< An existing file may be replaced. */
	PFZ_OUTPUT_NEVER_REPLACE = 1 << 1, /**< For a key: overrides PFZ_OUTPUT_REPLACE. */
	PFZ_OUTPUT_PRIVATE = 1 << 2,	   /**< The file gets mode 0600. */
	PFZ_OUTPUT_BINARY = 1 << 3,	   /**< A terminal is refused. */
};

/**
 * "-" is standard output. It, /dev/fd/N and its aliases, a FIFO and a character device are streams,
 * written in place. Any other path becomes a new regular file; a link there is not followed.
 */
struct pfz_output {
	const char *path;
	unsigned flags;
	const void *data;
	size_t len;
};

/**
 * Find out before long work whether @p outputs could be published. Their bytes are not looked at.
 * @param inputs Paths that must come to no harm, ended by NULL ("-" is standard input); or NULL.
 */
bool pfz_output_check(const struct pfz_output *outputs, size_t count, const char *const *inputs,
		      struct pfz_error *err);

/**
 * Check as pfz_output_check() does, then write all of @p outputs. After a failure or a signal no
 * file has appeared or changed; only a pipe or a device may have seen some bytes. The calling
 * thread's signals wait while a temporary file exists, and a closed pipe raises SIGPIPE.
 */
bool pfz_output_publish(const struct pfz_output *outputs, size_t count, const char *const *inputs,
			struct pfz_error *err);

#endif
