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

static enum pfz_dwarf_gap gap_of(const struct pfz_section *section)
{
	if (section->inflation == PFZ_INFLATE_UNKNOWN_METHOD)
		return PFZ_DWARF_UNKNOWN_METHOD;
	if (section->inflation == PFZ_INFLATE_TOO_LARGE)
		return PFZ_DWARF_TOO_LARGE;
	return section->inflation == PFZ_INFLATE_DONE && !section->bytes.bad ? PFZ_DWARF_WHOLE
									     : PFZ_DWARF_DAMAGED;
}

static enum pfz_dwarf_gap load(const struct pfz_elf *elf, struct pfz_dwarf *dwarf)
{
	static const char *const names[PFZ_DEBUG_SECTION_COUNT] = {
		[PFZ_DEBUG_INFO] = ".debug_info",
		[PFZ_DEBUG_ABBREV] = ".debug_abbrev",
		[PFZ_DEBUG_STR] = ".debug_str",
		[PFZ_DEBUG_STR_OFFSETS] = ".debug_str_offsets",
		[PFZ_DEBUG_LINE_STR] = ".debug_line_str",
		[PFZ_DEBUG_ADDR] = ".debug_addr",
		[PFZ_DEBUG_RANGES] = ".debug_ranges",
		[PFZ_DEBUG_RNGLISTS] = ".debug_rnglists",
	};
	for (size_t i = 0; i < PFZ_DEBUG_SECTION_COUNT; i++) {
		struct pfz_section section = pfz_elf_section(elf, names[i]);
		if (gap_of(&section) != PFZ_DWARF_WHOLE)
			return gap_of(&section);
		dwarf->sections[i] = section.bytes;
	}
	return pfz_dwarf_read_units(dwarf) ? PFZ_DWARF_WHOLE : PFZ_DWARF_DAMAGED;
}

enum pfz_dwarf_gap pfz_dwarf_open(struct pfz_dwarf_file *file, struct pfz_locator *locator,
				  const struct pfz_elf *debug, bool with_lines)
{
	if (pfz_elf_find(debug, ".debug_sup"))
		return PFZ_DWARF_STANDARD_SUPPLEMENT;
	if (pfz_elf_find(debug, ".gnu_debugaltlink")) {
		file->supplement = pfz_locate_shared_dwarf(locator, debug);
		if (!file->supplement)
			file->supplement = find_beside(locator, debug);
		if (!file->supplement)
			return PFZ_DWARF_NO_SUPPLEMENT;
		enum pfz_dwarf_gap gap = load(file->supplement, &file->supplement_dwarf);
		if (gap != PFZ_DWARF_WHOLE)
			return gap;
		file->dwarf.supplement = &file->supplement_dwarf;
	}
	struct pfz_section lines = pfz_elf_section(with_lines ? debug : NULL, ".debug_line");
	return gap_of(&lines) != PFZ_DWARF_WHOLE ? gap_of(&lines) : load(debug, &file->dwarf);
}

void pfz_dwarf_close(struct pfz_dwarf_file *file)
{
	pfz_dwarf_fini(&file->dwarf);
	pfz_dwarf_fini(&file->supplement_dwarf);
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
