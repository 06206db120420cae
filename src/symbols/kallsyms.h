// The kernel's list of its symbols, as in /proc/kallsyms or System.map.
#ifndef PFZ_SYMBOLS_KALLSYMS_H
#define PFZ_SYMBOLS_KALLSYMS_H

#include "base/intern.h"
#include "base/source.h"
#include "symbols/table.h"

struct pfz_kallsyms {
	struct pfz_symbols code;     // group 0 is the core kernel
	struct pfz_intern modules;   // group n is name n - 1
	uint64_t text, stext, etext; // the addresses of _text, _stext and _etext, or 0
	bool hidden;		     // it has lines, but every address is zero
};

// Lines that are not symbols are passed over. pfz_kallsyms_fini() is safe either way.
bool pfz_kallsyms_read(struct pfz_kallsyms *kallsyms, struct pfz_source *source,
		       struct pfz_error *err);
void pfz_kallsyms_fini(struct pfz_kallsyms *kallsyms);
// The module that `symbol` belongs to, or "" for the core kernel.
const char *pfz_kallsyms_module(const struct pfz_kallsyms *kallsyms,
				const struct pfz_symbol *symbol);

#endif
