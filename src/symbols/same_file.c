#include "symbols/same_file.h"

#include <limits.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

// Mappings show the inode below an overlay, which stat() may not.
static bool is_on_overlay(int fd)
{
	struct statfs system;
	return fstatfs(fd, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

static enum pfz_file_match match_generation(int fd, uint64_t wanted)
{
	long generation = 0;
	if (ioctl(fd, FS_IOC_GETVERSION, &generation) != 0)
		return PFZ_UNVERIFIED_FILE;
	return (uint32_t)generation == (uint32_t)wanted ||
			       (wanted && (uint64_t)generation >> 32 == (uint32_t)wanted)
		       ? PFZ_SAME_FILE
		       : PFZ_OTHER_FILE;
}

static enum pfz_file_match by_generation(int fd, const struct pfz_wanted *wanted)
{
	return wanted->generation ? match_generation(fd, wanted->generation) : PFZ_UNVERIFIED_FILE;
}

// cp -p and tar restore a file's old modification time, so as a rule only the change time counts.
// But `perf record` moves the change time of each library that it links into its cache. A packaged
// library is replaced and not overwritten, so its inode and generation show that it is the same.
// Here a generation of 0 counts too: files from a disk image have it, and their successors do not.
static int64_t changed_at(int fd, const struct stat *status, const struct pfz_wanted *wanted)
{
	return wanted->packaged && wanted->inode == status->st_ino &&
			       match_generation(fd, wanted->generation) == PFZ_SAME_FILE
		       ? pfz_written_at(status)
		       : pfz_date_of(status->st_ctim);
}

enum pfz_file_match pfz_match_file(int fd, const struct stat *status,
				   const struct pfz_wanted *wanted)
{
	// With no date to compare it with, a rebuilt file cannot be told from the one that ran.
	if (!wanted->mapped_by || changed_at(fd, status, wanted) > wanted->mapped_by)
		return PFZ_OTHER_FILE;
	if (wanted->inode != status->st_ino) {
		if (!wanted->local || wanted->deleted || (wanted->inode && !is_on_overlay(fd)))
			return PFZ_OTHER_FILE;
		return wanted->dated ? PFZ_SAME_FILE : PFZ_UNVERIFIED_FILE;
	}
	enum pfz_file_match inode = by_generation(fd, wanted);
	if (inode == PFZ_OTHER_FILE || (inode != PFZ_SAME_FILE && !wanted->local))
		return PFZ_OTHER_FILE;
	return wanted->dated ? PFZ_SAME_FILE : PFZ_UNVERIFIED_FILE;
}

// Whether the path has led to the same file since `date`: neither it nor a folder on the way has
// been changed or moved.
static bool has_stood_since(const char *path, int64_t date)
{
	char part[PATH_MAX];
	snprintf(part, sizeof(part), "%s", path);
	for (char *slash; (slash = strrchr(part, '/')); *slash = '\0') {
		struct stat status;
		if (lstat(part, &status) != 0 || pfz_date_of(status.st_ctim) > date)
			return false;
	}
	return true;
}

static bool is_before_listing(const struct pfz_wanted *wanted, int64_t date)
{
	return wanted->dated && date > wanted->mapped_by && date <= wanted->listed_by;
}

bool pfz_listed_too_late(int fd, const struct stat *status, const struct pfz_wanted *wanted)
{
	if (!wanted->listed || !wanted->local)
		return false;
	if (wanted->inode == status->st_ino)
		return by_generation(fd, wanted) == PFZ_OTHER_FILE ||
		       is_before_listing(wanted, pfz_written_at(status));
	if (!wanted->inode)
		return is_before_listing(wanted, pfz_written_at(status));
	if (wanted->device != status->st_dev || is_on_overlay(fd))
		return is_before_listing(wanted, pfz_date_of(status->st_ctim));
	// If this file was here all along, the path was a container's, and perf read it in there.
	return !has_stood_since(wanted->path, wanted->mapped_by);
}

int64_t pfz_source_date(const struct pfz_source *source)
{
	while (source->stored)
		source = source->stored;
	struct stat status;
	return fstat(source->fd, &status) == 0 && S_ISREG(status.st_mode)
		       ? pfz_date_of(status.st_mtim)
		       : 0;
}
