// Reading the rings: the kernel's records go to the table of threads, and on to the stream.
#ifndef PFZ_RECORD_DRAIN_H
#define PFZ_RECORD_DRAIN_H

#include "record/rings.h"

// Takes records in the order of their times, until the stream is full. Returns whether the rings
// are empty.
bool pfz_rings_drain(const struct pfz_rings *rings, struct pfz_threads *threads);
// Whether a thread that was asleep on the lock at the last drain has run since. The records that
// show this stay in the rings.
bool pfz_rings_show_waking(const struct pfz_rings *rings, struct pfz_threads *threads,
			   const struct pfz_awaited *lock);

#endif
