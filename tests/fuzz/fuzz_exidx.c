// Any bytes as .ARM.exidx, whose longer entries lie in the same bytes.
#include <elf.h>

#include "fuzz.h"
#include "unwind/tables.h"
#include "unwinding.h"

#define LOADED_AT 0x200000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor bytes = cursor_of(data, size, false);
	struct pfz_exidx exidx = { .index = cursor_slice(bytes, 0, PFZ_MIN(size & ~7UL, 64)),
				   .extra = bytes,
				   .index_address = LOADED_AT,
				   .extra_address = LOADED_AT };
	for (uint64_t address = LOADED_AT; address < LOADED_AT + 1024; address += 32) {
		struct pfz_row row;
		if (pfz_exidx_row(&exidx, address, &row, &(uint64_t){ 0 }))
			fuzz_step(pfz_arch_of_machine(EM_ARM), &row, bytes);
	}
	return 0;
}
