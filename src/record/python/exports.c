#include "record/python/exports.h"

#include <elf.h>

#include "base/util.h"

#define MAX_SEGMENTS 24
#define MAX_DYNAMIC 128
#define MAX_CHAIN 64
#define MAX_IMAGES 4
#define VERSION_3_10 0x030a00f0

struct image {
	uint64_t bias, hashes, symbols, strings;
};

static void read_dynamic(const struct pfz_py_target *target, uint64_t address, struct image *image)
{
	Elf64_Dyn entries[MAX_DYNAMIC];
	ssize_t len = target->read(target->tid, address, entries, sizeof(entries));
	for (ssize_t i = 0; i < len / (ssize_t)sizeof(*entries) && entries[i].d_tag; i++) {
		// glibc relocates these addresses where they stand, and musl does not.
		uint64_t value = entries[i].d_un.d_ptr;
		value += value < image->bias ? image->bias : 0;
		if (entries[i].d_tag == DT_GNU_HASH)
			image->hashes = value;
		else if (entries[i].d_tag == DT_SYMTAB)
			image->symbols = value;
		else if (entries[i].d_tag == DT_STRTAB)
			image->strings = value;
	}
}

static struct image image_at(const struct pfz_py_target *target, uint64_t start)
{
	struct image image = { 0 };
	Elf64_Ehdr header;
	Elf64_Phdr segments[MAX_SEGMENTS];
	if (!pfz_py_read(target, start, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
		return image;
	size_t count = PFZ_MIN(header.e_phnum, MAX_SEGMENTS);
	if (!pfz_py_read(target, start + header.e_phoff, segments, count * sizeof(*segments)))
		return image;
	for (size_t i = 0; i < count; i++)
		if (segments[i].p_type == PT_LOAD && !segments[i].p_offset)
			image.bias = start - segments[i].p_vaddr;
	for (size_t i = 0; i < count; i++)
		if (segments[i].p_type == PT_DYNAMIC)
			read_dynamic(target, image.bias + segments[i].p_vaddr, &image);
	return image;
}

// The address of a symbol that the image defines, or 0.
static uint64_t look_up(const struct pfz_py_target *target, const struct image *image,
			const char *name)
{
	struct {
		uint32_t buckets, first_symbol, filter_words, shift;
	} table;
	uint32_t hash = 5381, index, link = 0;
	for (const char *at = name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;
	if (!image->hashes || !pfz_py_read(target, image->hashes, &table, sizeof(table)) ||
	    !table.buckets)
		return 0;
	uint64_t buckets = image->hashes + sizeof(table) + 8ULL * table.filter_words;
	uint64_t chains = buckets + 4ULL * table.buckets - 4ULL * table.first_symbol;
	if (!pfz_py_read(target, buckets + 4ULL * (hash % table.buckets), &index, 4) || !index)
		return 0;
	for (size_t step = 0; step < MAX_CHAIN && !(link & 1); step++, index++) {
		Elf64_Sym symbol;
		char text[32];
		if (!pfz_py_read(target, chains + 4ULL * index, &link, 4))
			return 0;
		if ((link | 1) == (hash | 1) &&
		    pfz_py_read(target, image->symbols + sizeof(symbol) * (uint64_t)index, &symbol,
				sizeof(symbol)) &&
		    pfz_py_read(target, image->strings + symbol.st_name, text, strlen(name) + 1) &&
		    memcmp(text, name, strlen(name) + 1) == 0 && symbol.st_shndx != SHN_UNDEF)
			return image->bias + symbol.st_value;
	}
	return 0;
}

// A program that uses a library's variable has the only live copy of it, so the first image wins.
static uint64_t find(const struct pfz_py_target *target, const struct image images[MAX_IMAGES],
		     const char *name)
{
	uint64_t address = 0;
	for (size_t i = 0; i < MAX_IMAGES && !address; i++)
		address = look_up(target, &images[i], name);
	return address;
}

enum pfz_py_presence pfz_py_recognise(struct pfz_py_target *target, const uint64_t *images,
				      size_t count)
{
	struct image all[MAX_IMAGES] = { 0 };
	for (size_t i = 0; i < PFZ_MIN(count, MAX_IMAGES); i++)
		all[i] = image_at(target, images[i]);
	target->code_type = find(target, all, "PyCode_Type");
	if (!target->code_type)
		return PFZ_PY_ABSENT;
	target->runtime = find(target, all, "_PyRuntime");
	target->string_type = find(target, all, "PyUnicode_Type");
	target->bytes_type = find(target, all, "PyBytes_Type");
	// Py_Version came with 3.11, and Py_NewRef with 3.10.
	uint64_t stated = find(target, all, "Py_Version");
	uint32_t version = stated ? (uint32_t)pfz_py_follow(target, stated)
			   : find(target, all, "Py_NewRef") ? VERSION_3_10
							    : 0;
	return target->runtime && pfz_py_choose_layout(target, version) ? PFZ_PY_KNOWN
									: PFZ_PY_UNKNOWN;
}
