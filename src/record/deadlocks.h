// Threads that wait for each other in a circle. locks.c notes whom each thread waits for.
#ifndef PFZ_RECORD_DEADLOCKS_H
#define PFZ_RECORD_DEADLOCKS_H

#include "record/threads.h"

// Marks the waiters that are in a deadlock or behind one. Returns whether any is newly in one.
bool pfz_deadlocks_find(const struct pfz_threads *threads, struct pfz_watched *const *waiters,
			size_t count);
// For the end of a thread or of the recording. Writes the thread's part in a deadlock, if it has
// one.
void pfz_deadlocks_close(struct pfz_threads *threads, const struct pfz_watched *thread);

#endif
