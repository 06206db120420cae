// Which functions were inlined at an address, from DWARF. Each unit and each function is read once,
// when first needed.
#ifndef PFZ_SYMBOLS_INLINES_H
#define PFZ_SYMBOLS_INLINES_H

#include "symbols/dwarf_file.h"

#define PFZ_MAX_INLINES 128

struct pfz_inlines;

// NULL where `debug` has no DWARF. From here on only this module may use `debug`.
struct pfz_inlines *pfz_inlines_new(struct pfz_locator *locator, struct pfz_elf *debug);
void pfz_inlines_free(struct pfz_inlines *inlines);
// Fills `names` with their symbols, innermost first, and returns how many there are. A name lives
// as long as `inlines`. Any thread may call it.
size_t pfz_inlines_at(struct pfz_inlines *inlines, uint64_t address,
		      const char *names[PFZ_MAX_INLINES]);
// Whether a thread is opening the DWARF, so that asking would mean a long wait. NULL is not.
bool pfz_inlines_are_loading(const struct pfz_inlines *inlines);
// Appends the symbol of every inlined function, with its NUL. No other thread may be asking.
void pfz_inlines_list(struct pfz_inlines *inlines, struct pfz_buf *names);
// Why frames may be missing at the addresses that were asked for. NULL has no gap.
enum pfz_dwarf_gap pfz_inlines_gap(const struct pfz_inlines *inlines);

#endif
