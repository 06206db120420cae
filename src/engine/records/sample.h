// The fields of a sample that matter here. Any thread may decode one.
#ifndef PFZ_ENGINE_RECORDS_SAMPLE_H
#define PFZ_ENGINE_RECORDS_SAMPLE_H

#include "engine/records/attrs.h"

// What x86-64 reports for a register that an NMI could not see.
#define REGISTER_UNKNOWN UINT64_MAX

enum perf_abi {
	ABI_NONE,
	ABI_32,
	ABI_64
};

struct perf_sample {
	uint64_t ip, time, period;
	uint32_t pid, tid;

	struct cursor counters; // those of a READ field, without a group's heading
	struct cursor chain;
	struct cursor raw;
	struct cursor branches;
	uint64_t abi;
	struct cursor registers;
	struct cursor stack; // only the valid bytes
	bool stack_is_full;
};

// Reads the fields up to the period, and leaves `in` after them.
void perf_sample_head(const struct perf_attr *attr, struct cursor *in, struct perf_sample *sample);
// Reads the others. `in` is bad if the record is too short for them.
void perf_sample_rest(const struct perf_attr *attr, struct cursor *in, struct perf_sample *sample);
// A cursor at the register with that number in perf's mask. It is bad if that was not sampled.
struct cursor perf_sample_register_bytes(const struct perf_attr *attr,
					 const struct perf_sample *sample, unsigned number);
// Its value, if it was sampled.
bool perf_sample_register(const struct perf_attr *attr, const struct perf_sample *sample,
			  unsigned number, uint64_t *value);

#endif
