// Any bytes as .eh_frame and as .debug_frame, for each architecture.
#include <elf.h>

#include "fuzz.h"
#include "unwind/cfi.h"
#include "unwinding.h"

#define MAX_FUNCTIONS 8

static void try_section(struct cursor bytes, const struct pfz_arch *arch, bool is_debug_frame)
{
	AUTO(pfz_cfi_fini)
	struct pfz_cfi cfi = { .section = bytes,
			       .address = 0x200000,
			       .word = arch->word,
			       .is_debug_frame = is_debug_frame };
	pfz_cfi_index(&cfi);
	for (size_t i = 0; i < PFZ_MIN(cfi.index.len, MAX_FUNCTIONS); i++) {
		for (uint64_t into = 0; into < 100; into = into * 4 + 1) {
			uint64_t address = cfi.index.at[i].start + into;
			struct pfz_fde fde;
			struct pfz_row row;
			if (pfz_cfi_find(&cfi, address, &fde) &&
			    pfz_cfi_row(&cfi, &fde, address, &row))
				fuzz_step(arch, &row, bytes);
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint16_t machines[] = { EM_X86_64, EM_386, EM_AARCH64, EM_ARM };
	for (size_t i = 0; i < 2 * PFZ_COUNT(machines); i++)
		try_section(cursor_of(data, size, false), pfz_arch_of_machine(machines[i / 2]),
			    i % 2);
	return 0;
}
