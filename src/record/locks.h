// Who holds the locks that threads wait for.
//
// A blocked thread's system call gives the address of its lock. glibc's mutexes and write locks
// keep their owner's thread id there, which is read without stopping anyone. For other locks,
// suspects.c looks for a likely holder. Addresses and ids stay here: only stacks are written, each
// with the waiter's frames first and the holder's after them.
#ifndef PFZ_RECORD_LOCKS_H
#define PFZ_RECORD_LOCKS_H

#include "record/rings.h"
#include "record/suspects.h"

// Starts zeroed.
struct pfz_locks {
	struct pfz_suspects suspects;
	uint64_t looked_at;
	bool has_told; // the user has heard of a deadlock
};

// For after each round of the threads.
void pfz_locks_look(struct pfz_locks *locks, struct pfz_threads *threads,
		    const struct pfz_rings *rings);

#endif
