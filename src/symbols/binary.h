// Names for code: from an address in a program or library to its function.
//
// A binary is the file that ran, with its debug file and whatever else can name its code. locate.h
// finds those files, and uses only what proves to be the same build. Their symbols go into one
// table, and inlines.h adds what DWARF knows. kernel.h and jit.h name code that has no such file.
// Once a binary is open, any thread may look things up in it. The engine and the receiver do.
//
//   finding files   locate, same_file, debug_dirs, containers, vdso
//   reading ELF     elf_file, inflate; trouble has the faults that end a run
//   symbols         table, which symtab, plt and golang fill; demangle and alias spell the names
//   DWARF           inlines, with dwarf, dwarf_file, scopes and line_table
//   other code      kernel, kallsyms, jit
//   for policies    release, which lists every name that a set of files makes public
#ifndef PFZ_SYMBOLS_BINARY_H
#define PFZ_SYMBOLS_BINARY_H

#include "symbols/locate.h"
#include "symbols/table.h"

struct pfz_binary {
	struct pfz_elf *runtime; // the file that was mapped, or NULL
	struct pfz_elf *debug;	 // a separate file with symbols or DWARF, or NULL
	struct pfz_elf *mini;	 // what .gnu_debugdata holds, or NULL
	struct pfz_symbols functions, stubs;
	bool exports_only;	   // there is no full symbol table
	struct pfz_located search; // for `runtime`
};

// Finds what it can; both files may be missing. `image`, if not NULL, is the mapped file, and
// becomes the binary's.
void pfz_binary_open(struct pfz_binary *binary, struct pfz_locator *locator,
		     const struct pfz_wanted *wanted, struct pfz_elf *image);
// A zeroed one is fine.
void pfz_binary_close(struct pfz_binary *binary);

// Whichever file is there, for what both have in common; or NULL.
static inline const struct pfz_elf *pfz_binary_any(const struct pfz_binary *binary)
{
	return binary->runtime ? binary->runtime : binary->debug;
}

// The file to read DWARF from, which may have none, or be NULL.
static inline struct pfz_elf *pfz_binary_dwarf(const struct pfz_binary *binary)
{
	return pfz_elf_has(binary->debug, ".debug_info") ? binary->debug : binary->runtime;
}

// The symbol or PLT stub at a load address, or NULL.
const struct pfz_symbol *pfz_binary_symbol(const struct pfz_binary *binary, uint64_t address);

#endif
