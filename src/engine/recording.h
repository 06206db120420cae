// The state of reading one recording, which the engine's files share.
#ifndef PFZ_ENGINE_RECORDING_H
#define PFZ_ENGINE_RECORDING_H

#include <sys/utsname.h>

#include "engine/engine.h"
#include "engine/process/tasks.h"
#include "engine/records/facts.h"
#include "engine/records/order.h"
#include "engine/records/simpleperf.h"
#include "engine/stacks/workers.h"

// A sample whose user frames are still to come.
struct perf_deferred {
	struct perf_job job;
	uint64_t cookie;
	uint32_t older; // the thread's previous one, or the next unused entry; or PFZ_NONE
};

struct perf_recording {
	// What a source may fill in:
	struct perf_attrs attrs;
	struct perf_facts facts;
	struct perf_simpleperf simpleperf;
	int64_t recorded_at; // the date of its file, in nanoseconds; or 0
	bool interleaved;    // it takes turns between several files, whose rounds mean nothing
			     // together
	bool cut;
	bool damaged; // it was cut, and has whole records that could not be reached

	const struct pfz_read_options *options;
	const struct perf_record_source *source;
	struct pfz_profile *profile;
	uint64_t record_time; // of the last record that had one
	uint64_t round_time;  // the highest at the end of the last round
	struct perf_order order;
	struct perf_tasks tasks;
	struct perf_space *kernel;
	struct pfz_objects objects;
	struct utsname this_machine;
	enum {
		ORIGIN_UNSEEN,
		ORIGIN_HERE,
		ORIGIN_ELSEWHERE
	} origin;

	bool sampling; // other threads may be at work, so what they read is settled
	struct perf_constants constants;
	struct perf_workers workers;
	struct pfz_intern counter_keys;
	VEC(uint64_t) counters; // for each key, the last value that a group's leader read
	VEC(struct perf_deferred) deferred;
	struct pfz_map newest_deferred; // from a tid to an index plus one, or to 0
	uint32_t unused_deferred;
	size_t deferred_bytes;

	struct pfz_times times; // of the built-in sampler
	uint64_t first_time, last_time;
	uint64_t lost_records, lost_samples, strays;
};

// dispatch.c: applies the records that still wait.
bool perf_flush_records(struct perf_recording *recording, struct pfz_error *err);

// maps.c; these return false when memory runs out.
bool perf_take_map(struct perf_recording *recording, const struct perf_record *record,
		   const struct perf_attr *attr);
bool perf_take_kernel_symbol(struct perf_recording *recording, const struct perf_record *record);
// Gives a forked process that has JIT code its own source of names.
bool perf_fork_jit(struct perf_recording *recording, uint32_t pid);

// files.c: what the recording says of the files that it maps.
// Whether the recording was made on this machine.
bool perf_is_local(const struct perf_recording *recording);
void perf_learn_origin(struct perf_recording *recording, const struct pfz_wanted *file);
// The object for a file that was mapped at `time`, which may be 0. Fills in the rest of `facts`.
// NULL when there is no room.
struct pfz_object *perf_file_object(struct perf_recording *recording,
				    struct pfz_object_facts *facts, uint64_t time);
void perf_take_late_build_id(struct perf_recording *recording, const char *path);
// Dates the maps that were there before the first sample, which has this time.
void perf_date_start(struct perf_recording *recording, uint64_t time);

// samples.c
bool perf_take_sample(struct perf_recording *recording, const struct perf_record *record,
		      const struct perf_attr *attr, struct pfz_error *err);
bool perf_take_deferred_chain(struct perf_recording *recording, const struct perf_record *record,
			      uint32_t tid, struct pfz_error *err);
// Hands on the samples whose user frames never came.
bool perf_flush_deferred(struct perf_recording *recording, struct pfz_error *err);

// events.c: the profile's event for each attr that is `sampled`.
void perf_name_events(struct perf_recording *recording, const bool *sampled, uint32_t *events);
// scope.c: the profile's thread for each series. False when memory runs out.
bool perf_name_threads(struct perf_recording *recording, uint32_t *threads);

#endif
