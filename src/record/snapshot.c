#include "record/snapshot.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "record/proc.h"

#define MAX_STACK (PFZ_MAX_RECORD - 512) // the rest of a record is for its other fields

bool pfz_call_read(struct pfz_call *call, pid_t pid, pid_t tid)
{
	char text[256], *rest;
	AUTO_CLOSE int fd = pfz_proc_open("%d/task/%d/syscall", pid, tid);
	if (!pfz_proc_read(fd, text, sizeof(text)))
		return false;
	*call = (struct pfz_call){ .running = text[0] == 'r', .number = strtol(text, &rest, 10) };
	// The last two words are wanted.
	while (!call->running && *rest == ' ' && rest[1] == '0') {
		call->sp = call->pc;
		call->pc = strtoull(rest, &rest, 16);
	}
	return true;
}

static const struct {
	long number;
	enum pfz_activity activity;
} calls[] = {
	{ -1, PFZ_ACTIVITY_IO }, // waiting for a page
	{ SYS_futex, PFZ_ACTIVITY_LOCK },
	{ SYS_flock, PFZ_ACTIVITY_LOCK },
	{ SYS_fcntl, PFZ_ACTIVITY_LOCK },
	{ SYS_read, PFZ_ACTIVITY_IO },
	{ SYS_readv, PFZ_ACTIVITY_IO },
	{ SYS_pread64, PFZ_ACTIVITY_IO },
	{ SYS_preadv, PFZ_ACTIVITY_IO },
	{ SYS_preadv2, PFZ_ACTIVITY_IO },
	{ SYS_write, PFZ_ACTIVITY_IO },
	{ SYS_writev, PFZ_ACTIVITY_IO },
	{ SYS_pwrite64, PFZ_ACTIVITY_IO },
	{ SYS_pwritev, PFZ_ACTIVITY_IO },
	{ SYS_pwritev2, PFZ_ACTIVITY_IO },
	{ SYS_openat, PFZ_ACTIVITY_IO },
	{ SYS_close, PFZ_ACTIVITY_IO },
	{ SYS_statx, PFZ_ACTIVITY_IO },
	{ SYS_getdents64, PFZ_ACTIVITY_IO },
	{ SYS_unlinkat, PFZ_ACTIVITY_IO },
	{ SYS_mkdirat, PFZ_ACTIVITY_IO },
	{ SYS_renameat2, PFZ_ACTIVITY_IO },
	{ SYS_ftruncate, PFZ_ACTIVITY_IO },
	{ SYS_fallocate, PFZ_ACTIVITY_IO },
	{ SYS_fsync, PFZ_ACTIVITY_IO },
	{ SYS_fdatasync, PFZ_ACTIVITY_IO },
	{ SYS_sync, PFZ_ACTIVITY_IO },
	{ SYS_syncfs, PFZ_ACTIVITY_IO },
	{ SYS_msync, PFZ_ACTIVITY_IO },
	{ SYS_ioctl, PFZ_ACTIVITY_IO },
	{ SYS_sendfile, PFZ_ACTIVITY_IO },
	{ SYS_splice, PFZ_ACTIVITY_IO },
	{ SYS_copy_file_range, PFZ_ACTIVITY_IO },
	{ SYS_io_submit, PFZ_ACTIVITY_IO },
	{ SYS_io_getevents, PFZ_ACTIVITY_IO },
	{ SYS_io_uring_enter, PFZ_ACTIVITY_IO },
	{ SYS_connect, PFZ_ACTIVITY_IO },
	{ SYS_sendto, PFZ_ACTIVITY_IO },
	{ SYS_sendmsg, PFZ_ACTIVITY_IO },
	{ SYS_sendmmsg, PFZ_ACTIVITY_IO },
	{ SYS_recvfrom, PFZ_ACTIVITY_IO },
	{ SYS_recvmsg, PFZ_ACTIVITY_IO },
	{ SYS_recvmmsg, PFZ_ACTIVITY_IO },
	{ SYS_nanosleep, PFZ_ACTIVITY_SLEEP },
	{ SYS_clock_nanosleep, PFZ_ACTIVITY_SLEEP },
	{ SYS_rt_sigsuspend, PFZ_ACTIVITY_POLL },
	{ SYS_rt_sigtimedwait, PFZ_ACTIVITY_POLL },
	{ SYS_ppoll, PFZ_ACTIVITY_POLL },
	{ SYS_pselect6, PFZ_ACTIVITY_POLL },
	{ SYS_epoll_pwait, PFZ_ACTIVITY_POLL },
	{ SYS_accept4, PFZ_ACTIVITY_POLL },
	{ SYS_wait4, PFZ_ACTIVITY_CHILD },
	{ SYS_waitid, PFZ_ACTIVITY_CHILD },
#ifdef SYS_epoll_pwait2
	{ SYS_epoll_pwait2, PFZ_ACTIVITY_POLL },
#endif
#ifdef SYS_futex_waitv
	{ SYS_futex_waitv, PFZ_ACTIVITY_LOCK },
#endif
#ifdef SYS_semop
	{ SYS_semop, PFZ_ACTIVITY_LOCK },
	{ SYS_semtimedop, PFZ_ACTIVITY_LOCK },
	{ SYS_accept, PFZ_ACTIVITY_POLL },
#endif
#ifdef SYS_newfstatat
	{ SYS_newfstatat, PFZ_ACTIVITY_IO },
	{ SYS_sync_file_range, PFZ_ACTIVITY_IO },
#endif
#ifdef SYS_poll // the older architectures have kept these
	{ SYS_open, PFZ_ACTIVITY_IO },
	{ SYS_stat, PFZ_ACTIVITY_IO },
	{ SYS_rename, PFZ_ACTIVITY_IO },
	{ SYS_unlink, PFZ_ACTIVITY_IO },
	{ SYS_mkdir, PFZ_ACTIVITY_IO },
	{ SYS_pause, PFZ_ACTIVITY_POLL },
	{ SYS_poll, PFZ_ACTIVITY_POLL },
	{ SYS_epoll_wait, PFZ_ACTIVITY_POLL },
	{ SYS_vfork, PFZ_ACTIVITY_CHILD },
#endif
#ifdef SYS_select
	{ SYS_select, PFZ_ACTIVITY_POLL },
#endif
};

enum pfz_activity pfz_call_activity(const struct pfz_call *call, bool narrow)
{
	bool has_our_numbers = narrow == (sizeof(long) == 4);
	for (size_t i = 0; i < PFZ_COUNT(calls) && has_our_numbers; i++)
		if (calls[i].number == call->number)
			return calls[i].activity;
	return PFZ_ACTIVITY_BLOCKED;
}

// The copy ends early where the memory does.
static ssize_t read_memory(pid_t tid, uint64_t address, void *into, size_t len)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address
	struct iovec ours = { into, len }, theirs = { (void *)(uintptr_t)address, len };
	return process_vm_readv(tid, &ours, 1, &theirs, 1, 0);
}

int pfz_snapshot_check(pid_t pid)
{
	char byte;
	struct pfz_call call;
	if (read_memory(pid, 0, &byte, 1) < 0 && errno != EFAULT && errno != ESRCH)
		return errno;
	return pfz_call_read(&call, pid, pid) || errno == ESRCH ? 0 : errno;
}

struct pfz_snapshot *pfz_snapshot_take(pid_t tid, const struct pfz_registers *registers,
				       size_t most)
{
	uint8_t stack[MAX_STACK];
	most = PFZ_MIN(most, sizeof(stack));
	ssize_t len = read_memory(tid, registers->sp, stack, most);
	struct pfz_snapshot *snapshot = len > 0 ? malloc(sizeof(*snapshot) + (size_t)len) : NULL;
	if (!snapshot)
		return NULL;
	*snapshot = (struct pfz_snapshot){ *registers, (size_t)len, (size_t)len == most };
	memcpy(snapshot->stack, stack, snapshot->len);
	return snapshot;
}

static void write_stack(const struct pfz_snapshot *snapshot, struct pfz_stream *stream)
{
	const struct pfz_registers *registers = &snapshot->registers;
	size_t len = snapshot->len & ~(size_t)7;
	pfz_stream_word(stream,
			registers->narrow ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64);
	pfz_stream_add(stream, registers->values, sizeof(registers->values));
	// A spare word shows that the stack ended before the dump did.
	pfz_stream_word(stream, snapshot->cut ? len : len + 8);
	pfz_stream_add(stream, snapshot->stack, len);
	if (!snapshot->cut)
		pfz_stream_word(stream, 0);
	pfz_stream_word(stream, len);
}

void pfz_snapshot_write(const struct pfz_snapshot *snapshot, const struct pfz_credit *credit,
			struct pfz_stream *stream)
{
	pfz_stream_begin(stream, PERF_RECORD_SAMPLE,
			 PERF_RECORD_MISC_USER | credit->activity << PFZ_ACTIVITY_SHIFT |
				 (credit->long_wait ? PFZ_MISC_LONG_WAIT : 0));
	pfz_stream_word(stream, credit->event);
	pfz_stream_word(stream, snapshot ? snapshot->registers.values[PFZ_REGISTER_PC] : 0);
	pfz_stream_pair(stream, (uint32_t)credit->pid, (uint32_t)credit->tid);
	pfz_stream_word(stream, credit->time);
	pfz_stream_word(stream, credit->period);
	pfz_stream_word(stream, 0); // no chain
	if (snapshot) {
		write_stack(snapshot, stream);
	} else {
		pfz_stream_word(stream, PERF_SAMPLE_REGS_ABI_NONE);
		pfz_stream_word(stream, 0);
	}
	pfz_stream_end(stream);
}
