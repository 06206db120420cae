// Shortening the names of compiled functions: C, C++, Rust, Go, Objective-C and their like.
#ifndef PFZ_PROFILE_SHORTEN_H
#define PFZ_PROFILE_SHORTEN_H

#include "base/span.h"

// Appends `name` without its parameter list, and with `_` for each run of literal template
// arguments; if `bare`, with no template arguments at all. Returns a bit for each enum pfz_removal.
uint64_t pfz_symbol_shorten(struct pfz_buf *out, const char *name, bool bare);

// If `name` is still mangled, as a very long one is, appends only the scopes and the identifier
// that can be read from it, and returns true.
bool pfz_symbol_outline(struct pfz_buf *out, const char *name);

// `name` without what compilers and linkers add to the name that a programmer wrote: a symbol
// version, a suffix such as ".lto_priv.0" or ".cold", and glibc's prefix "__GI_".
struct span pfz_symbol_as_written(struct span name);

// The length of the symbol at `text`, which follows the word `operator` and is no bracket.
size_t pfz_operator_length(const char *text);

#endif
