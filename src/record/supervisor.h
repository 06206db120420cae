// The process that takes the samples, or has perf take them. It is the command's parent, and adopts
// its orphans so that they can be followed. The caller's own process keeps its signals and children
// to itself.
#ifndef PFZ_RECORD_SUPERVISOR_H
#define PFZ_RECORD_SUPERVISOR_H

#include "record/report.h"

// For a child of fork() in which every signal is blocked. It exits when the recording and the
// command have both ended, or when the control socket is closed.
_Noreturn void pfz_supervise(const struct pfz_supervision *task);

#endif
