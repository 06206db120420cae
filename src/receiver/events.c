// Which event of each input is shown. Events that measure CPU time go by many names, and can be
// shown as one, which is called "cpu".
#include "query/events.h"

#include "receiver/query.h"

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

static uint32_t event_called(const struct pfz_query *query, const struct pfz_input *input,
			     const char *name)
{
	for (uint32_t i = 0; i < input->event_count; i++)
		if (strcmp(pfz_text(query->names, input->events[i].name), name) == 0)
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

static bool list_candidates(const struct pfz_query *query, candidate_list *list)
{
	AUTO(pfz_intern_fini) struct pfz_intern known = { 0 };
	for (size_t i = 0; i < query->inputs.len; i++) {
		for (size_t j = 0; j < query->inputs.at[i].event_count; j++) {
			const struct pfz_event *event = &query->inputs.at[i].events[j];
			const char *name = pfz_text(query->names, event->name);
			if (!event->samples || event->kind != PFZ_EVENT_CPU)
				continue;
			uint32_t id = pfz_intern_add(&known, name, strlen(name));
			if (id > list->len ||
			    (id == list->len && !VEC_PUSH(list, (struct candidate){ name })))
				return false;
			list->at[id].inputs++;
			list->at[id].samples =
				pfz_add_saturating(list->at[id].samples, event->samples);
			list->at[id].timed |= is_timed(event);
		}
	}
	VEC_SORT(list, compare_candidates);
	return true;
}

// An input with two such events has measured the same time twice. The sum cannot tell inputs apart,
// so a name is taken for all of them or for none. Leaves those that are taken, and returns how
// many inputs they cover.
static size_t take_candidates(struct pfz_query *query, candidate_list *list)
{
	size_t kept = 0, covered = 0;
	for (size_t i = 0; i < list->len; i++) {
		bool twice = false;
		for (size_t j = 0; j < query->inputs.len; j++)
			twice |= query->inputs.at[j].event != PFZ_NONE &&
				 event_called(query, &query->inputs.at[j], list->at[i].name) !=
					 PFZ_NONE;
		if (twice)
			continue;
		for (size_t j = 0; j < query->inputs.len; j++)
			if (query->inputs.at[j].event == PFZ_NONE)
				query->inputs.at[j].event =
					event_called(query, &query->inputs.at[j], list->at[i].name);
		covered += list->at[i].inputs;
		list->at[kept++] = list->at[i];
	}
	list->len = kept;
	return covered;
}

// Unlike weights become time if that is known of all, and else samples. Returns the joint event.
static struct pfz_event weigh_alike(struct pfz_query *query)
{
	struct pfz_event joint = { 0 };
	bool first = true, alike = true, timed = true;
	for (size_t i = 0; i < query->inputs.len; i++) {
		if (query->inputs.at[i].event == PFZ_NONE)
			continue;
		const struct pfz_event *event =
			&query->inputs.at[i].events[query->inputs.at[i].event];
		joint = first ? *event : joint;
		first = false;
		alike &= event->weighted == joint.weighted && event->unit == joint.unit;
		timed &= time_of(event) > 0 && event->weight;
	}
	if (alike)
		return joint;
	if (!timed || query->by_samples) {
		query->by_samples = true;
		return (struct pfz_event){ 0 };
	}
	for (size_t i = 0; i < query->inputs.len; i++) {
		struct pfz_input *input = &query->inputs.at[i];
		if (input->event != PFZ_NONE)
			input->scale = time_of(&input->events[input->event]) /
				       (double)input->events[input->event].weight;
	}
	return (struct pfz_event){ .weighted = true, .unit = PFZ_UNIT_NANOSECONDS };
}

// Copying joins the events that have been given one name.
static bool join_events(struct pfz_query *query, size_t side, struct pfz_event joint,
			struct pfz_error *err)
{
	struct pfz_profile *profile = query->sides[side].profile;
	AUTO_FREE double *times = pfz_array(profile->events.len, sizeof(*times));
	AUTO_FREE bool *joined = pfz_array(profile->events.len, sizeof(*joined));
	if (!times || !joined)
		return pfz_fail_nomem(err);
	for (size_t i = 0; i < query->inputs.len; i++) {
		const struct pfz_input *input = &query->inputs.at[i];
		if (input->side != side || input->event == PFZ_NONE)
			continue;
		const struct pfz_event *event = &input->events[input->event];
		uint32_t id = pfz_map_get(&profile->event_ids,
					  pfz_copy_string(profile, query->names, event->name));
		if (id == PFZ_NONE)
			return pfz_fail_nomem(err);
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
		query->by_samples |= joint.weighted && !event->weighted && !(times[i] > 0);
		*event =
			(struct pfz_event){ .name = pfz_profile_string(profile, PFZ_CPU_EVENT_NAME),
					    .unit = joint.unit,
					    .weighted = joint.weighted,
					    .preferred = true,
					    .rate = event->rate };
	}
	return pfz_profile_check(profile, err) && pfz_profile_remap(profile, NULL, NULL, err);
}

static bool make_cpu_event(struct pfz_query *query, const candidate_list *list,
			   struct pfz_error *err)
{
	bool asked_for_samples = query->by_samples;
	struct pfz_event joint = weigh_alike(query);
	if (pfz_query_side_count(query) == 1 &&
	    !(query->recorded.profile =
		      pfz_profile_map(query->sides[PFZ_AFTER].profile, NULL, NULL, err)))
		return false;
	for (size_t side = 0; side < pfz_query_side_count(query); side++)
		if (!join_events(query, side, joint, err))
			return false;
	AUTO_BUF struct pfz_buf names = { 0 };
	for (size_t i = 0; i < list->len; i++)
		pfz_buf_printf(&names, "%s%s",
			       !i		   ? ""
			       : i + 1 < list->len ? ", "
						   : " and ",
			       list->at[i].name);
	if (query->by_samples && !asked_for_samples && !query->options.each_alone)
		pfz_query_warn(
			query,
			"%s are shown as the one event cpu; their weights differ in kind, so "
			"samples are counted instead",
			pfz_buf_text(&names));
	else if (!query->options.quiet && !query->options.event)
		pfz_query_warn(query, "%s are shown as the one event cpu", pfz_buf_text(&names));
	return pfz_buf_check(&names, err);
}

// By default, "cpu" is for where it covers more inputs than the event with most samples does.
// `*name` becomes the event to look for in the sums.
static bool try_cpu(struct pfz_query *query, const char **name, struct pfz_error *err)
{
	struct pfz_dataset *shown = &query->sides[PFZ_AFTER];
	AUTO_VEC candidate_list list = { 0 };
	size_t rivals = 0;
	if (!*name && !pfz_event_find(shown->profile, NULL, &shown->side.event, err))
		return pfz_within(err, "%s", shown->name);
	for (size_t i = 0; !*name && i < query->inputs.len; i++)
		rivals += event_called(query, &query->inputs.at[i],
				       pfz_text(shown->profile, event_of(shown)->name)) != PFZ_NONE;
	if (!list_candidates(query, &list))
		return pfz_fail_nomem(err);
	size_t candidates = list.len;
	if (take_candidates(query, &list) <= rivals) {
		for (size_t i = 0; i < query->inputs.len; i++)
			query->inputs.at[i].event = PFZ_NONE;
		return true;
	}
	if (list.len < candidates && *name)
		pfz_query_warn(query, "a bundle has several events that measure CPU time, and only "
				      "one of them is counted");
	*name = list.len > 1 ? PFZ_CPU_EVENT_NAME : list.at[0].name;
	return list.len == 1 || make_cpu_event(query, &list, err);
}

// The event of `profile` that goes with the one that is shown.
static bool find_like_shown(struct pfz_query *query, const struct pfz_profile *profile,
			    uint32_t *event, struct pfz_error *err)
{
	const struct pfz_event *shown = event_of(&query->sides[PFZ_AFTER]);
	const char *name = pfz_text(query->sides[PFZ_AFTER].profile, shown->name);
	if (!pfz_event_find(profile, name, event, err))
		return false;
	const struct pfz_event *found = &profile->events.at[*event];
	if (query->by_samples || (found->weighted == shown->weighted && found->unit == shown->unit))
		return true;
	query->by_samples = true;
	pfz_query_warn(query,
		       "the inputs weigh %s in different ways, so its samples are counted instead",
		       name);
	return true;
}

// A column cannot do without its event, and may take one of a like name.
static bool choose_for_input(struct pfz_query *query, struct pfz_input *input,
			     struct pfz_error *err)
{
	const struct pfz_dataset *sum = &query->sides[input->side];
	if (input->event != PFZ_NONE)
		return true;
	if (!input->totals || query->options.each_alone) {
		input->event =
			event_called(query, input, pfz_text(sum->profile, event_of(sum)->name));
		return true;
	}
	// All of a profile that it takes to choose an event.
	struct pfz_profile outline = { .strings = query->names->strings,
				       .events = { input->events, input->event_count } };
	return find_like_shown(query, &outline, &input->event, err) ||
	       pfz_within(err, "%s", input->name);
}

static void warn_of_missing(struct pfz_query *query, size_t side)
{
	const struct pfz_dataset *sum = &query->sides[side];
	size_t count = 0;
	for (size_t i = 0; i < query->inputs.len; i++)
		count += query->inputs.at[i].side == side && query->inputs.at[i].event != PFZ_NONE;
	if (count < sum->side.inputs)
		pfz_query_warn(
			query,
			"the event %s is in only %zu of the %zu bundles%s, and events are never summed; --info lists the others for --event",
			pfz_text(sum->profile, event_of(sum)->name), count, sum->side.inputs,
			side == PFZ_BEFORE ? " in the base" : "");
}

bool pfz_query_choose_events(struct pfz_query *query, struct pfz_error *err)
{
	struct pfz_dataset *shown = &query->sides[PFZ_AFTER], *base = &query->sides[PFZ_BEFORE];
	const char *name = query->options.event;
	query->by_samples = query->options.weight == PFZ_WEIGHT_SAMPLES;
	if ((!name || strcmp(name, PFZ_CPU_EVENT_NAME) == 0) && !try_cpu(query, &name, err))
		return false;
	if (!pfz_event_find(shown->profile, name, &shown->side.event, err))
		return pfz_within(err, "%s", shown->name);
	if (base->side.inputs && !find_like_shown(query, base->profile, &base->side.event, err))
		return pfz_within(err, "%s", base->name);
	if (query->options.weight == PFZ_WEIGHT_PERIOD && !event_of(shown)->weighted)
		pfz_query_warn(query, "%s has no periods, so its samples are counted instead",
			       pfz_text(shown->profile, event_of(shown)->name));
	for (size_t i = 0; i < query->inputs.len; i++) {
		if (!choose_for_input(query, &query->inputs.at[i], err))
			return false;
	}
	for (size_t i = 0; query->by_samples && i < query->inputs.len; i++)
		query->inputs.at[i].scale = 0;
	for (size_t side = 0; side < pfz_query_side_count(query); side++)
		warn_of_missing(query, side);
	return true;
}
