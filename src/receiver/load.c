// The first stage: taking the profiles in.
#include "receiver/stages.h"

void pfz_loaded_fini(struct pfz_loaded *loaded)
{
	for (size_t side = 0; side < PFZ_SIDES; side++)
		pfz_dataset_fini(&loaded->sums[side]);
	pfz_inputs_fini(&loaded->inputs);
	pfz_profile_free(loaded->names);
	pfz_alike_fini(&loaded->survey);
}

// The first profile becomes the sum, and is taken out of `*profile`.
static bool merge_into(struct pfz_dataset *sum, struct pfz_profile **profile, const char *name,
		       struct pfz_error *err)
{
	if (sum->side.inputs++)
		return pfz_profile_merge(sum->profile, *profile, err) ||
		       pfz_within(err, "%s", name);
	sum->profile = TAKE(*profile);
	sum->name = pfz_require_memory(strdup(name));
	return true;
}

// With each input alone, the sum serves only to choose the event.
static bool merge_totals(struct pfz_dataset *sum, const struct pfz_profile *profile,
			 const char *name, struct pfz_error *err)
{
	AUTO_PROFILE struct pfz_profile *totals = pfz_profile_new_like(profile, err);
	if (!totals)
		return false;
	uint32_t thread = pfz_profile_thread(totals, (struct pfz_thread){ 0 });
	for (uint32_t i = 0; i < profile->events.len; i++)
		pfz_profile_count(totals, (struct pfz_stack){ i, thread, PFZ_ROOT,
							      profile->events.at[i].samples,
							      profile->events.at[i].weight });
	return pfz_profile_check(totals, err) && merge_into(sum, &totals, name, err);
}

static bool reduce(struct pfz_loaded *loaded, struct pfz_pipeline *pipeline,
		   struct pfz_input *input, struct pfz_profile *profile, struct pfz_error *err)
{
	return profile &&
	       pfz_input_reduce(input, pipeline, loaded->names, &loaded->survey, profile, err);
}

bool pfz_load(struct pfz_loaded *loaded, struct pfz_pipeline *pipeline, size_t side,
	      struct pfz_profile *profile, const char *name, struct pfz_error *err)
{
	AUTO_PROFILE struct pfz_profile *owned = profile;
	struct pfz_dataset *sum = &loaded->sums[side];
	if (side == PFZ_BEFORE && pipeline->options.each_alone)
		return pfz_fail(err, PFZ_USAGE,
				"a query that keeps each profile alone takes no base");
	VEC_PUSH(&loaded->inputs,
		 (struct pfz_input){ pfz_require_memory(strdup(name)), side, .event = PFZ_NONE });
	struct pfz_input *input = &loaded->inputs.at[loaded->inputs.len - 1],
			 *first = loaded->inputs.at;
	if (!pfz_input_outline(input, loaded->names, profile, err))
		return false;
	if (pipeline->options.each_alone)
		return merge_totals(sum, profile, name, err) &&
		       reduce(loaded, pipeline, input, TAKE(owned), err);
	bool apart = side == PFZ_AFTER && pipeline->options.keep_apart &&
		     pipeline->categories.rules.len && sum->side.inputs;
	// A lone input is its own sum, and needs a column only once another comes.
	if (apart && sum->side.inputs == 1) {
		while (first->side != PFZ_AFTER)
			first++;
		if (!reduce(loaded, pipeline, first, pfz_profile_map(sum->profile, NULL, NULL, err),
			    err))
			return false;
	}
	return merge_into(sum, &owned, name, err) &&
	       (!apart || reduce(loaded, pipeline, input, TAKE(owned), err));
}
