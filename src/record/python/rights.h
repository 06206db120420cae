// Opening a file as a recorded process would, so that root reads nothing on its behalf that the
// process could not read itself.
#ifndef PFZ_RECORD_PYTHON_RIGHTS_H
#define PFZ_RECORD_PYTHON_RIGHTS_H

#include <sys/stat.h>
#include <sys/types.h>

// Opens a regular file below the thread's own root and working directory, with its user, groups and
// capabilities. Returns the descriptor and fills `status`, or returns -1. The caller's process must
// have only one thread.
int pfz_open_as(pid_t tid, const char *path, struct stat *status);

#endif
