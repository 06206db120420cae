#include "base/confined.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "base/util.h"

#define MAX_LINKS 40
#define MAX_FOLDERS 128
#define READING (O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)

// ".." goes back to a folder that is held open, so no rename can lead the walk out of its root.
struct walk {
	int root;
	int folders[MAX_FOLDERS];
	unsigned depth, links;
	char rest[PATH_MAX];
};

static int refuse(int cause)
{
	errno = cause;
	return -1;
}

// `handle` is an O_PATH descriptor, which opens nothing, for `name` in `folder`.
static int reopen(int handle, int folder, const char *name, int flags, struct stat *status)
{
	if (fstat(handle, status) != 0)
		return -1;
	if (!S_ISREG(status->st_mode))
		return refuse(S_ISLNK(status->st_mode) ? ELOOP : EINVAL);
	char same[40];
	snprintf(same, sizeof(same), "/proc/self/fd/%d", handle);
	int fd = open(same, READING);
	if (fd >= 0 || errno != ENOENT)
		return fd;
	// Without /proc, the name is all there is, and it may have been given to another file.
	struct stat now;
	fd = openat(folder, name, READING | flags);
	if (fd < 0 ||
	    (fstat(fd, &now) == 0 && now.st_dev == status->st_dev && now.st_ino == status->st_ino))
		return fd;
	close(fd);
	return refuse(EINVAL);
}

static void climb_to(struct walk *walk, unsigned depth)
{
	while (walk->depth > depth)
		close(walk->folders[--walk->depth]);
}

static void end_walk(struct walk *walk)
{
	int cause = errno;
	climb_to(walk, 0);
	errno = cause;
}

// Puts the link's target before `after`, as the path that is left.
static bool follow(struct walk *walk, int link, const char *after)
{
	char target[PATH_MAX];
	ssize_t len = readlinkat(link, "", target, sizeof(target));
	size_t tail = after ? strlen(after) + 1 : 0;
	if (len <= 0 || (size_t)len + tail >= sizeof(target) || ++walk->links > MAX_LINKS)
		return false;
	snprintf(target + len, sizeof(target) - (size_t)len, "%s%s", after ? "/" : "",
		 after ? after : "");
	memcpy(walk->rest, target, (size_t)len + tail + 1);
	if (target[0] == '/')
		climb_to(walk, 0);
	return true;
}

static int open_within(struct walk *walk, bool follow_last, struct stat *status)
{
	char *rest = walk->rest;
	for (const char *name; (name = strsep(&rest, "/"));) {
		if (strcmp(name, "..") == 0 && walk->depth)
			climb_to(walk, walk->depth - 1);
		if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
			continue;
		int folder = walk->depth ? walk->folders[walk->depth - 1] : walk->root;
		AUTO_CLOSE int handle = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		if (handle < 0 || fstat(handle, status) != 0)
			return -1;
		if (S_ISLNK(status->st_mode) && (rest || follow_last)) {
			if (!follow(walk, handle, rest))
				return refuse(ELOOP);
			rest = walk->rest;
		} else if (!rest) {
			return reopen(handle, folder, name, O_NOFOLLOW, status);
		} else if (walk->depth < MAX_FOLDERS) {
			walk->folders[walk->depth++] = handle;
			handle = -1;
		} else {
			return refuse(ENAMETOOLONG);
		}
	}
	return refuse(EISDIR);
}

int pfz_open_regular(int root, const char *path, bool follow_last, struct stat *status)
{
	if (root == PFZ_NO_ROOT) {
		int flags = follow_last ? 0 : O_NOFOLLOW;
		AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC | flags);
		return handle < 0 ? -1 : reopen(handle, AT_FDCWD, path, flags, status);
	}
	AUTO(end_walk) struct walk walk = { .root = root };
	if (strlen(path) >= sizeof(walk.rest))
		return refuse(ENAMETOOLONG);
	memcpy(walk.rest, path, strlen(path) + 1);
	return open_within(&walk, follow_last, status);
}
