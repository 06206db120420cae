#include "receiver/inputs.h"

#include "receiver/dataset.h"
#include "view/text_views.h"

void pfz_inputs_fini(pfz_inputs *inputs)
{
	for (size_t i = 0; i < inputs->len; i++) {
		struct pfz_input *input = &inputs->at[i];
		free(input->name);
		free(input->events);
		free(input->totals);
		free(input->column.portions.at);
		free(input->member.notes);
		free(input->member.parts.at);
	}
	free(inputs->at);
}

bool pfz_input_outline(struct pfz_input *input, struct pfz_profile *names,
		       const struct pfz_profile *profile, struct pfz_error *err)
{
	input->duration_ns = profile->about.approximate ? profile->about.duration_ns : 0;
	input->policy = pfz_copy_string(names, profile, profile->about.policy);
	input->policy_changed = profile->about.policy_changed;
	input->event_count = profile->events.len;
	input->events = pfz_array(input->event_count, sizeof(*input->events));
	for (size_t i = 0; i < input->event_count; i++) {
		struct pfz_event *event = &input->events[i];
		*event = profile->events.at[i];
		event->name = pfz_copy_string(names, profile, event->name);
		event->generic = pfz_copy_string(names, profile, event->generic);
	}
	for (uint32_t i = 0; i < profile->frames.len; i++) {
		input->has_kernel |= pfz_frame_in_kernel(profile, i);
		input->names_kernel |= profile->frames.at[i].origin == PFZ_ORIGIN_KERNEL;
	}
	return pfz_profile_check(names, err);
}

static void keep_totals(struct pfz_input *input, const struct pfz_dataset *dataset)
{
	const struct pfz_profile *profile = dataset->profile;
	input->totals = pfz_array(input->event_count, sizeof(*input->totals));
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		struct pfz_input_totals *totals = &input->totals[stack->event];
		bool in_kernel = pfz_marked_in_kernel(profile, stack);
		pfz_tally_add(&totals->all[in_kernel], pfz_tally_of(stack, false));
		if (!dataset->ranges || pfz_range_matched(dataset->ranges[i]))
			pfz_tally_add(&totals->matched[in_kernel], pfz_tally_of(stack, false));
	}
}

static bool keep_column(struct pfz_input *input, const struct pfz_pipeline *pipeline,
			struct pfz_profile *names, const struct pfz_profile *shown,
			struct pfz_error *err)
{
	bool detailed = !pipeline->options.whole_categories;
	if (!pfz_column_fill(&input->column, &pipeline->categories, shown, detailed, err))
		return false;
	for (size_t i = 0; detailed && i < input->column.portions.len; i++) {
		struct pfz_portion *portion = &input->column.portions.at[i];
		portion->sum.thread = pfz_copy_thread(names, shown, portion->sum.thread);
		if (portion->frame != PFZ_NONE)
			portion->frame = pfz_copy_frame(names, shown, portion->frame);
	}
	return pfz_profile_check(names, err);
}

bool pfz_input_reduce(struct pfz_input *input, struct pfz_pipeline *pipeline,
		      struct pfz_profile *names, struct pfz_alike *alike,
		      struct pfz_profile *profile, struct pfz_error *err)
{
	AUTO(pfz_dataset_fini) struct pfz_dataset dataset = { .profile = profile };
	AUTO_PROFILE struct pfz_profile *made = NULL;
	bool alone = pipeline->options.each_alone;
	if (!pfz_dataset_name(pipeline, &dataset, err))
		return false;
	pfz_use_written_names(dataset.profile);
	if (!pfz_dataset_set_locations_aside(&dataset, err))
		return false;
	// A member is described before the rules can change it.
	if (alone) {
		pfz_pipeline_warn_all(pipeline, dataset.profile);
		input->member.notes = pfz_profile_notes(dataset.profile);
		input->member.quality = pfz_quality_of(dataset.profile);
		pfz_alike_survey(alike, dataset.profile);
	}
	if (!pfz_alias_builds(dataset.profile, err) ||
	    !pfz_mark_kernel_stacks(dataset.profile, err) ||
	    !pfz_dataset_filter(pipeline, &dataset, false, err) ||
	    !pfz_dataset_match(pipeline, &dataset, err))
		return false;
	keep_totals(input, &dataset);
	const struct pfz_profile *shown =
		pfz_dataset_select(pipeline, &dataset, (struct pfz_selection){ 0 }, &made, err);
	if (!shown || !alone)
		return shown && keep_column(input, pipeline, names, shown, err);
	return pfz_member_fill(&input->member, names, shown,
			       pipeline->options.weight == PFZ_WEIGHT_SAMPLES, err);
}

bool pfz_inputs_respell(pfz_inputs *inputs, struct pfz_profile *names,
			struct pfz_spellings *spellings, struct pfz_error *err)
{
	size_t count = names->frames.len;
	AUTO_FREE uint32_t *frames = pfz_array(count, sizeof(*frames));
	for (uint32_t i = 0; i < count; i++)
		frames[i] = pfz_respell_frame(names, names, i, spellings);
	for (size_t i = 0; i < inputs->len; i++) {
		struct pfz_input *input = &inputs->at[i];
		for (size_t j = 0; j < input->column.portions.len; j++) {
			uint32_t *frame = &input->column.portions.at[j].frame;
			*frame = *frame == PFZ_NONE ? PFZ_NONE : frames[*frame];
		}
		for (size_t j = 0; j < input->member.parts.len; j++)
			input->member.parts.at[j].frame = frames[input->member.parts.at[j].frame];
	}
	return pfz_profile_check(names, err);
}

static struct pfz_tally sum_of(const struct pfz_tally parts[2], struct pfz_weighing weighing)
{
	struct pfz_tally sum = parts[false];
	if (!weighing.no_kernel)
		pfz_tally_add(&sum, parts[true]);
	return weighing.by_samples
		       ? (struct pfz_tally){ sum.samples, sum.samples, (double)sum.samples }
		       : sum;
}

struct pfz_tally pfz_input_tally(const struct pfz_input *input, struct pfz_weighing weighing,
				 bool matched)
{
	if (input->event == PFZ_NONE)
		return (struct pfz_tally){ 0 };
	const struct pfz_input_totals *totals = &input->totals[input->event];
	struct pfz_tally sum = sum_of(matched ? totals->matched : totals->all, weighing);
	sum.weight = pfz_scaled(sum.weight, input->scale);
	sum.squares *= input->scale > 0 ? input->scale * input->scale : 1;
	return sum;
}

void pfz_input_settle_column(struct pfz_input *input, struct pfz_weighing weighing)
{
	for (size_t i = 0; i < input->column.portions.len; i++) {
		struct pfz_portion *portion = &input->column.portions.at[i];
		portion->sum.weight = pfz_scaled(portion->sum.weight, input->scale);
		if (portion->in_kernel && weighing.no_kernel)
			portion->sum.event = PFZ_NONE;
	}
}

const struct pfz_column *pfz_input_column(struct pfz_input *input, const struct pfz_profile *names,
					  struct pfz_weighing weighing, bool relative)
{
	input->column.side = (struct pfz_side){
		.name = input->name,
		.profile = names,
		.event = input->event,
		.by_samples = weighing.by_samples,
		.whole = pfz_input_tally(input, weighing, relative),
		.ns_per_weight = input->scale > 0
					 ? 0
					 : pfz_time_scale(&input->events[input->event],
							  weighing.by_samples, input->duration_ns),
	};
	return &input->column;
}

// Shares can be compared whatever the unit, so a member keeps its own unit.
const struct pfz_member *pfz_input_member(struct pfz_input *input, const struct pfz_profile *names,
					  struct pfz_weighing weighing, bool relative)
{
	struct pfz_member *member = &input->member;
	member->name = input->name;
	member->event = input->event;
	if (input->event == PFZ_NONE)
		return member;
	member->event_name = pfz_text(names, input->events[input->event].name);
	member->unit = pfz_unit_word(&input->events[input->event], weighing.by_samples);
	member->all = sum_of(input->totals[input->event].all, weighing);
	member->matched = sum_of(input->totals[input->event].matched, weighing);
	member->whole = relative ? member->matched : member->all;
	return member;
}
