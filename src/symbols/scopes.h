// The name of a function in DWARF. gcc gives no symbol to one that is static, in an anonymous
// namespace or a lambda, and its plain name would slip past a rule on its namespace.
#ifndef PFZ_SYMBOLS_SCOPES_H
#define PFZ_SYMBOLS_SCOPES_H

#include "base/buf.h"
#include "symbols/dwarf.h"

enum pfz_language {
	PFZ_LANGUAGE_OTHER,
	PFZ_LANGUAGE_C,
	PFZ_LANGUAGE_CPP,
};

// Of the unit that `die` lies in.
enum pfz_language pfz_die_language(const struct pfz_die *die);
// The plain name of a function or of a call of one, or NULL.
const char *pfz_die_name(const struct pfz_die *die);
// The linkage name of a function or of a call of one, or NULL.
const char *pfz_die_symbol(const struct pfz_die *die);
// The entry that declares a function, which is the one that lies in its scopes.
struct pfz_die pfz_die_declaration(struct pfz_die die);
// Appends the name of a declaration, after those of the scopes around it. This searches its unit.
void pfz_die_scoped_name(struct pfz_buf *out, const struct pfz_die *declaration);

#endif
