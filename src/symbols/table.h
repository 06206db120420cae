// Symbols by address. Add them in any order, finish, and then look up from any thread.
#ifndef PFZ_SYMBOLS_TABLE_H
#define PFZ_SYMBOLS_TABLE_H

#include "base/arena.h"
#include "base/buckets.h"
#include "base/vec.h"

enum pfz_symbol_flag {
	// Among aliases, the highest value of these three wins.
	PFZ_SYMBOL_GLOBAL = 1 << 0,
	PFZ_SYMBOL_STRONG = 1 << 1,
	PFZ_SYMBOL_SIZED =
		1 << 2, // without it, `size` is a bound, and the next symbol ends this one

	PFZ_SYMBOL_STUB = 1 << 3, // a PLT entry: it has no frame of its own

	// Among the exported names of an address, the highest value of these two is the plainest.
	PFZ_SYMBOL_CURRENT = 1 << 4, // not just a version that is kept for old programs
	PFZ_SYMBOL_DYNAMIC = 1 << 5, // stripping leaves it
	PFZ_SYMBOL_EXPORTED = 1 << 6,
};

struct pfz_symbol {
	uint64_t address;
	const char *name; // not owned, unless it is in the table's arena
	uint32_t size;
	uint16_t flags;
	uint16_t group; // the owner's own number: a kernel module's, say
};

struct pfz_symbols {
	VEC(struct pfz_symbol) all;
	struct pfz_arena names;
	struct pfz_buckets buckets;
};

void pfz_symbols_fini(struct pfz_symbols *table);
void pfz_symbols_add(struct pfz_symbols *table, struct pfz_symbol symbol);
// Adds a sized symbol, with a copy of the `len` bytes of its name.
void pfz_symbols_add_copy(struct pfz_symbols *table, uint64_t address, uint64_t size,
			  const char *name, size_t len);
void pfz_symbols_finish(struct pfz_symbols *table);
// The symbol that holds `address`, or NULL. Among aliases it chooses as perf does.
const struct pfz_symbol *pfz_symbols_find(const struct pfz_symbols *table, uint64_t address);
// The plainest exported symbol at the address of `symbol`, which is one of the table's; or NULL.
// A file gives the same with and without its debug symbols, but for a version after the name.
const struct pfz_symbol *pfz_symbols_plain(const struct pfz_symbols *table,
					   const struct pfz_symbol *symbol);

#endif
