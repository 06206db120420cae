// The folders given by --debug-dir, searched by build-id: a build-id tree, a debuginfod cache, or
// any folder with files at any depth under any names.
#ifndef PFZ_SYMBOLS_DEBUG_DIRS_H
#define PFZ_SYMBOLS_DEBUG_DIRS_H

#include <pthread.h>

#include "base/arena.h"
#include "base/confined.h"
#include "symbols/elf_file.h"

struct pfz_listed_file {
	const char *path, *build_id;
};

struct pfz_debug_dirs {
	const char *const *folders; // ended by NULL
	struct pfz_trouble *trouble;
	pthread_mutex_t lock;
	bool listed;
	VEC(struct pfz_listed_file) files;
	struct pfz_arena strings;
};

enum pfz_purpose {
	PFZ_FOR_CODE,
	PFZ_FOR_NAMES
};

// Fails if a folder cannot be read. pfz_debug_dirs_fini() is safe either way.
bool pfz_debug_dirs_init(struct pfz_debug_dirs *dirs, const char *const *folders,
			 struct pfz_trouble *trouble, struct pfz_error *err);
void pfz_debug_dirs_fini(struct pfz_debug_dirs *dirs);
// The file with that build-id that serves `purpose` best, or NULL. Any thread may call it.
struct pfz_elf *pfz_debug_dirs_find(struct pfz_debug_dirs *dirs, const char *build_id,
				    enum pfz_purpose purpose);

// How much a file, or NULL, can tell of names: from 0 to PFZ_WORTH_ALL.
#define PFZ_WORTH_ALL 3
int pfz_debug_worth(const struct pfz_elf *elf);

// pfz_open_regular(), then pfz_elf_from_file().
struct pfz_elf *pfz_elf_open(int root, const char *path, struct pfz_trouble *trouble);

#endif
