// C++ and Rust symbols as their authors wrote them.
#ifndef PFZ_SYMBOLS_DEMANGLE_H
#define PFZ_SYMBOLS_DEMANGLE_H

#include "base/buf.h"

// Appends the demangled form of a C++ or Rust symbol, with parameters and no return type; or the
// symbol itself where it is not mangled or is too long to demangle.
void pfz_demangle(struct pfz_buf *out, const char *symbol);

#endif
