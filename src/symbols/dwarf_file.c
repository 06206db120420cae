#include "symbols/dwarf_file.h"

#include <limits.h>
#include <stdio.h>

#define QUOTED(text) #text
#define NUMBER(macro) QUOTED(macro)
#define INFLATION_LIMIT                                                                            \
	NUMBER(PFZ_SECTION_FREE_MIB) " MiB and " NUMBER(PFZ_SECTION_RATIO) " times its size"

// The part of a real path that lies below an open folder, or NULL.
static const char *path_below(int root, const char *path)
{
	char link[32], folder[PATH_MAX];
	snprintf(link, sizeof(link), "/proc/self/fd/%d", root);
	if (root == PFZ_NO_ROOT || !realpath(link, folder) || !pfz_starts_with(path, folder))
		return NULL;
	return path[strlen(folder)] == '/' ? path + strlen(folder) : NULL;
}

// A relative path starts at the folder of the file that holds it, and stays inside that one's root.
static struct pfz_elf *find_beside(struct pfz_locator *locator, const struct pfz_elf *debug)
{
	struct cursor link = pfz_elf_section(debug, ".gnu_debugaltlink").bytes;
	const char *relative = cursor_string(&link);
	if (link.bad || relative[0] == '/' || !debug->real_path)
		return NULL;
	char id[PFZ_BUILD_ID_TEXT], path[PATH_MAX];
	pfz_build_id_text(id, link.base + link.pos, cursor_left(&link));
	const char *inside = path_below(locator->symfs, debug->real_path);
	const char *from = inside ? inside : debug->real_path;
	if (snprintf(path, sizeof(path), "%.*s%s", (int)(pfz_base_name(from) - from), from,
		     relative) >= (int)sizeof(path))
		return NULL;
	AUTO_ELF struct pfz_elf *elf =
		pfz_elf_open(inside ? locator->symfs : PFZ_NO_ROOT, path, &locator->trouble);
	return elf && pfz_build_id_matches(id, elf->build_id) ? TAKE(elf) : NULL;
}

static void hide(const struct pfz_elf *elf, size_t index)
{
	Elf_Scn *section = index ? elf_getscn(elf->handle, index) : NULL;
	GElf_Shdr header;
	if (!section || !gelf_getshdr(section, &header))
		return;
	header.sh_type = SHT_NOBITS;
	gelf_update_shdr(section, &header);
}

// Puts the inflated bytes in the place of the stored ones.
static enum pfz_dwarf_gap show_inflated(const struct pfz_elf *elf, size_t index)
{
	struct pfz_section whole = pfz_elf_section_at(elf, index);
	if (whole.inflation == PFZ_INFLATE_UNKNOWN_METHOD)
		return PFZ_DWARF_UNKNOWN_METHOD;
	if (whole.inflation == PFZ_INFLATE_TOO_LARGE)
		return PFZ_DWARF_TOO_LARGE;
	Elf_Scn *section = elf_getscn(elf->handle, index);
	whole.header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	Elf_Data *data =
		whole.inflation == PFZ_INFLATE_DONE && gelf_update_shdr(section, &whole.header)
			? elf_getdata(section, NULL)
			: NULL;
	// libdw would take such bytes in a .zdebug section for a second layer, and inflate it.
	if (!data || (whole.bytes.len > 4 && memcmp(whole.bytes.base, "ZLIB", 5) == 0 &&
		      pfz_elf_is_compressed(elf, &whole.header)))
		return PFZ_DWARF_DAMAGED;
	data->d_buf = (void *)whole.bytes.base;
	data->d_size = whole.bytes.len;
	return PFZ_DWARF_WHOLE;
}

static enum pfz_dwarf_gap begin(const struct pfz_elf *elf, bool with_lines, Dwarf **dwarf)
{
	static const char *const names[] = {
		".debug_info",	   ".debug_types",	 ".debug_abbrev",
		".debug_str",	   ".debug_str_offsets", ".debug_addr",
		".debug_line_str", ".debug_ranges",	 ".debug_rnglists",
	};
	// libdw tells where a unit's lines are only if it sees their section.
	size_t needed[PFZ_COUNT(names) + 1] = {
		[PFZ_COUNT(names)] = with_lines ? pfz_elf_find(elf, ".debug_line") : 0
	};
	for (size_t i = 0; i < PFZ_COUNT(names); i++)
		needed[i] = pfz_elf_find(elf, names[i]);
	hide(elf, pfz_elf_find(elf, ".gnu_debugaltlink"));
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS ||
		    !pfz_elf_is_compressed(elf, &header))
			continue;
		size_t index = elf_ndxscn(section);
		bool is_needed = false;
		for (size_t i = 0; i < PFZ_COUNT(needed); i++)
			is_needed |= needed[i] == index;
		enum pfz_dwarf_gap gap = is_needed ? show_inflated(elf, index) : PFZ_DWARF_WHOLE;
		if (gap != PFZ_DWARF_WHOLE)
			return gap;
		if (!is_needed)
			hide(elf, index);
	}
	*dwarf = dwarf_begin_elf(elf->handle, DWARF_C_READ, NULL);
	return *dwarf ? PFZ_DWARF_WHOLE : PFZ_DWARF_DAMAGED;
}

enum pfz_dwarf_gap pfz_dwarf_open(struct pfz_dwarf_file *file, struct pfz_locator *locator,
				  const struct pfz_elf *debug, bool with_lines)
{
	// libdw follows references of this kind into the wrong file.
	if (pfz_elf_find(debug, ".debug_sup"))
		return PFZ_DWARF_STANDARD_SUPPLEMENT;
	if (pfz_elf_find(debug, ".gnu_debugaltlink")) {
		file->supplement = pfz_locate_shared_dwarf(locator, debug);
		if (!file->supplement)
			file->supplement = find_beside(locator, debug);
		if (!file->supplement)
			return PFZ_DWARF_NO_SUPPLEMENT;
		enum pfz_dwarf_gap gap = begin(file->supplement, false, &file->supplement_dwarf);
		if (gap != PFZ_DWARF_WHOLE)
			return gap;
	}
	enum pfz_dwarf_gap gap = begin(debug, with_lines, &file->dwarf);
	if (file->dwarf && file->supplement_dwarf)
		dwarf_setalt(file->dwarf, file->supplement_dwarf);
	return gap;
}

void pfz_dwarf_close(struct pfz_dwarf_file *file)
{
	dwarf_end(file->dwarf);
	dwarf_end(file->supplement_dwarf);
	pfz_elf_free(file->supplement);
}

const char *pfz_dwarf_gap_text(enum pfz_dwarf_gap gap)
{
	switch (gap) {
	case PFZ_DWARF_SPLIT:
		return "split DWARF (.dwo, .dwp) is not read; build without -gsplit-dwarf";
	case PFZ_DWARF_NO_SUPPLEMENT:
		return "the file into which dwz moved shared DWARF (.gnu_debugaltlink) "
		       "was not found; install it with the debug files";
	case PFZ_DWARF_STANDARD_SUPPLEMENT:
		return "DWARF that is shared through .debug_sup is not read; run dwz without -5";
	case PFZ_DWARF_UNKNOWN_METHOD:
		return "a debug section has an unknown kind of compression; use zlib or zstd";
	case PFZ_DWARF_TOO_LARGE:
		return "a compressed debug section would inflate past the limit of " INFLATION_LIMIT
		       "; objcopy --decompress-debug-sections undoes the compression";
	default:
		return "the DWARF is damaged, or of an unknown version";
	}
}
