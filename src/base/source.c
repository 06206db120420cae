#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#define PIPE_BYTES (1 << 20) // the most that any user may ask for
#define CHUNK ((size_t)128 << 10)
#define MAGIC_BYTES 16
#define MAX_LAYERS 4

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

void pfz_source_from_memory(struct pfz_source *source, const void *data, size_t len,
			    const char *name)
{
	struct pfz_buf copy = { 0 };
	pfz_buf_add(&copy, data, len);
	pfz_source_from_buf(source, &copy, name);
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_LAYERS limits the depth
void pfz_source_close(struct pfz_source *source)
{
	if (source->stored)
		pfz_source_close(source->stored);
	free(source->stored);
	pfz_decompressor_free(source->decompressor);
	if (source->owns_fd)
		close(source->fd);
	pfz_buf_fini(&source->ahead);
	*source = (struct pfz_source){ .fd = -1 };
}

static bool read_file(struct pfz_source *source, void *into, size_t want, size_t *got,
		      struct pfz_error *err)
{
	ssize_t count = TEMP_FAILURE_RETRY(read(source->fd, into, want));
	if (count < 0)
		return pfz_fail_errno(err, errno, "cannot read");
	*got = (size_t)count;
	source->fetched += *got;
	// An early end alone proves nothing, because a file in /sys holds less than its size says.
	struct stat now;
	if (count || fstat(source->fd, &now) != 0 || (uint64_t)now.st_size >= source->size)
		return true;
	pfz_error_set(err, PFZ_IO, "the file shrank while it was read");
	return pfz_hint(err, "wait until nothing writes to it");
}

// Reads once from the file or the decompressor, past the look-ahead. Zero bytes mark the end.
static bool fetch(struct pfz_source *source, void *into, size_t want, size_t *got,
		  struct pfz_error *err)
{
	if (source->stored
		    ? !pfz_decompress(source->decompressor, source->stored, into, want, got, err)
		    : !read_file(source, into, want, got, err))
		return false;
	source->ended = *got == 0;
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
	return pfz_source_read_some(source, into, want, want, got, err);
}

bool pfz_source_read_some(struct pfz_source *source, void *into, size_t least, size_t want,
			  size_t *got, struct pfz_error *err)
{
	*got = PFZ_MIN(want, source->ahead.len - source->ahead_pos);
	if (*got)
		memcpy(into, source->ahead.data + source->ahead_pos, *got);
	pfz_source_pass(source, *got);
	while (*got < PFZ_MIN(least, want) && !source->ended) {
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
	while (source->stored)
		source = source->stored;
	return source->fetched;
}

bool pfz_is_compressed(struct cursor head)
{
	return pfz_codec_of(head);
}

bool pfz_source_unwrap(struct pfz_source *source, struct pfz_error *err)
{
	const struct pfz_codec *outer = NULL;
	// A pprof file is gzip already, and people compress it again.
	for (int layer = 0; layer < MAX_LAYERS && !source->is_folder; layer++) {
		struct cursor head;
		if (!pfz_source_peek(source, MAGIC_BYTES, &head, err))
			return false;
		const struct pfz_codec *codec = pfz_codec_of(head);
		if (!codec || (outer && codec != outer))
			break;
		outer = codec;
		struct pfz_source *stored = pfz_array(1, sizeof(*stored));
		*stored = *source;
		*source = (struct pfz_source){ stored->name, -1, .size = stored->size,
					       .stored = stored,
					       .decompressor = pfz_decompressor_new(codec) };
	}
	return true;
}

bool pfz_source_verify(struct pfz_source *source, struct pfz_error *err)
{
	for (struct cursor rest; source->stored && !source->ended;) {
		if (!pfz_source_peek(source, 1, &rest, err))
			return false;
		pfz_source_pass(source, rest.len);
	}
	return true;
}
