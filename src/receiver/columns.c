// A column of categories for each of several inputs. An input is reduced as it is added, so that
// memory does not hold every profile. Its event and its spellings can be settled only at the end.
#include "receiver/query.h"

#include "query/events.h"

static bool keep_events(struct pfz_apart *apart, struct pfz_profile *names,
			const struct pfz_profile *profile, struct pfz_error *err)
{
	apart->duration_ns = profile->about.approximate ? profile->about.duration_ns : 0;
	apart->event_count = profile->events.len;
	apart->events = pfz_array(apart->event_count, sizeof(*apart->events));
	apart->filtered = pfz_array(apart->event_count, sizeof(*apart->filtered));
	if (!apart->name || !apart->events || !apart->filtered)
		return pfz_fail_nomem(err);
	for (size_t i = 0; i < apart->event_count; i++) {
		struct pfz_event *event = &apart->events[i];
		*event = profile->events.at[i];
		event->name = pfz_copy_string(names, profile, event->name);
		event->generic = pfz_copy_string(names, profile, event->generic);
	}
	return true;
}

bool pfz_query_keep_column(struct pfz_query *query, struct pfz_profile *profile, const char *name,
			   struct pfz_error *err)
{
	AUTO(pfz_dataset_fini) struct pfz_dataset input = { .profile = profile };
	if (!query->apart_names && !(query->apart_names = pfz_profile_new(err)))
		return false;
	if (!VEC_PUSH(&query->apart, (struct pfz_apart){ 0 }))
		return pfz_fail_nomem(err);
	struct pfz_apart *apart = &query->apart.at[query->apart.len - 1];
	apart->name = strdup(name);
	struct pfz_profile *names = query->apart_names;
	AUTO_PROFILE struct pfz_profile *made = NULL;
	bool detailed = !query->options.whole_categories;
	if (!keep_events(apart, names, profile, err) || !pfz_dataset_name(query, &input, err) ||
	    !pfz_dataset_filter(query, &input, err))
		return false;
	const struct pfz_profile *shown =
		pfz_dataset_select(query, &input, (struct pfz_selection){ 0 }, &made, err);
	if (!shown || !pfz_column_fill(&apart->column, &query->categories, shown, detailed, err))
		return false;
	for (size_t i = 0; i < apart->event_count; i++)
		apart->filtered[i] =
			(struct pfz_stack){ .samples = input.profile->events.at[i].samples,
					    .weight = input.profile->events.at[i].weight };
	for (size_t i = 0; detailed && i < apart->column.portions.len; i++) {
		struct pfz_portion *portion = &apart->column.portions.at[i];
		portion->sum.thread = pfz_copy_thread(names, shown, portion->sum.thread);
		if (portion->frame != PFZ_NONE)
			portion->frame = pfz_copy_frame(names, shown, portion->frame);
	}
	return pfz_profile_check(names, err);
}

bool pfz_query_respell_columns(struct pfz_query *query, struct pfz_spellings *spellings,
			       struct pfz_error *err)
{
	struct pfz_profile *names = query->apart_names;
	for (size_t i = 0; i < query->apart.len; i++) {
		struct pfz_column *column = &query->apart.at[i].column;
		for (size_t j = 0; j < column->portions.len; j++) {
			uint32_t *frame = &column->portions.at[j].frame;
			if (*frame != PFZ_NONE)
				*frame = pfz_respell_frame(names, names, *frame, spellings);
		}
	}
	return pfz_profile_check(names, err);
}

bool pfz_query_choose_columns(struct pfz_query *query, struct pfz_error *err)
{
	for (size_t i = 0; i < query->apart.len; i++) {
		struct pfz_apart *apart = &query->apart.at[i];
		// All of a profile that it takes to choose an event.
		struct pfz_profile outline = { .strings = query->apart_names->strings,
					       .events = { apart->events, apart->event_count } };
		if (!pfz_query_choose_event(query, &outline, &apart->column.side.event, err))
			return pfz_within(err, "%s", apart->name);
	}
	return true;
}

const struct pfz_column *pfz_query_column(struct pfz_query *query, size_t index, bool relative)
{
	struct pfz_apart *apart = &query->apart.at[index];
	struct pfz_column *column = &apart->column;
	uint32_t event = column->side.event;
	column->side = (struct pfz_side){
		.name = apart->name,
		.profile = query->apart_names,
		.event = event,
		.by_samples = query->by_samples,
		.ns_per_weight =
			pfz_query_time_scale(query, apart->duration_ns, &apart->events[event]),
	};
	if (!relative)
		column->side.whole = pfz_tally_of(&apart->filtered[event], query->by_samples);
	for (size_t i = 0; relative && i < column->portions.len; i++)
		if (column->portions.at[i].sum.event == event)
			pfz_tally_add(&column->side.whole,
				      pfz_tally_of(&column->portions.at[i].sum, query->by_samples));
	return column;
}
