// Whether a file is the one that was mapped, where no build-id settles that.
//
// A linker's new output often gets the old one's inode number, and cp keeps the inode altogether.
// So the inode's generation and the date of its last change count too.
#ifndef PFZ_SYMBOLS_SAME_FILE_H
#define PFZ_SYMBOLS_SAME_FILE_H

#include <sys/stat.h>

#include "base/source.h"

// What a recording says of a mapped file. Dates are nanoseconds since 1970, or 0.
struct pfz_wanted {
	const char *path;
	const char *build_id; // or ""
	// The build-id is not the mapping's own, but that of whatever was at the path at
	// `listed_by`.
	bool listed;
	int64_t listed_by;
	// The rest matters only where the mapping has no build-id of its own.
	dev_t device;
	uint64_t inode;	     // or 0
	uint64_t generation; // of the inode, or 0
	int64_t mapped_by;   // a file that was written after this is another build
	bool dated;	     // `mapped_by` is by the recording's own clock
	bool local;	     // the recording was made on this machine
	bool deleted;
	bool packaged; // a distribution's library, which is upgraded by renaming a new file over it
	uint32_t pid;  // a process that had it mapped, which may still run in a container; or 0
};

enum pfz_file_match {
	PFZ_OTHER_FILE,
	PFZ_UNVERIFIED_FILE, // nothing speaks against it, and too little for it
	PFZ_SAME_FILE,
};

enum pfz_file_match pfz_match_file(int fd, const struct stat *status,
				   const struct pfz_wanted *wanted);
// Whether the file at the recorded path, which has the listed build-id, may have come there after
// the mapping was made. The build-id then says nothing of what ran.
bool pfz_listed_too_late(int fd, const struct stat *status, const struct pfz_wanted *wanted);

static inline int64_t pfz_date_of(struct timespec time)
{
	const int64_t most = INT64_MAX / 1000000000 - 1, seconds = time.tv_sec;
	return seconds < 0 ? 0 : PFZ_MIN(seconds, most) * 1000000000 + time.tv_nsec;
}

// When the file that `source` reads was last written, or 0 for a pipe.
int64_t pfz_source_date(const struct pfz_source *source);

// When the file's contents last changed. Only the kernel sets the change time, so that is the one
// to trust. But perf moves it too, when it links the file into its cache.
static inline int64_t pfz_written_at(const struct stat *status)
{
	int64_t changed = pfz_date_of(status->st_ctim);
	return status->st_nlink > 1 ? PFZ_MIN(pfz_date_of(status->st_mtim), changed) : changed;
}

#endif
