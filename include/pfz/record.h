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
	const char *event;	    /**< As perf spells it; the default is cpu-clock. */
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
	/** Sample running threads by stopping them. A stop can cut a read or a write short. */
	bool ptrace;
	bool ptrace_forbidden; /**< Refuse @c ptrace, and never suggest it. */
	/** Called on the same thread as @c began, with something that the user should know at once.
	 */
	void (*notice)(void *context, const char *text);
	/** Do not read the names of Python functions from the memory of a process. */
	bool interpreter_frames_forbidden;
};

/** What took the samples of running threads. */
enum pfz_record_method {
	PFZ_RECORD_BY_PERF,    /**< The `perf` on PATH, for an event or stack that needs it. */
	PFZ_RECORD_BY_EVENTS,  /**< The kernel's perf events. */
	PFZ_RECORD_BY_PTRACE,  /**< Brief stops, because @c ptrace was set. */
	PFZ_RECORD_BY_NOTHING, /**< Perf events were refused, so only waits have stacks. */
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
	bool command_ended; /**< The command has ended; otherwise it is still running. */
	int command_status; /**< As from waitpid(), if so. */
	enum pfz_record_method method;
	uint64_t unrecorded_ms;	    /**< CPU time of the children that were not asked for. */
	unsigned refused_processes; /**< Descendants that could not be recorded. */
	enum pfz_perfmap perfmap;
};

/**
 * Start to record. The command gets the caller's environment and descriptors, and runs on if the
 * recording ends or the caller dies. No process is stopped or signalled, except for @c ptrace,
 * @c perfmap and pfz_recorder_signal().
 * @return A recorder for pfz_recorder_finish(); or NULL with @p err set, and no child left.
 */
struct pfz_recorder *pfz_recorder_start(const struct pfz_record_options *options,
					struct pfz_error *err);

/** The stream for pfz_read_fd(). It stays the recorder's. */
int pfz_recorder_fd(const struct pfz_recorder *recorder);

/** End the recording; the stream ends soon after. Safe in a signal handler. */
void pfz_recorder_stop(struct pfz_recorder *recorder);

/** The same, and pass the signal on to the command, unless its process group got it too. */
void pfz_recorder_signal(struct pfz_recorder *recorder, int number);

/**
 * Drop what is left of the stream, and tell how the recording went. The command may still run.
 * @return false with @p err set if sampling failed. What was read before that is still sound.
 */
bool pfz_recorder_conclude(struct pfz_recorder *recorder, struct pfz_record_result *result,
			   struct pfz_error *err);

/** After that, wait for the command to end. pfz_recorder_signal() still reaches it. */
void pfz_recorder_await(struct pfz_recorder *recorder);

/** Do both of those, and release @p recorder. The result is that of pfz_recorder_conclude(). */
bool pfz_recorder_finish(struct pfz_recorder *recorder, struct pfz_record_result *result,
			 struct pfz_error *err);

#endif
