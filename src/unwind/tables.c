#include "unwind/tables.h"

// The program headers lead to the tables too, so a file with no section headers works.
static void open_eh_frame(struct pfz_cfi *cfi, const struct pfz_elf *elf)
{
	cfi->word = elf->word;
	const GElf_Phdr *header = pfz_elf_segment(elf, PT_GNU_EH_FRAME);
	if (header)
		cfi->address = pfz_cfi_use_header(cfi, pfz_elf_bytes_at(elf, header->p_vaddr),
						  header->p_vaddr);
	cfi->section = pfz_elf_bytes_at(elf, cfi->address);
	if (!cfi->search_table.len || !cfi->section.len) {
		struct pfz_section section = pfz_elf_section(elf, ".eh_frame");
		*cfi = (struct pfz_cfi){ .section = section.bytes,
					 .address = section.header.sh_addr,
					 .word = elf->word };
	}
	pfz_cfi_index(cfi);
}

static void open_exidx(struct pfz_exidx *exidx, const struct pfz_elf *elf)
{
	const GElf_Phdr *segment = pfz_elf_segment(elf, PT_ARM_EXIDX);
	struct pfz_section extra = pfz_elf_section(elf, ".ARM.extab");
	if (segment)
		*exidx = (struct pfz_exidx){
			.index = cursor_slice(elf->image, segment->p_offset, segment->p_filesz),
			.index_address = segment->p_vaddr,
			.extra = extra.bytes,
			.extra_address = extra.header.sh_addr,
		};
}

void pfz_unwind_tables_open(struct pfz_unwind_tables *tables, const struct pfz_binary *binary)
{
	*tables = (struct pfz_unwind_tables){ 0 };
	if (binary->runtime)
		open_eh_frame(&tables->eh_frame, binary->runtime);
	if (binary->runtime && binary->runtime->header.e_machine == EM_ARM)
		open_exidx(&tables->exidx, binary->runtime);
	const struct pfz_elf *holders[] = { binary->runtime, binary->debug, binary->mini };
	for (size_t i = 0; i < PFZ_COUNT(holders); i++) {
		struct cursor section = pfz_elf_section(holders[i], ".debug_frame").bytes;
		if (holders[i] && section.len) {
			tables->debug_frame = (struct pfz_cfi){ .section = section,
								.word = holders[i]->word,
								.is_debug_frame = true };
			pfz_cfi_index(&tables->debug_frame);
			return;
		}
	}
}

void pfz_unwind_tables_close(struct pfz_unwind_tables *tables)
{
	pfz_cfi_fini(&tables->eh_frame);
	pfz_cfi_fini(&tables->debug_frame);
}

bool pfz_unwind_row(const struct pfz_unwind_tables *tables, uint64_t address, struct pfz_row *row,
		    uint64_t *start)
{
	const struct pfz_cfi *sections[] = { &tables->eh_frame, &tables->debug_frame };
	*start = PFZ_START_UNKNOWN;
	for (size_t i = 0; i < PFZ_COUNT(sections); i++) {
		struct pfz_fde fde;
		if (!pfz_cfi_find(sections[i], address, &fde))
			continue;
		*start = fde.start;
		if (pfz_cfi_row(sections[i], &fde, address, row))
			return true;
	}
	return pfz_exidx_row(&tables->exidx, address, row, start);
}

bool pfz_unwind_jit_row(const struct pfz_arch *arch, const struct pfz_jit *jit,
			const struct pfz_jit_code *code, uint64_t address, struct pfz_row *row)
{
	if (!arch || !code || !code->eh_frame)
		return false;
	// The table is written as if it followed the code, at the next multiple of eight bytes.
	struct pfz_cfi cfi = { .section = cursor_of(code->eh_frame, code->eh_frame_size, jit->big),
			       .address =
				       code->start + ((code->end - code->start + 7) & ~(uint64_t)7),
			       .word = arch->word };
	struct pfz_fde fde;
	return pfz_cfi_scan(&cfi, address, &fde) && pfz_cfi_row(&cfi, &fde, address, row);
}
