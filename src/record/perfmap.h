// Having each recorded JVM write /tmp/perf-PID.map, through the JDK's jcmd. For the supervisor.
#ifndef PFZ_RECORD_PERFMAP_H
#define PFZ_RECORD_PERFMAP_H

#include <pfz/record.h>

#include "record/family.h"

struct pfz_perfmap_file {
	int folder; // the JVM's /tmp, which may be a container's
	char name[32];
};

// The maps that were not there before we asked for them. Starts zeroed.
struct pfz_perfmaps {
	VEC(struct pfz_perfmap_file) all;
};

// Gives the worst outcome among the family's JVMs. SIGCHLD must be blocked.
enum pfz_perfmap pfz_perfmaps_ask(struct pfz_perfmaps *maps, const struct pfz_family *family);
// Anyone may read a map, and it names every compiled method, so it must not stay.
void pfz_perfmaps_remove(struct pfz_perfmaps *maps);

#endif
