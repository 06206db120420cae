// The registers of this machine's threads, as a sample lists them.
#ifndef PFZ_RECORD_REGISTERS_H
#define PFZ_RECORD_REGISTERS_H

#include "record/calls.h"

// The mask is in perf's numbering, and the other three count the registers that it selects.
#if defined(__x86_64__)
#define PFZ_REGISTER_MASK 0xff01ffULL
enum {
	PFZ_REGISTER_COUNT = 17,
	PFZ_REGISTER_SP = 7,
	PFZ_REGISTER_PC = 8
};
#elif defined(__i386__)
#define PFZ_REGISTER_MASK 0x1ffULL
enum {
	PFZ_REGISTER_COUNT = 9,
	PFZ_REGISTER_SP = 7,
	PFZ_REGISTER_PC = 8
};
#elif defined(__aarch64__)
#define PFZ_REGISTER_MASK 0x1ffffffffULL
enum {
	PFZ_REGISTER_COUNT = 33,
	PFZ_REGISTER_SP = 31,
	PFZ_REGISTER_PC = 32
};
#elif defined(__arm__)
#define PFZ_REGISTER_MASK 0xffffULL
enum {
	PFZ_REGISTER_COUNT = 16,
	PFZ_REGISTER_SP = 13,
	PFZ_REGISTER_PC = 15
};
#else
#define PFZ_REGISTER_MASK 0ULL
enum {
	PFZ_REGISTER_COUNT = 1,
	PFZ_REGISTER_SP = 0,
	PFZ_REGISTER_PC = 0
};
#endif

// On aarch64 a leaf function's caller is in the link register, and not in the chain.
#define PFZ_CHAINS_NEED_REGISTERS (PFZ_REGISTER_COUNT == 33)

struct pfz_registers {
	bool narrow; // of a 32-bit program
	uint64_t sp;
	uint64_t values[PFZ_REGISTER_COUNT];
};

// The two that the kernel tells of a blocked thread. The others are unknown.
void pfz_registers_of_blocked(struct pfz_registers *registers, pid_t tid,
			      const struct pfz_call *call);
// All of them, from a thread that ptrace has stopped.
bool pfz_registers_of_stopped(struct pfz_registers *registers, pid_t tid);
// Where the stop has made a system call fail with EINTR, has the kernel make the call again.
void pfz_registers_undo_interruption(pid_t tid);

#endif
