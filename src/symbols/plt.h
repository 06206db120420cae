// Names for the stubs through which a file calls into other files: "memcpy@plt".
#ifndef PFZ_SYMBOLS_PLT_H
#define PFZ_SYMBOLS_PLT_H

#include "symbols/elf_file.h"
#include "symbols/table.h"

// Adds them to `stubs`. `functions`, a finished table, names the stubs of the file's own IFUNCs.
// False when memory runs out.
bool pfz_plt_load(struct pfz_symbols *stubs, const struct pfz_elf *elf,
		  const struct pfz_symbols *functions);

#endif
