// Reading the Python frames of one thread while it runs on.
//
// The thread may call and return many times during a reading. A reading is torn if it meets a frame
// that has returned, or anything that is not what it should be. It is then tried again.
#ifndef PFZ_RECORD_PYTHON_FRAMES_H
#define PFZ_RECORD_PYTHON_FRAMES_H

#include "record/python/code.h"

#define PFZ_PY_MAX_FRAMES 2048
#define PFZ_PY_LONGEST_INSTRUCTION 24 // bytes, with its caches

// A thread state, as its interpreter lists it.
struct pfz_py_state {
	uint64_t address, gil;
	uint64_t pthread;
	pid_t id; // in the process's own pid namespace
};

struct pfz_py_states {
	VEC(struct pfz_py_state) all;
};

// The address of an instruction, and the end of its function's instructions.
struct pfz_py_point {
	uint64_t instruction, code_end;
};

// Starts zeroed.
struct pfz_py_reading {
	VEC(uint32_t) frames; // innermost first, as base/sampled.h describes them
	unsigned flags;	      // of enum pfz_python_flag
	// Of the innermost frame:
	struct pfz_py_point point;
	bool calls_python; // that instruction or a neighbour has been seen to call Python directly
	uint64_t c_stack;  // an address in the C frame of the interpreter's call that runs it
	bool shares_c_frame; // with the other functions that this call runs, as from 3.11 on
};

// Replaces `states` with the thread states of all the process's interpreters.
void pfz_py_list_states(const struct pfz_py_target *target, struct pfz_py_states *states);
// False if the thread runs no Python code, or every try was torn. `is_still` says that the thread
// is blocked or stopped.
bool pfz_py_read_frames(struct pfz_py_codes *codes, const struct pfz_py_process *process,
			const struct pfz_py_state *state, bool is_still,
			struct pfz_py_reading *reading);

#endif
