// What the text of `perf script` and of `perf report` have in common.
#ifndef PFZ_IMPORT_PERF_TEXT_H
#define PFZ_IMPORT_PERF_TEXT_H

#include "import/tasks.h"

// Takes what matters from a line of `--header`, given without its "#". False for any other comment.
bool pfz_perf_text_header(struct pfz_tasks *tasks, struct span comment);

// The event that perf calls `name`.
uint32_t pfz_perf_text_event(struct pfz_profile *profile, struct span name, bool weighted);

// The task for a thread name. One such as ":1234" is perf's stand-in, and holds only a tid.
uint32_t pfz_perf_text_task(struct pfz_tasks *tasks, struct span name, uint32_t pid);

#endif
