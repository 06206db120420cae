// Names for a recorded kernel's addresses, from a source that is known to be that kernel.
#ifndef PFZ_SYMBOLS_KERNEL_H
#define PFZ_SYMBOLS_KERNEL_H

#include "base/intern.h"
#include "base/source.h"
#include "symbols/binary.h"

// The kernel's list of its symbols, as in /proc/kallsyms or System.map.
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

// What a recording says of its kernel.
struct pfz_kernel_facts {
	const char *build_id; // or ""
	const char *release;  // or ""
	uint64_t anchor;      // where _text was at run time; 0 if addresses were hidden
	bool anchor_is_stext;
	bool local; // the recording was made on this machine
};

struct pfz_kernel {
	struct pfz_kallsyms kallsyms;
	struct pfz_binary vmlinux; // only where no list was found
	uint64_t slide; // from a run-time address to the source's, which KASLR sets apart
	bool given;	// the user or the recording supplied the list
};

// Uses the list in `source` whatever else there is.
bool pfz_kernel_give(struct pfz_kernel *kernel, struct pfz_source *source, struct pfz_error *err);
// Finds a source, unless one was given. Afterwards any thread may look things up.
void pfz_kernel_open(struct pfz_kernel *kernel, struct pfz_locator *locator,
		     const struct pfz_kernel_facts *facts);
// A zeroed one is fine.
void pfz_kernel_close(struct pfz_kernel *kernel);
bool pfz_kernel_has_names(const struct pfz_kernel *kernel);
// The symbol at a run-time address in the core kernel, or NULL.
const struct pfz_symbol *pfz_kernel_core_symbol(const struct pfz_kernel *kernel, uint64_t address);
// The same in any module. Modules move at each boot, so only a list from the recorded boot answers.
const struct pfz_symbol *pfz_kernel_module_symbol(const struct pfz_kernel *kernel,
						  uint64_t address);

#endif
