// Decoding records, and handing each to the stage that acts on it.
//
//   format, sample    the layout of records, and of a sample's fields
//   attrs, events     the recorded events, and their names
//   facts, clock      what the recording says about its machine and its time
//   simpleperf        what Android's simpleperf adds to the format
//   description       the sum of those three
//   chunk             the memory in which records wait
//   order, dispatch   the queue that sorts records by time, and what happens as they leave it
//
// The queue is needed because perf writes each CPU's buffer in turn, so a sample can come before
// the map that explains it. All of this runs on the reading thread.
#ifndef PFZ_ENGINE_RECORDS_DISPATCH_H
#define PFZ_ENGINE_RECORDS_DISPATCH_H

#include "engine/records/chunk.h"
#include "engine/stacks/samples.h"

// How much may wait where a source takes turns between files.
#define MAX_INTERLEAVED_BYTES ((size_t)32 << 20)

struct perf_timed {
	uint64_t time;
	const uint8_t *body;
	struct perf_chunk *chunk; // it counts as a user
	uint64_t offset;
	uint16_t size, misc, attr;
	uint8_t type;
};

struct perf_order {
	VEC(struct perf_timed) waiting, spare;
	size_t bytes;	 // in the waiting records
	uint64_t latest; // the highest time so far
};

void perf_order_fini(struct perf_order *order);
void perf_order_add(struct perf_order *order, const struct perf_record *record,
		    const struct perf_attr *attr, uint64_t time);
// Records of one time keep their order.
void perf_order_sort(struct perf_order *order);
// Forgets the first `count`, whose users of chunks the caller has taken over.
void perf_order_remove(struct perf_order *order, size_t count);

// Set the three pointers, and leave the rest zero.
struct perf_dispatcher {
	struct perf_description *description;
	struct perf_processes *processes;
	struct perf_samples *samples;

	// The source takes turns between several files, so the end of a round promises nothing.
	bool interleaved;
	uint64_t record_time; // of the last record that had one
	uint64_t round_time;  // the highest at the end of the last round
	struct perf_order order;

	struct pfz_times times; // of the built-in sampler
	uint64_t lost_records, lost_samples;
	uint64_t strays; // samples of an event that was never declared
};

// The record's body must lie in its chunk, where it may wait until perf_engine_run() returns.
// RECORD_FINISHED_ROUND, which needs no chunk, says that every buffer has been emptied once more.
bool perf_take_record(struct perf_dispatcher *dispatcher, const struct perf_record *record,
		      struct pfz_error *err);
// Applies the records that still wait.
bool perf_flush_records(struct perf_dispatcher *dispatcher, struct pfz_error *err);

#endif
