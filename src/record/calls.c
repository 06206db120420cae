#include "record/calls.h"

#include <elf.h>
#include <errno.h>
#include <sys/syscall.h>

#include "record/proc.h"

#define RESTARTED PFZ_ACTIVITY_COUNT // restart_syscall(), which goes on with an earlier call

struct known_call {
	long number;
	enum pfz_activity activity;
	enum pfz_call_lock lock;
};

// A 32-bit program has its own numbers, also under a 64-bit kernel, where no header gives them.
#if defined(__x86_64__) || defined(__i386__)
#define NARROW(x86, arm) (x86)
#else
#define NARROW(x86, arm) (arm)
#endif

static const struct known_call narrow_calls[] = {
	{ 0, RESTARTED },
	{ 240, PFZ_ACTIVITY_LOCK, PFZ_CALL_FUTEX },	// futex
	{ 422, PFZ_ACTIVITY_LOCK, PFZ_CALL_FUTEX },	// futex_time64
	{ 449, PFZ_ACTIVITY_LOCK },			// futex_waitv
	{ 420, PFZ_ACTIVITY_LOCK, PFZ_CALL_SEMAPHORE }, // semtimedop_time64
	{ 143, PFZ_ACTIVITY_LOCK, PFZ_CALL_FILE_LOCK }, // flock
	{ 221, PFZ_ACTIVITY_LOCK, PFZ_CALL_FILE_LOCK }, // fcntl64
	{ 3, PFZ_ACTIVITY_IO },				// read
	{ 4, PFZ_ACTIVITY_IO },				// write
	{ 5, PFZ_ACTIVITY_IO },				// open
	{ 6, PFZ_ACTIVITY_IO },				// close
	{ 54, PFZ_ACTIVITY_IO },			// ioctl
	{ 102, PFZ_ACTIVITY_IO },			// socketcall
	{ 118, PFZ_ACTIVITY_IO },			// fsync
	{ 144, PFZ_ACTIVITY_IO },			// msync
	{ 145, PFZ_ACTIVITY_IO },			// readv
	{ 146, PFZ_ACTIVITY_IO },			// writev
	{ 148, PFZ_ACTIVITY_IO },			// fdatasync
	{ 180, PFZ_ACTIVITY_IO },			// pread64
	{ 181, PFZ_ACTIVITY_IO },			// pwrite64
	{ 239, PFZ_ACTIVITY_IO },			// sendfile64
	{ 416, PFZ_ACTIVITY_IO },			// io_pgetevents_time64
	{ 417, PFZ_ACTIVITY_IO },			// recvmmsg_time64
	{ 418, PFZ_ACTIVITY_IO },			// mq_timedsend_time64
	{ 419, PFZ_ACTIVITY_IO },			// mq_timedreceive_time64
	{ 426, PFZ_ACTIVITY_IO },			// io_uring_enter
	{ NARROW(295, 322), PFZ_ACTIVITY_IO },		// openat
	{ NARROW(362, 283), PFZ_ACTIVITY_IO },		// connect
	{ NARROW(369, 290), PFZ_ACTIVITY_IO },		// sendto
	{ NARROW(370, 296), PFZ_ACTIVITY_IO },		// sendmsg
	{ NARROW(371, 292), PFZ_ACTIVITY_IO },		// recvfrom
	{ NARROW(372, 297), PFZ_ACTIVITY_IO },		// recvmsg
	{ NARROW(337, 291), PFZ_ACTIVITY_IO },		// recvmmsg; recv
	{ NARROW(345, 289), PFZ_ACTIVITY_IO },		// sendmmsg; send
	{ 162, PFZ_ACTIVITY_SLEEP },			// nanosleep
	{ NARROW(267, 265), PFZ_ACTIVITY_SLEEP },	// clock_nanosleep
	{ 407, PFZ_ACTIVITY_SLEEP },			// clock_nanosleep_time64
	{ 29, PFZ_ACTIVITY_POLL },			// pause
	{ 142, PFZ_ACTIVITY_POLL },			// _newselect
	{ 168, PFZ_ACTIVITY_POLL },			// poll
	{ 177, PFZ_ACTIVITY_POLL },			// rt_sigtimedwait
	{ 179, PFZ_ACTIVITY_POLL },			// rt_sigsuspend
	{ 413, PFZ_ACTIVITY_POLL },			// pselect6_time64
	{ 414, PFZ_ACTIVITY_POLL },			// ppoll_time64
	{ 421, PFZ_ACTIVITY_POLL },			// rt_sigtimedwait_time64
	{ 441, PFZ_ACTIVITY_POLL },			// epoll_pwait2
	{ NARROW(256, 252), PFZ_ACTIVITY_POLL },	// epoll_wait
	{ NARROW(308, 335), PFZ_ACTIVITY_POLL },	// pselect6
	{ NARROW(309, 336), PFZ_ACTIVITY_POLL },	// ppoll
	{ NARROW(319, 346), PFZ_ACTIVITY_POLL },	// epoll_pwait
	{ NARROW(364, 366), PFZ_ACTIVITY_POLL },	// accept4
	{ 114, PFZ_ACTIVITY_CHILD },			// wait4
	{ 120, PFZ_ACTIVITY_CHILD },			// clone
	{ 190, PFZ_ACTIVITY_CHILD },			// vfork
	{ 435, PFZ_ACTIVITY_CHILD },			// clone3
	{ NARROW(284, 280), PFZ_ACTIVITY_CHILD },	// waitid
	{ NARROW(7, 114), PFZ_ACTIVITY_CHILD },		// waitpid
	{ -1, PFZ_ACTIVITY_BLOCKED },
};

static const struct known_call wide_calls[] = {
#if defined(__x86_64__) || defined(__aarch64__)
	{ SYS_restart_syscall, RESTARTED },
	{ SYS_futex, PFZ_ACTIVITY_LOCK, PFZ_CALL_FUTEX },
	{ 449, PFZ_ACTIVITY_LOCK }, // futex_waitv, which older headers lack
	{ SYS_flock, PFZ_ACTIVITY_LOCK, PFZ_CALL_FILE_LOCK },
	{ SYS_fcntl, PFZ_ACTIVITY_LOCK, PFZ_CALL_FILE_LOCK },
	{ SYS_semop, PFZ_ACTIVITY_LOCK, PFZ_CALL_SEMAPHORE },
	{ SYS_semtimedop, PFZ_ACTIVITY_LOCK, PFZ_CALL_SEMAPHORE },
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
	{ SYS_newfstatat, PFZ_ACTIVITY_IO },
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
	{ SYS_sync_file_range, PFZ_ACTIVITY_IO },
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
	{ SYS_mq_timedsend, PFZ_ACTIVITY_IO },
	{ SYS_mq_timedreceive, PFZ_ACTIVITY_IO },
	{ SYS_nanosleep, PFZ_ACTIVITY_SLEEP },
	{ SYS_clock_nanosleep, PFZ_ACTIVITY_SLEEP },
	{ SYS_rt_sigsuspend, PFZ_ACTIVITY_POLL },
	{ SYS_rt_sigtimedwait, PFZ_ACTIVITY_POLL },
	{ SYS_ppoll, PFZ_ACTIVITY_POLL },
	{ SYS_pselect6, PFZ_ACTIVITY_POLL },
	{ SYS_epoll_pwait, PFZ_ACTIVITY_POLL },
	{ 441, PFZ_ACTIVITY_POLL }, // epoll_pwait2, which older headers lack
	{ SYS_accept, PFZ_ACTIVITY_POLL },
	{ SYS_accept4, PFZ_ACTIVITY_POLL },
	{ SYS_wait4, PFZ_ACTIVITY_CHILD },
	{ SYS_waitid, PFZ_ACTIVITY_CHILD },
	{ SYS_clone, PFZ_ACTIVITY_CHILD },
	{ SYS_clone3, PFZ_ACTIVITY_CHILD },
#endif
#ifdef __x86_64__
	{ SYS_open, PFZ_ACTIVITY_IO },
	{ SYS_stat, PFZ_ACTIVITY_IO },
	{ SYS_rename, PFZ_ACTIVITY_IO },
	{ SYS_unlink, PFZ_ACTIVITY_IO },
	{ SYS_mkdir, PFZ_ACTIVITY_IO },
	{ SYS_pause, PFZ_ACTIVITY_POLL },
	{ SYS_poll, PFZ_ACTIVITY_POLL },
	{ SYS_select, PFZ_ACTIVITY_POLL },
	{ SYS_epoll_wait, PFZ_ACTIVITY_POLL },
	{ SYS_vfork, PFZ_ACTIVITY_CHILD },
#endif
	{ -1, PFZ_ACTIVITY_BLOCKED },
};

static bool runs_narrow_program(pid_t tid)
{
	char header[EI_NIDENT];
	AUTO_CLOSE int fd = pfz_proc_open("%d/exe", tid);
	return !pfz_proc_read(fd, header, sizeof(header)) || header[EI_CLASS] == ELFCLASS32;
}

bool pfz_call_read(struct pfz_call *call, int fd, pid_t tid)
{
	char text[256], *rest;
	if (!pfz_proc_read(fd, text, sizeof(text)))
		return false;
	*call = (struct pfz_call){ .running = text[0] == 'r', .number = strtol(text, &rest, 10) };
	if (call->running)
		return true;
	for (size_t i = 0; call->number >= 0 && i < PFZ_COUNT(call->arguments); i++)
		call->arguments[i] = strtoull(rest, &rest, 16);
	call->sp = strtoull(rest, &rest, 16);
	call->pc = strtoull(rest, &rest, 16);
	call->narrow = (call->sp | call->pc) <= UINT32_MAX && runs_narrow_program(tid);
	return true;
}

// Only three kinds of wait are restarted, and the kernel function that waits tells them apart.
static enum pfz_activity restarted_activity(pid_t pid, pid_t tid)
{
	char function[64];
	AUTO_CLOSE int fd = pfz_proc_open("%d/task/%d/wchan", pid, tid);
	pfz_proc_read(fd, function, sizeof(function));
	return strstr(function, "futex")  ? PFZ_ACTIVITY_LOCK
	       : strstr(function, "poll") ? PFZ_ACTIVITY_POLL
					  : PFZ_ACTIVITY_SLEEP;
}

static const struct known_call *look_up(const struct pfz_call *call)
{
	const struct known_call *known = call->narrow ? narrow_calls : wide_calls;
	while (known->number >= 0 && known->number != call->number)
		known++;
	return known;
}

enum pfz_call_lock pfz_call_lock(const struct pfz_call *call)
{
	return look_up(call)->lock;
}

// Some programs sleep by selecting from no files at all, as Python did until 3.10.
static bool selects_nothing(const struct pfz_call *call)
{
#if defined(__x86_64__)
	if (!call->narrow && call->number == SYS_select)
		return !call->arguments[0];
#endif
#if defined(__x86_64__) || defined(__aarch64__)
	if (!call->narrow && call->number == SYS_pselect6)
		return !call->arguments[0];
#endif
	return call->narrow && call->number == 142 && !call->arguments[0];
}

enum pfz_activity pfz_call_activity(const struct pfz_call *call, pid_t pid, pid_t tid)
{
	// Outside a system call it waits for a page, unless a signal or a debugger has stopped it.
	struct pfz_stat stat;
	if (call->number < 0)
		return pfz_proc_stat(pid, tid, &stat) && stat.state != 'D' ? PFZ_ACTIVITY_BLOCKED
									   : PFZ_ACTIVITY_IO;
	if (selects_nothing(call) && call->arguments[4])
		return PFZ_ACTIVITY_SLEEP;
	const struct known_call *known = look_up(call);
	return known->activity == RESTARTED ? restarted_activity(pid, tid) : known->activity;
}

int pfz_calls_check(pid_t pid)
{
	char byte;
	struct pfz_call call;
	if (pfz_proc_memory(pid, 0, &byte, 1) < 0 && errno != EFAULT && errno != ESRCH)
		return errno;
	AUTO_CLOSE int fd = pfz_proc_open("%d/syscall", pid);
	return pfz_call_read(&call, fd, pid) || errno == ESRCH ? 0 : errno;
}
