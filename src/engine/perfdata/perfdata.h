// perf.data as a source of records.
//
//   container   opens the three layouts that perf writes: a file, a pipe and a folder
//   stream      cuts one file or pipe into records
//   perfdata    feeds the records of all the streams to the engine
#ifndef PFZ_ENGINE_PERFDATA_PERFDATA_H
#define PFZ_ENGINE_PERFDATA_PERFDATA_H

#include <pfz/input.h>

#include "engine/perfdata/stream.h"
#include "profile/profile.h"

bool pfz_perf_sniff(struct cursor head);
// `input` may also be the folder that `perf record --threads` writes.
bool pfz_perf_read(struct pfz_source *input, const struct pfz_read_options *options,
		   struct pfz_profile *into, struct pfz_error *err);

// One of a recording's files.
struct perf_part {
	struct perf_stream stream;
	struct pfz_source source; // the stream's, where it is not the caller's
	uint64_t time;		  // of its last record
	bool ended;
};

// Set `input` and `options`, and leave the rest zero.
struct perf_container {
	struct pfz_source *input;
	const struct pfz_read_options *options;
	VEC(struct perf_part *) parts;
	uint64_t total_bytes; // or 0
};

struct perf_recording;

// Tells `recording` all that the container holds but the records, and opens the parts.
bool perf_container_open(struct perf_container *container, struct perf_recording *recording,
			 struct pfz_error *err);
void perf_container_fini(struct perf_container *container);

#endif
