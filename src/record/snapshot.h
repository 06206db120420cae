// One look at a thread from outside: what it waits for, its registers, and a copy of its stack.
#ifndef PFZ_RECORD_SNAPSHOT_H
#define PFZ_RECORD_SNAPSHOT_H

#include "record/registers.h"
#include "record/stream.h"

// What /proc tells of a thread's system call. The arguments are private, and are passed over.
struct pfz_call {
	bool running; // or able to; then nothing else is known
	long number;  // or -1, as in a page fault
	uint64_t sp, pc;
};

struct pfz_snapshot {
	struct pfz_registers registers;
	size_t len;
	bool cut; // the stack goes on
	uint8_t stack[];
};

// Whose sample it is, and what it stands for.
struct pfz_credit {
	enum pfz_event_id event;
	pid_t pid, tid;
	uint64_t time, period;
	enum pfz_activity activity;
	bool long_wait;
};

bool pfz_call_read(struct pfz_call *call, pid_t pid, pid_t tid);
enum pfz_activity pfz_call_activity(const struct pfz_call *call, bool narrow);

// 0 if we may read the process's memory and system calls; or an errno.
int pfz_snapshot_check(pid_t pid);
// Copies up to `most` bytes of the stack. For free(); NULL if none can be read.
struct pfz_snapshot *pfz_snapshot_take(pid_t tid, const struct pfz_registers *registers,
				       size_t most);
// Writes a sample, which has no stack if `snapshot` is NULL.
void pfz_snapshot_write(const struct pfz_snapshot *snapshot, const struct pfz_credit *credit,
			struct pfz_stream *stream);

#endif
