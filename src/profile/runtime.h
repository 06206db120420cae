// Telling which language runtime a program runs on, so that advice can name its own options.
#ifndef PFZ_PROFILE_RUNTIME_H
#define PFZ_PROFILE_RUNTIME_H

#include "profile/profile.h"

#define PFZ_PYTHON_EVAL "_PyEval_EvalFrameDefault" // runs every Python function
// The modules of the Python functions that the recorder has read from a process's memory.
#define PFZ_PYTHON_CODE "[python]"
#define PFZ_PYTHON_LIBRARY "[python-stdlib]"

// Where a program shows several, the last counts.
enum pfz_runtime {
	PFZ_RUNTIME_OTHER,
	PFZ_RUNTIME_GO,
	PFZ_RUNTIME_PYTHON,
	PFZ_RUNTIME_OLD_PYTHON, // before 3.12, which cannot name its functions to perf
	PFZ_RUNTIME_NODE,
	PFZ_RUNTIME_DOTNET,
	PFZ_RUNTIME_JVM,
	PFZ_RUNTIME_COUNT,
};

// By the base name of a program or library.
enum pfz_runtime pfz_runtime_of_file(const char *name);
// The enum pfz_runtime of each program, by the string id of its name, for free().
uint8_t *pfz_runtimes_of_programs(const struct pfz_profile *profile);
// Whether the file with that base name is the C library, or its dynamic linker.
bool pfz_is_c_library(const char *file);
// Whether the frame is a Python function that the recorder has read, with or without a name.
bool pfz_frame_is_python(const struct pfz_profile *profile, uint32_t frame);

static inline bool pfz_frame_is_script(const struct pfz_profile *profile, uint32_t frame)
{
	return profile->frames.at[frame].origin == PFZ_ORIGIN_JIT ||
	       pfz_frame_is_python(profile, frame);
}

#endif
