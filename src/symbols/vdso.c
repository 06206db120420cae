// The image of the vDSO, which has no file, and for which many recordings give no build-id.
#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "symbols/locate.h"

#define NOTE_LINUX_VERSION 0

static struct pfz_elf *own_image(struct pfz_trouble *trouble)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the auxiliary vector holds the address
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return NULL;
	// The section headers come last in the image.
	size_t len = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return pfz_elf_from_bytes(cursor_of(header, len, false), trouble);
}

// As LINUX_VERSION_CODE: a byte for each of the three numbers.
static uint32_t version_of_release(const char *release)
{
	uint32_t version = 0;
	for (int i = 0; i < 3; i++) {
		char *end;
		unsigned long number = strtoul(release, &end, 10);
		version = version << 8 | (uint32_t)PFZ_MIN(number, 255);
		release = *end == '.' ? end + 1 : "";
	}
	return version;
}

struct search {
	struct pfz_locator *locator;
	uint32_t version;
	uint16_t machine;
	unsigned matches;
	struct pfz_elf *found;
};

static void consider(struct search *search, const char *build_id)
{
	struct stat status;
	AUTO_CLOSE int fd = pfz_locate_cached(search->locator, build_id, "vdso", &status);
	AUTO_ELF struct pfz_elf *elf =
		fd < 0 ? NULL
		       : pfz_elf_from_file(fd, (uint64_t)status.st_size, &search->locator->trouble);
	struct cursor note =
		pfz_elf_note(pfz_elf_section(elf, ".note").bytes, "Linux", NOTE_LINUX_VERSION);
	if (elf && elf->header.e_machine == search->machine &&
	    cursor_u32(&note) == search->version && !search->matches++)
		search->found = TAKE(elf);
}

static void search_cache(struct search *search)
{
	for (unsigned first = 0; first < 256; first++) {
		char path[PFZ_BUILD_ID_TEXT];
		snprintf(path, sizeof(path), ".debug/.build-id/%02x", first);
		int fd = openat(search->locator->symfs, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (fd < 0)
			continue;
		DIR *folder = pfz_require_memory(fdopendir(fd));
		// cppcheck-suppress readdirCalled ; no other thread has this stream
		for (const struct dirent *entry; (entry = readdir(folder));) {
			snprintf(path, sizeof(path), "%02x%.38s", first, entry->d_name);
			if (entry->d_name[0] != '.')
				consider(search, path);
		}
		closedir(folder);
	}
}

struct pfz_elf *pfz_locate_vdso(struct pfz_locator *locator, const struct pfz_wanted *wanted,
				const char *release, uint16_t machine)
{
	struct utsname host;
	AUTO_ELF struct pfz_elf *own = own_image(&locator->trouble);
	if (wanted->build_id[0])
		return own && pfz_build_id_matches(wanted->build_id, own->build_id) ? TAKE(own)
										    : NULL;
	if (own &&
	    (machine ? own->header.e_machine == machine : strcmp(wanted->path, "[vdso]") == 0) &&
	    uname(&host) == 0 && (*release ? strcmp(release, host.release) == 0 : wanted->local))
		return TAKE(own);
	struct search search = { .locator = locator,
				 .version = version_of_release(release),
				 .machine = machine };
	if (locator->symfs != PFZ_NO_ROOT && search.version)
		search_cache(&search);
	AUTO_ELF struct pfz_elf *found = search.found;
	return search.matches == 1 ? TAKE(found) : NULL;
}
