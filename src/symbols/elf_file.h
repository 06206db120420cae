// One ELF file, of any class and byte order. Only one thread at a time may call these functions;
// the cursors that they return are good on any thread until the file is freed.
#ifndef PFZ_SYMBOLS_ELF_FILE_H
#define PFZ_SYMBOLS_ELF_FILE_H

#include <gelf.h>

#include "base/buf.h"
#include "base/cursor.h"
#include "base/limits.h"
#include "base/mapping.h"
#include "base/vec.h"
#include "symbols/trouble.h"

#define PFZ_BUILD_ID_BYTES 64
#define PFZ_BUILD_ID_TEXT (2 * PFZ_BUILD_ID_BYTES + 1)

// inflate.c, for compressed sections.
enum pfz_inflate_result {
	PFZ_INFLATE_DONE,
	PFZ_INFLATE_DAMAGED,
	PFZ_INFLATE_UNKNOWN_METHOD,
	PFZ_INFLATE_TOO_LARGE,
	PFZ_INFLATE_NO_MEMORY,
};

struct pfz_inflated {
	enum pfz_inflate_result result;
	uint8_t *data; // for the caller to free; NULL unless it is done
	size_t len;
};

// A section that is marked SHF_COMPRESSED, in a file whose addresses have `word` bytes.
struct pfz_inflated pfz_inflate_section(struct cursor stored, unsigned word);
// A section whose name starts with ".zdebug".
struct pfz_inflated pfz_inflate_zdebug(struct cursor stored);

struct pfz_elf {
	Elf *handle;
	struct cursor image;
	GElf_Ehdr header;
	unsigned word; // bytes in an address
	char build_id[PFZ_BUILD_ID_TEXT];
	VEC(GElf_Phdr) segments;
	uint64_t base;	 // the lowest load address
	bool debug_only; // its code was left out, and its offsets mean nothing
	char *real_path; // only of a file that refers to a supplement, perhaps from its own folder

	struct pfz_inflated_sections *inflated;
	struct pfz_mapping mapping;
	struct pfz_buf owned;
	struct pfz_trouble *trouble;
};

struct pfz_section {
	GElf_Shdr header;
	struct cursor bytes; // decompressed; empty where the file has none
	enum pfz_inflate_result inflation;
};

#define AUTO_ELF AUTO(pfz_elf_drop)

// Each gives NULL for what is not ELF. A compressed file is undone, as kernel modules need.
struct pfz_elf *pfz_elf_from_file(int fd, uint64_t size, struct pfz_trouble *trouble);
struct pfz_elf *pfz_elf_from_bytes(struct cursor bytes, struct pfz_trouble *trouble);
void pfz_elf_free(struct pfz_elf *elf);

static inline void pfz_elf_drop(struct pfz_elf **elf)
{
	pfz_elf_free(*elf);
}

// The section's index, or 0. A ".debug" name also finds its ".zdebug" form.
size_t pfz_elf_find(const struct pfz_elf *elf, const char *name);
// Empty for index 0, for a NULL `elf` and for a damaged section. A compressed one is inflated when
// it is first asked for.
struct pfz_section pfz_elf_section_at(const struct pfz_elf *elf, size_t index);
struct pfz_section pfz_elf_section(const struct pfz_elf *elf, const char *name);
// Whether the file has bytes for the section. NULL has none.
bool pfz_elf_has(const struct pfz_elf *elf, const char *name);
const GElf_Phdr *pfz_elf_segment(const struct pfz_elf *elf, uint32_t type);
// The bytes from a load address to the end of its segment. Any thread may call this.
struct cursor pfz_elf_bytes_at(const struct pfz_elf *elf, uint64_t address);

// The contents of one of `notes`; empty where it is not there.
struct cursor pfz_elf_note(struct cursor notes, const char *owner, uint32_t type);
void pfz_build_id_text(char text[PFZ_BUILD_ID_TEXT], const uint8_t *bytes, size_t len);
// Finds the build-id among ELF notes, and leaves `text` alone where there is none.
void pfz_build_id_from_notes(char text[PFZ_BUILD_ID_TEXT], struct cursor notes);
// perf keeps 20 bytes at most, and older versions pad shorter ids with zeros.
bool pfz_build_id_matches(const char *recorded, const char *actual);

#endif
