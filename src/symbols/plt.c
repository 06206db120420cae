// Names for the stubs through which a file calls into other files: "memcpy@plt".
#include "base/map.h"
#include "symbols/symtab.h"

#define MAX_NAME 4096
#define MAX_STUB 32 // bytes

// What a stub leads to. Both names are "" where that is not known.
struct target {
	const char *name, *plain;
};

static const struct target no_target = { "", "" };

struct plt {
	const struct pfz_elf *elf;
	const struct pfz_symbols *functions;
	struct pfz_symtab dynsym;
	VEC(struct target) targets; // one for each relocation
	struct pfz_map by_slot;	    // from a GOT address to an index in `targets`
};

static void plt_fini(struct plt *plt)
{
	free(plt->targets.at);
	pfz_map_fini(&plt->by_slot);
}

// A relocation with no symbol is for one of the file's own IFUNCs, and gives its address.
static struct target target_of(const struct plt *plt, uint64_t index, uint64_t address)
{
	const struct pfz_symbol *own = index ? NULL : pfz_symbols_find(plt->functions, address);
	if (own && own->address == address) {
		const struct pfz_symbol *plain = pfz_symbols_plain(plt->functions, own);
		return (struct target){ own->name, (plain ? plain : own)->name };
	}
	const char *name = pfz_symtab_get(&plt->dynsym, index).name;
	return (struct target){ name, name };
}

static bool is_x86(const struct pfz_elf *elf)
{
	return elf->header.e_machine == EM_X86_64 || elf->header.e_machine == EM_386;
}

static bool fills_x86_slot(const struct pfz_elf *elf, uint64_t type)
{
	if (elf->header.e_machine == EM_386)
		return type == R_386_GLOB_DAT || type == R_386_JMP_SLOT || type == R_386_IRELATIVE;
	return type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT ||
	       type == R_X86_64_IRELATIVE;
}

// How many relocations at the start of .rela.dyn only add the load address. In a large library
// they are megabytes.
static uint64_t count_relative(const struct pfz_elf *elf)
{
	for (struct cursor in = pfz_elf_section(elf, ".dynamic").bytes;
	     cursor_left(&in) && !in.bad;) {
		uint64_t tag = cursor_word(&in, elf->word), value = cursor_word(&in, elf->word);
		if (tag == DT_RELACOUNT)
			return value;
	}
	return 0;
}

static void read_relocations(struct plt *plt, const char *name)
{
	struct pfz_section section = pfz_elf_section(plt->elf, name);
	unsigned word = plt->elf->word, type_bits = word == 4 ? 8 : 32;
	bool has_addend = section.header.sh_type == SHT_RELA, x86 = is_x86(plt->elf);
	if (strcmp(name, ".rela.dyn") == 0)
		cursor_take(&section.bytes,
			    PFZ_MIN(count_relative(plt->elf), section.bytes.len / (3 * word)) * 3 *
				    word);
	while (cursor_left(&section.bytes) >= (size_t)word * (has_addend ? 3 : 2)) {
		uint64_t slot = cursor_word(&section.bytes, word),
			 info = cursor_word(&section.bytes, word);
		uint64_t addend = has_addend ? cursor_word(&section.bytes, word) : 0;
		if (x86 && !fills_x86_slot(plt->elf, info & (((uint64_t)1 << type_bits) - 1)))
			continue;
		if (x86 && !has_addend) {
			struct cursor in_place = pfz_elf_bytes_at(plt->elf, slot);
			addend = cursor_word(&in_place, word);
		}
		pfz_map_put(&plt->by_slot, slot, (uint32_t)plt->targets.len);
		VEC_PUSH(&plt->targets, target_of(plt, info >> type_bits, addend));
	}
}

// Adds "NAME@plt" at the address of `stub`.
static void add_name(struct pfz_symbols *stubs, struct pfz_symbol stub, const char *target)
{
	char name[MAX_NAME + sizeof("@plt")];
	size_t len = strnlen(target, MAX_NAME);
	len = len == MAX_NAME ? 0 : strcspn(target, "@");
	memcpy(name, target, len);
	memcpy(name + len, "@plt", sizeof("@plt"));
	stub.name = pfz_arena_copy(&stubs->names, name, len ? strlen(name) : 0);
	pfz_symbols_add(stubs, stub);
}

// A stub with no known target still gets a symbol, with no name: it tells the unwinder what it is.
// Where the name that is shown depends on the symbol table, a weaker symbol has the plain one.
static void add_stub(struct pfz_symbols *stubs, const struct plt *plt, uint64_t address,
		     uint64_t size, struct target target)
{
	struct pfz_symbol shown = { .address = address,
				    .size = (uint32_t)PFZ_MIN(size, UINT32_MAX),
				    .flags = PFZ_SYMBOL_STUB | PFZ_SYMBOL_SIZED },
			  plain = shown;
	shown.flags |= PFZ_SYMBOL_STRONG;
	plain.flags |= PFZ_SYMBOL_EXPORTED;
	// mold gives its stubs symbols. lld may move an IFUNC's own symbol to its stub.
	const struct pfz_symbol *own = pfz_symbols_find(plt->functions, address);
	if (own && own->address == address && size <= MAX_STUB &&
	    (strstr(own->name, "$plt") || (!*target.name && (own->flags & PFZ_SYMBOL_EXPORTED))))
		shown.name = own->name;
	if (shown.name)
		pfz_symbols_add(stubs, shown);
	else
		add_name(stubs, shown, target.name);
	if (shown.name || target.plain != target.name)
		add_name(stubs, plain, target.plain);
}

static bool take_code(struct cursor *code, const char *bytes)
{
	struct cursor next = cursor_slice(*code, code->pos, strlen(bytes));
	return !next.bad && memcmp(next.base, bytes, next.len) == 0 && cursor_take(code, next.len);
}

// Each x86 stub jumps through its GOT slot, and reading that jump holds for every linker's layout.
// `got` is what %ebx holds in 32-bit code, or 0 where that is not known.
static struct target x86_target(const struct plt *plt, struct cursor code, uint64_t address,
				uint64_t got)
{
	bool wide = plt->elf->header.e_machine == EM_X86_64;
	if (take_code(&code, "\xf3\x0f\x1e")) // endbr
		cursor_take(&code, 1);
	if (wide && take_code(&code, "\x41\xbb")) // mold puts the stub's number in %r11d
		cursor_take(&code, 4);
	take_code(&code, "\xf2"); // bnd
	bool from_got = !wide && got && take_code(&code, "\xff\xa3");
	// A retpoline loads the slot into %r11 instead.
	if (!from_got && !take_code(&code, "\xff\x25") &&
	    !(wide && take_code(&code, "\x4c\x8b\x1d")))
		return no_target;
	uint64_t slot = (uint64_t)(int64_t)(int32_t)cursor_u32(&code);
	slot = wide ? slot + address + code.pos : (uint32_t)(slot + (from_got ? got : 0));
	uint32_t index = code.bad ? PFZ_NONE : pfz_map_get(&plt->by_slot, slot);
	return index == PFZ_NONE ? no_target : plt->targets.at[index];
}

// A stub that is never bound lazily needs only 8 bytes: a jump, and two of padding.
static size_t x86_stub_size(struct cursor code)
{
	bool jumps = take_code(&code, "\xff") && cursor_take(&code, 5);
	return jumps && (take_code(&code, "\x66\x90") || take_code(&code, "\xcc\xcc")) ? 8 : 16;
}

static void load_x86(struct pfz_symbols *stubs, struct plt *plt)
{
	static const char *const tables[] = { ".rela.dyn", ".rel.dyn", ".rela.iplt", ".rel.iplt" };
	static const char *const names[] = { ".plt", ".plt.sec", ".iplt", ".plt.got" };
	for (size_t i = 0; i < PFZ_COUNT(tables); i++)
		read_relocations(plt, tables[i]);
	uint64_t got = pfz_elf_section(plt->elf, ".got.plt").header.sh_addr;
	if (!got)
		got = pfz_elf_section(plt->elf, ".got").header.sh_addr;
	for (size_t i = 0; i < PFZ_COUNT(names); i++) {
		struct pfz_section section = pfz_elf_section(plt->elf, names[i]);
		size_t size = x86_stub_size(section.bytes);
		// Linkers differ in where %ebx points for the stubs of .plt.got.
		uint64_t base = strcmp(names[i], ".plt.got") == 0 ? 0 : got;
		while (cursor_left(&section.bytes) >= size) {
			uint64_t address = section.header.sh_addr + section.bytes.pos;
			struct cursor code = cursor_split(&section.bytes, size);
			add_stub(stubs, plt, address, size, x86_target(plt, code, address, base));
		}
	}
}

// Elsewhere stub i belongs to relocation i. A layout that does not add up gets no names.
static void load_in_order(struct pfz_symbols *stubs, const struct plt *plt)
{
	GElf_Shdr section = pfz_elf_section(plt->elf, ".plt").header;
	static const struct {
		uint16_t machine, header, entry;
	} layouts[] = {
		{ EM_AARCH64, 32, 16 }, { EM_AARCH64, 32, 24 }, { EM_AARCH64, 0, 16 },
		{ EM_ARM, 20, 12 },	{ EM_ARM, 20, 16 },	{ EM_ARM, 32, 16 },
		{ EM_ARM, 0, 12 },	{ EM_RISCV, 32, 16 },
	};
	for (size_t i = 0; i < PFZ_COUNT(layouts); i++) {
		uint64_t header = layouts[i].header, entry = layouts[i].entry;
		if (layouts[i].machine != plt->elf->header.e_machine ||
		    header + entry * plt->targets.len != section.sh_size)
			continue;
		for (size_t j = 0; j < plt->targets.len; j++)
			add_stub(stubs, plt, section.sh_addr + header + j * entry, entry,
				 plt->targets.at[j]);
		return;
	}
	if (section.sh_size)
		add_stub(stubs, plt, section.sh_addr, section.sh_size, no_target);
}

void pfz_plt_load(struct pfz_symbols *stubs, const struct pfz_elf *elf,
		  const struct pfz_symbols *functions)
{
	AUTO(plt_fini)
	struct plt plt = { .elf = elf,
			   .functions = functions,
			   .dynsym = pfz_symtab_open(elf, ".dynsym") };
	read_relocations(&plt, ".rela.plt");
	read_relocations(&plt, ".rel.plt");
	if (is_x86(elf))
		load_x86(stubs, &plt);
	else
		load_in_order(stubs, &plt);
}
