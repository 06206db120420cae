#include "symbols/plt.h"

#include "base/map.h"
#include "symbols/symtab.h"

#define MAX_NAME 4096

struct plt {
	const struct pfz_elf *elf;
	const struct pfz_symbols *functions;
	struct pfz_symtab dynsym;
	VEC(const char *) targets; // one for each relocation, "" where it has no name
	struct pfz_map by_slot;	   // from a GOT address to an index in `targets`
};

static void plt_fini(struct plt *plt)
{
	free(plt->targets.at);
	pfz_map_fini(&plt->by_slot);
}

static bool read_relocations(struct plt *plt, const char *name)
{
	struct pfz_section section = pfz_elf_section(plt->elf, name);
	unsigned word = plt->elf->word;
	bool has_addend = section.header.sh_type == SHT_RELA;
	while (cursor_left(&section.bytes) >= (size_t)word * (has_addend ? 3 : 2)) {
		uint64_t slot = cursor_word(&section.bytes, word),
			 info = cursor_word(&section.bytes, word);
		uint64_t addend = has_addend ? cursor_word(&section.bytes, word) : 0;
		uint64_t index = info >> (word == 4 ? 8 : 32);
		const struct pfz_symbol *own =
			index ? NULL : pfz_symbols_find(plt->functions, addend);
		const char *target = own && own->address == addend
					     ? own->name
					     : pfz_symtab_get(&plt->dynsym, index).name;
		if (!pfz_map_put(&plt->by_slot, slot, (uint32_t)plt->targets.len) ||
		    !VEC_PUSH(&plt->targets, target))
			return false;
	}
	return true;
}

// A stub with no known target still gets a symbol, with no name: it tells the unwinder what it is.
static bool add_stub(struct pfz_symbols *stubs, uint64_t address, uint64_t size, const char *target)
{
	char name[MAX_NAME + sizeof("@plt")];
	size_t len = strnlen(target, MAX_NAME);
	len = len == MAX_NAME ? 0 : strcspn(target, "@");
	memcpy(name, target, len);
	memcpy(name + len, "@plt", sizeof("@plt"));
	if (!pfz_symbols_add_copy(stubs, address, size, name, len ? strlen(name) : 0))
		return false;
	stubs->all.at[stubs->all.len - 1].flags |= PFZ_SYMBOL_STUB;
	return true;
}

// Each x86 stub jumps through its GOT slot, and reading that jump holds for every linker's layout.
static const char *x86_target(const struct plt *plt, struct cursor code, uint64_t address,
			      uint64_t got)
{
	if (cursor_left(&code) >= 4 && memcmp(code.base, "\xf3\x0f\x1e", 3) == 0)
		cursor_take(&code, 4); // endbr
	uint8_t opcode = cursor_u8(&code);
	if (opcode == 0xf2) // bnd
		opcode = cursor_u8(&code);
	uint8_t mode = cursor_u8(&code);
	uint64_t slot = (uint64_t)(int64_t)(int32_t)cursor_u32(&code);
	if (code.bad || opcode != 0xff || (mode != 0x25 && mode != 0xa3))
		return "";
	if (plt->elf->header.e_machine == EM_X86_64)
		slot += address + code.pos;
	else
		slot = (uint32_t)(slot + (mode == 0xa3 ? got : 0));
	uint32_t index = pfz_map_get(&plt->by_slot, slot);
	return index == PFZ_NONE ? "" : plt->targets.at[index];
}

static bool load_x86(struct pfz_symbols *stubs, const struct plt *plt)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".iplt" };
	uint64_t got = pfz_elf_section(plt->elf, ".got.plt").header.sh_addr;
	if (!got)
		got = pfz_elf_section(plt->elf, ".got").header.sh_addr;
	for (size_t i = 0; i < PFZ_COUNT(names); i++) {
		struct pfz_section section = pfz_elf_section(plt->elf, names[i]);
		// A static program's stubs are 8 bytes each: a jump and a two-byte no-op.
		struct cursor padding = cursor_slice(section.bytes, 6, 2);
		size_t size = cursor_u16(&padding) == 0x9066 ? 8 : 16;
		while (cursor_left(&section.bytes) >= size) {
			uint64_t address = section.header.sh_addr + section.bytes.pos;
			if (!add_stub(stubs, address, size,
				      x86_target(plt, cursor_split(&section.bytes, size), address,
						 got)))
				return false;
		}
	}
	return true;
}

// Elsewhere stub i belongs to relocation i. A layout that does not add up gets no names.
static bool load_in_order(struct pfz_symbols *stubs, const struct plt *plt)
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
			if (!add_stub(stubs, section.sh_addr + header + j * entry, entry,
				      plt->targets.at[j]))
				return false;
		return true;
	}
	return !section.sh_size || add_stub(stubs, section.sh_addr, section.sh_size, "");
}

bool pfz_plt_load(struct pfz_symbols *stubs, const struct pfz_elf *elf,
		  const struct pfz_symbols *functions)
{
	AUTO(plt_fini)
	struct plt plt = { .elf = elf,
			   .functions = functions,
			   .dynsym = pfz_symtab_open(elf, ".dynsym") };
	if (!read_relocations(&plt, ".rela.plt") || !read_relocations(&plt, ".rel.plt"))
		return false;
	bool x86 = elf->header.e_machine == EM_X86_64 || elf->header.e_machine == EM_386;
	return x86 ? load_x86(stubs, &plt) : load_in_order(stubs, &plt);
}
