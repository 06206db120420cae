// A bundle comes from a stranger, so no path is made from its names. The folder is listed, without
// following links, and a name only chooses among the files that were found.
#include "receiver/stages.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>

#include "base/confined.h"
#include "base/escape.h"
#include "base/lines.h"
#include "view/terminal.h"

#define LARGEST_FILE ((off_t)64 << 20)
#define TAB_WIDTH 8

void pfz_sources_fini(struct pfz_sources *sources)
{
	for (size_t i = 0; sources->files && i < sources->names.items.len; i++) {
		free(sources->files[i].paths.at);
		free(sources->files[i].lines.at);
	}
	free(sources->files);
	pfz_intern_fini(&sources->names);
	pfz_arena_fini(&sources->texts);
}

static const char *visible(struct pfz_buf *scratch, const char *text)
{
	pfz_buf_cut(scratch, 0);
	pfz_escape_visible(scratch, text);
	return pfz_buf_text(scratch);
}

static void gather_names(struct pfz_sources *sources, const struct pfz_profile *profile)
{
	AUTO_BUF struct pfz_buf scratch = { 0 };
	for (size_t i = 0; i < profile->frames.len; i++) {
		const char *name = visible(
			&scratch,
			pfz_base_name(pfz_text(profile, profile->frames.at[i].location.file)));
		if (*name)
			pfz_intern_add(&sources->names, name, scratch.len);
	}
	sources->files = pfz_array(sources->names.items.len, sizeof(*sources->files));
}

static char *keep_line(struct pfz_sources *sources, char *text)
{
	AUTO_BUF struct pfz_buf line = { 0 };
	for (size_t column = 0; text;) {
		size_t start = line.len;
		pfz_escape_visible(&line, strsep(&text, "\t"));
		column += pfz_text_width(pfz_buf_text(&line) + start);
		size_t blanks = text ? TAB_WIDTH - column % TAB_WIDTH : 0;
		pfz_buf_repeat(&line, ' ', blanks);
		column += blanks;
	}
	return pfz_arena_copy(&sources->texts, pfz_buf_text(&line), line.len);
}

static void read_file(struct pfz_sources *sources, struct pfz_source_file *file, int root,
		      const char *path)
{
	struct stat status;
	struct pfz_error err;
	AUTO(pfz_drop_fd) int fd = pfz_open_regular(root, path, false, &status);
	if (fd < 0 || status.st_size > LARGEST_FILE) {
		const char *why = strerror(fd < 0 ? errno : EFBIG);
		file->failure = pfz_arena_copy(&sources->texts, why, strlen(why));
		return;
	}
	AUTO_SOURCE struct pfz_source source = { 0 };
	pfz_source_from_fd(&source, fd, "the source");
	AUTO_LINES struct pfz_lines lines = { .source = &source };
	while (pfz_lines_next(&lines, &err))
		VEC_PUSH(&file->lines, keep_line(sources, lines.text));
	file->failure = lines.failed ? "it is not text" : NULL;
}

static void take_file(struct pfz_sources *sources, int root, const FTSENT *entry, size_t prefix)
{
	AUTO_BUF struct pfz_buf scratch = { 0 };
	const char *name = visible(&scratch, entry->fts_name);
	uint32_t id = pfz_intern_find(&sources->names, name, scratch.len);
	if (id == PFZ_NONE)
		return;
	struct pfz_source_file *file = &sources->files[id];
	const char *below = entry->fts_path + prefix + strspn(entry->fts_path + prefix, "/");
	const char *shown = visible(&scratch, below);
	VEC_PUSH(&file->paths, pfz_arena_copy(&sources->texts, shown, scratch.len));
	if (file->paths.len == 1)
		read_file(sources, file, root, below);
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool pfz_sources_load(struct pfz_sources *sources, const char *folder,
		      const struct pfz_profile *profile, struct pfz_error *err)
{
	AUTO(pfz_drop_fd) int root = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (root < 0)
		return pfz_fail_errno(err, errno, "--source %s", folder);
	char *const roots[] = { (char *)folder, NULL };
	gather_names(sources, profile);
	FTS *walk = pfz_require_memory(
		fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries));
	for (FTSENT *entry; (entry = fts_read(walk));) {
		// Hidden folders hold the copies that version control and editors keep.
		if (entry->fts_info == FTS_D && entry->fts_level && entry->fts_name[0] == '.')
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_F)
			take_file(sources, root, entry, strlen(folder));
	}
	int number = errno;
	fts_close(walk);
	return !number || pfz_fail_errno(err, number, "--source %s", folder);
}
