// Before inputs are compared: finding out how their recordings differ, and saying what is done
// about it. query/alike.h does the reducing.
#include <inttypes.h>

#include "profile/removal.h"
#include "receiver/query.h"

#define MOST_DIFFERENCE 10     // percentage points
#define LEAST_KERNEL_TO_TELL 5 // percent

static const char *event_name(const struct pfz_query *query, const struct pfz_input *input)
{
	return input->event == PFZ_NONE ? NULL
					: pfz_text(query->names, input->events[input->event].name);
}

// The first by name, so that the order of the inputs does not show.
static const struct pfz_input *first_of(const struct pfz_input *a, const struct pfz_input *b)
{
	return a && strcmp(a->name, b->name) <= 0 ? a : b;
}

// With no sample in the kernel, an input may also have spent no time there. That is believed only
// where it has the very event that gave another input such samples.
static void compare_kernels(struct pfz_query *query)
{
	const struct pfz_input *seeing = NULL, *blind = NULL, *unnamed = NULL;
	bool named = false;
	for (size_t i = 0; i < query->inputs.len; i++) {
		const struct pfz_input *input = &query->inputs.at[i];
		const char *event = event_name(query, input);
		if (!event || !input->has_kernel || input->events[input->event].skips_kernel)
			continue;
		seeing = first_of(seeing, input);
		named |= input->names_kernel;
		unnamed = input->names_kernel ? unnamed : first_of(unnamed, input);
	}
	for (size_t i = 0; seeing && i < query->inputs.len; i++) {
		const struct pfz_input *input = &query->inputs.at[i];
		const char *event = event_name(query, input);
		if (event &&
		    (input->events[input->event].skips_kernel ||
		     (!input->has_kernel && strcmp(event, event_name(query, seeing)) != 0)))
			blind = first_of(blind, input);
	}
	query->alike.no_kernel = blind;
	query->alike.no_kernel_names = !blind && named && unnamed;
	if (blind)
		pfz_query_warn(
			query,
			"%s was recorded without the kernel, so samples in the kernel are left "
			"out of every bundle",
			blind->name);
	else if (named && unnamed)
		pfz_query_warn(
			query,
			"%s has no names in the kernel, so the kernel is one function in every "
			"bundle",
			unnamed->name);
}

static void compare_policies(struct pfz_query *query)
{
	const struct pfz_input *first = query->inputs.at, *other = NULL;
	for (size_t i = 0; i < query->inputs.len; i++)
		first = first_of(first, &query->inputs.at[i]);
	for (size_t i = 0; i < query->inputs.len; i++)
		if (query->inputs.at[i].policy != first->policy ||
		    query->inputs.at[i].policy_changed != first->policy_changed)
			other = first_of(other, &query->inputs.at[i]);
	if (other)
		pfz_query_warn(
			query,
			"%s and %s were made under different policies (%s%s, %s%s), so names and "
			"stacks may differ where the code does not",
			first->name, other->name, first->policy_changed ? "changed " : "",
			pfz_text(query->names, first->policy),
			other->policy_changed ? "changed " : "",
			pfz_text(query->names, other->policy));
}

struct share_range {
	double least, most;
	const char *least_name, *most_name;
};

static void widen(struct share_range *range, const char *name, double share)
{
	if (!range->least_name || share < range->least) {
		range->least = share;
		range->least_name = name;
	}
	if (!range->most_name || share > range->most) {
		range->most = share;
		range->most_name = name;
	}
}

struct flaws {
	struct share_range cut, unnamed;
};

static void note_flaws(struct flaws *flaws, const char *name, const struct pfz_quality *quality)
{
	widen(&flaws->cut, name, pfz_percent(quality->truncated, quality->samples));
	widen(&flaws->unnamed, name, pfz_percent(quality->unnamed, quality->samples));
}

// Warns of each flaw that the inputs have in different measure, and says whether cut stacks are
// one.
static bool compare_flaws(struct pfz_query *query, const struct flaws *flaws, const char *outcome)
{
	const struct share_range *range = &flaws->unnamed;
	if (range->most - range->least > MOST_DIFFERENCE)
		pfz_query_warn(
			query,
			"%.0f%% of the samples are unnamed in %s and %.0f%% in %s, so the same "
			"code may differ by its names alone",
			range->most, range->most_name, range->least, range->least_name);
	range = &flaws->cut;
	if (range->most - range->least <= MOST_DIFFERENCE)
		return false;
	pfz_query_warn(query, "%.0f%% of the stacks are truncated in %s and %.0f%% in %s, so %s",
		       range->most, range->most_name, range->least, range->least_name, outcome);
	return true;
}

static bool compare_inputs(struct pfz_query *query, struct pfz_error *err)
{
	compare_kernels(query);
	compare_policies(query);
	if (!pfz_alike_settle(&query->alike, err))
		return false;
	if (query->alike.no_inlines)
		pfz_query_warn(query,
			       "some code has inline frames in one bundle and none in another, "
			       "so there inlined functions count as part of their callers");
	return true;
}

static double kernel_percent(const struct pfz_dataset *dataset)
{
	const struct pfz_profile *profile = dataset->profile;
	uint64_t samples = 0;
	for (size_t i = 0; i < profile->stacks.len; i++)
		if (profile->stacks.at[i].event == dataset->side.event &&
		    pfz_stack_in_kernel(profile, &profile->stacks.at[i]))
			samples += profile->stacks.at[i].samples;
	return pfz_percent(samples, profile->events.at[dataset->side.event].samples);
}

bool pfz_query_compare_sides(struct pfz_query *query, struct pfz_error *err)
{
	struct pfz_dataset *sides = query->sides;
	struct flaws flaws = { 0 };
	double kernel[PFZ_SIDES];
	for (size_t side = 0; side < PFZ_SIDES; side++)
		if (!pfz_alike_survey(&query->alike, sides[side].profile, err))
			return false;
	if (!compare_inputs(query, err))
		return false;
	for (size_t side = 0; side < PFZ_SIDES; side++) {
		struct pfz_quality quality;
		if (!pfz_alike_reduce(&query->alike, sides[side].profile, sides[side].side.event,
				      err) ||
		    !pfz_quality_measure(sides[side].profile, &quality, err))
			return false;
		note_flaws(&flaws, sides[side].name, &quality);
		kernel[side] = kernel_percent(&sides[side]);
	}
	compare_flaws(query, &flaws, "the total shares of outer functions cannot be compared");
	for (size_t side = 0; side < PFZ_SIDES; side++)
		if (kernel[side] <= 0 && kernel[!side] >= LEAST_KERNEL_TO_TELL)
			pfz_query_warn(query,
				       "%s has no samples in the kernel and %s has %.0f%%; that is "
				       "taken as a real change, since they have the same event",
				       sides[side].name, sides[!side].name, kernel[!side]);
	return true;
}

// A count of samples stands for so much time only at one rate.
void pfz_query_compare_rates(struct pfz_query *query)
{
	const struct pfz_input *known = NULL;
	for (const struct pfz_input *it = query->inputs.at;
	     it < query->inputs.at + query->inputs.len; it++) {
		if (it->event == PFZ_NONE || (!query->by_samples && it->events[it->event].weighted))
			continue;
		uint64_t rate = it->events[it->event].rate;
		if (rate && known && rate != known->events[known->event].rate) {
			pfz_query_warn(query,
				       "samples are compared, but %s has %" PRIu64
				       " a second and %s %" PRIu64
				       ", so the counts differ where the work does not",
				       known->name, known->events[known->event].rate, it->name,
				       rate);
			return;
		}
		if (!rate && !it->events[it->event].weighted &&
		    (query->sides[it->side].profile->about.removed &
		     PFZ_REMOVAL_BIT(PFZ_REMOVED_PERIODS))) {
			pfz_query_warn(
				query,
				"a policy left %s only its counts of samples, so this comparison "
				"holds only if both sides were recorded at one rate",
				it->name);
			return;
		}
		known = rate ? it : known;
	}
}

bool pfz_query_compare_members(struct pfz_query *query, struct pfz_members *members,
			       struct pfz_error *err)
{
	struct flaws flaws = { 0 };
	for (size_t i = 0; i < query->inputs.len; i++)
		if (query->inputs.at[i].event != PFZ_NONE)
			note_flaws(&flaws, query->inputs.at[i].name,
				   &query->inputs.at[i].member.quality);
	members->self_only = compare_flaws(query, &flaws, "only self shares are compared");
	return compare_inputs(query, err);
}
