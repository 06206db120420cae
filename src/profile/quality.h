// How far a profile can be trusted, and what would make the next one better. Both programs show it.
#ifndef PFZ_PROFILE_QUALITY_H
#define PFZ_PROFILE_QUALITY_H

#include "base/buf.h"
#include "profile/runtime.h"

// Counts of the busy samples, which are those of threads that ran or were held up. Advice goes by
// these, so that idle threads do not hide a flaw.
struct pfz_busy_quality {
	uint64_t samples;
	uint64_t truncated;
	uint64_t in_python; // the recorder has read its Python frames
	uint64_t unproven;  // the innermost of those has only a label
	uint64_t replaced;  // a frame is unnamed because its file is another build now
	uint64_t missing;   // a frame is unnamed because its file was not found
	uint64_t stripped;  // the function that ran, or that called libc, is unnamed in a file that
			    // was there
	uint64_t nameable;  // of those: a debug file could name it, by its start and build-id
	uint64_t hidden;    // that function is unnamed, and so is every caller in its module
	uint64_t
		nameless[PFZ_RUNTIME_COUNT]; // the runtime has not named a function of its language
	uint32_t most_stripped;		     // the module with most of `stripped`
	enum pfz_runtime most_truncated;
};

// Sample counts over all events. The rest of the figures are in the profile's `about`.
struct pfz_quality {
	uint64_t samples;
	uint64_t lost;		  // not among `samples`
	uint64_t truncated;	  // the stack starts with [truncated]
	uint64_t unnamed;	  // the sampled function has no name
	uint64_t unnamed_callers; // it has a name, but one of its callers has none
	struct pfz_busy_quality busy;
};

struct pfz_quality pfz_quality_of(const struct pfz_profile *profile);

// Appends "0.0% lost, 1.2% truncated, 0.4% unnamed".
void pfz_quality_put_figures(const struct pfz_quality *quality, struct pfz_buf *out);
// Appends "62% on a CPU, 30% waiting, ...", or nothing for a profile that does not tell.
void pfz_quality_put_times(const struct pfz_about *about, struct pfz_buf *out);

#define PFZ_MAX_ADVICE 32

// The texts are visible (base/escape.h). They quote nothing from the profile but a module's name
// and build-id.
struct pfz_advice {
	const char *key; // for JSON output
	char problem[200];
	const char *remedy;
	char command[160]; // the one command that follows the remedy, or ""
	double percent;	   // of the busy time, that the problem affects
	bool hides_answer; // the recording cannot show what is wrong
};

// Fills `advice` with each problem that is large enough to matter, the gravest first. Returns how
// many there are.
size_t pfz_quality_advise(const struct pfz_profile *profile, const struct pfz_quality *quality,
			  struct pfz_advice advice[PFZ_MAX_ADVICE]);
// Appends the problem and the remedy as one sentence, with a capital letter if it `starts` one.
void pfz_advice_put(const struct pfz_advice *advice, bool starts, struct pfz_buf *out);

static inline double pfz_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0.0;
}

static inline double pfz_lost_percent(const struct pfz_quality *quality)
{
	return pfz_percent(quality->lost, pfz_add_saturating(quality->samples, quality->lost));
}

#endif
