// Any bytes as kallsyms and as a Go program's table of functions.
#include "fuzz.h"
#include "symbols/golang.h"
#include "symbols/kernel.h"

static void find_each(const struct pfz_symbols *table, size_t longest)
{
	for (size_t i = 0; i < table->all.len; i++) {
		const struct pfz_symbol *found = pfz_symbols_find(table, table->all.at[i].address);
		if (found && strlen(found->name) > longest)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pfz_error err;
	AUTO(pfz_kallsyms_fini) struct pfz_kallsyms kallsyms = { 0 };
	AUTO(pfz_symbols_fini) struct pfz_symbols go = { 0 };
	AUTO_SOURCE struct pfz_source source = { 0 };
	pfz_source_from_memory(&source, data, size, "kallsyms");
	// UTF-16 can grow by half when it is decoded.
	if (pfz_kallsyms_read(&kallsyms, &source, &err))
		find_each(&kallsyms.code, 2 * size);
	pfz_golang_load(&go, cursor_of(data, size, false), 0x1000);
	pfz_symbols_finish(&go);
	find_each(&go, size);
	const struct pfz_go_table table = { cursor_of(data, size, false), 0x1000 };
	for (size_t i = 0; i < PFZ_MIN(go.all.len, 16); i++)
		pfz_golang_line(&table, go.all.at[i].address + i, &(bool){ false });
	return 0;
}
