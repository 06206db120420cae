// The system call that a thread is blocked in, as /proc tells it.
#ifndef PFZ_RECORD_CALLS_H
#define PFZ_RECORD_CALLS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/sampled.h"

struct pfz_call {
	bool running;	       // or able to run; then nothing else is known
	bool narrow;	       // it is a 32-bit program's
	long number;	       // or -1 outside a system call, as in a page fault
	uint64_t arguments[6]; // private data, which must never be written to the stream
	uint64_t sp, pc;
};

// What a call with the activity PFZ_ACTIVITY_LOCK waits on.
enum pfz_call_lock {
	PFZ_CALL_OTHER,
	PFZ_CALL_FUTEX,
	PFZ_CALL_FILE_LOCK,
	PFZ_CALL_SEMAPHORE, // of System V
};

// `fd` is the thread's open `syscall` file. False, with errno set, if it cannot be read.
bool pfz_call_read(struct pfz_call *call, int fd, pid_t tid);
enum pfz_activity pfz_call_activity(const struct pfz_call *call, pid_t pid, pid_t tid);
enum pfz_call_lock pfz_call_lock(const struct pfz_call *call);
// 0 if we may read the process's memory and system calls; or an errno.
int pfz_calls_check(pid_t pid);

#endif
