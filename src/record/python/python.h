// Reading the frames of CPython from a process's memory, without stopping it.
//
//   python   the processes that run CPython, and their threads; the sampler calls this
//   trail    gives the frames that were read to the samples of a running thread
//   exports  finds the interpreter and its version in a process
//   layout   where each version keeps what
//   frames   reads one thread's frames, and notices when they changed meanwhile
//   code     reads the names and line tables of code objects
//   proof    accepts a name only if its source file defines it, with the help of
//            source (what a file defines) and rights (whether the process may read it)
//
// No variable, argument or constant of the program is ever followed. What reaches the stream is the
// proven names, and for each sample a list of their ids: see base/sampled.h.
#ifndef PFZ_RECORD_PYTHON_PYTHON_H
#define PFZ_RECORD_PYTHON_PYTHON_H

#include "record/family.h"
#include "record/futex.h"
#include "record/python/frames.h"

// Set `is_wanted` and the stream in `codes`, and leave the rest zero.
struct pfz_pythons {
	bool is_wanted;
	struct pfz_py_codes codes;
	VEC(struct pfz_python *) all; // every process that was looked at
	struct pfz_map by_pid;
	uint64_t searches;
	bool has_any;	  // some process can be read
	bool has_unknown; // some process ran a version that cannot
};

// A thread by its ids: the process's, its own, and its own in its pid namespace.
struct pfz_python_thread {
	pid_t pid, tid, inner_tid;
};

// Whether the command is Python or a script of it, as far as can be told before it runs.
bool pfz_python_is_command(const char *program);
// Whether the process runs a CPython that can be read. `tid` is any of its threads.
bool pfz_python_runs_in(struct pfz_pythons *pythons, pid_t pid, pid_t tid);
// For a process that has made an exec.
void pfz_python_forget(struct pfz_pythons *pythons, pid_t pid);
// A process that has only just started is searched again at the next question, without the usual
// pause. A wait is read only once, and may begin right after the interpreter has come up.
void pfz_python_hurry(struct pfz_pythons *pythons, pid_t pid);
// Forgets the processes that have left the family.
void pfz_python_prune(struct pfz_pythons *pythons, const struct pfz_family *family);

// Reads the frames of a thread for which pfz_python_runs_in() is true, as pfz_py_read_frames().
bool pfz_python_read(struct pfz_pythons *pythons, struct pfz_python_thread thread, bool is_still,
		     struct pfz_py_reading *reading);
// Corrects what is known of the lock that a thread of such a process waits for in `call`.
void pfz_python_identify_lock(struct pfz_pythons *pythons, pid_t pid, pid_t tid,
			      const struct pfz_call *call, struct pfz_awaited *lock);
// The inner id of the thread that holds the GIL at `address`, or 0.
pid_t pfz_python_gil_holder(const struct pfz_pythons *pythons, pid_t pid, uint64_t address);

#endif
