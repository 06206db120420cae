// The engine: from the kernel's perf records to a profile of named, counted stacks.
//
// A record source hands over records in the order in which it finds them. The thread that runs the
// source puts them in time order, and follows each process's maps. Workers unwind the samples and
// name their frames. Addresses and stack bytes end here: a profile has no place for them.
//
// perfdata/ is the source for perf's files, pipes and folders. docs/architecture.md follows a
// record through the other folders.
#ifndef PFZ_ENGINE_ENGINE_H
#define PFZ_ENGINE_ENGINE_H

#include <pfz/input.h>

#include "engine/records/chunk.h"
#include "engine/records/format.h"
#include "profile/profile.h"

struct perf_recording;

struct perf_record_source {
	const char *name; // for warnings
	// Calls perf_take_record() for each record, and returns at their end. It declares the
	// events and the machine first: by RECORD_ATTR and RECORD_FEATURE, as perf does in a pipe,
	// or by filling in the first members of `recording`.
	bool (*feed)(void *context, struct perf_recording *recording, struct pfz_error *err);
	void *context;
};

// Runs the source to its end, and adds its samples to `into`.
bool perf_engine_run(const struct perf_record_source *source,
		     const struct pfz_read_options *options, struct pfz_profile *into,
		     struct pfz_error *err);

// The record's body must lie in its chunk, where it may wait until perf_engine_run() returns.
// RECORD_FINISHED_ROUND, which needs no chunk, says that every buffer has been emptied once more.
bool perf_take_record(struct perf_recording *recording, const struct perf_record *record,
		      struct pfz_error *err);

#endif
