// What a recording says about itself and its machine: perf's feature sections, and their like.
#ifndef PFZ_ENGINE_RECORDS_FACTS_H
#define PFZ_ENGINE_RECORDS_FACTS_H

#include "base/intern.h"
#include "engine/records/clock.h"

#define FACT_BYTES 128

struct perf_facts {
	char host[FACT_BYTES], release[FACT_BYTES], arch[FACT_BYTES], cpu[FACT_BYTES]; // or ""
	uint16_t machine;    // as in an ELF header, or 0
	bool big;	     // the recording is big-endian
	int64_t recorded_at; // the date of its file, in nanoseconds; or 0
	bool has_threads_files;
	bool simpleperf;
	struct perf_clock clock;
	uint64_t last_sample_time; // or 0

	bool says_wide;		// all CPUs, a control group or a user were recorded
	bool by_sampler;	// pfz's own, which follows only the processes that it was given
	bool says_narrow;	// simpleperf states that they were not
	bool maps_come_last;	// --tail-synthesize
	VEC(uint32_t) attached; // the pids and tids that were asked for

	struct pfz_intern paths;
	VEC(const char *) build_ids; // for each path
	struct pfz_arena texts;
};

void perf_facts_fini(struct perf_facts *facts);
// A damaged feature is skipped, because the samples can be read without it.
void perf_facts_feature(struct perf_facts *facts, struct perf_attrs *attrs, uint64_t feature,
			struct cursor in);
// Returns the path that the entry is for, or NULL if it adds nothing.
const char *perf_facts_build_id(struct perf_facts *facts, uint16_t misc, struct cursor in);
void perf_facts_thread_map(struct perf_facts *facts, struct cursor in);
// The build-id that the recording lists for a path; "" if it lists none, or several.
const char *perf_build_id_of(const struct perf_facts *facts, const char *path);

#define KERNEL_PATH "[kernel.kallsyms]"

#endif
