// Sampling running threads with perf events.
//
// Each thread gets an event on each CPU, which the threads and processes that it starts inherit.
// All the events of a CPU write into one ring, so locked memory does not grow with the threads.
#ifndef PFZ_RECORD_RINGS_H
#define PFZ_RECORD_RINGS_H

#include "record/family.h"
#include "record/plan.h"
#include "record/stream.h"

struct pfz_ring {
	int cpu, fd;
	struct perf_event_mmap_page *page; // the records follow it; or NULL
};

// Starts zeroed.
struct pfz_rings {
	VEC(struct pfz_ring) all;
	size_t bytes; // of each one's records
	int ready;    // an epoll descriptor, readable when a ring is filling; set if `all` has any
	struct perf_event_attr attr;
	VEC(int) events;
	struct pfz_map attached; // tids
	unsigned refused;	 // processes that may not be watched

	// A thread that starts while the others are being attached to may inherit events as well
	// as get its own. Then only the first event to sample it on each CPU is listened to.
	bool may_overlap;
	struct pfz_map listened_to;

	uint64_t wall_period, wall_credit;
};

// Attaches to the family and starts to sample, or with `at_exec` has the next exec do so. `plan` is
// cut down to what the kernel allows. Returns 0 or an errno; ENOBUFS means that no ring could be
// had.
int pfz_rings_open(struct pfz_rings *rings, struct pfz_plan *plan, struct pfz_family *family,
		   bool at_exec);
// Moves records to the stream until that is full. Returns whether the rings are empty.
bool pfz_rings_drain(struct pfz_rings *rings, struct pfz_stream *stream);
// No more samples are taken.
void pfz_rings_stop(struct pfz_rings *rings);
// Leaves it zeroed.
void pfz_rings_fini(struct pfz_rings *rings);

#endif
