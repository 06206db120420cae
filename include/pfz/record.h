/** Running `perf record` behind a pipe, so that stack memory never reaches a file. */
#ifndef PFZ_RECORD_H
#define PFZ_RECORD_H

#include <sys/types.h>

#include <pfz/base.h>

struct pfz_recorder;

/** Give @c command or @c pids. Zero is every other default, so initialise by name. */
struct pfz_record_options {
	const char *const *command; /**< A program to start and its arguments, ended by NULL. */
	const pid_t *pids;	    /**< Running processes, ended by 0. */
	uint64_t duration_ms;	    /**< 0 records until the target ends. */
	unsigned frequency;	    /**< Samples a second. */
	const char *call_graph;	    /**< As perf spells it; the default is DWARF. */
	const char *event; /**< As perf spells it; the default is cycles, or else cpu-clock. */
};

/** Start the `perf` on PATH. @return NULL with @p err set, and then no child is left. */
struct pfz_recorder *pfz_recorder_start(const struct pfz_record_options *options,
					struct pfz_error *err);

/** The stream for pfz_read_fd(). It stays the recorder's. */
int pfz_recorder_fd(const struct pfz_recorder *recorder);

/** End the recording; the stream ends soon after. Safe in a signal handler. */
void pfz_recorder_stop(struct pfz_recorder *recorder);

/** End and reap every child, and release @p recorder. NULL is fine. */
void pfz_recorder_free(struct pfz_recorder *recorder);

#endif
