#include "symbols/elf_file.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/source.h"

#define MAX_SEGMENTS 256
#define MAX_PACKED_FILE ((size_t)64 << 20)

struct inflated_section {
	size_t index;
	struct pfz_inflated bytes;
};

struct pfz_inflated_sections {
	VEC(struct inflated_section) all;
};

void pfz_build_id_text(char text[PFZ_BUILD_ID_TEXT], const uint8_t *bytes, size_t len)
{
	for (size_t i = 0; i < PFZ_MIN(len, PFZ_BUILD_ID_BYTES); i++) {
		*text++ = "0123456789abcdef"[bytes[i] >> 4];
		*text++ = "0123456789abcdef"[bytes[i] & 15];
	}
	*text = '\0';
}

struct cursor pfz_elf_note(struct cursor notes, const char *owner, uint32_t type)
{
	while (cursor_left(&notes) >= 12) {
		uint64_t name_len = cursor_u32(&notes), len = cursor_u32(&notes);
		bool wanted = cursor_u32(&notes) == type && name_len == strlen(owner) + 1;
		const uint8_t *name = cursor_take(&notes, (name_len + 3) & ~3ULL);
		struct cursor bytes = cursor_split(&notes, len);
		if (wanted && name && memcmp(name, owner, name_len) == 0)
			return bytes;
		cursor_take(&notes, -len & 3);
	}
	return cursor_of(NULL, 0, false);
}

void pfz_build_id_from_notes(char text[PFZ_BUILD_ID_TEXT], struct cursor notes)
{
	struct cursor bytes = pfz_elf_note(notes, "GNU", NT_GNU_BUILD_ID);
	if (bytes.len)
		pfz_build_id_text(text, bytes.base, bytes.len);
}

bool pfz_build_id_matches(const char *recorded, const char *actual)
{
	size_t have = strlen(recorded), want = strlen(actual), common = PFZ_MIN(have, want);
	if (!common || memcmp(recorded, actual, common) != 0)
		return false;
	const char *rest = (have > want ? recorded : actual) + common;
	return have == 40 && want > 40 ? true : rest[strspn(rest, "0")] == '\0';
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

// libelf reports a failed allocation as just another error.
static bool gave_up(void)
{
	pfz_require_no_enomem(errno);
	return false;
}

static bool read_segments(struct pfz_elf *elf)
{
	size_t count = 0;
	elf_getphdrnum(elf->handle, &count);
	elf->base = UINT64_MAX;
	for (size_t i = 0; i < PFZ_MIN(count, MAX_SEGMENTS); i++) {
		GElf_Phdr segment;
		if (!gelf_getphdr(elf->handle, (int)i, &segment))
			return gave_up();
		VEC_PUSH(&elf->segments, segment);
		if (segment.p_type == PT_LOAD)
			elf->base = PFZ_MIN(elf->base, segment.p_vaddr);
	}
	if (elf->base == UINT64_MAX)
		elf->base = 0;
	return true;
}

static void read_identity(struct pfz_elf *elf)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header))
			continue;
		if (header.sh_type == SHT_NOTE)
			pfz_build_id_from_notes(
				elf->build_id,
				cursor_slice(elf->image, header.sh_offset, header.sh_size));
		elf->debug_only |=
			header.sh_type == SHT_NOBITS && (header.sh_flags & SHF_EXECINSTR);
	}
	for (size_t i = 0; i < elf->segments.len && !elf->build_id[0]; i++) {
		const GElf_Phdr *segment = &elf->segments.at[i];
		if (segment->p_type == PT_NOTE)
			pfz_build_id_from_notes(
				elf->build_id,
				cursor_slice(elf->image, segment->p_offset, segment->p_filesz));
	}
}

static bool parse(struct pfz_elf *elf, void *image, size_t len)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, start_libelf);
	if (len < sizeof(Elf64_Ehdr) || memcmp(image, ELFMAG, SELFMAG) != 0)
		return false;
	errno = 0;
	elf->handle = elf_memory(image, len);
	if (!elf->handle || !gelf_getehdr(elf->handle, &elf->header))
		return gave_up();
	elf->word = elf->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	elf->image = cursor_of(image, len, elf->header.e_ident[EI_DATA] == ELFDATA2MSB);
	if (!read_segments(elf))
		return false;
	read_identity(elf);
	return true;
}

static struct pfz_elf *new_elf(struct pfz_trouble *trouble)
{
	struct pfz_elf *elf = pfz_array(1, sizeof(*elf));
	elf->trouble = trouble;
	elf->inflated = pfz_array(1, sizeof(*elf->inflated));
	return elf;
}

static void note_real_path(struct pfz_elf *elf, int fd)
{
	if (!pfz_elf_find(elf, ".gnu_debugaltlink"))
		return;
	char link[32];
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	elf->real_path = realpath(link, NULL);
	if (!elf->real_path)
		pfz_require_no_enomem(errno);
}

struct pfz_elf *pfz_elf_from_bytes(struct cursor bytes, struct pfz_trouble *trouble)
{
	AUTO_ELF struct pfz_elf *elf = new_elf(trouble);
	AUTO_SOURCE struct pfz_source source = { .fd = -1 };
	struct pfz_error err = { 0 };
	struct cursor head;
	pfz_source_from_memory(&source, bytes.base, bytes.len, "");
	if (!pfz_source_unwrap(&source, &err) || !pfz_source_peek(&source, SELFMAG, &head, &err) ||
	    head.len < SELFMAG || memcmp(head.base, ELFMAG, SELFMAG) != 0 ||
	    !pfz_source_read_all(&source, PFZ_MAX_INFLATED, &elf->owned, &err)) {
		if (err.code == PFZ_NOMEM)
			trouble->too_large = true;
		return NULL;
	}
	return parse(elf, elf->owned.data, elf->owned.len) ? TAKE(elf) : NULL;
}

struct pfz_elf *pfz_elf_from_file(int fd, uint64_t size, struct pfz_trouble *trouble)
{
	AUTO_ELF struct pfz_elf *elf = new_elf(trouble);
	if (size < SELFMAG)
		return NULL;
	if (!pfz_mapping_open(&elf->mapping, fd, size)) {
		if (errno == ENOMEM)
			trouble->too_large = true;
		return NULL;
	}
	struct cursor bytes = cursor_of(elf->mapping.data, elf->mapping.len, false);
	if (pfz_is_compressed(bytes) && size <= MAX_PACKED_FILE)
		return pfz_elf_from_bytes(bytes, trouble);
	if (!parse(elf, elf->mapping.data, elf->mapping.len))
		return NULL;
	note_real_path(elf, fd);
	return TAKE(elf);
}

void pfz_elf_free(struct pfz_elf *elf)
{
	if (!elf)
		return;
	if (pfz_mapping_shrank(&elf->mapping))
		elf->trouble->shrank = true;
	elf_end(elf->handle);
	pfz_mapping_close(&elf->mapping);
	pfz_buf_fini(&elf->owned);
	for (size_t i = 0; i < elf->inflated->all.len; i++)
		free(elf->inflated->all.at[i].bytes.data);
	free(elf->inflated->all.at);
	free(elf->inflated);
	free(elf->real_path);
	free(elf->segments.at);
	free(elf);
}

static struct cursor section_names(const struct pfz_elf *elf)
{
	size_t index;
	GElf_Shdr header;
	if (elf_getshdrstrndx(elf->handle, &index) != 0 ||
	    !gelf_getshdr(elf_getscn(elf->handle, index), &header))
		return cursor_of(NULL, 0, false);
	return cursor_slice(elf->image, header.sh_offset, header.sh_size);
}

static bool holds_at(struct cursor names, uint64_t offset, const char *text, size_t len)
{
	struct cursor found = cursor_slice(names, offset, len);
	return !found.bad && memcmp(found.base, text, len) == 0;
}

static bool is_zdebug(struct cursor names, const GElf_Shdr *header)
{
	return holds_at(names, header->sh_name, ".zdebug", strlen(".zdebug"));
}

size_t pfz_elf_find(const struct pfz_elf *elf, const char *name)
{
	if (!elf)
		return 0;
	struct cursor names = section_names(elf);
	size_t len = strlen(name);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
		GElf_Shdr header;
		if (gelf_getshdr(section, &header) &&
		    (holds_at(names, header.sh_name, name, len + 1) ||
		     (is_zdebug(names, &header) &&
		      holds_at(names, (uint64_t)header.sh_name + 2, name + 1, len))))
			return elf_ndxscn(section);
	}
	return 0;
}

static bool is_compressed(const struct pfz_elf *elf, const GElf_Shdr *header)
{
	return (header->sh_flags & SHF_COMPRESSED) || is_zdebug(section_names(elf), header);
}

static struct pfz_inflated inflate_once(const struct pfz_elf *elf, size_t index,
					const struct pfz_section *stored)
{
	for (size_t i = 0; i < elf->inflated->all.len; i++)
		if (elf->inflated->all.at[i].index == index)
			return elf->inflated->all.at[i].bytes;
	struct inflated_section section = { .index = index };
	section.bytes = stored->header.sh_flags & SHF_COMPRESSED
				? pfz_inflate_section(stored->bytes, elf->word)
				: pfz_inflate_zdebug(stored->bytes);
	VEC_PUSH(&elf->inflated->all, section);
	// The compressed bytes are not read again.
	if (!stored->bytes.bad)
		pfz_mapping_release(&elf->mapping, (size_t)stored->header.sh_offset,
				    (size_t)stored->header.sh_offset + stored->bytes.len);
	if (section.bytes.result == PFZ_INFLATE_NO_MEMORY)
		elf->trouble->too_large = true;
	return section.bytes;
}

struct pfz_section pfz_elf_section_at(const struct pfz_elf *elf, size_t index)
{
	struct pfz_section found = { .bytes = cursor_of(NULL, 0, false) };
	Elf_Scn *section = elf && index ? elf_getscn(elf->handle, index) : NULL;
	if (!section || !gelf_getshdr(section, &found.header) || found.header.sh_type == SHT_NOBITS)
		return found;
	found.bytes = cursor_slice(elf->image, found.header.sh_offset, found.header.sh_size);
	if (is_compressed(elf, &found.header)) {
		struct pfz_inflated whole = inflate_once(elf, index, &found);
		found.bytes = cursor_of(whole.data, whole.len, elf->image.big);
		found.inflation = whole.result;
	}
	return found;
}

struct pfz_section pfz_elf_section(const struct pfz_elf *elf, const char *name)
{
	return pfz_elf_section_at(elf, pfz_elf_find(elf, name));
}

bool pfz_elf_has(const struct pfz_elf *elf, const char *name)
{
	size_t index = pfz_elf_find(elf, name);
	GElf_Shdr header;
	return index && gelf_getshdr(elf_getscn(elf->handle, index), &header) &&
	       header.sh_type != SHT_NOBITS && header.sh_size;
}

const GElf_Phdr *pfz_elf_segment(const struct pfz_elf *elf, uint32_t type)
{
	for (size_t i = 0; elf && i < elf->segments.len; i++)
		if (elf->segments.at[i].p_type == type)
			return &elf->segments.at[i];
	return NULL;
}

struct cursor pfz_elf_bytes_at(const struct pfz_elf *elf, uint64_t address)
{
	for (size_t i = 0; elf && !elf->debug_only && i < elf->segments.len; i++) {
		const GElf_Phdr *segment = &elf->segments.at[i];
		uint64_t into = address - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && into < segment->p_filesz)
			return cursor_slice(elf->image, segment->p_offset + into,
					    segment->p_filesz - into);
	}
	return cursor_of(NULL, 0, false);
}
