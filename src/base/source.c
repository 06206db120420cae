#include "base/source.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#define PIPE_BYTES (1 << 20) // the most that any user may ask for
#define CHUNK ((size_t)128 << 10)

struct pfz_unwrapper {
	struct pfz_source stored;
	struct archive *archive;
	struct pfz_error error; // from reading `stored`
};

void pfz_source_from_fd(struct pfz_source *source, int fd, const char *name)
{
	*source = (struct pfz_source){ .name = name, .fd = fd };
	struct stat status;
	if (fstat(fd, &status) != 0)
		return;
	// With the usual 64 KiB, writer and reader spend much of their time waking each other.
	if (S_ISFIFO(status.st_mode) && fcntl(fd, F_GETPIPE_SZ) < PIPE_BYTES)
		fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
	source->is_folder = S_ISDIR(status.st_mode);
	source->is_file = S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0;
	source->size = source->is_file ? (uint64_t)status.st_size : 0;
}

bool pfz_source_open(struct pfz_source *source, const char *path, struct pfz_error *err)
{
	if (strcmp(path, "-") == 0) {
		pfz_source_from_fd(source, STDIN_FILENO, "standard input");
		return true;
	}
	*source = (struct pfz_source){ .name = path, .fd = -1 };
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0)
		return pfz_fail_errno(err, errno, "%s", path);
	pfz_source_from_fd(source, fd, path);
	source->owns_fd = true;
	return true;
}

void pfz_source_from_buf(struct pfz_source *source, struct pfz_buf *buf, const char *name)
{
	*source = (struct pfz_source){ .name = name,
				       .fd = -1,
				       .size = buf->len,
				       .ahead = *buf,
				       .ended = true,
				       .fetched = buf->len };
	*buf = (struct pfz_buf){ 0 };
}

bool pfz_source_from_memory(struct pfz_source *source, const void *data, size_t len,
			    const char *name, struct pfz_error *err)
{
	struct pfz_buf copy = { 0 };
	pfz_buf_add(&copy, data, len);
	pfz_source_from_buf(source, &copy, name);
	return pfz_buf_check(&source->ahead, err);
}

static void release(struct pfz_source *source)
{
	if (source->owns_fd)
		close(source->fd);
	pfz_buf_fini(&source->ahead);
}

void pfz_source_close(struct pfz_source *source)
{
	if (source->unwrapper) {
		archive_read_free(source->unwrapper->archive);
		release(&source->unwrapper->stored);
		free(source->unwrapper);
	}
	release(source);
	*source = (struct pfz_source){ .fd = -1 };
}

static bool unwrap_failed(const struct pfz_unwrapper *unwrapper, struct pfz_error *err)
{
	if (unwrapper->error.code != PFZ_OK) {
		*err = unwrapper->error;
		return false;
	}
	if (archive_errno(unwrapper->archive) == ENOMEM)
		return pfz_fail_nomem(err);
	const char *cause = archive_error_string(unwrapper->archive);
	pfz_error_set(err, PFZ_CORRUPT, "the compressed data is damaged or cut short (%s)",
		      cause ? cause : "it ends too early");
	return pfz_hint(err, "copy or download the file again");
}

// One read from below the look-ahead. Zero bytes mark the end.
static bool fetch(struct pfz_source *source, void *into, size_t want, size_t *got,
		  struct pfz_error *err)
{
	ssize_t count;
	if (source->unwrapper) {
		count = archive_read_data(source->unwrapper->archive, into, want);
		if (count < 0)
			return unwrap_failed(source->unwrapper, err);
	} else {
		do
			count = read(source->fd, into, want);
		while (count < 0 && errno == EINTR);
		if (count < 0)
			return pfz_fail_errno(err, errno, "cannot read");
		source->fetched += (size_t)count;
	}
	*got = (size_t)count;
	source->ended = count == 0;
	return true;
}

bool pfz_source_peek(struct pfz_source *source, size_t want, struct cursor *out,
		     struct pfz_error *err)
{
	struct pfz_buf *ahead = &source->ahead;
	while (ahead->len - source->ahead_pos < want && !source->ended) {
		if (source->ahead_pos) {
			memmove(ahead->data, ahead->data + source->ahead_pos,
				ahead->len - source->ahead_pos);
			pfz_buf_cut(ahead, ahead->len - source->ahead_pos);
			source->ahead_pos = 0;
		}
		char *room = pfz_buf_room(ahead, CHUNK);
		size_t got = 0;
		if (!room)
			return pfz_fail_nomem(err);
		if (!fetch(source, room, CHUNK, &got, err))
			return false;
		pfz_buf_cut(ahead, ahead->len + got);
	}
	*out = cursor_of(pfz_buf_text(ahead) + source->ahead_pos, ahead->len - source->ahead_pos,
			 false);
	return true;
}

void pfz_source_pass(struct pfz_source *source, size_t count)
{
	source->ahead_pos += count;
	source->offset += count;
}

bool pfz_source_read(struct pfz_source *source, void *into, size_t want, size_t *got,
		     struct pfz_error *err)
{
	*got = PFZ_MIN(want, source->ahead.len - source->ahead_pos);
	if (*got)
		memcpy(into, source->ahead.data + source->ahead_pos, *got);
	pfz_source_pass(source, *got);
	while (*got < want && !source->ended) {
		size_t more = 0;
		if (!fetch(source, (char *)into + *got, want - *got, &more, err))
			return false;
		*got += more;
		source->offset += more;
	}
	return true;
}

bool pfz_source_read_all(struct pfz_source *source, size_t limit, struct pfz_buf *out,
			 struct pfz_error *err)
{
	for (size_t total = 0, got = CHUNK; got == CHUNK;) {
		char *room = pfz_buf_room(out, CHUNK);
		if (!room)
			return pfz_fail_nomem(err);
		if (!pfz_source_read(source, room, CHUNK, &got, err))
			return false;
		pfz_buf_cut(out, out->len + got);
		total += got;
		if (total > limit)
			return pfz_fail(err, PFZ_LIMIT,
					"the contents are larger than the limit of %zu bytes",
					limit);
	}
	return true;
}

uint64_t pfz_source_progress(const struct pfz_source *source)
{
	return source->unwrapper ? source->unwrapper->stored.fetched : source->fetched;
}

static la_ssize_t feed(struct archive *archive PFZ_UNUSED, void *context, const void **data)
{
	struct pfz_unwrapper *unwrapper = context;
	struct cursor next;
	if (!pfz_source_peek(&unwrapper->stored, 1, &next, &unwrapper->error))
		return -1;
	pfz_source_pass(&unwrapper->stored, next.len);
	*data = next.base;
	return (la_ssize_t)next.len;
}

static const struct wrapper {
	const char *magic;
	size_t len;
	int (*enable)(struct archive *);
} wrappers[] = {
	{ "\x1f\x8b\x08", 3, archive_read_support_filter_gzip },
	{ "\3757zXZ\0", 6, archive_read_support_filter_xz },
	{ "\x28\xb5\x2f\xfd", 4, archive_read_support_filter_zstd },
	{ "\x50\x2a\x4d\x18", 4,
	  archive_read_support_filter_zstd }, // pzstd starts with a skippable frame
};

static bool start_unwrapping(struct pfz_source *source, const struct wrapper *wrapper,
			     struct pfz_error *err)
{
	struct pfz_unwrapper *unwrapper = calloc(1, sizeof(*unwrapper));
	if (!unwrapper)
		return pfz_fail_nomem(err);
	unwrapper->stored = *source;
	*source = (struct pfz_source){
		.name = source->name, .fd = -1, .size = source->size, .unwrapper = unwrapper
	};
	struct archive *archive = unwrapper->archive = archive_read_new();
	if (!archive)
		return pfz_fail_nomem(err);
	// Anything but ARCHIVE_OK means that libarchive would run another program for the job.
	if (wrapper->enable(archive) != ARCHIVE_OK)
		return pfz_fail(err, PFZ_UNSUPPORTED,
				"this build cannot undo the file's compression");
	struct archive_entry *entry;
	if (archive_read_support_format_raw(archive) != ARCHIVE_OK ||
	    archive_read_support_format_empty(archive) != ARCHIVE_OK ||
	    archive_read_open(archive, unwrapper, NULL, feed, NULL) != ARCHIVE_OK)
		return unwrap_failed(unwrapper, err);
	int status = archive_read_next_header(archive, &entry);
	source->ended = status == ARCHIVE_EOF;
	return status == ARCHIVE_OK || source->ended || unwrap_failed(unwrapper, err);
}

static const struct wrapper *wrapper_of(struct cursor head)
{
	for (const struct wrapper *row = wrappers; row < wrappers + PFZ_COUNT(wrappers); row++)
		if (head.len >= row->len && memcmp(head.base, row->magic, row->len) == 0)
			return row;
	return NULL;
}

bool pfz_is_compressed(struct cursor head)
{
	return wrapper_of(head);
}

bool pfz_source_unwrap(struct pfz_source *source, struct pfz_error *err)
{
	if (source->is_folder || source->unwrapper)
		return true;
	struct cursor head;
	if (!pfz_source_peek(source, 8, &head, err))
		return false;
	const struct wrapper *wrapper = wrapper_of(head);
	return !wrapper || start_unwrapping(source, wrapper, err);
}
