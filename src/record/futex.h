// Telling what sort of lock a blocked thread waits for, and reading its owner from the target.
#ifndef PFZ_RECORD_FUTEX_H
#define PFZ_RECORD_FUTEX_H

#include "record/calls.h"

#define PFZ_NO_OWNER (-1)

enum pfz_lock_sort {
	PFZ_LOCK_NONE,	 // not a lock: a condition variable, for one
	PFZ_LOCK_MUTEX,	 // which records its owner only if it is glibc's
	PFZ_LOCK_READER, // of glibc's read-write lock
	PFZ_LOCK_WRITER,
	PFZ_LOCK_ID_IN_WORD, // a robust or priority-inheriting mutex
	PFZ_LOCK_JOIN,	     // no lock, but a wait for one thread, which can close a deadlock
	PFZ_LOCK_GIL,	     // CPython's, whose holder python/python.h knows
	// These never record an owner:
	PFZ_LOCK_PLAIN,	    // Rust's read-write lock, or a lock on a file
	PFZ_LOCK_SEMAPHORE, // which may as well be a queue of work
};

struct pfz_awaited {
	enum pfz_lock_sort sort;
	uint64_t address;
	uint64_t key; // the same for all that wait for one lock
	bool shared;  // with other processes
	bool timed;   // the wait ends by itself
};

struct pfz_awaited pfz_lock_identify(const struct pfz_call *call, pid_t pid, pid_t tid);
// The owner's thread id in the waiter's pid namespace; 0 if the lock is changing hands; or
// PFZ_NO_OWNER if it records none.
pid_t pfz_lock_owner(const struct pfz_awaited *lock, pid_t tid);

#endif
