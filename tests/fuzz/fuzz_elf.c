// Any bytes as a mapped binary: its symbols, PLT, unwind tables, ARM prologues, inline frames
// and lines.
#include "fuzz.h"
#include "symbols/inlines.h"
#include "unwind/prologue.h"
#include "unwind/tables.h"
#include "unwinding.h"

#define MAX_FUNCTIONS 16

static void visit(const struct pfz_binary *binary, const struct pfz_unwind_tables *tables,
		  uint64_t address)
{
	const struct pfz_arch *arch = pfz_arch_of_machine(binary->runtime->header.e_machine);
	const struct pfz_symbol *symbol = pfz_binary_symbol(binary, address);
	struct pfz_row row;
	if (symbol &&
	    (address - symbol->address >= symbol->size || strlen(symbol->name) > INT32_MAX))
		abort();
	if (pfz_unwind_row(tables, address, &row, &(uint64_t){ 0 }) && arch)
		fuzz_step(arch, &row, binary->runtime->image);
	if (arch && arch->thumb &&
	    (pfz_prologue_edge_row(binary, symbol, address, &row) ||
	     pfz_prologue_row(binary, address, address & 4, &row)))
		fuzz_step(arch, &row, binary->runtime->image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(pfz_locator_fini) struct pfz_locator locator;
	AUTO(pfz_binary_close) struct pfz_binary binary = { 0 };
	AUTO(pfz_unwind_tables_close) struct pfz_unwind_tables tables = { 0 };
	if (!pfz_locator_init(&locator, "tests/fuzz/seeds/elf", NULL, &(struct pfz_error){ 0 }))
		abort();
	struct pfz_elf *image = pfz_elf_from_bytes(cursor_of(data, size, false), &locator.trouble);
	if (!image)
		return 0;
	pfz_binary_open(&binary, &locator, &(struct pfz_wanted){ .path = "", .build_id = "" },
			image);
	pfz_unwind_tables_open(&tables, &binary);
	visit(&binary, &tables, image->header.e_entry);
	const struct pfz_symbols *lists[] = { &binary.functions, &binary.stubs };
	for (size_t list = 0; list < PFZ_COUNT(lists); list++)
		for (size_t i = 0; i < PFZ_MIN(lists[list]->all.len, MAX_FUNCTIONS); i++)
			visit(&binary, &tables, lists[list]->all.at[i].address + 2 * i);
	struct pfz_inlines *inlines = pfz_inlines_new(&locator, image, true);
	for (size_t i = 0; inlines && i < PFZ_MIN(binary.functions.all.len, MAX_FUNCTIONS); i++) {
		struct pfz_inline_stack found;
		pfz_inlines_at(inlines, binary.functions.all.at[i].address, &found);
	}
	AUTO_BUF struct pfz_buf names = { 0 };
	if (inlines)
		pfz_inlines_list(inlines, &names);
	pfz_inlines_free(inlines);
	return 0;
}
