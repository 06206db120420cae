// The code symbols of an ELF file. Names point into the file, which must outlive the table.
#ifndef PFZ_SYMBOLS_SYMTAB_H
#define PFZ_SYMBOLS_SYMTAB_H

#include "symbols/elf_file.h"
#include "symbols/table.h"

struct pfz_elf_symbol {
	const char *name;
	uint64_t value, size;
	uint8_t info, other;
	uint16_t section;
};

// A symbol section with its strings.
struct pfz_symtab {
	struct cursor entries, strings;
	size_t count;
	unsigned word;
};

struct pfz_symtab pfz_symtab_open(const struct pfz_elf *elf, const char *section);
// Past the end, or where the name is damaged, the name is "".
struct pfz_elf_symbol pfz_symtab_get(const struct pfz_symtab *symtab, uint64_t index);

// `section` is ".symtab" or ".dynsym". In a kernel module, which is not linked yet, only .text
// counts, and addresses are offsets into it.
void pfz_symtab_load(struct pfz_symbols *table, const struct pfz_elf *elf, const char *section);
// plt.c. Adds the stubs through which the file calls other files, such as "memcpy@plt".
// `functions`, a finished table, names the stubs of the file's own IFUNCs.
void pfz_plt_load(struct pfz_symbols *stubs, const struct pfz_elf *elf,
		  const struct pfz_symbols *functions);

#endif
