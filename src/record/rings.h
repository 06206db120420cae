// Sampling running threads with perf events.
//
// Each thread gets an event on each CPU, which the threads and processes that it starts inherit.
// All the events of a CPU write into one ring, so locked memory does not grow with the threads.
#ifndef PFZ_RECORD_RINGS_H
#define PFZ_RECORD_RINGS_H

#include "record/threads.h"

struct pfz_ring {
	int cpu, fd;
	struct perf_event_mmap_page *page; // or NULL
	const uint8_t *data;		   // the records, which follow the page
};

enum pfz_attachment {
	PFZ_ATTACHED,
	PFZ_OVER_LIMIT, // of open files
};

// Starts zeroed.
struct pfz_rings {
	VEC(struct pfz_ring) all;
	size_t bytes; // of each one's records
	int ready;    // an epoll descriptor, readable when a ring is filling; set if `all` has any
	struct perf_event_attr attr;
	VEC(int) events;
	struct pfz_map tried; // from a tid to its enum pfz_attachment
	// A thread that starts while the others are being attached to may inherit events as well
	// as get its own.
	bool may_overlap;
};

// Attaches to the family's threads. `plan` is cut down to what the kernel allows. Returns 0 or an
// errno; ENOBUFS means that no ring could be had.
int pfz_rings_open(struct pfz_rings *rings, struct pfz_plan *plan, struct pfz_threads *threads,
		   bool at_exec);
// Starts to sample, unless the rings were opened `at_exec`: then the next exec does that.
void pfz_rings_start(struct pfz_rings *rings);
// For a thread that keeps starting others, which would otherwise lose its samples to them.
void pfz_rings_keep_apart(const struct pfz_threads *threads, struct pfz_watched *thread);
// No more samples are taken.
void pfz_rings_stop(struct pfz_rings *rings);
// Leaves it zeroed.
void pfz_rings_fini(struct pfz_rings *rings);

#endif
