#include "symbols/locate.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <zlib.h>

#define SYSTEM_DEBUG "/usr/lib/debug"

bool pfz_locator_init(struct pfz_locator *locator, const char *symfs, const char *const *debug_dirs,
		      struct pfz_error *err)
{
	*locator = (struct pfz_locator){ .symfs = PFZ_NO_ROOT };
	if (!pfz_debug_dirs_init(&locator->debug_dirs, debug_dirs, &locator->trouble, err))
		return false;
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	if (symfs) {
		locator->symfs = open(symfs, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (locator->symfs < 0)
			return pfz_fail_errno(err, errno, "--symfs %s", symfs);
		pfz_buf_puts(&locator->cache, "/.debug");
	} else if (chosen && *chosen) {
		pfz_buf_puts(&locator->cache, chosen);
	} else if (home && *home) {
		pfz_buf_printf(&locator->cache, "%s/.debug", home);
	}
	return true;
}

void pfz_locator_fini(struct pfz_locator *locator)
{
	pfz_drop_fd(&locator->symfs);
	pfz_containers_fini(&locator->containers);
	pfz_buf_fini(&locator->cache);
	pfz_debug_dirs_fini(&locator->debug_dirs);
}

static int open_file(struct pfz_locator *locator, int root, const char *path, struct stat *status)
{
	int fd = pfz_open_regular(root, path, true, status);
	if (fd < 0)
		pfz_note_open_error(&locator->trouble, errno);
	return fd;
}

int pfz_locate_cached(struct pfz_locator *locator, const char *build_id, const char *kind,
		      struct stat *status)
{
	char path[PATH_MAX];
	if (!locator->cache.len || strlen(build_id) < 4 ||
	    snprintf(path, sizeof(path), "%s/.build-id/%.2s/%.38s/%s", locator->cache.data,
		     build_id, build_id + 2, kind) >= (int)sizeof(path))
		return -1;
	return open_file(locator, locator->symfs, path, status);
}

static struct pfz_elf *from_cache(struct pfz_locator *locator, const char *build_id,
				  const char *kind)
{
	struct stat status;
	AUTO_CLOSE int fd = pfz_locate_cached(locator, build_id, kind, &status);
	AUTO_ELF struct pfz_elf *elf =
		fd < 0 ? NULL : pfz_elf_from_file(fd, (uint64_t)status.st_size, &locator->trouble);
	return elf && pfz_build_id_matches(build_id, elf->build_id) ? TAKE(elf) : NULL;
}

static enum pfz_file_match judge(const struct pfz_locator *locator, int fd,
				 const struct stat *status, const struct pfz_elf *elf,
				 const struct pfz_wanted *wanted)
{
	if (wanted->build_id[0])
		return pfz_build_id_matches(wanted->build_id, elf->build_id) ? PFZ_SAME_FILE
									     : PFZ_OTHER_FILE;
	// Whoever gives --symfs vouches for the files that nothing else can identify.
	if (locator->symfs != PFZ_NO_ROOT)
		return wanted->deleted ? PFZ_OTHER_FILE : PFZ_SAME_FILE;
	return pfz_match_file(fd, status, wanted);
}

static bool is_absence(int error)
{
	return error == ENOENT || error == ENOTDIR || error == EINVAL || error == ELOOP ||
	       error == ENAMETOOLONG;
}

static struct pfz_elf *try_binary(struct pfz_locator *locator, int root, const char *path,
				  const struct pfz_wanted *wanted, struct pfz_located *search)
{
	struct stat status;
	AUTO_CLOSE int fd = open_file(locator, root, path, &status);
	if (fd < 0) {
		search->error = is_absence(errno) ? search->error : errno;
		return NULL;
	}
	AUTO_ELF struct pfz_elf *elf =
		pfz_elf_from_file(fd, (uint64_t)status.st_size, &locator->trouble);
	search->not_elf = !elf && !wanted->build_id[0];
	if (!elf)
		return NULL;
	enum pfz_file_match identity = judge(locator, fd, &status, elf, wanted);
	if (identity == PFZ_SAME_FILE && locator->symfs == PFZ_NO_ROOT &&
	    pfz_listed_too_late(fd, &status, wanted)) {
		search->wrongly_listed = true;
		identity = PFZ_OTHER_FILE;
	}
	search->replaced |= identity == PFZ_OTHER_FILE;
	if (identity == PFZ_OTHER_FILE || elf->debug_only)
		return NULL;
	search->unverified = identity == PFZ_UNVERIFIED_FILE;
	search->own_file = (wanted->local && locator->symfs == PFZ_NO_ROOT) ||
			   pfz_match_file(fd, &status, wanted) != PFZ_OTHER_FILE;
	return TAKE(elf);
}

static struct pfz_elf *from_process(struct pfz_locator *locator, const struct pfz_wanted *wanted,
				    struct pfz_located *search)
{
	if (!wanted->pid || locator->symfs != PFZ_NO_ROOT)
		return NULL;
	AUTO_CLOSE int root = pfz_containers_open(&locator->containers, wanted->pid);
	struct pfz_elf *elf =
		root < 0 ? NULL : try_binary(locator, root, wanted->path, wanted, search);
	if (elf || !(wanted->build_id[0] || wanted->inode))
		return elf;
	// A program that was upgraded while it runs can still be read here.
	char path[48];
	snprintf(path, sizeof(path), "/proc/%u/exe", wanted->pid);
	struct pfz_wanted exactly = *wanted;
	exactly.deleted = true;
	struct pfz_located running = { 0 };
	elf = try_binary(locator, PFZ_NO_ROOT, path, &exactly, &running);
	search->own_file = running.own_file;
	return elf;
}

// The listed build-id may be wrong, so accept only a file with the recorded inode. If the same
// build was merely installed again, perf's cache has that file, because perf adds hard links to it.
static struct pfz_elf *by_inode(struct pfz_locator *locator, const struct pfz_wanted *wanted,
				struct pfz_located *search)
{
	struct pfz_wanted exactly = *wanted;
	exactly.build_id = "";
	exactly.listed = false;
	exactly.deleted = true;
	struct stat status;
	AUTO_CLOSE int fd = pfz_locate_cached(locator, wanted->build_id, "elf", &status);
	bool ran = fd >= 0 && status.st_ino == wanted->inode &&
		   !pfz_listed_too_late(fd, &status, wanted);
	struct pfz_elf *elf = ran ? from_cache(locator, wanted->build_id, "elf") : NULL;
	elf = elf ? elf : from_process(locator, &exactly, search);
	search->own_file = elf;
	return elf;
}

struct pfz_elf *pfz_locate_binary(struct pfz_locator *locator, const struct pfz_wanted *wanted,
				  struct pfz_located *search)
{
	const char *id = wanted->build_id;
	bool is_file = wanted->path[0] && wanted->path[0] != '[';
	struct pfz_elf *elf = NULL;
	*search = (struct pfz_located){ 0 };
	if (is_file)
		elf = try_binary(locator, locator->symfs, wanted->path, wanted, search);
	if (!elf && !search->wrongly_listed)
		elf = from_cache(locator, id, is_file ? "elf" : "vdso");
	if (!elf && !search->wrongly_listed && is_file)
		elf = from_process(locator, wanted, search);
	if (!elf)
		elf = search->wrongly_listed
			      ? by_inode(locator, wanted, search)
			      : pfz_debug_dirs_find(&locator->debug_dirs, id, PFZ_FOR_CODE);
	search->wrongly_listed &= !elf;
	search->replaced =
		!elf && (wanted->deleted ||
			 (search->replaced && (wanted->local || locator->symfs != PFZ_NO_ROOT)));
	return elf;
}

struct debug_search {
	struct pfz_locator *locator;
	const char *build_id;
	uint32_t crc; // of the whole debug file, for a binary with no build-id
	int root;
	int worth; // of the best file so far, or of the binary
	struct pfz_elf *best;
};

static bool is_over(const struct debug_search *search)
{
	return search->worth == PFZ_WORTH_ALL;
}

static void consider(struct debug_search *search, struct pfz_elf *found)
{
	AUTO_ELF struct pfz_elf *elf = found;
	if (!elf || pfz_debug_worth(elf) <= search->worth)
		return;
	if (search->build_id[0] ? !pfz_build_id_matches(search->build_id, elf->build_id)
				: crc32_z(0, elf->image.base, elf->image.len) != search->crc)
		return;
	pfz_elf_free(search->best);
	search->worth = pfz_debug_worth(elf);
	search->best = TAKE(elf);
}

PFZ_PRINTF(2, 3) static void try_debug(struct debug_search *search, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;
	va_start(args, fmt);
	int len = vsnprintf(path, sizeof(path), fmt, args);
	va_end(args);
	if (!is_over(search) && len < (int)sizeof(path))
		consider(search, pfz_elf_open(search->root, path, &search->locator->trouble));
}

static void try_standard_paths(struct debug_search *search, const char *path, const char *link)
{
	const char *id = search->build_id;
	int folder = (int)(pfz_base_name(path) - path);
	if (strlen(id) > 2)
		try_debug(search, SYSTEM_DEBUG "/.build-id/%.2s/%s.debug", id, id + 2);
	if (*link) {
		try_debug(search, "%.*s%s", folder, path, link);
		try_debug(search, "%.*s.debug/%s", folder, path, link);
		try_debug(search, SYSTEM_DEBUG "%.*s%s", folder, path, link);
	}
	if (*id && *path == '/') {
		try_debug(search, SYSTEM_DEBUG "%s.debug", path);
		try_debug(search, SYSTEM_DEBUG "%s", path);
		try_debug(search, "%.*s.debug/%s", folder, path, path + folder);
	}
}

struct pfz_elf *pfz_locate_debug(struct pfz_locator *locator, const struct pfz_wanted *wanted,
				 const struct pfz_elf *binary)
{
	struct debug_search search = { .locator = locator,
				       .root = locator->symfs,
				       .build_id = binary ? binary->build_id : wanted->build_id,
				       .worth = pfz_debug_worth(binary) };
	struct cursor debuglink = pfz_elf_section(binary, ".gnu_debuglink").bytes;
	const char *link = cursor_string(&debuglink);
	cursor_take(&debuglink, -debuglink.pos & 3);
	search.crc = cursor_u32(&debuglink);
	if (debuglink.bad || strchr(link, '/'))
		link = "";

	try_standard_paths(&search, wanted->path, link);
	static const char *const kinds[] = { "debug", "elf" };
	for (size_t i = 0; i < PFZ_COUNT(kinds) && !is_over(&search); i++)
		consider(&search, from_cache(locator, search.build_id, kinds[i]));
	if (!is_over(&search))
		consider(&search,
			 pfz_debug_dirs_find(&locator->debug_dirs, search.build_id, PFZ_FOR_NAMES));
	search.root = PFZ_NO_ROOT;
	for (const char *const *folder = locator->debug_dirs.folders; *link && *folder; folder++)
		try_debug(&search, "%s/%s", *folder, link);
	if (!is_over(&search) && wanted->pid && locator->symfs == PFZ_NO_ROOT) {
		AUTO_CLOSE int root = search.root =
			pfz_containers_open(&locator->containers, wanted->pid);
		if (root >= 0)
			try_standard_paths(&search, wanted->path, link);
	}
	return search.best;
}

struct pfz_elf *pfz_locate_shared_dwarf(struct pfz_locator *locator, const struct pfz_elf *debug)
{
	struct cursor link = pfz_elf_section(debug, ".gnu_debugaltlink").bytes;
	const char *path = cursor_string(&link), *in_dwz = strstr(path, "/.dwz/");
	char id[PFZ_BUILD_ID_TEXT];
	pfz_build_id_text(id, link.base + link.pos, cursor_left(&link));
	if (!id[0])
		return NULL;
	struct debug_search search = {
		.locator = locator, .root = locator->symfs, .build_id = id, .worth = -1
	};
	try_standard_paths(&search, "", "");
	if (!search.best && in_dwz)
		try_debug(&search, SYSTEM_DEBUG "%s", in_dwz);
	if (!search.best && path[0] == '/')
		try_debug(&search, "%s", path);
	return search.best ? search.best
			   : pfz_debug_dirs_find(&locator->debug_dirs, id, PFZ_FOR_NAMES);
}
