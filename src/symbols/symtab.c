#include "symbols/symtab.h"

#define VERSION_HIDDEN 0x8000
#define MAX_VERSIONED_NAME 256

struct pfz_symtab pfz_symtab_open(const struct pfz_elf *elf, const char *section)
{
	struct pfz_section entries = pfz_elf_section(elf, section);
	struct pfz_symtab symtab = {
		.entries = entries.bytes,
		.word = elf ? elf->word : 8,
		.strings = pfz_elf_section_at(elf, entries.header.sh_link).bytes
	};
	// With a NUL at the end of the strings, no name needs to be read to be trusted.
	if (symtab.strings.len && symtab.strings.base[symtab.strings.len - 1] == '\0')
		symtab.count = entries.bytes.len /
			       (symtab.word == 4 ? sizeof(Elf32_Sym) : sizeof(Elf64_Sym));
	return symtab;
}

struct pfz_elf_symbol pfz_symtab_get(const struct pfz_symtab *symtab, uint64_t index)
{
	struct pfz_elf_symbol symbol = { .name = "" };
	if (index >= symtab->count)
		return symbol;
	struct cursor in = symtab->entries;
	cursor_seek(&in, index * (symtab->word == 4 ? sizeof(Elf32_Sym) : sizeof(Elf64_Sym)));
	uint32_t name = cursor_u32(&in);
	if (symtab->word == 4) {
		symbol.value = cursor_u32(&in);
		symbol.size = cursor_u32(&in);
	}
	symbol.info = cursor_u8(&in);
	symbol.other = cursor_u8(&in);
	symbol.section = cursor_u16(&in);
	if (symtab->word == 8) {
		symbol.value = cursor_u64(&in);
		symbol.size = cursor_u64(&in);
	}
	if (name && name < symtab->strings.len)
		symbol.name = (const char *)symtab->strings.base + name;
	else
		symbol.section = SHN_UNDEF;
	return symbol;
}

static bool names_code(const struct pfz_elf_symbol *symbol)
{
	unsigned type = GELF_ST_TYPE(symbol->info), visibility = GELF_ST_VISIBILITY(symbol->other);
	if (symbol->section == SHN_UNDEF || symbol->section >= SHN_LORESERVE)
		return false;
	if (type != STT_NOTYPE)
		return type == STT_FUNC || type == STT_GNU_IFUNC;
	// "$a", "$d", "$t" and "$x" mark kinds of content on ARM and RISC-V.
	return visibility != STV_HIDDEN && visibility != STV_INTERNAL && symbol->name[0] != '$';
}

// .dynsym has its versions in a table. .symtab has them in its names, with "@@" for the current.
static unsigned export_flags(const struct pfz_elf_symbol *symbol, bool dynamic,
			     struct cursor version)
{
	unsigned visibility = GELF_ST_VISIBILITY(symbol->other);
	if (GELF_ST_BIND(symbol->info) == STB_LOCAL || visibility == STV_HIDDEN ||
	    visibility == STV_INTERNAL)
		return 0;
	const char *mark =
		dynamic ? NULL
			: memchr(symbol->name, '@', strnlen(symbol->name, MAX_VERSIONED_NAME));
	bool obsolete = mark ? mark[1] != '@' : cursor_u16(&version) & VERSION_HIDDEN;
	return PFZ_SYMBOL_EXPORTED | (dynamic ? PFZ_SYMBOL_DYNAMIC : 0) |
	       (obsolete ? 0 : PFZ_SYMBOL_CURRENT);
}

void pfz_symtab_load(struct pfz_symbols *table, const struct pfz_elf *elf, const char *section)
{
	struct pfz_symtab symtab = pfz_symtab_open(elf, section);
	if (!symtab.count)
		return;
	VEC_RESERVE(&table->all, table->all.len + symtab.count);
	size_t only = elf->header.e_type == ET_REL ? pfz_elf_find(elf, ".text") : 0, cached = 0;
	bool dynamic = strcmp(section, ".dynsym") == 0;
	struct cursor versions = pfz_elf_section(dynamic ? elf : NULL, ".gnu.version").bytes;
	GElf_Shdr home = { 0 };
	for (size_t i = 1; i < symtab.count; i++) {
		struct pfz_elf_symbol entry = pfz_symtab_get(&symtab, i);
		if (!names_code(&entry) || (elf->header.e_type == ET_REL && entry.section != only))
			continue;
		if (entry.section != cached &&
		    !gelf_getshdr(elf_getscn(elf->handle, entry.section), &home))
			home = (GElf_Shdr){ 0 };
		cached = entry.section;
		if (elf->header.e_machine == EM_ARM)
			entry.value &= ~1ULL; // bit 0 marks Thumb code
		uint64_t into = entry.value - home.sh_addr;
		if (!(home.sh_flags & SHF_EXECINSTR) || into >= home.sh_size)
			continue;
		unsigned binding = GELF_ST_BIND(entry.info);
		table->all.at[table->all.len++] = (struct pfz_symbol){
			.address = entry.value,
			.name = entry.name,
			.size = (uint32_t)PFZ_MIN(entry.size ? entry.size : home.sh_size - into,
						  UINT32_MAX),
			.flags = (uint16_t)((entry.size ? PFZ_SYMBOL_SIZED : 0) |
					    (binding != STB_WEAK ? PFZ_SYMBOL_STRONG : 0) |
					    (binding == STB_GLOBAL ? PFZ_SYMBOL_GLOBAL : 0) |
					    export_flags(&entry, dynamic,
							 cursor_slice(versions, 2 * i, 2))),
		};
	}
}
