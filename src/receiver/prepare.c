// From the profiles as they were added to the ones that views read:
//
//     names -> spellings -> event -> alike -> --process-name -> rules -> --rustc-query -> matcher
#include "receiver/query.h"

#include "query/rustc.h"
#include "receiver/locations.h"

#define MOST_PROGRAMS_LISTED 8

// False if there is no `profile`.
static bool replace(struct pfz_dataset *dataset, struct pfz_profile *profile)
{
	if (!profile)
		return false;
	pfz_profile_free(dataset->profile);
	dataset->profile = profile;
	return true;
}

// The order of the inputs must not show.
static bool name_sums(struct pfz_query *query, struct pfz_error *err)
{
	for (size_t side = 0; side < PFZ_SIDES; side++) {
		struct pfz_dataset *dataset = &query->sides[side];
		if (dataset->side.inputs < 2)
			continue;
		AUTO_BUF struct pfz_buf name = { 0 };
		pfz_buf_printf(&name, "%zu bundles", dataset->side.inputs);
		if (!pfz_buf_check(&name, err))
			return false;
		free(dataset->name);
		dataset->name = TAKE(name.data);
	}
	return true;
}

bool pfz_dataset_name(struct pfz_query *query, struct pfz_dataset *dataset, struct pfz_error *err)
{
	const char *const *maps = query->options.maps;
	if (maps && *maps &&
	    !replace(dataset, pfz_pseudonyms_restore(&query->pseudonyms, dataset->profile, err)))
		return false;
	if (!query->namer)
		query->namer = pfz_namer_new(query->options.debug_dirs, err);
	return query->namer && pfz_name_from_debug_files(query->namer, &dataset->profile, err);
}

static bool restore_names(struct pfz_query *query, struct pfz_error *err)
{
	size_t count = pfz_query_side_count(query);
	struct pfz_dataset *sides = query->sides;
	AUTO_SPELLINGS struct pfz_spellings spellings = { count > 1 || sides->side.inputs > 1 };
	for (size_t i = 0; i < count && !query->options.each_alone; i++)
		if (!pfz_dataset_name(query, &sides[i], err) ||
		    !pfz_spellings_add(&spellings, sides[i].profile, err))
			return false;
	if (query->names->frames.len && (!pfz_spellings_add(&spellings, query->names, err) ||
					 !pfz_inputs_respell(query, &spellings, err)))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!pfz_respell(&spellings, sides[i].profile, err))
			return false;
		pfz_use_written_names(sides[i].profile);
	}
	return true;
}

static enum pfz_match match_thread(struct pfz_query *query, const struct pfz_profile *profile,
				   const struct pfz_thread *thread, struct pfz_error *err)
{
	const char *program = pfz_text(profile, thread->program);
	const char *name = pfz_text(profile, thread->name);
	AUTO_BUF struct pfz_buf both = { 0 };
	if (*program && *name)
		pfz_buf_printf(&both, "%s/%s", program, name);
	both.failed |=
		*program && pfz_intern_add(&query->programs, program, strlen(program)) == PFZ_NONE;
	if (!pfz_buf_check(&both, err))
		return PFZ_MATCH_ERROR;
	const char *const labels[] = { program, name, pfz_buf_text(&both) };
	enum pfz_match found = PFZ_MATCH_NO;
	for (size_t i = 0; i < PFZ_COUNT(labels) && found == PFZ_MATCH_NO; i++) {
		if (*labels[i])
			found = pfz_regex_find(query->process, labels[i], err);
		query->picks_numbered_threads |=
			i && found == PFZ_MATCH_YES && pfz_thread_is_numbered(profile, thread);
	}
	return found;
}

static bool keep_process(struct pfz_query *query, struct pfz_dataset *dataset,
			 struct pfz_error *err)
{
	const struct pfz_profile *profile = dataset->profile;
	AUTO_FREE enum pfz_match *kept = pfz_array(profile->threads.len, sizeof(*kept));
	AUTO_FREE struct pfz_match_range *spans = pfz_array(profile->stacks.len, sizeof(*spans));
	if (!kept || !spans)
		return pfz_fail_nomem(err);
	for (size_t i = 0; i < profile->threads.len; i++) {
		kept[i] = match_thread(query, profile, &profile->threads.at[i], err);
		if (kept[i] == PFZ_MATCH_ERROR)
			return pfz_within(err, "--process-name");
	}
	for (size_t i = 0; i < profile->stacks.len; i++)
		if (kept[profile->stacks.at[i].thread] == PFZ_MATCH_NO)
			spans[i] = PFZ_MISS;
	return replace(dataset,
		       pfz_select(profile, &(struct pfz_selection){ .spans = spans }, err));
}

static bool drop_waits(enum pfz_state from, struct pfz_dataset *dataset, struct pfz_error *err)
{
	return replace(dataset, pfz_select_states(dataset->profile, from, err));
}

// Rules may take the mark away, so this comes before them.
static bool count_truncated(struct pfz_dataset *dataset, struct pfz_error *err)
{
	const struct pfz_profile *profile = dataset->profile;
	AUTO_FREE bool *truncated = pfz_array(profile->tree.nodes.len, sizeof(*truncated));
	if (!truncated)
		return pfz_fail_nomem(err);
	for (size_t i = 1; i < profile->tree.nodes.len; i++) {
		const struct pfz_node *node = &profile->tree.nodes.at[i];
		truncated[i] = node->parent != PFZ_ROOT ? truncated[node->parent]
							: strcmp(pfz_frame_name(profile, node->key),
								 PFZ_MARK_TRUNCATED) == 0;
	}
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		if (stack->event == dataset->side.event && truncated[stack->node])
			dataset->side.truncated += stack->samples;
	}
	return true;
}

static bool apply_rules(struct pfz_query *query, struct pfz_dataset *dataset, struct pfz_error *err)
{
	const struct pfz_rules *rules = &query->rules;
	if (pfz_rules_empty(rules))
		return true;
	AUTO_FREE bool *matched = pfz_array(rules->list.len, sizeof(*matched));
	if (!matched)
		return pfz_fail_nomem(err);
	if (!replace(dataset, pfz_rules_apply(rules, dataset->profile, matched, err)))
		return false;
	// A file's rules are for many profiles, but an option was typed for this one.
	for (size_t i = 0; i < rules->list.len && dataset == &query->sides[PFZ_AFTER]; i++)
		if (!matched[i] && i < query->typed_rules)
			pfz_query_warn(query, "%s '%s' matches no function",
				       rules->list.at[i].place, rules->list.at[i].pattern);
	return true;
}

bool pfz_dataset_match(const struct pfz_query *query, struct pfz_dataset *dataset,
		       struct pfz_error *err)
{
	const struct pfz_profile *profile = dataset->profile;
	if (query->options.matcher) {
		dataset->spans = pfz_array(profile->stacks.len, sizeof(*dataset->spans));
		if (!dataset->spans)
			return pfz_fail_nomem(err);
		if (!pfz_matcher_run(&query->matcher, profile, PFZ_SEARCH_FIRST, dataset->spans,
				     err))
			return false;
	}
	for (size_t i = 0; i < profile->stacks.len; i++) {
		if (profile->stacks.at[i].event != dataset->side.event)
			continue;
		struct pfz_tally tally = pfz_tally_of(&profile->stacks.at[i], query->by_samples);
		pfz_tally_add(&dataset->side.all, tally);
		if (!dataset->spans || pfz_span_matched(dataset->spans[i]))
			pfz_tally_add(&dataset->side.matched, tally);
	}
	return true;
}

double pfz_query_time_scale(const struct pfz_query *query, uint64_t duration_ns,
			    const struct pfz_event *event)
{
	uint64_t weight = query->by_samples ? event->samples : event->weight;
	return weight ? (double)duration_ns / (double)weight : 0;
}

bool pfz_dataset_filter(struct pfz_query *query, struct pfz_dataset *dataset, struct pfz_error *err)
{
	const struct pfz_about *about = &dataset->profile->about;
	if (about->approximate)
		dataset->side.ns_per_weight =
			pfz_query_time_scale(query, about->duration_ns,
					     &dataset->profile->events.at[dataset->side.event]);
	if (query->process && !keep_process(query, dataset, err))
		return false;
	if ((query->options.no_waits || query->options.no_idle) &&
	    !drop_waits(query->options.no_waits ? PFZ_STATE_WAITING : PFZ_STATE_IDLE, dataset, err))
		return false;
	if ((query->options.matcher && !count_truncated(dataset, err)) ||
	    !apply_rules(query, dataset, err))
		return false;
	return !query->options.rustc_query ||
	       replace(dataset, pfz_rustc_queries(dataset->profile, err));
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void pfz_query_list_programs(const struct pfz_query *query, struct pfz_buf *out)
{
	size_t count = query->programs.items.len;
	if (count && count <= MOST_PROGRAMS_LISTED) {
		const char *names[MOST_PROGRAMS_LISTED];
		for (uint32_t i = 0; i < count; i++)
			names[i] = pfz_intern_text(&query->programs, i);
		pfz_sort(names, count, sizeof(*names), compare_names);
		for (size_t i = 0; i < count; i++)
			pfz_buf_printf(out, "%s%.100s", i ? " or " : "match ", names[i]);
		pfz_buf_puts(out, ": ");
	}
	pfz_buf_printf(
		out,
		"a program bears the name of its file, even if started through a link; --hist --by thread lists the threads");
}

static void remark_on(struct pfz_query *query, size_t side)
{
	const struct pfz_dataset *dataset = &query->sides[side];
	const char *where = side == PFZ_BEFORE ? " in the base" : "";
	AUTO_BUF struct pfz_buf programs = { 0 };
	pfz_query_warn_all(query, dataset->profile);
	pfz_query_list_programs(query, &programs);
	if (query->process && pfz_tally_empty(dataset->side.all))
		pfz_query_warn(query, "no program or thread%s matches '%s'; %s", where,
			       query->options.process_name, pfz_buf_text(&programs));
	else if ((query->options.no_idle || query->options.no_waits) &&
		 pfz_tally_empty(dataset->side.all))
		pfz_query_warn(query, "every thread%s was only waiting, so no stack is left",
			       where);
	else if (query->options.matcher && pfz_tally_empty(dataset->side.matched))
		pfz_query_warn(query, "no stack%s matches %s", where, query->options.matcher);
	if (query->options.rustc_query && dataset->profile->frames.len == 1)
		pfz_query_warn(query, "no frame%s is a query of rustc", where);
	if (query->matcher.negates && dataset->side.truncated)
		pfz_query_warn(query,
			       "%.1f%% of the stacks%s are truncated, so they cannot be judged by "
			       "what they lack ('!'); they count as they stand",
			       pfz_percent(dataset->side.truncated, dataset->side.all.samples),
			       where);
}

static bool filter_sums(struct pfz_query *query, struct pfz_error *err)
{
	struct pfz_dataset *sides = query->sides;
	size_t count = pfz_query_side_count(query);
	for (size_t side = 0; side < count; side++)
		if (!pfz_dataset_set_locations_aside(&sides[side], err))
			return false;
	if (count == PFZ_SIDES && !pfz_query_compare_sides(query, err))
		return false;
	for (size_t side = 0; side < count; side++)
		if (!pfz_dataset_filter(query, &sides[side], err))
			return false;
	if (count == PFZ_SIDES &&
	    !pfz_pool_numbered_threads(sides[PFZ_AFTER].profile, sides[PFZ_BEFORE].profile,
				       &query->pooled_threads, err))
		return false;
	if (count == PFZ_SIDES && query->picks_numbered_threads)
		pfz_query_warn(
			query,
			"threads are numbered by weight, so '%s' may pick another thread on each side; to compare threads, bundle with --set threads=names",
			query->options.process_name);
	for (size_t side = 0; side < count; side++)
		if (!pfz_dataset_match(query, &sides[side], err))
			return false;
	for (size_t i = 0; i < query->inputs.len; i++)
		pfz_input_settle_column(query, &query->inputs.at[i]);
	return true;
}

static void sum_members(struct pfz_query *query)
{
	struct pfz_side *sum = &query->sides[PFZ_AFTER].side;
	for (size_t i = 0; i < query->inputs.len; i++) {
		pfz_tally_add(&sum->all, pfz_input_tally(query, &query->inputs.at[i], false));
		pfz_tally_add(&sum->matched, pfz_input_tally(query, &query->inputs.at[i], true));
		sum->truncated += query->inputs.at[i].member.quality.truncated;
	}
}

bool pfz_query_prepare(struct pfz_query *query, struct pfz_error *err)
{
	if (query->prepared)
		return true;
	if (!query->sides[PFZ_AFTER].side.inputs)
		return pfz_fail(err, PFZ_USAGE, "the query has no profile to show");
	if (!name_sums(query, err) || !restore_names(query, err) ||
	    !pfz_query_choose_events(query, err))
		return false;
	if (query->options.each_alone)
		sum_members(query);
	else if (!filter_sums(query, err))
		return false;
	for (size_t side = 0; side < pfz_query_side_count(query); side++)
		remark_on(query, side);
	query->prepared = true;
	return true;
}

const struct pfz_profile *pfz_dataset_select(const struct pfz_query *query,
					     const struct pfz_dataset *dataset,
					     struct pfz_selection selection,
					     struct pfz_profile **made, struct pfz_error *err)
{
	selection.spans = dataset->spans;
	selection.renames = query->renames.at;
	selection.rename_count = query->renames.len;
	if (pfz_selects_all(&selection))
		return dataset->profile;
	*made = pfz_select(dataset->profile, &selection, err);
	return *made;
}
