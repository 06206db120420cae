#include "receiver/locations.h"

#include "profile/locations.h"
#include "profile/quality.h"
#include "profile/removal.h"

#define LEAST_PERCENT_TO_TELL 1.0

bool pfz_dataset_set_locations_aside(struct pfz_dataset *dataset, struct pfz_error *err)
{
	if (!pfz_profile_has_locations(dataset->profile))
		return true;
	AUTO_PROFILE struct pfz_profile *functions =
		pfz_profile_without_locations(dataset->profile, err);
	if (!functions)
		return false;
	dataset->placed = calloc(1, sizeof(*dataset->placed));
	if (!dataset->placed)
		return pfz_fail_nomem(err);
	*dataset->placed =
		(struct pfz_dataset){ .profile = dataset->profile, .side = dataset->side };
	dataset->profile = TAKE(functions);
	return true;
}

const struct pfz_dataset *pfz_dataset_with_locations(struct pfz_query *query,
						     struct pfz_dataset *dataset,
						     struct pfz_error *err)
{
	struct pfz_dataset *placed = dataset->placed;
	if (!placed || placed->name)
		return placed ? placed : dataset;
	placed->name = strdup(dataset->name);
	bool ok = (placed->name || pfz_fail_nomem(err)) &&
		  pfz_alike_reduce(&query->alike, placed->profile, placed->side.event, err) &&
		  pfz_dataset_filter(query, placed, err) && pfz_dataset_match(query, placed, err);
	return ok ? placed : NULL;
}

// Names the module with most samples at offsets: that is the debug file to fetch first.
static bool warn_of_offsets(struct pfz_query *query, const struct pfz_dataset *dataset,
			    struct pfz_error *err)
{
	const struct pfz_profile *profile = dataset->profile;
	AUTO_FREE uint64_t *samples = pfz_array(profile->modules.len, sizeof(*samples));
	if (!samples)
		return pfz_fail_nomem(err);
	uint32_t most = PFZ_NO_MODULE;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		if (stack->node == PFZ_ROOT || stack->event != dataset->side.event)
			continue;
		const struct pfz_frame *leaf =
			&profile->frames.at[profile->tree.nodes.at[stack->node].key];
		samples[leaf->module] += leaf->location.offset ? stack->samples : 0;
		most = samples[leaf->module] > samples[most] ? leaf->module : most;
	}
	double percent = pfz_percent(samples[most], dataset->side.all.samples);
	if (percent >= LEAST_PERCENT_TO_TELL)
		pfz_query_warn(
			query,
			"%.1f%% of the samples are at offsets in %s; for lines, give --debug-dir the debug file with the build-id %s",
			percent, pfz_text(profile, profile->modules.at[most].name),
			pfz_text(profile, profile->modules.at[most].build_id));
	return true;
}

bool pfz_dataset_need_locations(struct pfz_query *query, const struct pfz_dataset *dataset,
				struct pfz_error *err)
{
	if (dataset->placed)
		return warn_of_offsets(query, dataset->placed, err);
	bool removed = dataset->profile->about.removed & PFZ_REMOVAL_BIT(PFZ_REMOVED_LOCATIONS);
	pfz_error_set(err, PFZ_EMPTY, "%s: it has functions and no lines%s", dataset->name,
		      removed ? ", as the sender's policy removed them" : "");
	return pfz_hint(err, "ask the sender to make the bundle again with pfbundle --lines");
}
