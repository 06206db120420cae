// Before inputs are compared: finding out how their recordings differ, and saying what is done
// about it. query/alike.h does the reducing.
#include <inttypes.h>

#include "profile/removal.h"
#include "receiver/stages.h"

#define MOST_DIFFERENCE 10     // percentage points
#define LEAST_KERNEL_TO_TELL 5 // percent

static const char *event_name(const struct pfz_prepared *prepared, const struct pfz_input *input)
{
	return input->event == PFZ_NONE
		       ? NULL
		       : pfz_text(prepared->names, input->events[input->event].name);
}

// The first by name, so that the order of the inputs does not show.
static const struct pfz_input *first_of(const struct pfz_input *a, const struct pfz_input *b)
{
	return a && strcmp(a->name, b->name) <= 0 ? a : b;
}

// An input with no sample in the kernel may have spent no time there, or may not have looked.
// Assume the first only if the same event gave another input samples in the kernel.
static void compare_kernels(struct pfz_prepared *prepared)
{
	const struct pfz_input *seeing = NULL, *blind = NULL, *unnamed = NULL;
	bool named = false;
	for (size_t i = 0; i < prepared->inputs.len; i++) {
		const struct pfz_input *input = &prepared->inputs.at[i];
		const char *event = event_name(prepared, input);
		if (!event || !input->has_kernel || input->events[input->event].skips_kernel)
			continue;
		seeing = first_of(seeing, input);
		named |= input->names_kernel;
		unnamed = input->names_kernel ? unnamed : first_of(unnamed, input);
	}
	for (size_t i = 0; seeing && i < prepared->inputs.len; i++) {
		const struct pfz_input *input = &prepared->inputs.at[i];
		const char *event = event_name(prepared, input);
		if (event &&
		    (input->events[input->event].skips_kernel ||
		     (!input->has_kernel && strcmp(event, event_name(prepared, seeing)) != 0)))
			blind = first_of(blind, input);
	}
	prepared->alike.no_kernel = blind;
	prepared->alike.no_kernel_names = !blind && named && unnamed;
	if (blind)
		pfz_pipeline_warn(
			prepared->pipeline,
			"%s was recorded without the kernel, so samples in the kernel are left "
			"out of every bundle",
			blind->name);
	else if (named && unnamed)
		pfz_pipeline_warn(
			prepared->pipeline,
			"%s has no names in the kernel, so the kernel is one function in every "
			"bundle",
			unnamed->name);
}

static void compare_policies(struct pfz_prepared *prepared)
{
	const struct pfz_input *first = prepared->inputs.at, *other = NULL;
	for (size_t i = 0; i < prepared->inputs.len; i++)
		first = first_of(first, &prepared->inputs.at[i]);
	for (size_t i = 0; i < prepared->inputs.len; i++)
		if (prepared->inputs.at[i].policy != first->policy ||
		    prepared->inputs.at[i].policy_changed != first->policy_changed)
			other = first_of(other, &prepared->inputs.at[i]);
	if (other)
		pfz_pipeline_warn(
			prepared->pipeline,
			"%s and %s were made under different policies (%s%s, %s%s), so names and "
			"stacks may differ where the code does not",
			first->name, other->name, first->policy_changed ? "changed " : "",
			pfz_text(prepared->names, first->policy),
			other->policy_changed ? "changed " : "",
			pfz_text(prepared->names, other->policy));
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
static bool compare_flaws(struct pfz_prepared *prepared, const struct flaws *flaws,
			  const char *outcome)
{
	const struct share_range *range = &flaws->unnamed;
	if (range->most - range->least > MOST_DIFFERENCE)
		pfz_pipeline_warn(
			prepared->pipeline,
			"%.0f%% of the samples are unnamed in %s and %.0f%% in %s, so the same "
			"code may differ by its names alone",
			range->most, range->most_name, range->least, range->least_name);
	range = &flaws->cut;
	if (range->most - range->least <= MOST_DIFFERENCE)
		return false;
	pfz_pipeline_warn(prepared->pipeline,
			  "%.0f%% of the stacks are truncated in %s and %.0f%% in %s, so %s",
			  range->most, range->most_name, range->least, range->least_name, outcome);
	return true;
}

static void compare_inputs(struct pfz_prepared *prepared)
{
	compare_kernels(prepared);
	compare_policies(prepared);
	pfz_alike_settle(&prepared->alike);
	if (prepared->alike.no_inlines)
		pfz_pipeline_warn(prepared->pipeline,
				  "some code has inline frames in one bundle and none in another, "
				  "so there inlined functions count as part of their callers");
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

bool pfz_compare_sides(struct pfz_prepared *prepared, struct pfz_error *err)
{
	struct pfz_dataset *sides = prepared->sides;
	struct flaws flaws = { 0 };
	double kernel[PFZ_SIDES];
	for (size_t side = 0; side < PFZ_SIDES; side++)
		pfz_alike_survey(&prepared->alike, sides[side].profile);
	compare_inputs(prepared);
	for (size_t side = 0; side < PFZ_SIDES; side++) {
		if (!pfz_alike_reduce(&prepared->alike, sides[side].profile, sides[side].side.event,
				      err))
			return false;
		struct pfz_quality quality = pfz_quality_of(sides[side].profile);
		note_flaws(&flaws, sides[side].name, &quality);
		kernel[side] = kernel_percent(&sides[side]);
	}
	compare_flaws(prepared, &flaws, "the total shares of outer functions cannot be compared");
	for (size_t side = 0; side < PFZ_SIDES; side++)
		if (kernel[side] <= 0 && kernel[!side] >= LEAST_KERNEL_TO_TELL)
			pfz_pipeline_warn(
				prepared->pipeline,
				"%s has no samples in the kernel and %s has %.0f%%; that is "
				"taken as a real change, since they have the same event",
				sides[side].name, sides[!side].name, kernel[!side]);
	return true;
}

// A count of samples stands for so much time only at one rate.
void pfz_compare_rates(struct pfz_prepared *prepared)
{
	const struct pfz_input *known = NULL;
	for (const struct pfz_input *it = prepared->inputs.at;
	     it < prepared->inputs.at + prepared->inputs.len; it++) {
		if (it->event == PFZ_NONE ||
		    (!prepared->by_samples && it->events[it->event].weighted))
			continue;
		uint64_t rate = it->events[it->event].rate;
		if (rate && known && rate != known->events[known->event].rate) {
			pfz_pipeline_warn(prepared->pipeline,
					  "samples are compared, but %s has %" PRIu64
					  " a second and %s %" PRIu64
					  ", so the counts differ where the work does not",
					  known->name, known->events[known->event].rate, it->name,
					  rate);
			return;
		}
		if (!rate && !it->events[it->event].weighted &&
		    (prepared->sides[it->side].profile->about.removed &
		     PFZ_REMOVAL_BIT(PFZ_REMOVED_PERIODS))) {
			pfz_pipeline_warn(
				prepared->pipeline,
				"a policy left %s only its counts of samples, so this comparison "
				"holds only if both sides were recorded at one rate",
				it->name);
			return;
		}
		known = rate ? it : known;
	}
}

void pfz_compare_members(struct pfz_prepared *prepared, struct pfz_members *members)
{
	struct flaws flaws = { 0 };
	for (size_t i = 0; i < prepared->inputs.len; i++)
		if (prepared->inputs.at[i].event != PFZ_NONE)
			note_flaws(&flaws, prepared->inputs.at[i].name,
				   &prepared->inputs.at[i].member.quality);
	members->self_only = compare_flaws(prepared, &flaws, "only self shares are compared");
	compare_inputs(prepared);
}
