// Finding the file that was mapped, and its debug file. No name is better than a wrong one, so a
// file is used only if it proves to be the same. Nothing here makes a connection. Any thread may
// call it.
#ifndef PFZ_SYMBOLS_LOCATE_H
#define PFZ_SYMBOLS_LOCATE_H

#include "symbols/containers.h"
#include "symbols/debug_dirs.h"
#include "symbols/same_file.h"

struct pfz_locator {
	int symfs;	      // an open folder, or PFZ_NO_ROOT
	struct pfz_buf cache; // perf's build-id cache
	struct pfz_debug_dirs debug_dirs;
	struct pfz_containers containers;
	struct pfz_trouble trouble;
};

// What the search for a mapped file showed.
struct pfz_located {
	bool replaced;	     // it was not found, and another build stands at its path
	bool wrongly_listed; // the build-id that the recording lists may be that other build's
	bool unverified;     // it was found, but nothing shows that it is unchanged
	bool own_file;	     // it was identified by more than its path or listed build-id
	bool not_elf;
	int error; // why a file that is there could not be opened, or 0
};

// `symfs` and `debug_dirs` may be NULL. pfz_locator_fini() is safe either way.
bool pfz_locator_init(struct pfz_locator *locator, const char *symfs, const char *const *debug_dirs,
		      struct pfz_error *err);
void pfz_locator_fini(struct pfz_locator *locator);

// The file that was mapped, or NULL.
struct pfz_elf *pfz_locate_binary(struct pfz_locator *locator, const struct pfz_wanted *wanted,
				  struct pfz_located *search);
// A file with the symbols or DWARF that `binary`, which may be NULL, lacks; or NULL.
struct pfz_elf *pfz_locate_debug(struct pfz_locator *locator, const struct pfz_wanted *wanted,
				 const struct pfz_elf *binary);
// The DWARF that dwz moved out of `debug` into a file that several share; or NULL.
struct pfz_elf *pfz_locate_shared_dwarf(struct pfz_locator *locator, const struct pfz_elf *debug);
// Opens the file `kind` of a build in perf's cache, as pfz_open_regular() does.
int pfz_locate_cached(struct pfz_locator *locator, const char *build_id, const char *kind,
		      struct stat *status);
// vdso.c. The vDSO's image, where perf's cache has none by build-id. It is this process's own, if
// that is the same build or of the same kernel release. Otherwise it is the only one under --symfs
// that was built for that version, or NULL. `machine` is as in an ELF header, or 0.
struct pfz_elf *pfz_locate_vdso(struct pfz_locator *locator, const struct pfz_wanted *wanted,
				const char *release, uint16_t machine);

#endif
