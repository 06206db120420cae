// Opening a path that a stranger chose.
#ifndef PFZ_BASE_CONFINED_H
#define PFZ_BASE_CONFINED_H

#include <stdbool.h>
#include <sys/stat.h>

#define PFZ_NO_ROOT (-1)

// Opens `path` for reading if it is a regular file; a device or FIFO is never opened at all.
// With a folder open as `root`, the path and every link on it are resolved as if that were "/".
// Unless `follow_last` is set, the file itself must not be a symbolic link.
// Returns the descriptor and fills `status`, or returns -1 with errno set.
int pfz_open_regular(int root, const char *path, bool follow_last, struct stat *status);

#endif
