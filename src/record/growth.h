// Finding the processes whose resident memory grows all through the recording.
//
// Only a process's own memory counts, and not the files and shared memory that it has mapped. The
// time is cut into a few equal stretches, which double in length as it goes on. Each keeps the
// lowest size that was seen in it, so a heap that is collected now and then does not seem to grow.
#ifndef PFZ_RECORD_GROWTH_H
#define PFZ_RECORD_GROWTH_H

#include "record/family.h"
#include "record/stream.h"

// Starts zeroed.
struct pfz_growths {
	VEC(struct pfz_growth) all;
};

// For after each scan of the family.
void pfz_growths_update(struct pfz_growths *growths, const struct pfz_family *family);
// Writes a sample for each process that has grown, which weighs its bytes a second.
void pfz_growths_write(const struct pfz_growths *growths, const struct pfz_family *family,
		       struct pfz_stream *stream);

#endif
