// Telling which language runtime a program runs on, so that advice can name its own options.
#ifndef PFZ_PROFILE_RUNTIME_H
#define PFZ_PROFILE_RUNTIME_H

#include "profile/profile.h"

#define PFZ_PYTHON_EVAL "_PyEval_EvalFrameDefault" // runs every Python function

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

#endif
