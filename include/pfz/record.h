/** Recording into a pipe, so that stack memory never reaches a file. */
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
	const char *event;	    /**< As perf spells it; by default cycles, or else cpu-clock. */
	bool keep_stdout;	    /**< Send the command's standard output to standard error. */
	/**
	 * Called once, on another thread, when samples are being taken; the command runs when it
	 * returns. It may need the stream to be read first.
	 */
	void (*began)(void *context, struct pfz_recorder *recorder);
	void *context;
	bool descendants; /**< Record the children that @c pids have already, and theirs. */
	bool wall;	  /**< Add the event `wall`, of every thread, running or blocked. */
	bool perfmap;	  /**< At the end run `jcmd`, which signals each JVM, for its names. */
};

/** What took the samples of running threads. */
enum pfz_record_method {
	PFZ_RECORD_BY_PERF,   /**< The `perf` on PATH, for an event or stack that needs it. */
	PFZ_RECORD_BY_EVENTS, /**< The kernel's perf events. */
	PFZ_RECORD_BY_PTRACE, /**< Brief stops, because perf events were refused. */
};

/** What came of @c perfmap. */
enum pfz_perfmap {
	PFZ_PERFMAP_NO_JVM, /**< None was left running, or it was not asked for. */
	PFZ_PERFMAP_WRITTEN,
	PFZ_PERFMAP_FAILED, /**< For one JVM at least. */
	PFZ_PERFMAP_NO_JCMD,
};

/** How a recording ended. */
struct pfz_record_result {
	bool command_ended; /**< The command ended by itself; otherwise it was stopped. */
	int command_status; /**< As from waitpid(), if so. */
	enum pfz_record_method method;
	uint64_t unrecorded_ms;	    /**< CPU time of the children that were not asked for. */
	unsigned refused_processes; /**< Descendants that could not be recorded. */
	enum pfz_perfmap perfmap;
};

/**
 * Start to record. The command gets the caller's environment and descriptors. If the
 * recording ends first, or the caller dies, the command and all that it started get SIGTERM, and
 * SIGKILL five seconds later. Processes in @c pids are never signalled, but for @c perfmap.
 * @return A recorder for pfz_recorder_finish(); or NULL with @p err set, and no child left.
 */
struct pfz_recorder *pfz_recorder_start(const struct pfz_record_options *options,
					struct pfz_error *err);

/** The stream for pfz_read_fd(). It stays the recorder's. */
int pfz_recorder_fd(const struct pfz_recorder *recorder);

/** End the recording; the stream ends soon after. Safe in a signal handler. */
void pfz_recorder_stop(struct pfz_recorder *recorder);

/**
 * Drop what is left of the stream, wait for every child, and release @p recorder.
 * @return false with @p err set if sampling failed. What was read before that is still sound.
 */
bool pfz_recorder_finish(struct pfz_recorder *recorder, struct pfz_record_result *result,
			 struct pfz_error *err);

#endif
