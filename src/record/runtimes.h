// Telling the user at once that a recording will lack the names of a runtime's code or waits, and
// what to run instead. The advice at the end of a recording says the same, but 30 seconds later.
#ifndef PFZ_RECORD_RUNTIMES_H
#define PFZ_RECORD_RUNTIMES_H

#include "record/threads.h"

// Set the first two, and leave the rest zero.
struct pfz_runtime_notices {
	const struct pfz_record_options *options;
	int socket; // for notices

	unsigned given;	      // a bit for each runtime
	struct pfz_map scans; // how many have seen each process since its last exec
};

// For after each scan of the family. It gives one notice at most for each runtime.
void pfz_runtimes_notice(struct pfz_runtime_notices *notices, const struct pfz_family *family);

#endif
