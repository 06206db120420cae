// What a recording says about itself, as opposed to what happened while it ran.
#ifndef PFZ_ENGINE_RECORDS_DESCRIPTION_H
#define PFZ_ENGINE_RECORDS_DESCRIPTION_H

#include "engine/records/simpleperf.h"

struct perf_description {
	struct perf_attrs attrs;
	struct perf_facts facts;
	struct perf_simpleperf simpleperf;
};

// Sets `events[i]` to the profile's event for each attr `i` that is `sampled`.
void perf_name_events(const struct perf_attrs *attrs, const bool *sampled,
		      struct pfz_profile *profile, uint32_t *events);

#endif
