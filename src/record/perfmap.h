// Having each recorded JVM write /tmp/perf-PID.map, through the JDK's jcmd. For the supervisor.
#ifndef PFZ_RECORD_PERFMAP_H
#define PFZ_RECORD_PERFMAP_H

#include <pfz/record.h>

#include "record/family.h"

// Gives the worst outcome among the family's JVMs. SIGCHLD must be blocked.
enum pfz_perfmap pfz_perfmap_ask(const struct pfz_family *family);

#endif
