#include "record/python/proof.h"

#include <fnmatch.h>

#include "base/ascii.h"
#include "record/python/rights.h"

#define MAX_SOURCE_BYTES ((off_t)16 << 20)
#define MAX_FILES 65536
#define MAX_IDS (1U << 20) // of functions, and of locations

// A key of `functions` is this, the qualified name, a NUL and the path.
struct function {
	uint32_t first_line, last_line; // both 0 where the file has changed
	uint32_t in_library;
};

void pfz_py_proofs_fini(struct pfz_py_proofs *proofs)
{
	for (size_t i = 0; i < proofs->sources.len; i++)
		pfz_py_source_fini(&proofs->sources.at[i]);
	free(proofs->sources.at);
	pfz_intern_fini(&proofs->files);
	pfz_intern_fini(&proofs->functions);
	pfz_intern_fini(&proofs->locations);
}

// The standard library's modules may be frozen into the interpreter, as "<frozen os>", or be in its
// zip file. This gives the path that such a module has in the library's folder.
static bool name_in_library(const char *file, struct pfz_buf *name)
{
	struct span module = span_of(file), archive;
	if (span_take(&module, "<frozen ") && span_drop(&module, ">")) {
		for (size_t i = 0; i < module.len; i++)
			pfz_buf_putc(name, pfz_is_word(module.at[i]) ? module.at[i] : '/');
		pfz_buf_puts(name, ".py");
	} else if (fnmatch("*/python3[0-9][0-9].zip/*.py", file, 0) == 0 &&
		   span_split_last(span_of(file), ".zip/", &archive, &module)) {
		pfz_buf_add(name, module.at, module.len);
	}
	return name->len;
}

// Tries the folders above the interpreter, and then /usr, from which a venv may have copied it.
static int open_in_library(const struct pfz_py_claim *claim, const char *name, struct pfz_buf *path,
			   struct stat *status)
{
	static const char *const libraries[] = { "lib", "lib64" };
	struct span prefix = span_of(claim->binary), last;
	for (bool more = true; more;) {
		more = span_split_last(prefix, "/", &prefix, &last) && prefix.len;
		prefix = more ? prefix : span_of("/usr");
		for (size_t i = 0; i < PFZ_COUNT(libraries); i++) {
			pfz_buf_cut(path, 0);
			pfz_buf_printf(path, "%.*s/%s/python3.%u/%s", (int)prefix.len, prefix.at,
				       libraries[i], claim->minor, name);
			int fd = pfz_open_as(claim->tid, path->data, status);
			if (fd >= 0)
				return fd;
		}
	}
	return -1;
}

static int open_source(const struct pfz_py_claim *claim, struct pfz_buf *path, struct stat *status)
{
	AUTO_BUF struct pfz_buf name = { 0 };
	if (name_in_library(claim->file, &name))
		return open_in_library(claim, name.data, path, status);
	pfz_buf_puts(path, claim->file);
	return *claim->file == '<' ? -1 : pfz_open_as(claim->tid, claim->file, status);
}

static const struct pfz_py_source *source_of(struct pfz_py_proofs *proofs, int fd,
					     const struct stat *status)
{
	const uint64_t key[] = { status->st_dev, status->st_ino, (uint64_t)status->st_ctim.tv_sec,
				 (uint64_t)status->st_ctim.tv_nsec };
	uint32_t id = pfz_intern_find(&proofs->files, key, sizeof(key));
	if (id != PFZ_NONE)
		return &proofs->sources.at[id];
	// The files of /proc have no size, and reading some of them has effects.
	if (status->st_size <= 0 || status->st_size > MAX_SOURCE_BYTES ||
	    proofs->sources.len == MAX_FILES)
		return NULL;
	AUTO_FREE char *text = pfz_array((size_t)status->st_size, 1);
	if (pread(fd, text, (size_t)status->st_size, 0) != status->st_size)
		return NULL;
	struct pfz_py_source source = { 0 };
	pfz_py_source_scan(&source, (struct span){ text, (size_t)status->st_size });
	VEC_PUSH(&proofs->sources, source);
	return &proofs->sources.at[pfz_intern_add(&proofs->files, key, sizeof(key))];
}

// Any file would pass for a module, so one must show that it is Python's.
static bool looks_like_module(const char *path, int fd)
{
	char start[2];
	return pfz_ends_with(path, ".py") ||
	       (pread(fd, start, 2, 0) == 2 && memcmp(start, "#!", 2) == 0);
}

static bool is_in_library(const char *path)
{
	return fnmatch("*/lib*/python3.[0-9]*/*", path, 0) == 0 && !strstr(path, "-packages/");
}

uint32_t pfz_py_prove(struct pfz_py_proofs *proofs, const struct pfz_py_claim *claim)
{
	AUTO_BUF struct pfz_buf path = { 0 }, key = { 0 };
	struct stat status;
	AUTO_CLOSE int fd = open_source(claim, &path, &status);
	const struct pfz_py_source *source = fd < 0 ? NULL : source_of(proofs, fd, &status);
	if (!source || !claim->first_line || proofs->functions.items.len == MAX_IDS)
		return PFZ_PY_UNPROVEN;
	const struct pfz_py_definition *found =
		pfz_py_source_find(source, claim->name, claim->first_line);
	struct function function = { .in_library = is_in_library(path.data) };
	if (found) {
		function.first_line = found->first_line;
		function.last_line = found->last_line;
	} else if (status.st_ctime >= claim->started) {
		// A service often outlives an update of its files, which moves their functions.
		found = pfz_py_source_find(source, claim->name, 0);
	}
	if (!found || (found->kind == PFZ_PY_MODULE && !looks_like_module(path.data, fd)))
		return PFZ_PY_UNPROVEN;
	pfz_buf_add(&key, &function, sizeof(function));
	pfz_py_source_qualify(source, found, claim->name, &key);
	pfz_buf_putc(&key, '\0');
	pfz_buf_puts(&key, path.data);
	return pfz_intern_add(&proofs->functions, key.data, key.len) + 1;
}

uint32_t pfz_py_locate(struct pfz_py_proofs *proofs, uint32_t function, uint32_t line)
{
	if (function == PFZ_PY_UNPROVEN || proofs->locations.items.len == MAX_IDS)
		return PFZ_PY_UNPROVEN;
	struct function facts;
	const char *stored = pfz_intern_text(&proofs->functions, function - 1);
	const char *name = stored + sizeof(facts);
	memcpy(&facts, stored, sizeof(facts));
	const uint32_t key[] = { function,
				 line >= facts.first_line && line <= facts.last_line ? line : 0 };
	size_t known = proofs->locations.items.len;
	uint32_t id = pfz_intern_add(&proofs->locations, key, sizeof(key)) + 1;
	if (id <= known)
		return id;
	pfz_stream_begin(proofs->stream, PFZ_RECORD_PYTHON_LOCATION, 0);
	pfz_stream_pair(proofs->stream, key[1], facts.in_library);
	pfz_stream_add(proofs->stream, name, strlen(name) + 1);
	pfz_stream_text(proofs->stream, name + strlen(name) + 1);
	pfz_stream_end(proofs->stream);
	return id;
}
