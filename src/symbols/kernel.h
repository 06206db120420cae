// Names for a recorded kernel's addresses, from a source that is known to be that kernel.
#ifndef PFZ_SYMBOLS_KERNEL_H
#define PFZ_SYMBOLS_KERNEL_H

#include "symbols/binary.h"
#include "symbols/kallsyms.h"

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
