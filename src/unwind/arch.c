#include "unwind/arch.h"

#include <elf.h>
#include <fnmatch.h>

static const struct pfz_arch arches[] = {
	{
		.name = "x86_64",
		.spellings = (const char *const[]){ "x86_64", "amd64", NULL },
		.machine = EM_X86_64,
		.narrow_machine = EM_386,
		.word = 8,
		.sp = 7,
		.pc = 16,
		.link = PFZ_NO_REGISTER,
		.kept = { 6, 3 }, // rbp, and rbx for the dynamic linker's resolver
		.record_ends_frame = true,
		.register_count = 17,
		.perf_numbers = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	},
	{
		.name = "i386",
		.spellings = (const char *const[]){ "i[3-6]86", "x86", "x86_32", NULL },
		.machine = EM_386,
		.word = 4,
		.sp = 4,
		.pc = 8,
		.link = PFZ_NO_REGISTER,
		.kept = { 5, 3 },
		.record_ends_frame = true,
		.register_count = 9,
		.perf_numbers = { 0, 2, 3, 1, 7, 6, 4, 5, 8 },
	},
	{
		.name = "aarch64",
		.spellings = (const char *const[]){ "aarch64*", "arm64", NULL },
		.machine = EM_AARCH64,
		.narrow_machine = EM_ARM,
		.word = 8,
		.sp = 31,
		.pc = 32,
		.link = 30,
		.kept = { 29, 19 },
		.signs_returns = true,
		.signal_registers = 128 + 176 + 8, // siginfo, the start of ucontext, fault_address
		.register_count = 33,
		.perf_numbers = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
				  11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				  22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 },
	},
	{
		.name = "arm",
		.spellings = (const char *const[]){ "arm*", NULL },
		.machine = EM_ARM,
		.word = 4,
		.sp = 13,
		.pc = 15,
		.link = 14,
		.kept = { 11, 7 }, // Thumb code has its frame pointer in r7
		.thumb = true,
		.record_ends_frame = true,
		.register_count = 16,
		.perf_numbers = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
	},
};

const struct pfz_arch *pfz_arch_named(const char *name)
{
	for (size_t i = 0; i < PFZ_COUNT(arches); i++)
		for (const char *const *spelling = arches[i].spellings; *spelling; spelling++)
			if (fnmatch(*spelling, name, 0) == 0)
				return &arches[i];
	return NULL;
}

const struct pfz_arch *pfz_arch_of_machine(uint16_t machine)
{
	for (size_t i = 0; i < PFZ_COUNT(arches); i++)
		if (arches[i].machine == machine)
			return &arches[i];
	return NULL;
}
