#include "symbols/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "base/limits.h"

struct attempt {
	struct pfz_buf *out;
	size_t start;
	bool too_long;
};

static void collect(const char *text, size_t len, void *context)
{
	struct attempt *attempt = context;
	attempt->too_long |= attempt->out->len - attempt->start + len > PFZ_MAX_NAME_LENGTH;
	if (!attempt->too_long)
		pfz_buf_add(attempt->out, text, len);
}

static bool try_with(int (*demangler)(const char *, int, demangle_callbackref, void *),
		     struct pfz_buf *out, const char *symbol)
{
	struct attempt attempt = { .out = out, .start = out->len };
	if (demangler(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, collect, &attempt) &&
	    !attempt.too_long)
		return true;
	pfz_buf_cut(out, attempt.start);
	return false;
}

static bool demangle_whole(struct pfz_buf *out, const char *symbol)
{
	bool itanium = pfz_starts_with(symbol, "_Z");
	// Rust's older scheme is valid C++ mangling too, ending in a hash: "17h" and 16 digits.
	bool rust = pfz_starts_with(symbol, "_R") || (itanium && strstr(symbol, "17h"));
	return (rust && try_with(rust_demangle_callback, out, symbol)) ||
	       (itanium && try_with(cplus_demangle_v3_callback, out, symbol));
}

void pfz_demangle(struct pfz_buf *out, const char *symbol)
{
	// A version, "@plt" or mold's "$plt" is no part of the mangling.
	bool stub = pfz_ends_with(symbol, "$plt") || pfz_ends_with(symbol, "$pltgot");
	size_t len = stub ? (size_t)(strrchr(symbol, '$') - symbol) : strcspn(symbol, "@");
	AUTO_BUF struct pfz_buf stem = { 0 };
	if (symbol[len])
		pfz_buf_add(&stem, symbol, len);
	bool done = demangle_whole(out, symbol[len] ? pfz_buf_text(&stem) : symbol);
	pfz_buf_puts(out, done ? symbol + len : symbol);
}
