// What is kept of each input beside the sum: its events, and for some views a column of categories
// or its functions' weights. An input is reduced as it is added, so that memory does not hold every
// profile. Its event and its spellings can be settled only at the end.
#include "receiver/locations.h"

#include "view/text_views.h"

void pfz_input_fini(struct pfz_input *input)
{
	free(input->name);
	free(input->events);
	free(input->totals);
	free(input->column.portions.at);
	free(input->member.notes);
	free(input->member.parts.at);
}

bool pfz_input_outline(struct pfz_input *input, struct pfz_profile *names,
		       const struct pfz_profile *profile, struct pfz_error *err)
{
	input->duration_ns = profile->about.approximate ? profile->about.duration_ns : 0;
	input->policy = pfz_copy_string(names, profile, profile->about.policy);
	input->policy_changed = profile->about.policy_changed;
	input->event_count = profile->events.len;
	input->events = pfz_array(input->event_count, sizeof(*input->events));
	if (!input->name || !input->events)
		return pfz_fail_nomem(err);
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

static bool keep_totals(struct pfz_input *input, const struct pfz_dataset *dataset,
			struct pfz_error *err)
{
	const struct pfz_profile *profile = dataset->profile;
	input->totals = pfz_array(input->event_count, sizeof(*input->totals));
	if (!input->totals)
		return pfz_fail_nomem(err);
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		struct pfz_input_totals *totals = &input->totals[stack->event];
		bool in_kernel = pfz_marked_in_kernel(profile, stack);
		pfz_tally_add(&totals->all[in_kernel], pfz_tally_of(stack, false));
		if (!dataset->spans || pfz_span_matched(dataset->spans[i]))
			pfz_tally_add(&totals->matched[in_kernel], pfz_tally_of(stack, false));
	}
	return true;
}

static bool keep_column(struct pfz_query *query, struct pfz_input *input,
			const struct pfz_profile *shown, struct pfz_error *err)
{
	bool detailed = !query->options.whole_categories;
	if (!pfz_column_fill(&input->column, &query->categories, shown, detailed, err))
		return false;
	for (size_t i = 0; detailed && i < input->column.portions.len; i++) {
		struct pfz_portion *portion = &input->column.portions.at[i];
		portion->sum.thread = pfz_copy_thread(query->names, shown, portion->sum.thread);
		if (portion->frame != PFZ_NONE)
			portion->frame = pfz_copy_frame(query->names, shown, portion->frame);
	}
	return pfz_profile_check(query->names, err);
}

// What rules would change.
static bool describe_member(struct pfz_query *query, struct pfz_member *member,
			    const struct pfz_profile *profile, struct pfz_error *err)
{
	pfz_query_warn_all(query, profile);
	member->notes = pfz_profile_notes(profile);
	return (member->notes || pfz_fail_nomem(err)) &&
	       pfz_quality_measure(profile, &member->quality, err) &&
	       pfz_alike_survey(&query->alike, profile, err);
}

bool pfz_input_reduce(struct pfz_query *query, struct pfz_input *input, struct pfz_profile *profile,
		      struct pfz_error *err)
{
	AUTO(pfz_dataset_fini) struct pfz_dataset dataset = { .profile = profile };
	AUTO_PROFILE struct pfz_profile *made = NULL;
	bool alone = query->options.each_alone;
	if (!pfz_dataset_name(query, &dataset, err))
		return false;
	pfz_use_written_names(dataset.profile);
	if (!pfz_dataset_set_locations_aside(&dataset, err) ||
	    (alone && !describe_member(query, &input->member, dataset.profile, err)) ||
	    !pfz_alias_builds(dataset.profile, err) ||
	    !pfz_mark_kernel_stacks(dataset.profile, err) ||
	    !pfz_dataset_filter(query, &dataset, err) || !pfz_dataset_match(query, &dataset, err) ||
	    !keep_totals(input, &dataset, err))
		return false;
	const struct pfz_profile *shown =
		pfz_dataset_select(query, &dataset, (struct pfz_selection){ 0 }, &made, err);
	if (!shown || !alone)
		return shown && keep_column(query, input, shown, err);
	return pfz_member_fill(&input->member, query->names, shown,
			       query->options.weight == PFZ_WEIGHT_SAMPLES, err);
}

bool pfz_inputs_respell(struct pfz_query *query, struct pfz_spellings *spellings,
			struct pfz_error *err)
{
	struct pfz_profile *names = query->names;
	size_t count = names->frames.len;
	AUTO_FREE uint32_t *frames = pfz_array(count, sizeof(*frames));
	if (!frames)
		return pfz_fail_nomem(err);
	for (uint32_t i = 0; i < count; i++)
		frames[i] = pfz_respell_frame(names, names, i, spellings);
	for (size_t i = 0; i < query->inputs.len; i++) {
		struct pfz_input *input = &query->inputs.at[i];
		for (size_t j = 0; j < input->column.portions.len; j++) {
			uint32_t *frame = &input->column.portions.at[j].frame;
			*frame = *frame == PFZ_NONE ? PFZ_NONE : frames[*frame];
		}
		for (size_t j = 0; j < input->member.parts.len; j++)
			input->member.parts.at[j].frame = frames[input->member.parts.at[j].frame];
	}
	return pfz_profile_check(names, err);
}

static struct pfz_tally sum_of(const struct pfz_tally parts[2], bool no_kernel, bool by_samples)
{
	struct pfz_tally sum = parts[false];
	if (!no_kernel)
		pfz_tally_add(&sum, parts[true]);
	return by_samples ? (struct pfz_tally){ sum.samples, sum.samples, (double)sum.samples }
			  : sum;
}

struct pfz_tally pfz_input_tally(const struct pfz_query *query, const struct pfz_input *input,
				 bool matched)
{
	if (input->event == PFZ_NONE)
		return (struct pfz_tally){ 0 };
	const struct pfz_input_totals *totals = &input->totals[input->event];
	struct pfz_tally sum = sum_of(matched ? totals->matched : totals->all,
				      query->alike.no_kernel, query->by_samples);
	sum.weight = pfz_scaled(sum.weight, input->scale);
	sum.squares *= input->scale > 0 ? input->scale * input->scale : 1;
	return sum;
}

void pfz_input_settle_column(const struct pfz_query *query, struct pfz_input *input)
{
	for (size_t i = 0; i < input->column.portions.len; i++) {
		struct pfz_portion *portion = &input->column.portions.at[i];
		portion->sum.weight = pfz_scaled(portion->sum.weight, input->scale);
		if (portion->in_kernel && query->alike.no_kernel)
			portion->sum.event = PFZ_NONE;
	}
}

const struct pfz_column *pfz_input_column(const struct pfz_query *query, struct pfz_input *input,
					  bool relative)
{
	input->column.side = (struct pfz_side){
		.name = input->name,
		.profile = query->names,
		.event = input->event,
		.by_samples = query->by_samples,
		.whole = pfz_input_tally(query, input, relative),
		.ns_per_weight = input->scale > 0
					 ? 0
					 : pfz_query_time_scale(query, input->duration_ns,
								&input->events[input->event]),
	};
	return &input->column;
}

// Shares can be compared whatever the unit, so a member keeps its own.
const struct pfz_member *pfz_input_member(const struct pfz_query *query, struct pfz_input *input,
					  bool relative, bool no_kernel)
{
	struct pfz_member *member = &input->member;
	bool by_samples = query->options.weight == PFZ_WEIGHT_SAMPLES;
	member->name = input->name;
	member->event = input->event;
	if (input->event == PFZ_NONE)
		return member;
	member->event_name = pfz_text(query->names, input->events[input->event].name);
	member->unit = pfz_unit_word(&input->events[input->event], by_samples);
	member->all = sum_of(input->totals[input->event].all, no_kernel, by_samples);
	member->matched = sum_of(input->totals[input->event].matched, no_kernel, by_samples);
	member->whole = relative ? member->matched : member->all;
	return member;
}
