#include "symbols/binary.h"

#include "symbols/golang.h"
#include "symbols/symtab.h"

static void load_symbols(struct pfz_binary *binary, struct pfz_trouble *trouble)
{
	const struct pfz_elf *full =
		pfz_elf_has(binary->debug, ".symtab") ? binary->debug : binary->runtime;
	if (!pfz_elf_has(full, ".symtab")) {
		struct cursor packed = pfz_elf_section(binary->runtime, ".gnu_debugdata").bytes;
		full = binary->mini = packed.len ? pfz_elf_from_bytes(packed, trouble) : NULL;
		binary->exports_only = !full;
		pfz_golang_load_file(&binary->functions, binary->runtime);
	}
	pfz_symtab_load(&binary->functions, full, ".symtab");
	pfz_symtab_load(&binary->functions, binary->runtime, ".dynsym");
	pfz_symbols_finish(&binary->functions);
	if (binary->runtime)
		pfz_plt_load(&binary->stubs, binary->runtime, &binary->functions);
	pfz_symbols_finish(&binary->stubs);
}

void pfz_binary_open(struct pfz_binary *binary, struct pfz_locator *locator,
		     const struct pfz_wanted *wanted, struct pfz_elf *image)
{
	*binary = (struct pfz_binary){ .runtime = image };
	if (!image)
		binary->runtime = pfz_locate_binary(locator, wanted, &binary->search);
	if (!binary->search.wrongly_listed)
		binary->debug = pfz_locate_debug(locator, wanted, binary->runtime);
	load_symbols(binary, &locator->trouble);
}

void pfz_binary_close(struct pfz_binary *binary)
{
	pfz_symbols_fini(&binary->functions);
	pfz_symbols_fini(&binary->stubs);
	pfz_elf_free(binary->mini);
	pfz_elf_free(binary->debug);
	pfz_elf_free(binary->runtime);
	*binary = (struct pfz_binary){ 0 };
}

const struct pfz_symbol *pfz_binary_symbol(const struct pfz_binary *binary, uint64_t address)
{
	const struct pfz_symbol *stub = pfz_symbols_find(&binary->stubs, address);
	return stub ? stub : pfz_symbols_find(&binary->functions, address);
}
