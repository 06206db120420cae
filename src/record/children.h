// Starting the supervisor's two children: the command, and perf.
#ifndef PFZ_RECORD_CHILDREN_H
#define PFZ_RECORD_CHILDREN_H

#include "record/report.h"

// A command that has been forked, and waits to make its exec. It is not traced or signalled, and
// does not depend on the supervisor once it runs. If the supervisor ends first, it never runs.
struct pfz_held {
	pid_t pid;
	int gate; // a socket
};

// These two return false with one of the errors in `report` set.
bool pfz_child_hold(const struct pfz_record_options *options, struct pfz_held *held,
		    struct pfz_record_report *report);
// `stdio` becomes perf's standard input, output and error. perf dies with the supervisor.
bool pfz_child_start_perf(const char *const *words, const int stdio[3], pid_t *pid,
			  struct pfz_record_report *report);
// Returns when the exec has been made, or has failed.
void pfz_child_release(const struct pfz_held *held);

#endif
