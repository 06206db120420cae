// Which functions were inlined at an address, and its lines, from DWARF. Each unit and each
// function is read once, when first needed.
#ifndef PFZ_SYMBOLS_INLINES_H
#define PFZ_SYMBOLS_INLINES_H

#include "symbols/dwarf_file.h"
#include "symbols/line_table.h"

#define PFZ_MAX_INLINES 128

struct pfz_inlines;

// What is at one address. Its strings live as long as the struct pfz_inlines that filled it.
struct pfz_inline_stack {
	size_t count;
	const char *names[PFZ_MAX_INLINES]; // the symbols of the inlined functions, innermost first
	struct pfz_source_line lines[PFZ_MAX_INLINES + 1]; // theirs, and then the function's own
	bool may_lack_calls; // so a line may be in a function that is not named here
};

// NULL where `debug` has no DWARF. From here on only this module may use `debug`.
struct pfz_inlines *pfz_inlines_new(struct pfz_locator *locator, struct pfz_elf *debug,
				    bool with_lines);
void pfz_inlines_free(struct pfz_inlines *inlines);
// NULL knows nothing. Any thread may call it.
void pfz_inlines_at(struct pfz_inlines *inlines, uint64_t address, struct pfz_inline_stack *found);
// The first question takes long, because the DWARF must be loaded. These three let threads share
// out that work. NULL is loaded.
bool pfz_inlines_are_loaded(const struct pfz_inlines *inlines);
// The size of the DWARF, or 0 once a thread has begun to load it.
uint64_t pfz_inlines_left_to_load(const struct pfz_inlines *inlines);
// Does nothing if another thread has begun.
void pfz_inlines_load(struct pfz_inlines *inlines);
// Appends the symbol of every inlined function, with its NUL. No other thread may be asking.
void pfz_inlines_list(struct pfz_inlines *inlines, struct pfz_buf *names);
// Why frames may be missing at the addresses that were asked for. NULL has no gap.
enum pfz_dwarf_gap pfz_inlines_gap(const struct pfz_inlines *inlines);

#endif
