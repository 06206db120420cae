// Where each version of CPython keeps what we read, and how its memory is read.
#ifndef PFZ_RECORD_PYTHON_LAYOUT_H
#define PFZ_RECORD_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

// These are the same in every version that we know. All are for 64-bit builds.
enum {
	PFZ_PY_TYPE = 8,  // of any object
	PFZ_PY_SIZE = 16, // of a string, a bytes object, or a code object's instructions
	PFZ_PY_STRING_STATE = 32,
	PFZ_PY_BYTES_DATA = 32,
	PFZ_PY_THREAD_NEXT = 8,
	PFZ_PY_THREAD_INTERPRETER = 16,
	PFZ_PY_GIL_HOLDER = 8,
	PFZ_PY_GIL_LOCKED = 16,
	// At most this much of each structure is needed:
	PFZ_PY_GIL_BYTES = 224,
	PFZ_PY_THREAD_BYTES = 192,
	PFZ_PY_FRAME_BYTES = 112,
	PFZ_PY_CODE_BYTES = 144,
};

// Offsets in bytes. tests/fixtures/record/python_layout.c checks each against the version's own
// headers.
struct pfz_py_layout {
	unsigned minor;
	// The runtime and its interpreters. The GIL is a part of the runtime until 3.11, and from
	// 3.12 on each interpreter points to one.
	struct pfz_py_links {
		uint32_t first_interpreter, next_interpreter, first_thread, gil;
	} links;
	// From 3.13 on the runtime starts with a table that gives those four. This says where.
	struct pfz_py_links published;
	struct {
		uint32_t pthread, id;
		// Until 3.12 each call of the interpreter has a C frame, which from 3.11 on points
		// to the current frame in the thread's stead.
		uint32_t c_frame, frame;
	} thread;
	struct {
		uint32_t caller, code, instruction;
		uint32_t mark; // f_state in 3.10, is_entry in 3.11, and then owner
	} frame;
	struct {
		uint32_t flags, first_line, file, name, lines, instructions;
	} code;
	uint32_t ascii_data, wide_data; // of a string
	uint8_t returns[3];		// the opcodes after which a frame is gone
};

// One process that runs CPython.
struct pfz_py_target {
	// Works as pfz_proc_memory() does.
	ssize_t (*read)(pid_t tid, uint64_t address, void *into, size_t len);
	pid_t tid; // any of its threads
	struct pfz_py_layout layout;
	uint64_t runtime, code_type, string_type, bytes_type;
	uint32_t pthread_id; // where the C library keeps the kernel's id in a pthread_t
};

// Sets the layout of a target whose runtime is known. `version` is as PY_VERSION_HEX. False for a
// version or a build that we do not know.
bool pfz_py_choose_layout(struct pfz_py_target *target, uint32_t version);

static inline bool pfz_py_read(const struct pfz_py_target *target, uint64_t address, void *into,
			       size_t len)
{
	return target->read(target->tid, address, into, len) == (ssize_t)len;
}

// The word at an address, or 0 if it cannot be read.
static inline uint64_t pfz_py_follow(const struct pfz_py_target *target, uint64_t address)
{
	uint64_t word;
	return pfz_py_read(target, address, &word, sizeof(word)) ? word : 0;
}

// These two take a field from a copy of a structure.
static inline uint64_t pfz_py_word(const uint8_t *copy, size_t offset)
{
	uint64_t word;
	memcpy(&word, copy + offset, sizeof(word));
	return word;
}

static inline int32_t pfz_py_int(const uint8_t *copy, size_t offset)
{
	int32_t value;
	memcpy(&value, copy + offset, sizeof(value));
	return value;
}

#endif
