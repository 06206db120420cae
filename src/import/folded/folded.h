// The reader of folded stacks: "root;caller;leaf COUNT", as many profilers and scripts write them.
//
// folded.c reads the lines and sums their counts. Many writers put the name of a process or a
// thread before the first frame. Such a name may be private and may hold anything, even a
// semicolon, so roots.c looks for the evidence that tells it from a function. This header declares
// roots.c.
#ifndef PFZ_IMPORT_FOLDED_FOLDED_H
#define PFZ_IMPORT_FOLDED_FOLDED_H

#include "base/span.h"

// What stands before the first function of a stack.
struct pfz_folded_root {
	unsigned processes; // how many frames stand for processes
	bool has_thread;
	struct span thread; // its name, which may be empty
};

// Removes the processes and the thread from the start of `stack`.
struct pfz_folded_root pfz_folded_take_root(struct span *stack);

// Whether `name` is a function that a thread's stack starts with, or is near the start of one.
bool pfz_folded_is_outermost(const char *name);

#endif
