// The profile: names with their origins, frames, a call tree, and counts by event and thread. Every
// reader builds one, the redactor makes a safe one (safe.h) from it, and every view shows one. The
// other files here copy and merge profiles, measure their quality, and say what a name or a path
// is.
//
// Everything is interned and referred to by id. A function that adds something and cannot, because
// of a limit in base/limits.h, returns a harmless valid id and records a fault, which stays: build
// freely, and call pfz_profile_check() now and then in a long loop, and before trusting the result.
#ifndef PFZ_PROFILE_PROFILE_H
#define PFZ_PROFILE_PROFILE_H

#include <pfz/profile.h>

#include "base/error.h"
#include "base/intern.h"
#include "base/limits.h"
#include "base/trie.h"
#include "profile/about.h"

#define PFZ_NO_TEXT 0U	 // the id of ""
#define PFZ_NO_MODULE 0U // the id of a module with no name
#define PFZ_NO_START UINT64_MAX

// Frames that stand for something other than one function.
#define PFZ_MARK_UNKNOWN "[unknown]"
#define PFZ_MARK_TRUNCATED "[truncated]"
#define PFZ_MARK_JIT "[jit]"
#define PFZ_MARK_KERNEL "[kernel]"
#define PFZ_MARK_BPF "[bpf]"
#define PFZ_MARK_REDACTED "[redacted]"
#define PFZ_MARK_OTHER "[other]"
#define PFZ_MARK_UNSAMPLED "[unsampled]" // CPU time that no sample covers
#define PFZ_MARK_PYTHON "[python]"	 // a Python function whose name its source does not prove
#define PFZ_MARK_GIL "[gil]"		 // the thread waits for Python's global interpreter lock
// What ends a stack of wall-clock time in which the thread had no CPU.
#define PFZ_MARK_RUNNABLE "[runnable]"
#define PFZ_MARK_BLOCKED "[blocked]"
#define PFZ_MARK_ON_LOCK "[blocked:lock]"
#define PFZ_MARK_ON_IO "[blocked:io]"
#define PFZ_MARK_ON_SLEEP "[blocked:sleep]"
#define PFZ_MARK_ON_POLL "[blocked:poll]"
#define PFZ_MARK_ON_CHILD "[blocked:child]"
#define PFZ_MARK_LONG_WAIT "[long-wait]" // comes just before one of those
// What the recorder's other events end in. The holder's stack follows the first two.
#define PFZ_MARK_HELD_BY "[held-by]"
#define PFZ_MARK_LIKELY_HELD_BY "[likely-held-by]"
#define PFZ_MARK_DEADLOCKED "[deadlocked]"
#define PFZ_MARK_BEHIND_DEADLOCK "[behind-deadlock]"
#define PFZ_MARK_NEW_THREAD "[new-thread]"
#define PFZ_MARK_NEW_PROCESS "[new-process]"
#define PFZ_MARK_GROWING "[growing]"
// Programs that have no executable's name.
#define PFZ_PROGRAM_UNKNOWN "[program]"
#define PFZ_PROGRAM_IDLE "[idle]"
#define PFZ_PROGRAM_KERNEL "[kernel]"

enum pfz_module_flag {
	PFZ_MODULE_SYSTEM = 1 << 0,    // from a system directory or the kernel; see public.h
	PFZ_MODULE_PROGRAM = 1 << 1,   // a process's executable
	PFZ_MODULE_TEMPORARY = 1 << 2, // from a temporary directory: see redact/owners.c
	PFZ_MODULE_KERNEL = 1 << 3,    // the kernel, one of its modules, or BPF
	PFZ_MODULE_JIT = 1 << 4,       // the one module [jit]
	PFZ_MODULE_PSEUDONYM = 1 << 5, // the name is a keyed hash already
	PFZ_MODULE_MISSING = 1 << 6,   // its file was not found
	PFZ_MODULE_REPLACED = 1 << 7,  // the file at its path is another build
};

struct pfz_module {
	uint32_t name;	   // base name
	uint32_t path;	   // as recorded; never in a safe profile
	uint32_t build_id; // lower-case hexadecimal, or PFZ_NO_TEXT
	uint32_t flags;
};

enum pfz_origin {
	PFZ_ORIGIN_MARKER,   // one of the PFZ_MARK_ names, and nothing else
	PFZ_ORIGIN_UNNAMED,  // code without a name: see pfz_profile_unnamed()
	PFZ_ORIGIN_SYMBOL,   // a symbol table or debug information, demangled, with parameters
	PFZ_ORIGIN_KERNEL,   // the kernel's symbols
	PFZ_ORIGIN_BPF,	     // a BPF program
	PFZ_ORIGIN_JIT,	     // a JIT's map or dump, word for word
	PFZ_ORIGIN_IMPORTED, // another profiler's output, word for word
	PFZ_ORIGIN_COUNT,
};

enum pfz_frame_flag {
	PFZ_FRAME_INLINE = 1 << 0,    // inlined into the frame before it
	PFZ_FRAME_PSEUDONYM = 1 << 1, // the name is a keyed hash already
	// Its line may be that of a function which was inlined into it, and has no frame.
	PFZ_FRAME_MAYBE_INLINED = 1 << 2,
};

#define PFZ_MAX_SOURCE_LINE 9999999U

// Where in its function a frame was: a line of a file, or else an offset. Zeroed, it says nothing.
// See profile/locations.h.
struct pfz_source_location {
	uint32_t file;	      // its path; only its base name in a safe profile
	uint32_t file_number; // from 1 where a bundle has several files of that name, or else 0
	uint32_t line;	      // or 0
	uint32_t offset;      // from the module's lowest load address
};

struct pfz_frame {
	uint32_t name; // what views show; several frames may share it
	// The plain exported name of the same address, where that is another: "free" for
	// "cfree@GLIBC_2.2.5". Rules and matchers see both. Otherwise PFZ_NO_TEXT.
	uint32_t alias;
	uint32_t module;
	enum pfz_origin origin;
	uint32_t flags;
	uint64_t start; // of unnamed code: see pfz_profile_unnamed(). Otherwise PFZ_NO_START.
	struct pfz_source_location location;
};

enum pfz_thread_flag {
	// In a system-wide recording every thread has exactly one of these two; elsewhere none has.
	PFZ_THREAD_COMMAND = 1 << 0,   // it descends from the recorded command
	PFZ_THREAD_BYSTANDER = 1 << 1, // it merely ran at the same time
	PFZ_THREAD_KERNEL = 1 << 2,    // the idle task or a kernel thread
	PFZ_THREAD_LABELLED = 1 << 3,  // `name` is a number or pseudonym from an earlier redaction
	PFZ_THREAD_PROGRAM_PSEUDONYM = 1 << 4,
	PFZ_THREAD_SYSTEM = 1 << 5, // `program` is from a system directory; only in older bundles
	PFZ_THREAD_HELPER = 1 << 6, // `program` is not the recorded one, but one that it started
	// `name` may be any data, and serves only to choose programs. A bundle never has this flag.
	PFZ_THREAD_KEY = 1 << 7,
};

#define PFZ_THREAD_NUMBER "thread-" // starts the name of a thread that a policy has numbered
#define PFZ_MAX_THREAD_NAME 15	    // the kernel cuts the name of a thread or program to this

// All threads of a program that bear one name. A profile never holds a pid.
struct pfz_thread {
	uint32_t program; // the executable's base name; PFZ_NO_TEXT for stacks from folded text
	uint32_t name;	  // or PFZ_NO_TEXT
	uint32_t flags;
};

enum pfz_unit {
	PFZ_UNIT_COUNT,
	PFZ_UNIT_NANOSECONDS,
	PFZ_UNIT_BYTES,
	PFZ_UNIT_KINDS
};

// What an event measures.
enum pfz_event_kind {
	PFZ_EVENT_OTHER,     // a counter or a probe, or samples of an unknown kind
	PFZ_EVENT_CPU,	     // time on a CPU, in whatever unit
	PFZ_EVENT_WALL,	     // the time of every thread, whether it ran or not
	PFZ_EVENT_OFF_CPU,   // all the time that threads spent without a CPU
	PFZ_EVENT_WAIT,	     // one sort of wait, such as those for a lock
	PFZ_EVENT_THREADS,   // how many threads stood at each stack, at one moment
	PFZ_EVENT_ALLOCATED, // memory that was allocated, whether it was freed or not
	PFZ_EVENT_IN_USE,    // memory that was allocated and not yet freed
	PFZ_EVENT_NATIVE,    // a JVM's threads in native code, where they mostly wait
	// The rest are derived: the recorder works them out from its samples, to say who is to
	// blame.
	PFZ_EVENT_LOCK_HOLDER, // time spent waiting for a lock, under the waiter and then the
			       // holder
	PFZ_EVENT_DEADLOCK,    // the threads in a deadlock, and those behind it
	PFZ_EVENT_STALL,       // the time of stalls
	PFZ_EVENT_STALL_COUNT,
	PFZ_EVENT_SPAWN,	 // new threads and processes, under the program that they ran
	PFZ_EVENT_SPAWN_ORIGIN,	 // the same, under the code that started them
	PFZ_EVENT_MEMORY_GROWTH, // bytes a second
};

#define PFZ_CPU_EVENT_NAME "cpu" // in a query, it stands for any event that measures CPU time

struct pfz_event {
	uint32_t name;	    // as the input spells it; events with one name are one event
	uint32_t generic;   // a standard name worked out from its type and number, or PFZ_NO_TEXT
	enum pfz_unit unit; // of the weight
	bool weighted;	    // false where the weight is just the sample count
	bool preferred;	    // the input says to show it first
	uint64_t rate;	    // samples a second that were asked for, or 0
	uint64_t samples, weight; // totals, which pfz_profile_count() keeps
	// pfz_profile_event() works these two out from the name.
	enum pfz_event_kind kind;
	bool skips_kernel; // its modifiers say that the kernel was not sampled
};

static inline bool pfz_event_is_derived(const struct pfz_event *event)
{
	return event->kind >= PFZ_EVENT_LOCK_HOLDER;
}

// What was sampled with exactly this stack.
struct pfz_stack {
	uint32_t event, thread;
	uint32_t node; // the leaf; PFZ_ROOT is a stack with no frames
	uint64_t samples, weight;
};

struct pfz_profile {
	struct pfz_intern strings;
	VEC(struct pfz_module) modules;
	VEC(struct pfz_frame) frames;
	VEC(struct pfz_thread) threads;
	VEC(struct pfz_event) events;
	struct pfz_trie tree; // a node's key is its frame
	VEC(struct pfz_stack) stacks;
	struct pfz_about about;
	struct pfz_intern merged_notes; // a merge moves the lines of `about.note` here
	uint32_t merged_frames;		// how many frames an earlier merge has looked at

	// These stay on this machine.
	struct pfz_intern private_words; // host and user names that the input gave away
	struct pfz_intern warnings;

	struct pfz_intern module_ids, frame_ids, thread_ids;
	struct pfz_map event_ids, stack_ids;
	struct pfz_error fault;
};

#define AUTO_PROFILE AUTO(pfz_profile_drop)

static inline void pfz_profile_drop(struct pfz_profile **profile)
{
	pfz_profile_free(*profile);
}

struct pfz_profile *pfz_profile_new(void);
// False, with the first fault in `err`, if anything could not be added.
bool pfz_profile_check(const struct pfz_profile *profile, struct pfz_error *err);

// A name is any bytes up to the first NUL.
uint32_t pfz_profile_bytes(struct pfz_profile *profile, const char *text, size_t len);
uint32_t pfz_profile_string(struct pfz_profile *profile, const char *text);
uint32_t pfz_profile_module(struct pfz_profile *profile, struct pfz_module module);
uint32_t pfz_profile_frame(struct pfz_profile *profile, struct pfz_frame frame);
uint32_t pfz_profile_thread(struct pfz_profile *profile, struct pfz_thread thread);
// The totals of `event` are ignored. Where a name comes again with another rate, the rate becomes
// 0.
uint32_t pfz_profile_event(struct pfz_profile *profile, struct pfz_event event);
// Sets `kind` and `skips_kernel` for an event called `name`.
void pfz_event_classify(struct pfz_event *event, const char *name);
// Whether two names differ in their modifiers at most, as "cycles" and "cpu/cycles/u" do.
bool pfz_event_names_alike(const char *left, const char *right);
// The node for a call of `frame` from the stack `parent`.
uint32_t pfz_profile_node(struct pfz_profile *profile, uint32_t parent, uint32_t frame);
// Makes room for about this many more stacks at once, which is quicker than growing.
void pfz_profile_expect(struct pfz_profile *profile, size_t stacks);
// Adds the samples and weight of `stack`. For an event that is not weighted, its weight is ignored.
void pfz_profile_count(struct pfz_profile *profile, struct pfz_stack stack);

uint32_t pfz_profile_named(struct pfz_profile *profile, const char *name, uint32_t module,
			   enum pfz_origin origin);
// The frame for one of the PFZ_MARK_ names. [jit], [kernel] and [bpf] get their modules.
uint32_t pfz_profile_marker(struct pfz_profile *profile, const char *mark);
bool pfz_is_marker(const char *name);
bool pfz_is_wait_marker(const char *name);
// Whether the frames after it are those of another thread, which holds a lock.
bool pfz_is_holder_marker(const char *name);
// Code without a name: "libfoo.so+0x1a2b0", or "[libfoo.so]" for PFZ_NO_START. `start` is where the
// function starts, from the file's lowest load address. With no module or in [jit], gives a marker.
uint32_t pfz_profile_unnamed(struct pfz_profile *profile, uint32_t module, uint64_t start);
// The same, for the caller to add.
struct pfz_frame pfz_frame_without_name(struct pfz_profile *profile, uint32_t module,
					uint64_t start);

// A warning that is there already is not repeated. Nothing in it is escaped until it is shown.
PFZ_PRINTF(2, 3) void pfz_profile_warn(struct pfz_profile *profile, const char *fmt, ...);
// The sender's words, for free(); after a merge, each line once and sorted.
char *pfz_profile_notes(const struct pfz_profile *profile);
// Tells the redactor of a host or user name.
void pfz_profile_private_word(struct pfz_profile *profile, const char *word, size_t len);

static inline const char *pfz_text(const struct pfz_profile *profile, uint32_t string)
{
	return pfz_intern_text(&profile->strings, string);
}

static inline const char *pfz_frame_name(const struct pfz_profile *profile, uint32_t frame)
{
	return pfz_text(profile, profile->frames.at[frame].name);
}

static inline const struct pfz_module *pfz_frame_module(const struct pfz_profile *profile,
							uint32_t frame)
{
	return &profile->modules.at[profile->frames.at[frame].module];
}

#endif
