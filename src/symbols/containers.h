// The root folders of processes that run in containers. A container's mounts go away with its last
// process, so those of a live recording are held until its names have been read.
#ifndef PFZ_SYMBOLS_CONTAINERS_H
#define PFZ_SYMBOLS_CONTAINERS_H

#include <pthread.h>

#include "base/map.h"
#include "base/vec.h"

// Starts zeroed. Any thread may use it.
struct pfz_containers {
	pthread_mutex_t lock;
	VEC(struct pfz_container) held;
	struct pfz_map by_pid; // to an index
};

void pfz_containers_fini(struct pfz_containers *containers);
// Holds the process's container, if it is in one and there is room.
void pfz_containers_hold(struct pfz_containers *containers, uint32_t pid);
// A new descriptor for the root of a process that runs or is held; PFZ_NO_ROOT if that is ours.
int pfz_containers_open(struct pfz_containers *containers, uint32_t pid);

#endif
