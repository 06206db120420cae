// What Android's simpleperf adds to the format: above all, the symbols of every file that it
// sampled.
#ifndef PFZ_ENGINE_RECORDS_SIMPLEPERF_H
#define PFZ_ENGINE_RECORDS_SIMPLEPERF_H

#include "engine/code/objects.h"
#include "engine/records/facts.h"

struct perf_embedded {
	struct pfz_embedded names;
	bool absolute;	     // its symbols have run-time addresses, as JIT code's do
	bool from_map_start; // older versions count from the map's start, not by file offset
	bool interpreted;    // Dalvik bytecode, whose maps are not executable
};

struct perf_simpleperf {
	struct pfz_intern paths;
	VEC(struct perf_embedded *) files; // for each path
	struct pfz_map by_number;	   // the oldest versions number their files
	struct pfz_buf joined;		   // the pieces of a record that was too large for one
};

void perf_simpleperf_fini(struct perf_simpleperf *simpleperf);
// Features that are not simpleperf's are skipped.
void perf_simpleperf_feature(struct perf_simpleperf *simpleperf, struct perf_facts *facts,
			     struct perf_attrs *attrs, unsigned feature, struct cursor in);
bool perf_simpleperf_record(struct perf_simpleperf *simpleperf, struct perf_attrs *attrs,
			    struct pfz_kernel *kernel, const struct perf_record *record,
			    struct pfz_error *err);
// Makes the symbols ready for look-ups; none may be added afterwards.
void perf_simpleperf_finish(struct perf_simpleperf *simpleperf);
// The symbols that came for a path, or NULL.
const struct perf_embedded *perf_simpleperf_find(const struct perf_simpleperf *simpleperf,
						 const char *path);

#endif
