// Any bytes as a perf map and as a jitdump. All that is read must be found again.
#include "fuzz.h"
#include "unwind/tables.h"

#define MAX_LOOKUPS 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pfz_error err;
	AUTO(pfz_jit_fini) struct pfz_jit jit = { 0 };
	AUTO_SOURCE struct pfz_source source = { 0 };
	pfz_source_from_memory(&source, data, size, "map");
	if (!pfz_jit_read_dump(&jit, cursor_of(data, size, false), size % 2, &err))
		pfz_jit_read_map(&jit, &source, &err);
	pfz_jit_finish(&jit);
	for (size_t i = 0; i < jit.all.len && jit.all.len <= MAX_LOOKUPS; i++) {
		const struct pfz_jit_code *code = &jit.all.at[i];
		if (code->start < code->end &&
		    !pfz_jit_find(&jit, code->start, code->time, &(bool){ false }))
			abort();
		pfz_unwind_jit_row(pfz_arch_of_machine(jit.machine), &jit, code, code->end - 1,
				   &(struct pfz_row){ 0 });
	}
	return 0;
}
