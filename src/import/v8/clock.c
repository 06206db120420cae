#include "import/v8/v8.h"

// V8 samples all the time, so only a long silence is a gap. A busy machine causes short ones.
#define V8_GAP_INTERVALS 16
#define V8_GAP_MICROSECONDS 32000
// For an engine that takes no sample while it waits, every wait is a gap.
#define GAP_INTERVALS 4

unsigned pfz_v8_clock_add(struct pfz_v8_clock *clock, uint32_t microseconds)
{
	unsigned scale = microseconds ? 32 - (unsigned)__builtin_clz(microseconds) : 0;
	clock->scales[scale].count++;
	clock->scales[scale].microseconds += microseconds;
	return scale;
}

// The interval is the median duration. Where waits are gaps, most durations may be gaps, so there
// it is the lower quartile.
void pfz_v8_clock_settle(struct pfz_v8_clock *clock)
{
	uint64_t all = 0, shorter = 0;
	for (unsigned i = 1; i < PFZ_V8_SCALES; i++)
		all += clock->scales[i].count;
	for (unsigned i = 1; i < PFZ_V8_SCALES && !clock->interval; i++) {
		shorter += clock->scales[i].count;
		if (shorter && shorter * (clock->samples_idle_time ? 2 : 4) >= all)
			clock->interval = clock->scales[i].microseconds / clock->scales[i].count;
	}
	clock->longest = clock->samples_idle_time
				 ? PFZ_MAX(V8_GAP_INTERVALS * clock->interval, V8_GAP_MICROSECONDS)
				 : GAP_INTERVALS * clock->interval;
}

uint64_t pfz_v8_clock_charge(const struct pfz_v8_clock *clock, struct pfz_v8_time time)
{
	return time.microseconds > time.count * clock->longest ? time.count * clock->interval
							       : time.microseconds;
}

uint64_t pfz_v8_clock_mean(const struct pfz_v8_clock *clock)
{
	struct pfz_v8_time all = { 0 };
	for (unsigned i = 0; i < PFZ_V8_SCALES; i++) {
		all.count += clock->scales[i].count;
		all.microseconds += pfz_v8_clock_charge(clock, clock->scales[i]);
	}
	return all.count ? all.microseconds / all.count : 0;
}
