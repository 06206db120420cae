// The entries of .debug_info, in DWARF 2 to 5: as much as inline frames and source lines need.
//
// A file's DWARF is a list of units. A unit is a tree of entries, and an entry has a tag and some
// attributes. The entry's abbreviation says which attributes those are, and in which form. Most
// entries are of no interest here, and most of those can be passed in one step because their
// abbreviation has a fixed size. That makes this several times as fast as libdw.
//
// Once the units are read, any thread may use a file. Damage makes an entry or an attribute seem
// absent.
#ifndef PFZ_SYMBOLS_DWARF_H
#define PFZ_SYMBOLS_DWARF_H

#include <dwarf.h>
#include <pthread.h>

#include "base/cursor.h"
#include "base/map.h"
#include "base/vec.h"

enum pfz_dwarf_section {
	PFZ_DEBUG_INFO,
	PFZ_DEBUG_ABBREV,
	PFZ_DEBUG_STR,
	PFZ_DEBUG_STR_OFFSETS,
	PFZ_DEBUG_LINE_STR,
	PFZ_DEBUG_ADDR,
	PFZ_DEBUG_RANGES,
	PFZ_DEBUG_RNGLISTS,
	PFZ_DEBUG_SECTION_COUNT,
};

struct pfz_abbreviation {
	uint32_t attributes; // the offset of their names and forms
	uint32_t size;	     // of their values, or PFZ_NONE if that varies
	uint16_t tag;
	bool has_children, has_sibling;
};

struct pfz_dwarf_unit {
	struct pfz_dwarf *dwarf;
	uint64_t start, root, end; // the offsets of its header, its first entry, and the next unit
	uint64_t base_address, str_offsets_base, addr_base, rnglists_base;
	struct pfz_abbreviation root_shape;
	uint32_t table; // of abbreviations
	uint16_t language;
	uint8_t version, address_size, offset_size;
	uint8_t type; // DW_UT_compile and so on, also before version 5
};

// Set `sections` and perhaps `supplement`, leave the rest zero, and call pfz_dwarf_read_units().
struct pfz_dwarf {
	struct cursor sections[PFZ_DEBUG_SECTION_COUNT];
	struct pfz_dwarf *supplement; // what dwz moved into a file that several share

	VEC(struct pfz_dwarf_unit) units;
	VEC(struct pfz_abbreviations) tables;
	struct pfz_map table_ids;
	pthread_mutex_t lock;	   // over reading the rest of a table
	size_t abbreviation_bytes; // that have been read, over all the tables
};

// A debugging information entry.
struct pfz_die {
	const struct pfz_dwarf_unit *unit;
	uint64_t offset, values;
	struct pfz_abbreviation shape;
};

// Returns false if the list of units is damaged. Those before the damage can still be used.
bool pfz_dwarf_read_units(struct pfz_dwarf *dwarf);
void pfz_dwarf_fini(struct pfz_dwarf *dwarf);

bool pfz_die_at(struct pfz_dwarf *dwarf, uint64_t offset, struct pfz_die *die);
// Moves to the next entry: with `enter` that is the first child, if there is one. `*depth` counts
// the levels that were entered and not yet left. Returns false once that is 0.
bool pfz_die_next(struct pfz_die *die, bool enter, uint32_t *depth);

// These read one of the entry's own attributes.
uint64_t pfz_die_number(const struct pfz_die *die, unsigned name, uint64_t otherwise);
// The result is NULL if there is none.
const char *pfz_die_text(const struct pfz_die *die, unsigned name);
// `target` may be `die` itself. It is unchanged if the result is false.
bool pfz_die_follow(const struct pfz_die *die, unsigned name, struct pfz_die *target);

typedef void pfz_range_taker(void *context, uint64_t low, uint64_t high);
// Calls `take` for each range of addresses that the entry covers.
void pfz_die_ranges(const struct pfz_die *die, pfz_range_taker *take, void *context);

#endif
