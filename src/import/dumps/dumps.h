// Thread dumps: the stack of every thread at one moment, as debuggers and runtimes print it.
//
// One file may hold several dumps among the lines of a log. dumps.c offers each line to the
// dialects (native.c, java.c, go.c and python.c), and accounts for the lines that none of them
// knows. A dialect takes only names and source locations from a line, so arguments, locals and
// messages never leave it. It hands them to threads.c, which makes one sample of each thread, adds
// the wait markers, and works out lock holders and deadlocks.
#ifndef PFZ_IMPORT_DUMPS_DUMPS_H
#define PFZ_IMPORT_DUMPS_DUMPS_H

#include "import/text.h"

// One thread of a dump. A dialect may set the members of the first group.
struct pfz_dumped_thread {
	uint64_t count;	    // of threads with this stack
	const char *marker; // a wait marker, "" for a thread that runs, or NULL to go by its calls
	const char *otherwise; // the marker if its calls show no wait
	uint64_t awaited;      // the lock that it waits for, or 0
	bool has_time_limit;   // on that wait
	const char *deadlock;  // the marker for its part in a deadlock, or NULL

	uint64_t identity; // the same in each dump that shows the thread; or 0
	uint32_t thread, node;
	uint32_t holder; // the index of the thread that owns `awaited`, or PFZ_NONE
};

// The threads of all dumps of an input. Set `profile` and `options`, and leave the rest zero.
struct pfz_dumps {
	struct pfz_profile *profile;
	const struct pfz_read_options *options;

	VEC(struct pfz_dumped_thread) threads;
	struct pfz_dumped_thread *current; // the last of those while it may get frames, or NULL
	VEC(uint32_t) frames;		   // of that thread, from the leaf outwards
	uint64_t broken_line; // an earlier line that has turned out to be damaged, or 0

	// Of the dump that is being read:
	size_t first;		   // the index of its first thread
	struct pfz_map identities; // to the index of a thread
	struct pfz_map owners;	   // from a lock to the index of a thread
};

void pfz_dumps_fini(struct pfz_dumps *dumps);
// A number other than 0 that stands for `text`, such as a lock's address.
uint64_t pfz_dump_key(struct span text);
// Starts a thread. If the dump has one with that `identity` already, a new dump starts too.
// `program` may be NULL.
void pfz_dump_start_thread(struct pfz_dumps *dumps, const char *program, struct span name,
			   uint64_t identity);
// Adds the caller of the current thread's last frame. `location` is FILE:LINE, or anything else.
void pfz_dump_add_frame(struct pfz_dumps *dumps, uint32_t frame, struct span location);
// Says that the dump leaves out some callers here.
void pfz_dump_add_gap(struct pfz_dumps *dumps);
// Says that the current thread owns `lock`.
void pfz_dump_add_lock(struct pfz_dumps *dumps, uint64_t lock);
void pfz_dump_end_thread(struct pfz_dumps *dumps);
void pfz_dump_end(struct pfz_dumps *dumps);
// Ends the last dump, and adds all threads to the profile.
void pfz_dumps_count(struct pfz_dumps *dumps);

enum pfz_dump_verdict {
	PFZ_DUMP_FOREIGN, // the line is not of this dialect
	PFZ_DUMP_READ,
	PFZ_DUMP_BROKEN, // it shows that a part of the dump is missing or damaged
};

struct pfz_dump_line {
	struct span text; // trimmed, and without a log's prefix; it may be empty
	size_t indent;
	uint64_t number;
};

// The text of one tool. Its `state` is `state_size` zeroed bytes whenever the dialect takes over.
struct pfz_dialect {
	// Whether the line starts a dump or a thread, and could hardly be anything else.
	bool (*opens)(struct span text);
	// Whether the tool prints such a line above a dump.
	bool (*precedes)(struct span text);
	// Whether a line that no dialect has read looks like a damaged part of such a dump.
	bool (*resembles)(struct span text);
	enum pfz_dump_verdict (*read)(struct pfz_dumps *dumps, void *state,
				      struct pfz_dump_line line);
	// Releases the state, and returns false if the dump is known to be incomplete.
	bool (*finish)(struct pfz_dumps *dumps, void *state);
	size_t state_size;
};

extern const struct pfz_dialect pfz_native_dumps, pfz_java_dumps, pfz_go_dumps, pfz_python_dumps;

// What the JVM's text and its JSON have in common.
void pfz_java_set_state(struct pfz_dumps *dumps, struct span state);
// False if `text` is not CLASS.METHOD(LOCATION).
bool pfz_java_add_frame(struct pfz_dumps *dumps, struct span text);

// Removes a decimal number from the start of `text`, and says whether there was one.
static inline bool pfz_dump_take_number(struct span *text, uint64_t *number)
{
	struct span digits = { text->at, span_leading(*text, is_digit) };
	*text = span_after(*text, digits.len);
	return span_decimal(digits, number);
}

// Whether `text` starts with, or holds, one of `words`, which end with NULL.
bool pfz_dump_starts_with_any(struct span text, const char *const *words);
bool pfz_dump_holds_any(struct span text, const char *const *words);

#endif
