// Most views show functions, and must not depend on whether a bundle has places. So a dataset's
// places are set aside in a second one, which is filtered only if a view asks for it.
#ifndef PFZ_RECEIVER_LOCATIONS_H
#define PFZ_RECEIVER_LOCATIONS_H

#include "receiver/query.h"

// Call it once the event is chosen, and before pfz_dataset_filter().
bool pfz_dataset_set_locations_aside(struct pfz_dataset *dataset, struct pfz_error *err);
// The same dataset with its places, or itself if it has none; or NULL.
const struct pfz_dataset *pfz_dataset_with_locations(struct pfz_query *query,
						     struct pfz_dataset *dataset,
						     struct pfz_error *err);
// For a view of lines: fails if the dataset has no places, and warns of weight that has no line.
bool pfz_dataset_need_locations(struct pfz_query *query, const struct pfz_dataset *dataset,
				struct pfz_error *err);

#endif
