// Giving Python frames to the samples of a running thread.
//
// The kernel's samples reach us late, when the Python frames have moved on. So the frames are read
// at moments of their own, and each reading stands for the thread's CPU time until the next one.
// That alone decides the shares of the Python functions.
//
// The native frames below them come from a recent sample that was taken at the same instruction of
// the Python code. The interpreter keeps that instruction's address in a register or on its stack,
// where the sample shows it. If no sample fits, the Python frames alone are the stack.
#ifndef PFZ_RECORD_PYTHON_TRAIL_H
#define PFZ_RECORD_PYTHON_TRAIL_H

#include "record/python/frames.h"
#include "record/snapshot.h"

// Of one thread. Starts zeroed.
struct pfz_trail {
	struct pfz_py_reading reading;	   // the last; it has no frames if that failed
	unsigned repeats;		   // readings in a row that found the same instruction
	uint64_t weight;		   // the CPU time that it has stood for
	struct pfz_snapshot *joined;	   // its frames, with the native ones that fit best
	VEC(struct pfz_snapshot *) recent; // the kernel's samples, oldest first
	struct pfz_py_point points[16];	   // of the latest readings, in a ring
	size_t newest;
};

void pfz_trail_fini(struct pfz_trail *trail);
// For after each new reading.
void pfz_trail_advance(struct pfz_trail *trail);
// Counts CPU time against the last reading. False if there is none that may stand for it.
bool pfz_trail_spend(struct pfz_trail *trail, uint64_t weight);
// Takes over a sample, and gives the snapshot to write in its place.
struct pfz_snapshot *pfz_trail_join(struct pfz_trail *trail, struct pfz_snapshot *sample);
// Whether time that the thread has spent in the kernel is likely to belong to the last reading.
bool pfz_trail_may_be_in_kernel(const struct pfz_trail *trail);
// A new snapshot with the reading's frames, and the native ones of `native` unless that is NULL.
struct pfz_snapshot *pfz_snapshot_with_python(const struct pfz_snapshot *native,
					      const struct pfz_py_reading *reading);

#endif
