// Reading /proc. A process may end at any moment, so failure is ordinary here, and has no message.
#ifndef PFZ_RECORD_PROC_H
#define PFZ_RECORD_PROC_H

#include <sys/types.h>

#include "base/buf.h"
#include "base/vec.h"

#define PFZ_MS ((uint64_t)1000000)
#define PFZ_SECOND (1000 * PFZ_MS)
#define PFZ_NEVER UINT64_MAX

struct pfz_pids {
	VEC(pid_t) all;
};

struct pfz_cpu_time {
	uint64_t user, kernel; // nanoseconds
};

struct pfz_stat {
	char name[16];
	char state;
	bool exiting;
	pid_t parent, group;
	uint64_t threads;
	uint64_t started;
	uint64_t layout; // changes with the size of the address space, and at an exec
	struct pfz_cpu_time own, reaped;
};

// What the scheduler has counted for a thread. All is 0 where the kernel does not count.
struct pfz_schedule {
	uint64_t ran, queued; // nanoseconds on a CPU, and waiting for one
	uint64_t turns;	      // on a CPU
};

// The monotonic clock, which is that of the samples.
uint64_t pfz_now(void);
// The CPU time of the calling thread.
uint64_t pfz_cpu_now(void);

// Each path is below /proc.
PFZ_PRINTF(1, 2) int pfz_proc_open(const char *fmt, ...);
// Reads a small file from its start, as a string. False if that fails, or `fd` is -1.
bool pfz_proc_read(int fd, char *text, size_t size);
// Appends all that is left of a file.
bool pfz_proc_read_all(int fd, struct pfz_buf *text);
// A number in /proc/sys/kernel.
long pfz_kernel_setting(const char *name, long otherwise);
// The last number on the line `key` of a thread's status file, read in `base`; or 0.
uint64_t pfz_proc_status(pid_t tid, const char *key, int base);
// Of one thread, or of the whole process if `tid` is 0.
bool pfz_proc_stat(pid_t pid, pid_t tid, struct pfz_stat *stat);
// From a thread's open schedstat file.
struct pfz_schedule pfz_proc_schedule(int fd);
// Replaces `list` with the threads of a process, or with all processes if `pid` is 0.
void pfz_proc_list(pid_t pid, struct pfz_pids *list);
// Copies from the memory of a thread's process, without stopping it. The copy ends early where
// the memory does. Returns its length, or -1.
ssize_t pfz_proc_memory(pid_t tid, uint64_t address, void *into, size_t len);

#endif
