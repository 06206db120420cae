#include "symbols/release.h"

#include <errno.h>
#include <fts.h>

#include "symbols/golang.h"
#include "symbols/inlines.h"
#include "symbols/symtab.h"

static void add(struct pfz_buf *names, const char *name, size_t len)
{
	if (!len)
		return;
	pfz_buf_add(names, name, len);
	pfz_buf_putc(names, '\0');
}

// What a file only imports is public too, and names its stubs.
static void add_symbols(struct pfz_buf *names, const struct pfz_elf *elf, const char *section)
{
	struct pfz_symtab symtab = pfz_symtab_open(elf, section);
	for (size_t i = 1; i < symtab.count; i++) {
		struct pfz_elf_symbol symbol = pfz_symtab_get(&symtab, i);
		unsigned type = GELF_ST_TYPE(symbol.info);
		if (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE)
			add(names, symbol.name, strlen(symbol.name));
	}
}

static void add_functions(struct pfz_buf *names, struct pfz_elf *elf, struct pfz_locator *locator)
{
	struct cursor packed = pfz_elf_section(elf, ".gnu_debugdata").bytes;
	AUTO_ELF struct pfz_elf *mini =
		packed.len ? pfz_elf_from_bytes(packed, &locator->trouble) : NULL;
	add_symbols(names, elf, ".symtab");
	add_symbols(names, elf, ".dynsym");
	add_symbols(names, mini, ".symtab");
	AUTO(pfz_symbols_fini) struct pfz_symbols go = { 0 };
	pfz_golang_load_file(&go, elf);
	for (size_t i = 0; i < go.all.len; i++)
		add(names, go.all.at[i].name, strlen(go.all.at[i].name));
	struct pfz_inlines *inlines = pfz_inlines_new(locator, elf, false);
	if (inlines)
		pfz_inlines_list(inlines, names);
	pfz_inlines_free(inlines);
}

// A file goes by its own name, by that of what it links to, and by that of the file that it is the
// debug file of.
static void add_file(struct pfz_buf *names, const char *path, struct pfz_locator *locator)
{
	AUTO_ELF struct pfz_elf *elf = pfz_elf_open(PFZ_NO_ROOT, path, &locator->trouble);
	if (!elf)
		return;
	const char *name = pfz_base_name(path),
		   *real = pfz_base_name(elf->real_path ? elf->real_path : "");
	add(names, name, strlen(name) - (pfz_ends_with(name, ".debug") ? strlen(".debug") : 0));
	add(names, real, strlen(real));
	add(names, elf->build_id, strlen(elf->build_id));
	add_functions(names, elf, locator);
}

static void close_walk(FTS **walk)
{
	if (*walk)
		fts_close(*walk);
}

bool pfz_release_names(const char *path, struct pfz_buf *names, struct pfz_error *err)
{
	const char *const paths[] = { path, NULL };
	AUTO(pfz_locator_fini) struct pfz_locator locator;
	if (!pfz_locator_init(&locator, NULL, paths, err))
		return false;
	AUTO(close_walk)
	FTS *walk = fts_open((char *const *)paths, FTS_LOGICAL | FTS_NOCHDIR, NULL);
	if (!walk)
		return pfz_fail_errno(err, errno, "cannot be listed");
	for (const FTSENT *entry; (entry = fts_read(walk));) {
		int number =
			entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ? entry->fts_errno
			: entry->fts_info == FTS_F && access(entry->fts_path, R_OK) != 0 ? errno
											 : 0;
		if (number)
			return pfz_fail_errno(err, number, "%s", entry->fts_path);
		if (entry->fts_info == FTS_F)
			add_file(names, entry->fts_path, &locator);
	}
	return pfz_trouble_check(&locator.trouble, err);
}
