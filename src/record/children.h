// The supervisor's children. All of them die with it.
#ifndef PFZ_RECORD_CHILDREN_H
#define PFZ_RECORD_CHILDREN_H

#include "record/report.h"

// A command that is loaded, and waits before its first instruction.
struct pfz_held {
	pid_t pid;
	bool traced;
};

// These two return false with one of the errors in `report` set.
bool pfz_child_hold(const struct pfz_record_options *options, struct pfz_held *held,
		    struct pfz_record_report *report);
// `stdio` becomes perf's standard input, output and error.
bool pfz_child_start_perf(const char *const *words, const int stdio[3], pid_t *pid,
			  struct pfz_record_report *report);
void pfz_child_release(const struct pfz_held *held);

// Ends and reaps every child, and every orphan that this leaves: politely at first.
void pfz_children_end(void);

#endif
