#include "symbols/alias.h"

#include "symbols/demangle.h"

void pfz_put_plain_name(struct pfz_buf *out, const struct pfz_binary *binary,
			const struct pfz_symbol *symbol)
{
	bool stub = symbol->flags & PFZ_SYMBOL_STUB;
	const struct pfz_symbol *plain =
		pfz_symbols_plain(stub ? &binary->stubs : &binary->functions, symbol);
	// Demangling is slow, and most functions have one name.
	if (!plain ||
	    (strcmp(plain->name, symbol->name) == 0 && (stub || !strchr(plain->name, '@'))))
		return;
	AUTO_BUF struct pfz_buf stem = { 0 };
	pfz_buf_add(&stem, plain->name, stub ? strlen(plain->name) : strcspn(plain->name, "@"));
	pfz_demangle(out, pfz_buf_text(&stem));
}
