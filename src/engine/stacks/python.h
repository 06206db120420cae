// Putting the Python frames that the built-in sampler has read into a sample's stack.
//
// They take the place of the interpreter's own frames. What the innermost Python function has
// called stays below it. So does code between or above them that is not the interpreter's, such as
// a program that embeds Python.
#ifndef PFZ_ENGINE_STACKS_PYTHON_H
#define PFZ_ENGINE_STACKS_PYTHON_H

#include "engine/stacks/walker.h"

// Takes in the body of a PFZ_RECORD_PYTHON_LOCATION.
void perf_python_add_location(struct pfz_objects *objects, struct cursor body);
// Rewrites the walker's current stack. `python` is the end of its sample, and `is_whole` says that
// the native frames reach the start of the thread. False if the outer Python frames are missing.
bool perf_python_splice(struct perf_walker *walker, struct cursor python, bool is_whole);

#endif
