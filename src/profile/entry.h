// Functions that start a thread. A stack that holds one is not truncated, wherever unwinding
// stopped.
#ifndef PFZ_PROFILE_ENTRY_H
#define PFZ_PROFILE_ENTRY_H

#include <stdbool.h>

bool pfz_starts_thread(const char *name);
// Whether Go's runtime calls from this function on another stack, which therefore ends there.
bool pfz_switches_stack(const char *name);

#endif
