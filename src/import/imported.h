// Putting the names that another profiler chose into a profile.
#ifndef PFZ_IMPORT_IMPORTED_H
#define PFZ_IMPORT_IMPORTED_H

#include "profile/classify.h"
#include "profile/profile.h"

#define PFZ_PLAIN_EVENT "samples"

// Whether the file at `path` is named like a library.
bool pfz_is_library(struct span path);

// The module for a path or a base name; see pfz_profile_module_at().
uint32_t pfz_import_module(struct pfz_profile *profile, struct span path, uint32_t flags);

// The same for an input that does not say which is the program: any file not named like a library.
uint32_t pfz_import_unix_module(struct pfz_profile *profile, struct span path);

// Tells the redactor of the user names in any paths that `text` holds.
void pfz_import_note_paths(struct pfz_profile *profile, struct span text);

// The frame for `name`, less any offset and demangled. An address, or a word for "no name", gives
// unnamed code. The origin follows from `module`, and `flags` are the frame's.
uint32_t pfz_import_frame(struct pfz_profile *profile, struct span name, uint32_t module,
			  uint32_t flags);

// The frame for a method of the class `holder`, spelt as the JVM spells it for perf, less the
// types.
uint32_t pfz_import_java_frame(struct pfz_profile *profile, struct span holder, struct span method);

// The thread for an input that has one process and no threads. `program` may be PFZ_NO_TEXT.
uint32_t pfz_import_process(struct pfz_profile *profile, uint32_t program);

// `event` under `name`.
uint32_t pfz_import_event(struct pfz_profile *profile, struct span name, struct pfz_event event);

// The event for an input that only counts, and does not say what.
uint32_t pfz_import_plain_event(struct pfz_profile *profile);

// The stack of `count` frames that are listed from the leaf outwards; [unknown] for none.
uint32_t pfz_import_chain(struct pfz_profile *profile, const uint32_t *frames, size_t count);

// Whether the stack `node` passes through a function at which threads start.
bool pfz_import_is_whole(const struct pfz_profile *profile, uint32_t node);

// The stack that holds only [truncated].
uint32_t pfz_import_truncated(struct pfz_profile *profile);

// The nearest whole number, held between 0 and PFZ_MAX_TOTAL.
uint64_t pfz_import_round(double value);

#endif
