// Converting a recording's times to dates, to compare them with the dates of files.
// Records are stamped by a clock that starts at boot. A recording made with -k states the date of
// one reading of that clock. For any other recording from this machine, the same clock is read
// here. If the machine has restarted or slept since, the dates come out too late. A changed file
// may then be missed, but an unchanged one is never taken for changed.
#ifndef PFZ_ENGINE_RECORDS_CLOCK_H
#define PFZ_ENGINE_RECORDS_CLOCK_H

#include <sys/stat.h>

#include "engine/records/attrs.h"

#define SECOND_NS 1000000000

// One moment by both clocks. Dates are nanoseconds since 1970.
struct perf_clock {
	int64_t date; // or 0
	uint64_t time;
	enum {
		CLOCK_UNREAD,
		CLOCK_LIKE_OURS, // a clock that drifts from the recording's was read in its place
		CLOCK_READ,
		CLOCK_STATED, // by the recording
	} source;
	bool asked_kernel;
};

// Reads this machine's clock, unless the recording states its own. An exact reading takes some
// milliseconds, so it is made only if `file`, which may be NULL, has changed since boot.
void perf_clock_read(struct perf_clock *clock, const struct perf_attr *attr,
		     const struct stat *file);
// The latest date that a record's time can stand for, or 0 if the clock cannot tell.
int64_t perf_clock_date(const struct perf_clock *clock, uint64_t time);

#endif
