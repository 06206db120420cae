// The three ways in which perf lays out a recording: a file, a pipe and a folder.
#ifndef PFZ_ENGINE_PERFDATA_CONTAINER_H
#define PFZ_ENGINE_PERFDATA_CONTAINER_H

#include "engine/perfdata/stream.h"
#include "engine/recording.h"

// One of a recording's files.
struct perf_part {
	struct perf_stream stream;
	struct pfz_source source; // the stream's, where it is not the caller's
	uint64_t time;		  // of its last record
	bool ended;
};

// Set `input`, and leave the rest zero.
struct perf_container {
	struct pfz_source *input;
	VEC(struct perf_part *) parts;
	uint64_t total_bytes; // or 0
};

// Tells `recording` all that the container holds but the records, and opens the parts.
bool perf_container_open(struct perf_container *container, struct perf_recording *recording,
			 struct pfz_error *err);
void perf_container_fini(struct perf_container *container);

#endif
