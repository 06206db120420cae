// The plain exported name of a function: "free", where the symbol that is shown is "cfree" or, with
// debug symbols, "cfree@GLIBC_2.2.5".
#ifndef PFZ_SYMBOLS_ALIAS_H
#define PFZ_SYMBOLS_ALIAS_H

#include "symbols/binary.h"

// Appends it, demangled and with no version; or nothing, where the address is not exported or
// the name is the symbol's own.
// `symbol` is one of the binary's functions or stubs. Any thread may call it.
void pfz_put_plain_name(struct pfz_buf *out, const struct pfz_binary *binary,
			const struct pfz_symbol *symbol);

#endif
