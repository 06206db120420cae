// DWARF call-frame information: .eh_frame and .debug_frame. Once it is open, any thread may use it.
#ifndef PFZ_UNWIND_CFI_H
#define PFZ_UNWIND_CFI_H

#include "base/buckets.h"
#include "base/vec.h"
#include "unwind/row.h"

struct pfz_cfi_entry {
	uint64_t start;
	size_t offset;
};

// Fill in the first four members; then call pfz_cfi_index(), after pfz_cfi_use_header() if there is
// a header.
struct pfz_cfi {
	struct cursor section;
	uint64_t address; // where the section is loaded
	unsigned word;
	bool is_debug_frame;

	struct cursor search_table; // of .eh_frame_hdr: pairs of 32-bit offsets from `search_base`
	uint64_t search_base;
	VEC(struct pfz_cfi_entry) index; // where there is no search table
	struct pfz_buckets buckets;
};

// One function's entry, with what its CIE adds.
struct pfz_fde {
	uint64_t start, size;
	struct cursor common, program; // their positions are offsets in the section
	uint64_t code_factor;
	int64_t data_factor;
	uint64_t return_column;
	uint8_t encoding;
	bool signal;
};

// Reads .eh_frame_hdr, which is loaded at `address`, for the search table. Returns the address of
// .eh_frame, or 0.
uint64_t pfz_cfi_use_header(struct pfz_cfi *cfi, struct cursor header, uint64_t address);
void pfz_cfi_index(struct pfz_cfi *cfi);
void pfz_cfi_fini(struct pfz_cfi *cfi);

bool pfz_cfi_find(const struct pfz_cfi *cfi, uint64_t address, struct pfz_fde *fde);
// The same by trying each entry in turn, for a small table that has no index.
bool pfz_cfi_scan(const struct pfz_cfi *cfi, uint64_t address, struct pfz_fde *fde);
// Runs the entry's program up to `address`. False if it is damaged.
bool pfz_cfi_row(const struct pfz_cfi *cfi, const struct pfz_fde *fde, uint64_t address,
		 struct pfz_row *row);
// A pointer in one of .eh_frame's encodings, from a cursor whose position 0 is loaded at `base`.
uint64_t pfz_cfi_pointer(struct cursor *in, uint8_t encoding, unsigned word, uint64_t base);

#endif
