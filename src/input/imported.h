// Putting the names that another profiler chose into a profile.
#ifndef PFZ_INPUT_IMPORTED_H
#define PFZ_INPUT_IMPORTED_H

#include "input/span.h"
#include "profile/profile.h"

// Whether `name` is an address, in any spelling. It may be process memory, and is never stored.
bool pfz_is_address(struct span name);

// The module for a path or a base name; see pfz_profile_module_at().
uint32_t pfz_import_module(struct pfz_profile *profile, struct span path, uint32_t flags);

// The frame for `name`, less any offset and demangled. An address, or a word for "no name", gives
// unnamed code. The origin follows from `module`, and `flags` are the frame's.
uint32_t pfz_import_frame(struct pfz_profile *profile, struct span name, uint32_t module,
			  uint32_t flags);

// A thread that is known only by its name, which may be empty.
uint32_t pfz_import_thread(struct pfz_profile *profile, struct span name, uint32_t flags);

// The event for an input that only counts, and does not say what.
uint32_t pfz_import_plain_event(struct pfz_profile *profile);

// The stack of `count` frames that are listed from the leaf outwards.
uint32_t pfz_import_chain(struct pfz_profile *profile, const uint32_t *frames, size_t count);

#endif
