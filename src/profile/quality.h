// How far a profile can be trusted, and what would make the next one better. Both programs show it.
#ifndef PFZ_PROFILE_QUALITY_H
#define PFZ_PROFILE_QUALITY_H

#include "base/buf.h"
#include "profile/runtime.h"

// Sample counts over all events. The rest of the figures are in the profile's `about`.
struct pfz_quality {
	uint64_t samples;
	uint64_t lost;	    // not among `samples`
	uint64_t truncated; // the stack starts with [truncated]
	uint64_t unnamed;   // the sampled function has no name
	uint64_t replaced;  // a frame is unnamed because its file is another build now
	uint64_t missing;   // a frame is unnamed because its file was not found
	uint64_t stripped;  // the sampled function is unnamed in a file that was there
	uint64_t nameable;  // of those: debug files could name it, by its start and build-id
	uint64_t
		nameless[PFZ_RUNTIME_COUNT]; // the runtime has not named a function of its language
	enum pfz_runtime most_truncated;
};

bool pfz_quality_measure(const struct pfz_profile *profile, struct pfz_quality *quality,
			 struct pfz_error *err);

// Whether it has the event `wall`, or another that counts blocked time.
bool pfz_profile_sees_waits(const struct pfz_profile *profile);
// "62% on a CPU, 30% waiting, ...". Adds nothing for a profile that does not tell.
void pfz_quality_put_times(const struct pfz_about *about, struct pfz_buf *out);

#define PFZ_MAX_ADVICE 24

// Plain ASCII that quotes nothing from the profile.
struct pfz_advice {
	const char *key; // for JSON output
	char problem[160];
	const char *remedy;
};

// Fills `advice` with each problem that is large enough to matter, and returns how many there are.
size_t pfz_quality_advise(const struct pfz_profile *profile, const struct pfz_quality *quality,
			  struct pfz_advice advice[PFZ_MAX_ADVICE]);

static inline double pfz_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0.0;
}

static inline double pfz_lost_percent(const struct pfz_quality *quality)
{
	return pfz_percent(quality->lost, pfz_add_saturating(quality->samples, quality->lost));
}

#endif
