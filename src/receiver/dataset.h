// One input, or several that are merged, and the steps of the pipeline that it goes through.
//
// Most views show functions, and must not depend on whether a bundle has source locations. So the
// locations are set aside in a second dataset, which takes the later steps only if a view needs it.
#ifndef PFZ_RECEIVER_DATASET_H
#define PFZ_RECEIVER_DATASET_H

#include "query/alike.h"
#include "query/tally.h"
#include "receiver/pipeline.h"

struct pfz_dataset {
	char *name; // of the input or, once the query is prepared, "3 bundles"
	struct pfz_profile *profile;
	struct pfz_match_range *ranges; // by stack; NULL with no matcher
	struct pfz_side side;		// its event and counts, for each view to start from
	struct pfz_dataset *located;	// the same with source locations, or NULL
};

void pfz_dataset_fini(struct pfz_dataset *dataset);

// The steps, in their order. The event must be chosen before the second.
bool pfz_dataset_name(struct pfz_pipeline *pipeline, struct pfz_dataset *dataset,
		      struct pfz_error *err);
bool pfz_dataset_set_locations_aside(struct pfz_dataset *dataset, struct pfz_error *err);
// With `warns`, an option that matches no function gets a warning.
bool pfz_dataset_filter(struct pfz_pipeline *pipeline, struct pfz_dataset *dataset, bool warns,
			struct pfz_error *err);
bool pfz_dataset_match(const struct pfz_pipeline *pipeline, struct pfz_dataset *dataset,
		       struct pfz_error *err);
// The dataset's own profile or, where that would not do, a new one in `*made`; or NULL. The ranges
// and the renames of `selection` are filled in here.
const struct pfz_profile *pfz_dataset_select(const struct pfz_pipeline *pipeline,
					     const struct pfz_dataset *dataset,
					     struct pfz_selection selection,
					     struct pfz_profile **made, struct pfz_error *err);

// The same dataset with its source locations, or itself if it has none; or NULL.
const struct pfz_dataset *pfz_dataset_with_locations(struct pfz_pipeline *pipeline,
						     const struct pfz_alike *alike,
						     struct pfz_dataset *dataset,
						     struct pfz_error *err);
// For a view of lines: fails if there are no source locations, and warns of weight that has no
// line.
bool pfz_dataset_need_locations(struct pfz_pipeline *pipeline, const struct pfz_dataset *dataset,
				struct pfz_error *err);

// The nanoseconds that one unit of weight stands for, if all of `event` took `duration_ns`.
static inline double pfz_time_scale(const struct pfz_event *event, bool by_samples,
				    uint64_t duration_ns)
{
	uint64_t weight = by_samples ? event->samples : event->weight;
	return weight ? (double)duration_ns / (double)weight : 0;
}

#endif
