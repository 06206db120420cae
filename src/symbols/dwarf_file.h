// Finding the DWARF sections of a file, and of the supplement that dwz may have moved some into.
#ifndef PFZ_SYMBOLS_DWARF_FILE_H
#define PFZ_SYMBOLS_DWARF_FILE_H

#include "symbols/dwarf.h"
#include "symbols/locate.h"

// Why inline frames are missing from code that has DWARF.
enum pfz_dwarf_gap {
	PFZ_DWARF_WHOLE,
	PFZ_DWARF_SPLIT,
	PFZ_DWARF_NO_SUPPLEMENT,
	PFZ_DWARF_STANDARD_SUPPLEMENT,
	PFZ_DWARF_UNKNOWN_METHOD,
	PFZ_DWARF_TOO_LARGE,
	PFZ_DWARF_DAMAGED,
	PFZ_DWARF_GAP_COUNT,
};

struct pfz_dwarf_file {
	struct pfz_dwarf dwarf, supplement_dwarf;
	struct pfz_elf *supplement; // what dwz moved out into a file that several share, or NULL
};

// `file` must be zeroed. It must not move afterwards.
enum pfz_dwarf_gap pfz_dwarf_open(struct pfz_dwarf_file *file, struct pfz_locator *locator,
				  const struct pfz_elf *debug, bool with_lines);
void pfz_dwarf_close(struct pfz_dwarf_file *file);
// The cause of a gap in words, with its remedy.
const char *pfz_dwarf_gap_text(enum pfz_dwarf_gap gap);

#endif
