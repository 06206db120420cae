#include "symbols/debug_dirs.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>

bool pfz_debug_dirs_init(struct pfz_debug_dirs *dirs, const char *const *folders,
			 struct pfz_trouble *trouble, struct pfz_error *err)
{
	static const char *const none[] = { NULL };
	*dirs = (struct pfz_debug_dirs){ .folders = folders ? folders : none,
					 .trouble = trouble,
					 .lock = PTHREAD_MUTEX_INITIALIZER };
	for (const char *const *folder = dirs->folders; *folder; folder++)
		if (access(*folder, R_OK) != 0)
			return pfz_fail_errno(err, errno, "--debug-dir %s", *folder);
	return true;
}

void pfz_debug_dirs_fini(struct pfz_debug_dirs *dirs)
{
	free(dirs->files.at);
	pfz_arena_fini(&dirs->strings);
}

int pfz_debug_worth(const struct pfz_elf *elf)
{
	return (pfz_elf_has(elf, ".symtab") ? 2 : 0) + (pfz_elf_has(elf, ".debug_info") ? 1 : 0);
}

struct pfz_elf *pfz_elf_open(int root, const char *path, struct pfz_trouble *trouble)
{
	struct stat status;
	AUTO_CLOSE int fd = pfz_open_regular(root, path, true, &status);
	if (fd < 0)
		pfz_note_open_error(trouble, errno);
	return fd < 0 ? NULL : pfz_elf_from_file(fd, (uint64_t)status.st_size, trouble);
}

static void list_file(struct pfz_debug_dirs *dirs, const char *path)
{
	AUTO_ELF struct pfz_elf *elf = pfz_elf_open(PFZ_NO_ROOT, path, dirs->trouble);
	if (!elf || !elf->build_id[0])
		return;
	struct pfz_listed_file file = { pfz_arena_copy(&dirs->strings, path, strlen(path)),
					pfz_arena_copy(&dirs->strings, elf->build_id,
						       strlen(elf->build_id)) };
	VEC_PUSH(&dirs->files, file);
}

static int compare_names(const FTSENT **left, const FTSENT **right)
{
	return strcmp((*left)->fts_name, (*right)->fts_name);
}

static void list_files(struct pfz_debug_dirs *dirs)
{
	// A logical walk follows links, as a folder of links to builds needs, and it detects loops.
	FTS *walk =
		fts_open((char *const *)dirs->folders, FTS_LOGICAL | FTS_NOCHDIR, compare_names);
	if (!walk) {
		pfz_require_no_enomem(errno);
		return;
	}
	for (const FTSENT *entry; (errno = 0, entry = fts_read(walk));)
		if (entry->fts_info == FTS_F)
			list_file(dirs, entry->fts_path);
	pfz_require_no_enomem(errno);
	fts_close(walk);
}

struct search {
	const char *build_id;
	enum pfz_purpose purpose;
	struct pfz_elf *best;
	int worth;
};

static void try_file(struct pfz_debug_dirs *dirs, struct search *search, const char *path)
{
	AUTO_ELF struct pfz_elf *elf = pfz_elf_open(PFZ_NO_ROOT, path, dirs->trouble);
	if (!elf || !pfz_build_id_matches(search->build_id, elf->build_id))
		return;
	int worth = search->purpose == PFZ_FOR_NAMES ? pfz_debug_worth(elf)
		    : elf->debug_only		     ? -1
						     : PFZ_WORTH_ALL;
	if (worth <= search->worth)
		return;
	pfz_elf_free(search->best);
	search->best = TAKE(elf);
	search->worth = worth;
}

struct pfz_elf *pfz_debug_dirs_find(struct pfz_debug_dirs *dirs, const char *build_id,
				    enum pfz_purpose purpose)
{
	static const char *const layouts[] = { "%s/.build-id/%.2s/%s.debug", "%s/.build-id/%.2s/%s",
					       "%s/%.2s/%s.debug", "%s/%.2s%s/debuginfo",
					       "%s/%.2s%s/executable" };
	struct search search = { .build_id = build_id, .purpose = purpose, .worth = -1 };
	if (!dirs->folders[0] || strlen(build_id) < 4)
		return NULL;
	for (const char *const *folder = dirs->folders; *folder; folder++) {
		for (size_t i = 0; i < PFZ_COUNT(layouts) && search.worth < PFZ_WORTH_ALL; i++) {
			char path[PATH_MAX];
			if (snprintf(path, sizeof(path), layouts[i], *folder, build_id,
				     build_id + 2) < (int)sizeof(path))
				try_file(dirs, &search, path);
		}
	}
	if (search.worth == PFZ_WORTH_ALL)
		return search.best;
	pthread_mutex_lock(&dirs->lock);
	if (!dirs->listed)
		list_files(dirs);
	dirs->listed = true;
	pthread_mutex_unlock(&dirs->lock);
	for (size_t i = 0; i < dirs->files.len && search.worth < PFZ_WORTH_ALL; i++)
		if (pfz_build_id_matches(build_id, dirs->files.at[i].build_id))
			try_file(dirs, &search, dirs->files.at[i].path);
	return search.best;
}
