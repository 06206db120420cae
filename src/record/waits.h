// Going round the threads: reading the scheduler's counts, and the stacks of those that are
// blocked.
//
// Nothing here stops or wakes a thread. One that has not run since the last round is where it was,
// so its stack is not copied again. If it has perf events, it costs no system call at all.
#ifndef PFZ_RECORD_WAITS_H
#define PFZ_RECORD_WAITS_H

#include "record/threads.h"

// With `count_all`, it also reads the counts of the threads that the events show to be running.
void pfz_waits_visit(struct pfz_threads *threads, bool count_all);

#endif
