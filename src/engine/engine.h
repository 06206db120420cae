// The engine: from the kernel's perf records to a profile of named, counted stacks.
//
// A record passes through these folders. Each stage keeps its own state, and knows only the stages
// below it. The header that is named here is the folder's overview.
//
//   perfdata/perfdata.h   cuts perf's files, pipes and folders into records
//   records/dispatch.h    decodes the records, and puts them in time order
//   process/processes.h   follows each process's forks, execs and maps
//   stacks/samples.h      makes jobs of the samples, which several threads unwind and count
//   code/objects.h        turns each address into frames
//
// engine.c joins the stages, and at the end enters the counted stacks into the profile. Addresses
// and stack bytes end here: a profile has no field for them. resolve.h lets importers use code/.
#ifndef PFZ_ENGINE_ENGINE_H
#define PFZ_ENGINE_ENGINE_H

#include "engine/records/dispatch.h"

// The state of reading one recording. Only engine.c and the source of the records see all of it.
struct perf_recording {
	struct perf_description description;
	struct perf_dispatcher dispatcher;
	struct perf_processes processes;
	struct perf_samples samples;
	struct pfz_objects objects;
	bool cut;     // the source found that the recording ends early
	bool damaged; // it was cut, and has whole records that could not be reached
};

struct perf_record_source {
	const char *name; // for warnings
	// Calls perf_take_record() for each record, and returns at their end. It declares the
	// events and the machine first: by RECORD_ATTR and RECORD_FEATURE, as perf does in a pipe,
	// or by filling in the recording's `description`.
	bool (*feed)(void *context, struct perf_recording *recording, struct pfz_error *err);
	void *context;
};

// Runs the source to its end, and adds its samples to `into`.
bool perf_engine_run(const struct perf_record_source *source,
		     const struct pfz_read_options *options, struct pfz_profile *into,
		     struct pfz_error *err);

#endif
