#include "symbols/containers.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/confined.h"

#define MAX_HELD 64 // each takes two descriptors

struct pfz_container {
	int root, mounts;
	struct stat root_status, mounts_status;
};

void pfz_containers_fini(struct pfz_containers *containers)
{
	for (size_t i = 0; i < containers->held.len; i++) {
		close(containers->held.at[i].root);
		close(containers->held.at[i].mounts);
	}
	free(containers->held.at);
	pfz_map_fini(&containers->by_pid);
}

static int open_root(uint32_t pid)
{
	char path[48];
	struct stat theirs, ours;
	snprintf(path, sizeof(path), "/proc/%u/ns/mnt", pid);
	bool same_mounts = stat(path, &theirs) != 0 || stat("/proc/self/ns/mnt", &ours) != 0 ||
			   theirs.st_ino == ours.st_ino;
	snprintf(path, sizeof(path), "/proc/%u/root", pid);
	if (stat(path, &theirs) != 0 || stat("/", &ours) != 0 ||
	    (same_mounts && theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino))
		return PFZ_NO_ROOT;
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

void pfz_containers_hold(struct pfz_containers *containers, uint32_t pid)
{
	char path[48];
	snprintf(path, sizeof(path), "/proc/%u/ns/mnt", pid);
	AUTO_CLOSE int root = open_root(pid);
	AUTO_CLOSE int mounts = root < 0 ? -1 : open(path, O_RDONLY | O_CLOEXEC);
	struct pfz_container met = { .root = root, .mounts = mounts };
	if (mounts < 0 || fstat(root, &met.root_status) != 0 ||
	    fstat(mounts, &met.mounts_status) != 0)
		return;
	pthread_mutex_lock(&containers->lock);
	uint32_t index = 0;
	while (index < containers->held.len &&
	       !(is_same(&containers->held.at[index].root_status, &met.root_status) &&
		 is_same(&containers->held.at[index].mounts_status, &met.mounts_status)))
		index++;
	if (index == containers->held.len && index < MAX_HELD) {
		VEC_PUSH(&containers->held, met);
		root = mounts = -1;
	}
	pfz_map_put(&containers->by_pid, pid, index);
	pthread_mutex_unlock(&containers->lock);
}

int pfz_containers_open(struct pfz_containers *containers, uint32_t pid)
{
	int root = open_root(pid);
	pthread_mutex_lock(&containers->lock);
	uint32_t index = pfz_map_get(&containers->by_pid, pid);
	if (root < 0 && index < containers->held.len)
		root = fcntl(containers->held.at[index].root, F_DUPFD_CLOEXEC, 0);
	pthread_mutex_unlock(&containers->lock);
	return root;
}
