#include "symbols/kernel.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "symbols/symtab.h"

bool pfz_kernel_give(struct pfz_kernel *kernel, struct pfz_source *source, struct pfz_error *err)
{
	kernel->given = true;
	return pfz_source_unwrap(source, err) && pfz_kallsyms_read(&kernel->kallsyms, source, err);
}

static bool is_running(const struct pfz_kernel_facts *facts)
{
	uint8_t notes[4096];
	char ours[PFZ_BUILD_ID_TEXT] = "";
	AUTO_CLOSE int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	ssize_t len = fd < 0 ? -1 : read(fd, notes, sizeof(notes));
	if (len > 0)
		pfz_build_id_from_notes(ours, cursor_of(notes, (size_t)len, PFZ_HOST_IS_BIG));
	if (ours[0] && facts->build_id[0])
		return pfz_build_id_matches(facts->build_id, ours);
	struct utsname host;
	return facts->local && uname(&host) == 0 &&
	       (!facts->release[0] || strcmp(facts->release, host.release) == 0);
}

static uint64_t slide_to(const struct pfz_kallsyms *list, const struct pfz_kernel_facts *facts)
{
	uint64_t anchor = facts->anchor_is_stext ? list->stext : list->text;
	return facts->anchor && anchor ? anchor - facts->anchor : 0;
}

// Takes the list open as `fd` if it has addresses and, where `same_boot` asks for that, no slide.
static bool try_list(struct pfz_kernel *kernel, int fd, const struct pfz_kernel_facts *facts,
		     bool same_boot)
{
	if (fd < 0)
		return false;
	AUTO_SOURCE struct pfz_source source;
	AUTO(pfz_kallsyms_fini) struct pfz_kallsyms list = { 0 };
	struct pfz_error err;
	pfz_source_from_fd(&source, fd, "");
	source.owns_fd = true;
	if (!pfz_kallsyms_read(&list, &source, &err))
		return false;
	if (!list.code.all.len || (same_boot && slide_to(&list, facts)))
		return false;
	struct pfz_kallsyms old = kernel->kallsyms;
	kernel->kallsyms = list;
	list = old;
	return true;
}

static void open_vmlinux(struct pfz_kernel *kernel, struct pfz_locator *locator,
			 const struct pfz_kernel_facts *facts)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "/boot/vmlinux-%.200s",
		 strchr(facts->release, '/') ? "" : facts->release);
	pfz_binary_open(&kernel->vmlinux, locator,
			&(struct pfz_wanted){ .path = path, .build_id = facts->build_id }, NULL);
	const struct pfz_binary *found = &kernel->vmlinux;
	struct pfz_symtab symtab =
		pfz_symtab_open(found->debug ? found->debug : found->runtime, ".symtab");
	for (size_t i = 0; i < symtab.count; i++) {
		struct pfz_elf_symbol symbol = pfz_symtab_get(&symtab, i);
		if (strcmp(symbol.name, facts->anchor_is_stext ? "_stext" : "_text") == 0) {
			kernel->slide = symbol.value - facts->anchor;
			return;
		}
	}
	pfz_binary_close(&kernel->vmlinux);
}

void pfz_kernel_open(struct pfz_kernel *kernel, struct pfz_locator *locator,
		     const struct pfz_kernel_facts *facts)
{
	// With its addresses hidden, nothing tells which boot a recording is from, or how far KASLR
	// had moved the kernel. Only a list that the user vouches for can be used then.
	if (!kernel->given && facts->anchor) {
		// The cached copy is quicker to read, but may be from an earlier boot.
		struct stat status;
		bool cached = try_list(
			kernel, pfz_locate_cached(locator, facts->build_id, "kallsyms", &status),
			facts, false);
		if ((!cached || slide_to(&kernel->kallsyms, facts)) && is_running(facts))
			try_list(kernel, open("/proc/kallsyms", O_RDONLY | O_CLOEXEC), facts,
				 cached || !facts->build_id[0]);
	}
	kernel->slide = slide_to(&kernel->kallsyms, facts);
	if (!kernel->kallsyms.code.all.len && facts->anchor && facts->build_id[0])
		open_vmlinux(kernel, locator, facts);
}

void pfz_kernel_close(struct pfz_kernel *kernel)
{
	pfz_kallsyms_fini(&kernel->kallsyms);
	pfz_binary_close(&kernel->vmlinux);
}

bool pfz_kernel_has_names(const struct pfz_kernel *kernel)
{
	return kernel->kallsyms.code.all.len || kernel->vmlinux.functions.all.len;
}

const struct pfz_symbol *pfz_kernel_core_symbol(const struct pfz_kernel *kernel, uint64_t address)
{
	const struct pfz_symbols *table =
		kernel->kallsyms.code.all.len ? &kernel->kallsyms.code : &kernel->vmlinux.functions;
	const struct pfz_symbol *symbol = pfz_symbols_find(table, address + kernel->slide);
	return symbol && !symbol->group ? symbol : NULL;
}

const struct pfz_symbol *pfz_kernel_module_symbol(const struct pfz_kernel *kernel, uint64_t address)
{
	const struct pfz_symbol *symbol =
		kernel->slide ? NULL : pfz_symbols_find(&kernel->kallsyms.code, address);
	return symbol && symbol->group ? symbol : NULL;
}
