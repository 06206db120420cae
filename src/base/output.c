#include <pfz/output.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/util.h"

// How far a file has come, which says how to take it back.
enum stage {
	UNWRITTEN,
	NAMELESS,  // the bytes are in `file`, which vanishes with the process
	STAGED,	   // the bytes are at `temporary`
	CREATED,   // they are in place, where nothing was
	EXCHANGED, // they are in place, and the old file is at `temporary`
	REPLACED,  // they are in place, on a file system that cannot keep the old file
};

struct target {
	const struct pfz_output *output;
	const char *name; // for messages
	int fd;		  // a stream that is open already, or -1
	bool is_stream, exists;
	struct stat status; // of what exists; zero for a link that leads nowhere
	struct stat folder; // of a file
	enum stage stage;
	int file;
	char temporary[PATH_MAX + 32];
};

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_mode && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// The descriptor that `path` stands for, or -1. Opening such a path again would lose its offset.
static int descriptor_of(const char *path)
{
	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		return STDOUT_FILENO;
	if (strcmp(path, "/dev/stderr") == 0)
		return STDERR_FILENO;
	if (strcmp(path, "/dev/stdin") == 0)
		return STDIN_FILENO;
	if (!pfz_starts_with(path, "/dev/fd/") && !pfz_starts_with(path, "/proc/self/fd/"))
		return -1;
	const char *digits = pfz_base_name(path);
	char *end;
	long fd = strtol(digits, &end, 10);
	return end != digits && !*end && fd >= 0 && fd <= INT_MAX ? (int)fd : -1;
}

static bool cannot_write(const struct target *target, int number, struct pfz_error *err)
{
	pfz_error_set_errno(err, number, "cannot write %s", target->name);
	if (number == ENOENT)
		return pfz_hint(err, "make the folder first, or write to another");
	if (number == EACCES)
		return pfz_hint(err, "write to a folder of your own");
	return false;
}

static bool may_replace(const struct target *target)
{
	return (target->output->flags & (PFZ_OUTPUT_REPLACE | PFZ_OUTPUT_NEVER_REPLACE)) ==
	       PFZ_OUTPUT_REPLACE;
}

static bool refuse_existing(const struct target *target, struct pfz_error *err)
{
	pfz_error_set(err, PFZ_IO, "%s already exists", target->name);
	if (target->output->flags & PFZ_OUTPUT_NEVER_REPLACE)
		return pfz_hint(err,
				"it is never overwritten: move it away, or choose another name");
	return pfz_hint(err, "add -f to replace it, or choose another name");
}

// Makes `temporary` the path of `name` in the target's folder.
static void place_beside(struct target *target, const char *name)
{
	const char *path = target->output->path;
	snprintf(target->temporary, sizeof(target->temporary), "%.*s%s",
		 (int)(pfz_base_name(path) - path), path, name);
}

static bool locate(struct target *target, const struct pfz_output *output, struct pfz_error *err)
{
	const char *path = output->path;
	target->output = output;
	target->name = strcmp(path, "-") == 0 ? "standard output" : path;
	target->fd = descriptor_of(path);
	if (!*path)
		return pfz_fail(err, PFZ_USAGE, "the name of an output file is empty");
	if (target->fd >= 0) {
		target->is_stream = true;
		return fstat(target->fd, &target->status) == 0 || cannot_write(target, errno, err);
	}
	target->exists = lstat(path, &target->status) == 0;
	if (!target->exists && errno != ENOENT)
		return cannot_write(target, errno, err);
	if (!target->exists || stat(path, &target->status) != 0)
		target->status = (struct stat){ 0 };
	mode_t mode = target->status.st_mode;
	target->is_stream = S_ISCHR(mode) || S_ISFIFO(mode);
	if (target->is_stream)
		return access(path, W_OK) == 0 || cannot_write(target, errno, err);
	if (S_ISDIR(mode))
		return cannot_write(target, EISDIR, err);
	if (mode && !S_ISREG(mode))
		return pfz_fail(err, PFZ_IO, "cannot write %s: it is a disk or a socket", path);
	place_beside(target, ".");
	return (stat(target->temporary, &target->folder) == 0 &&
		access(target->temporary, W_OK | X_OK) == 0) ||
	       cannot_write(target, errno, err);
}

static bool spares_inputs(const struct target *target, const char *const *inputs,
			  struct pfz_error *err)
{
	for (; inputs && *inputs && S_ISREG(target->status.st_mode); inputs++) {
		struct stat input;
		if ((strcmp(*inputs, "-") == 0 ? fstat(STDIN_FILENO, &input)
					       : stat(*inputs, &input)) != 0)
			continue;
		if (same_file(&target->status, &input) || same_file(&target->folder, &input)) {
			pfz_error_set(err, PFZ_IO,
				      "%s is also an input, which is never overwritten",
				      target->name);
			return pfz_hint(err, "choose another name for the output");
		}
	}
	return true;
}

static bool collide(const struct target *a, const struct target *b)
{
	if (same_file(&a->status, &b->status))
		return !S_ISCHR(a->status.st_mode);
	return same_file(&a->folder, &b->folder) &&
	       strcmp(pfz_base_name(a->output->path), pfz_base_name(b->output->path)) == 0;
}

static bool suits(const struct target *target, int fd, struct pfz_error *err)
{
	if (!(target->output->flags & PFZ_OUTPUT_BINARY) || !isatty(fd))
		return true;
	pfz_error_set(err, PFZ_IO, "%s is a terminal, and the output is binary", target->name);
	return pfz_hint(err, "name a file, or redirect the output");
}

// An array of `count` targets, or NULL.
static struct target *plan(const struct pfz_output *outputs, size_t count,
			   const char *const *inputs, struct pfz_error *err)
{
	AUTO_FREE struct target *targets = pfz_array(count, sizeof(*targets));
	bool ok = true;
	for (size_t i = 0; ok && i < count; i++) {
		struct target *target = &targets[i];
		ok = locate(target, &outputs[i], err) && spares_inputs(target, inputs, err) &&
		     (target->fd < 0 || suits(target, target->fd, err));
		for (size_t j = 0; ok && j < i; j++)
			if (collide(target, &targets[j]))
				ok = pfz_fail(err, PFZ_USAGE, "two outputs would go to %s",
					      target->name);
		if (ok && target->exists && !target->is_stream && !may_replace(target))
			ok = refuse_existing(target, err);
	}
	return ok ? TAKE(targets) : NULL;
}

bool pfz_output_check(const struct pfz_output *outputs, size_t count, const char *const *inputs,
		      struct pfz_error *err)
{
	AUTO_FREE struct target *targets = plan(outputs, count, inputs, err);
	return targets != NULL;
}

static bool write_all(const struct target *target, int fd, struct pfz_error *err)
{
	const char *data = target->output->data;
	for (size_t done = 0; done < target->output->len;) {
		ssize_t count = write(fd, data + done, target->output->len - done);
		if (count >= 0)
			done += (size_t)count;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return cannot_write(target, errno, err);
	}
	return true;
}

static bool write_stream(const struct target *target, struct pfz_error *err)
{
	if (target->fd >= 0) {
		struct stat before;
		bool is_file = fstat(target->fd, &before) == 0 && S_ISREG(before.st_mode);
		if (write_all(target, target->fd, err))
			return true;
		// The shell made this file, so it stays; but not with half of the output.
		if (is_file && ftruncate(target->fd, before.st_size) == 0)
			lseek(target->fd, 0, SEEK_END);
		return false;
	}
	AUTO_CLOSE int fd = open(target->output->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	struct stat opened;
	if (fd < 0 || fstat(fd, &opened) != 0)
		return cannot_write(target, errno, err);
	if (!same_file(&opened, &target->status))
		return pfz_fail(err, PFZ_IO, "%s changed while it was opened", target->name);
	return suits(target, fd, err) && write_all(target, fd, err);
}

// The file has no name, where that is wanted and the file system can do it.
static bool stage(struct target *target, bool nameless, struct pfz_error *err)
{
	bool private = target->output->flags & PFZ_OUTPUT_PRIVATE;
	// A replacement is no more widely readable than the file before it.
	mode_t mode = target->status.st_mode ? (target->status.st_mode & 0666) | 0600 : 0666;
	mode = private ? 0600 : mode;
	place_beside(target, ".");
	int fd = nameless ? open(target->temporary, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode) : -1;
	nameless = fd >= 0;
	char name[32];
	snprintf(name, sizeof(name), ".pfz-%08x%08x", randombytes_random(), randombytes_random());
	place_beside(target, name);
	if (!nameless)
		fd = open(target->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd < 0)
		return cannot_write(target, errno, err);
	target->stage = nameless ? NAMELESS : STAGED;
	target->file = fd;
	bool ok = write_all(target, fd, err);
	// Waiting for the disk is slow, and worth it where a crash would lose what cannot be
	// remade.
	if (ok && (private || target->exists) && fsync(fd) != 0 && errno != EINVAL)
		ok = cannot_write(target, errno, err);
	if (!nameless && close(fd) != 0 && ok)
		ok = cannot_write(target, errno, err);
	return ok;
}

// A link cannot replace a file, so then it goes by way of `temporary`. With no /proc to link from,
// the bytes are written again.
static bool give_name(struct target *target, struct pfz_error *err)
{
	AUTO_CLOSE int file = target->file;
	char self[32];
	snprintf(self, sizeof(self), "/proc/self/fd/%d", file);
	target->stage = UNWRITTEN;
	if (linkat(AT_FDCWD, self, AT_FDCWD, target->output->path, AT_SYMLINK_FOLLOW) == 0)
		target->stage = CREATED;
	else if (linkat(AT_FDCWD, self, AT_FDCWD, target->temporary, AT_SYMLINK_FOLLOW) == 0)
		target->stage = STAGED;
	return target->stage != UNWRITTEN || stage(target, false, err);
}

static int move(const struct target *target, unsigned how)
{
	return renameat2(AT_FDCWD, target->temporary, AT_FDCWD, target->output->path, how);
}

// As rename(), but fails with EEXIST. Each way is for file systems that lack the one before.
static int move_if_absent(const struct target *target)
{
	const char *path = target->output->path;
	if (move(target, RENAME_NOREPLACE) == 0)
		return 0;
	if (errno != EEXIST && link(target->temporary, path) == 0) {
		unlink(target->temporary);
		return 0;
	}
	return errno == EEXIST ? -1 : rename(target->temporary, path);
}

static bool commit(struct target *target, struct pfz_error *err)
{
	if (target->stage == NAMELESS && !give_name(target, err))
		return false;
	if (target->stage == CREATED || move_if_absent(target) == 0)
		target->stage = CREATED;
	else if (errno == EEXIST && !may_replace(target))
		return refuse_existing(target, err);
	else if (errno == EEXIST && move(target, RENAME_EXCHANGE) == 0)
		target->stage = EXCHANGED;
	else if (may_replace(target) && rename(target->temporary, target->output->path) == 0)
		target->stage = REPLACED;
	else
		return cannot_write(target, errno, err);
	return true;
}

static void settle(struct target *target, bool keep)
{
	if (target->stage == NAMELESS)
		close(target->file);
	if (!keep && target->stage == CREATED)
		unlink(target->output->path);
	if (!keep && target->stage == EXCHANGED && move(target, RENAME_EXCHANGE) != 0)
		return;
	if (target->stage == STAGED || target->stage == EXCHANGED)
		unlink(target->temporary);
	target->stage = UNWRITTEN;
}

// A rehearsal leaves nothing behind. It keeps a bundle from being streamed when its map cannot fit.
static bool write_files(struct target *targets, size_t count, bool rehearsal, struct pfz_error *err)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	bool ok = true;
	for (size_t i = 0; ok && i < count; i++)
		ok = targets[i].is_stream || stage(&targets[i], true, err);
	for (size_t i = 0; ok && !rehearsal && i < count; i++)
		ok = targets[i].is_stream || commit(&targets[i], err);
	for (size_t i = 0; i < count; i++)
		settle(&targets[i], ok);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return ok;
}

bool pfz_output_publish(const struct pfz_output *outputs, size_t count, const char *const *inputs,
			struct pfz_error *err)
{
	AUTO_FREE struct target *targets = plan(outputs, count, inputs, err);
	if (!targets)
		return false;
	// A stream cannot be taken back, and may block for ever, so that signals must get through.
	bool rehearsed = false;
	for (size_t i = 0; i < count; i++) {
		if (!targets[i].is_stream)
			continue;
		if ((!rehearsed && !write_files(targets, count, true, err)) ||
		    !write_stream(&targets[i], err))
			return false;
		rehearsed = true;
	}
	return write_files(targets, count, false, err);
}
