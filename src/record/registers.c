#include "record/registers.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "base/sampled.h"
#include "record/proc.h"

// The slot in which ptrace has each register of a sample, for 64-bit and for 32-bit programs.
#if defined(__x86_64__) || defined(__i386__)
static const uint8_t wide_slots[] = { 10, 5, 11, 12, 13, 14, 4, 19, 16, 9, 8, 7, 6, 3, 2, 1, 0 };
static const uint8_t narrow_slots[] = { 6, 0, 1, 2, 3, 4, 5, 15, 12 };
#define NARROW_SP PFZ_REGISTER_SP
#define NARROW_PC PFZ_REGISTER_PC
#else
static const uint8_t wide_slots[] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
				      11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				      22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 };
static const uint8_t narrow_slots[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
#define NARROW_SP PFZ_MIN(13, PFZ_REGISTER_COUNT - 1)
#define NARROW_PC PFZ_MIN(15, PFZ_REGISTER_COUNT - 1)
#endif
static const uint8_t sp_numbers[] = { [false] = PFZ_REGISTER_SP, [true] = NARROW_SP };

#define MAX_NARROW_BYTES 72 // of all that ptrace gives

static void forget(struct pfz_registers *registers, bool narrow)
{
	registers->narrow = narrow;
	for (size_t i = 0; i < PFZ_REGISTER_COUNT; i++)
		registers->values[i] = PFZ_UNKNOWN_REGISTER;
}

// A parent waits in vfork() or clone() until its child makes an exec. On x86-64 the C library
// makes those calls where it has no usable unwind table, so the step to the caller is taken here.
static void leave_clone(const struct pfz_call *call PFZ_UNUSED, pid_t tid PFZ_UNUSED,
			struct pfz_registers *registers PFZ_UNUSED)
{
#ifdef __x86_64__
	const size_t rdi = 5;
	uint64_t caller;
	if (call->narrow)
		return;
	if (call->number == SYS_vfork) { // it has popped its return address
		registers->values[rdi] = call->arguments[0];
	} else if ((call->number == SYS_clone || call->number == SYS_clone3) &&
		   pfz_proc_memory(tid, call->sp, &caller, sizeof(caller)) == sizeof(caller)) {
		registers->sp = registers->values[PFZ_REGISTER_SP] = call->sp + sizeof(caller);
		registers->values[PFZ_REGISTER_PC] = caller - 1;
	}
#endif
}

void pfz_registers_of_blocked(struct pfz_registers *registers, pid_t tid,
			      const struct pfz_call *call)
{
	forget(registers, call->narrow);
	registers->sp = registers->values[sp_numbers[call->narrow]] = call->sp;
	registers->values[PFZ_REGISTER_PC] = call->pc;
	leave_clone(call, tid, registers);
}

bool pfz_registers_of_stopped(struct pfz_registers *registers, pid_t tid)
{
	union {
		uint64_t wide[40];
		uint32_t narrow[80];
	} all = { 0 };
	struct iovec room = { &all, sizeof(all) };
	if (ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &room) != 0)
		return false;
	bool narrow = room.iov_len <= MAX_NARROW_BYTES;
	forget(registers, narrow);
	size_t count = narrow ? sizeof(narrow_slots) : sizeof(wide_slots);
	for (size_t i = 0; i < count && i < PFZ_REGISTER_COUNT; i++)
		registers->values[i] =
			narrow ? all.narrow[narrow_slots[i]] : all.wide[wide_slots[i]];
	if (narrow)
		registers->values[PFZ_REGISTER_PC] = registers->values[NARROW_PC];
	registers->sp = registers->values[sp_numbers[narrow]];
	return true;
}

// The kernel restarts most calls by itself, but not epoll_wait() and a few more. Given this code
// instead of EINTR it restarts them too, unless a signal handler runs first.
void pfz_registers_undo_interruption(pid_t tid PFZ_UNUSED)
{
#ifdef __x86_64__
	const long restart_unless_handled = -514, wide_code = 0x33;
	struct user_regs_struct all;
	if (ptrace(PTRACE_GETREGS, tid, NULL, &all) != 0 || (long)all.cs != wide_code)
		return;
	long call = (long)all.orig_rax;
	// These two have had their effect by the time that they fail.
	if (call >= 0 && call != SYS_close && call != SYS_connect && (long)all.rax == -EINTR)
		ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax),
		       restart_unless_handled);
#endif
}
