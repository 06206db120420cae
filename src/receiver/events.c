// Which event of each input is shown. Events that measure CPU time go by many names, and can be
// shown as one, which is called "cpu".
#include "query/events.h"

#include "receiver/stages.h"

// One name of an event that measures CPU time, over all inputs.
struct candidate {
	const char *name;
	size_t inputs;
	uint64_t samples;
	bool timed;
};

typedef VEC(struct candidate) candidate_list;

static const struct pfz_event *event_of(const struct pfz_dataset *dataset)
{
	return &dataset->profile->events.at[dataset->side.event];
}

static uint32_t event_called(const struct pfz_prepared *prepared, const struct pfz_input *input,
			     const char *name)
{
	for (uint32_t i = 0; i < input->event_count; i++)
		if (strcmp(pfz_text(prepared->names, input->events[i].name), name) == 0)
			return i;
	return PFZ_NONE;
}

static bool is_timed(const struct pfz_event *event)
{
	return event->weighted && event->unit == PFZ_UNIT_NANOSECONDS;
}

// In nanoseconds, or 0 if it is not known. At a given rate, each sample stands for so much time.
static double time_of(const struct pfz_event *event)
{
	if (is_timed(event))
		return (double)event->weight;
	return event->rate ? (double)event->samples * 1e9 / (double)event->rate : 0;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = (strcmp(b->name, PFZ_CPU_EVENT_NAME) == 0) -
		    (strcmp(a->name, PFZ_CPU_EVENT_NAME) == 0);
	order = order ? order : PFZ_COMPARE(b->inputs, a->inputs);
	order = order ? order : b->timed - a->timed;
	order = order ? order : PFZ_COMPARE(b->samples, a->samples);
	return order ? order : strcmp(a->name, b->name);
}

static void list_candidates(const struct pfz_prepared *prepared, candidate_list *list)
{
	AUTO(pfz_intern_fini) struct pfz_intern known = { 0 };
	for (size_t i = 0; i < prepared->inputs.len; i++) {
		for (size_t j = 0; j < prepared->inputs.at[i].event_count; j++) {
			const struct pfz_event *event = &prepared->inputs.at[i].events[j];
			const char *name = pfz_text(prepared->names, event->name);
			if (!event->samples || event->kind != PFZ_EVENT_CPU)
				continue;
			uint32_t id = pfz_intern_add(&known, name, strlen(name));
			if (id >= list->len)
				VEC_PUSH(list, (struct candidate){ name });
			list->at[id].inputs++;
			list->at[id].samples =
				pfz_add_saturating(list->at[id].samples, event->samples);
			list->at[id].timed |= is_timed(event);
		}
	}
	VEC_SORT(list, compare_candidates);
}

// An input with two such events has measured the same time twice. The sum cannot tell inputs apart,
// so a name is taken for all of them or for none. Leaves those that are taken, and returns how
// many inputs they cover.
static size_t take_candidates(struct pfz_prepared *prepared, candidate_list *list)
{
	size_t kept = 0, covered = 0;
	for (size_t i = 0; i < list->len; i++) {
		bool twice = false;
		for (size_t j = 0; j < prepared->inputs.len; j++)
			twice |= prepared->inputs.at[j].event != PFZ_NONE &&
				 event_called(prepared, &prepared->inputs.at[j],
					      list->at[i].name) != PFZ_NONE;
		if (twice)
			continue;
		for (size_t j = 0; j < prepared->inputs.len; j++)
			if (prepared->inputs.at[j].event == PFZ_NONE)
				prepared->inputs.at[j].event = event_called(
					prepared, &prepared->inputs.at[j], list->at[i].name);
		covered += list->at[i].inputs;
		list->at[kept++] = list->at[i];
	}
	list->len = kept;
	return covered;
}

// Weights of different units become time, if every input tells its time, and otherwise samples.
// Returns the joint event.
static struct pfz_event weigh_alike(struct pfz_prepared *prepared)
{
	struct pfz_event joint = { 0 };
	bool first = true, alike = true, timed = true;
	for (size_t i = 0; i < prepared->inputs.len; i++) {
		if (prepared->inputs.at[i].event == PFZ_NONE)
			continue;
		const struct pfz_event *event =
			&prepared->inputs.at[i].events[prepared->inputs.at[i].event];
		joint = first ? *event : joint;
		first = false;
		alike &= event->weighted == joint.weighted && event->unit == joint.unit;
		timed &= time_of(event) > 0 && event->weight;
	}
	if (alike)
		return joint;
	if (!timed || prepared->by_samples) {
		prepared->by_samples = true;
		return (struct pfz_event){ 0 };
	}
	for (size_t i = 0; i < prepared->inputs.len; i++) {
		struct pfz_input *input = &prepared->inputs.at[i];
		if (input->event != PFZ_NONE)
			input->scale = time_of(&input->events[input->event]) /
				       (double)input->events[input->event].weight;
	}
	return (struct pfz_event){ .weighted = true, .unit = PFZ_UNIT_NANOSECONDS };
}

// Copying joins the events that have been given one name.
static bool join_events(struct pfz_prepared *prepared, size_t side, struct pfz_event joint,
			struct pfz_error *err)
{
	struct pfz_profile *profile = prepared->sides[side].profile;
	AUTO_FREE double *times = pfz_array(profile->events.len, sizeof(*times));
	AUTO_FREE bool *joined = pfz_array(profile->events.len, sizeof(*joined));
	for (size_t i = 0; i < prepared->inputs.len; i++) {
		const struct pfz_input *input = &prepared->inputs.at[i];
		if (input->side != side || input->event == PFZ_NONE)
			continue;
		const struct pfz_event *event = &input->events[input->event];
		uint32_t id = pfz_map_get(&profile->event_ids,
					  pfz_copy_string(profile, prepared->names, event->name));
		joined[id] = true;
		times[id] += input->scale * (double)event->weight;
	}
	for (size_t i = 0; i < profile->stacks.len; i++) {
		struct pfz_stack *stack = &profile->stacks.at[i];
		if (times[stack->event] > 0)
			stack->weight =
				pfz_scaled(stack->weight,
					   times[stack->event] /
						   (double)profile->events.at[stack->event].weight);
	}
	for (size_t i = 0; i < profile->events.len; i++) {
		struct pfz_event *event = &profile->events.at[i];
		if (!joined[i])
			continue;
		// The sum has lost the periods of an event that some input merely counted.
		prepared->by_samples |= joint.weighted && !event->weighted && !(times[i] > 0);
		*event =
			(struct pfz_event){ .name = pfz_profile_string(profile, PFZ_CPU_EVENT_NAME),
					    .unit = joint.unit,
					    .weighted = joint.weighted,
					    .preferred = true,
					    .rate = event->rate };
	}
	return pfz_profile_check(profile, err) && pfz_profile_remap(profile, NULL, NULL, err);
}

static bool make_cpu_event(struct pfz_prepared *prepared, const candidate_list *list,
			   struct pfz_error *err)
{
	bool asked_for_samples = prepared->by_samples;
	struct pfz_event joint = weigh_alike(prepared);
	if (prepared->side_count == 1 &&
	    !(prepared->recorded.profile =
		      pfz_profile_map(prepared->sides[PFZ_AFTER].profile, NULL, NULL, err)))
		return false;
	for (size_t side = 0; side < prepared->side_count; side++)
		if (!join_events(prepared, side, joint, err))
			return false;
	AUTO_BUF struct pfz_buf names = { 0 };
	for (size_t i = 0; i < list->len; i++)
		pfz_buf_printf(&names, "%s%s",
			       !i		   ? ""
			       : i + 1 < list->len ? ", "
						   : " and ",
			       list->at[i].name);
	if (prepared->by_samples && !asked_for_samples && !prepared->pipeline->options.each_alone)
		pfz_pipeline_warn(
			prepared->pipeline,
			"%s are shown as the one event cpu; their weights differ in kind, so "
			"samples are counted instead",
			pfz_buf_text(&names));
	else if (!prepared->pipeline->options.quiet && !prepared->pipeline->options.event)
		pfz_pipeline_warn(prepared->pipeline, "%s are shown as the one event cpu",
				  pfz_buf_text(&names));
	return true;
}

// With no --event, "cpu" is chosen if more inputs have it than have the event with most samples.
// `*name` becomes the event to look for in the sums.
static bool try_cpu(struct pfz_prepared *prepared, const char **name, struct pfz_error *err)
{
	struct pfz_dataset *shown = &prepared->sides[PFZ_AFTER];
	AUTO_VEC candidate_list list = { 0 };
	size_t rivals = 0;
	if (!*name && !pfz_event_find(shown->profile, NULL, &shown->side.event, err))
		return pfz_within(err, "%s", shown->name);
	for (size_t i = 0; !*name && i < prepared->inputs.len; i++)
		rivals += event_called(prepared, &prepared->inputs.at[i],
				       pfz_text(shown->profile, event_of(shown)->name)) != PFZ_NONE;
	list_candidates(prepared, &list);
	size_t candidates = list.len;
	if (take_candidates(prepared, &list) <= rivals) {
		for (size_t i = 0; i < prepared->inputs.len; i++)
			prepared->inputs.at[i].event = PFZ_NONE;
		return true;
	}
	if (list.len < candidates && *name)
		pfz_pipeline_warn(prepared->pipeline,
				  "a bundle has several events that measure CPU time, and only "
				  "one of them is counted");
	*name = list.len > 1 ? PFZ_CPU_EVENT_NAME : list.at[0].name;
	return list.len == 1 || make_cpu_event(prepared, &list, err);
}

// The event of `profile` that goes with the one that is shown.
static bool find_like_shown(struct pfz_prepared *prepared, const struct pfz_profile *profile,
			    uint32_t *event, struct pfz_error *err)
{
	const struct pfz_event *shown = event_of(&prepared->sides[PFZ_AFTER]);
	const char *name = pfz_text(prepared->sides[PFZ_AFTER].profile, shown->name);
	if (!pfz_event_find(profile, name, event, err))
		return false;
	const struct pfz_event *found = &profile->events.at[*event];
	if (prepared->by_samples ||
	    (found->weighted == shown->weighted && found->unit == shown->unit))
		return true;
	prepared->by_samples = true;
	pfz_pipeline_warn(
		prepared->pipeline,
		"the inputs weigh %s in different ways, so its samples are counted instead", name);
	return true;
}

// A column cannot do without its event, and may take one of a like name.
static bool choose_for_input(struct pfz_prepared *prepared, struct pfz_input *input,
			     struct pfz_error *err)
{
	const struct pfz_dataset *sum = &prepared->sides[input->side];
	if (input->event != PFZ_NONE)
		return true;
	if (!input->totals || prepared->pipeline->options.each_alone) {
		input->event =
			event_called(prepared, input, pfz_text(sum->profile, event_of(sum)->name));
		return true;
	}
	// Choosing an event needs only the strings and the events of a profile.
	struct pfz_profile outline = { .strings = prepared->names->strings,
				       .events = { input->events, input->event_count } };
	return find_like_shown(prepared, &outline, &input->event, err) ||
	       pfz_within(err, "%s", input->name);
}

static void warn_of_missing(struct pfz_prepared *prepared, size_t side)
{
	const struct pfz_dataset *sum = &prepared->sides[side];
	size_t count = 0;
	for (size_t i = 0; i < prepared->inputs.len; i++)
		count += prepared->inputs.at[i].side == side &&
			 prepared->inputs.at[i].event != PFZ_NONE;
	if (count < sum->side.inputs)
		pfz_pipeline_warn(
			prepared->pipeline,
			"the event %s is in only %zu of the %zu bundles%s, and events are never summed; --info lists the others for --event",
			pfz_text(sum->profile, event_of(sum)->name), count, sum->side.inputs,
			side == PFZ_BEFORE ? " in the base" : "");
}

bool pfz_choose_events(struct pfz_prepared *prepared, struct pfz_error *err)
{
	struct pfz_dataset *shown = &prepared->sides[PFZ_AFTER],
			   *base = &prepared->sides[PFZ_BEFORE];
	const char *name = prepared->pipeline->options.event;
	prepared->by_samples = prepared->pipeline->options.weight == PFZ_WEIGHT_SAMPLES;
	if ((!name || strcmp(name, PFZ_CPU_EVENT_NAME) == 0) && !try_cpu(prepared, &name, err))
		return false;
	if (!pfz_event_find(shown->profile, name, &shown->side.event, err))
		return pfz_within(err, "%s", shown->name);
	if (base->side.inputs && !find_like_shown(prepared, base->profile, &base->side.event, err))
		return pfz_within(err, "%s", base->name);
	if (prepared->pipeline->options.weight == PFZ_WEIGHT_PERIOD && !event_of(shown)->weighted)
		pfz_pipeline_warn(prepared->pipeline,
				  "%s has no periods, so its samples are counted instead",
				  pfz_text(shown->profile, event_of(shown)->name));
	for (size_t i = 0; i < prepared->inputs.len; i++) {
		if (!choose_for_input(prepared, &prepared->inputs.at[i], err))
			return false;
	}
	for (size_t i = 0; prepared->by_samples && i < prepared->inputs.len; i++)
		prepared->inputs.at[i].scale = 0;
	for (size_t side = 0; side < prepared->side_count; side++)
		warn_of_missing(prepared, side);
	return true;
}
