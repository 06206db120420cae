#include "symbols/table.h"

#define DIGIT_BITS 11
#define RANK (PFZ_SYMBOL_GLOBAL | PFZ_SYMBOL_STRONG | PFZ_SYMBOL_SIZED | PFZ_SYMBOL_STUB)
#define MAX_ALIASES 4096
#define MAX_NESTED 8

void pfz_symbols_fini(struct pfz_symbols *table)
{
	free(table->all.at);
	pfz_arena_fini(&table->names);
	pfz_buckets_fini(&table->buckets);
	*table = (struct pfz_symbols){ 0 };
}

void pfz_symbols_add(struct pfz_symbols *table, struct pfz_symbol symbol)
{
	VEC_PUSH(&table->all, symbol);
}

void pfz_symbols_add_copy(struct pfz_symbols *table, uint64_t address, uint64_t size,
			  const char *name, size_t len)
{
	struct pfz_symbol symbol = { .address = address,
				     .name = pfz_arena_copy(&table->names, name, len),
				     .size = (uint32_t)PFZ_MIN(size, UINT32_MAX),
				     .flags = PFZ_SYMBOL_SIZED };
	pfz_symbols_add(table, symbol);
}

static void sort_by_digit(const struct pfz_symbol *from, struct pfz_symbol *to, size_t count,
			  unsigned shift)
{
	const size_t mask = (1U << DIGIT_BITS) - 1;
	size_t starts[1U << DIGIT_BITS] = { 0 };
	for (size_t i = 0; i < count; i++)
		starts[from[i].address >> shift & mask]++;
	for (size_t digit = 0, sum = 0; digit <= mask; digit++) {
		sum += starts[digit];
		starts[digit] = sum - starts[digit];
	}
	for (size_t i = 0; i < count; i++)
		to[starts[from[i].address >> shift & mask]++] = from[i];
}

// A radix sort, over just the bits that differ: it is stable, and several times as fast as qsort().
static void sort(struct pfz_symbols *table)
{
	size_t count = table->all.len;
	uint64_t differing = 0;
	bool sorted = true;
	for (size_t i = 1; i < count; i++) {
		differing |= table->all.at[i].address ^ table->all.at[0].address;
		sorted &= table->all.at[i - 1].address <= table->all.at[i].address;
	}
	if (sorted)
		return;
	AUTO_FREE struct pfz_symbol *spare =
		pfz_require_memory(reallocarray(NULL, count, sizeof(*spare)));
	for (unsigned shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
		shift += (unsigned)__builtin_ctzll(differing >> shift);
		struct pfz_symbol *old = table->all.at;
		sort_by_digit(old, spare, count, shift);
		table->all.at = spare;
		table->all.cap = count;
		spare = old;
	}
}

static uint64_t address_at(const void *symbols, size_t index)
{
	return ((const struct pfz_symbol *)symbols)[index].address;
}

void pfz_symbols_finish(struct pfz_symbols *table)
{
	pfz_buckets_fini(&table->buckets);
	sort(table);
	pfz_buckets_init(&table->buckets, table->all.at, table->all.len, address_at);
}

static bool is_better(const struct pfz_symbol *next, const struct pfz_symbol *best)
{
	if ((next->flags & RANK) != (best->flags & RANK))
		return (next->flags & RANK) > (best->flags & RANK);
	size_t ours = strspn(next->name, "_"), theirs = strspn(best->name, "_");
	if (ours != theirs)
		return ours < theirs;
	ours = strlen(next->name);
	theirs = strlen(best->name);
	if (ours != theirs)
		return ours > theirs;
	return pfz_starts_with(best->name, "SyS") || pfz_starts_with(best->name, "compat_SyS");
}

static const struct pfz_symbol *best_alias(const struct pfz_symbol *aliases, size_t count)
{
	const struct pfz_symbol *best = aliases;
	for (size_t i = 1; i < count; i++)
		if (is_better(&aliases[i], best))
			best = &aliases[i];
	return best;
}

const struct pfz_symbol *pfz_symbols_find(const struct pfz_symbols *table, uint64_t address)
{
	const struct pfz_symbol *all = table->all.at;
	size_t end;
	struct pfz_stretch near = pfz_buckets_find(&table->buckets, table->all.len, address);
	PFZ_COUNT_UP_TO(end, near.count, i, all[near.first + i].address <= address);
	end += near.first;
	// The nearest symbol may be a short one inside a longer one, as in hand-written assembly.
	for (unsigned back = 0; end && back < MAX_NESTED; back++) {
		size_t first = end;
		bool reaches = false;
		do {
			first--;
			reaches |= address - all[first].address < all[first].size;
		} while (first && end - first < MAX_ALIASES &&
			 all[first - 1].address == all[first].address);
		// Choosing reads the names, which is slow.
		const struct pfz_symbol *symbol =
			reaches ? best_alias(&all[first], end - first) : NULL;
		if (symbol && address - symbol->address < symbol->size &&
		    (!back || (symbol->flags & PFZ_SYMBOL_SIZED)))
			return symbol;
		end = first;
	}
	return NULL;
}

// "free" before "__libc_free" and the obsolete "cfree"; "strchr" before the weak "index".
static bool is_plainer(const struct pfz_symbol *next, const struct pfz_symbol *best)
{
	const unsigned rank = PFZ_SYMBOL_DYNAMIC | PFZ_SYMBOL_CURRENT | PFZ_SYMBOL_SIZED;
	size_t len = strcspn(next->name, "@");
	int order = PFZ_COMPARE(best->flags & rank, next->flags & rank);
	order = order ? order : PFZ_COMPARE(strspn(next->name, "_"), strspn(best->name, "_"));
	order = order ? order
		      : PFZ_COMPARE(best->flags & PFZ_SYMBOL_STRONG,
				    next->flags & PFZ_SYMBOL_STRONG);
	order = order ? order : PFZ_COMPARE(len, strcspn(best->name, "@"));
	return (order ? order : strncmp(next->name, best->name, len)) < 0;
}

const struct pfz_symbol *pfz_symbols_plain(const struct pfz_symbols *table,
					   const struct pfz_symbol *symbol)
{
	const struct pfz_symbol *all = table->all.at, *best = NULL;
	size_t at = (size_t)(symbol - all), end = PFZ_MIN(table->all.len, at + MAX_ALIASES);
	for (size_t back = 0; at && back < MAX_ALIASES && all[at - 1].address == symbol->address;
	     back++)
		at--;
	for (; at < end && all[at].address == symbol->address; at++)
		if ((all[at].flags & PFZ_SYMBOL_EXPORTED) && (!best || is_plainer(&all[at], best)))
			best = &all[at];
	return best;
}
