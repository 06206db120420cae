// Finding a process's perf map and jitdump. They lie in folders that anyone can write, so a file
// counts only if it is no link and belongs to root or to the profiled user.
#ifndef PFZ_ENGINE_CODE_JIT_FILES_H
#define PFZ_ENGINE_CODE_JIT_FILES_H

#include "engine/code/objects.h"

// Fills the object's table. What cannot be used gives a warning.
void pfz_jit_files_read(struct pfz_objects *objects, struct pfz_object *object);

#endif
