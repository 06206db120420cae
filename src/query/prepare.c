// From the profiles as they were added to the ones that views read:
//
//     names -> builds -> event -> --process-name -> rules -> --rustc-query -> matcher
#include "query/query.h"

#include "profile/copy.h"
#include "profile/quality.h"
#include "query/builds.h"
#include "query/events.h"
#include "query/naming.h"
#include "query/rustc.h"

static size_t dataset_count(const struct pfz_query *query)
{
	return pfz_query_side_count(query) + query->apart.len;
}

// The one that is shown comes first.
static struct pfz_dataset *dataset_at(struct pfz_query *query, size_t index)
{
	size_t sides = pfz_query_side_count(query);
	return index < sides ? &query->sides[index] : &query->apart.at[index - sides];
}

// False if there is no `profile`.
static bool replace(struct pfz_dataset *dataset, struct pfz_profile *profile)
{
	if (!profile)
		return false;
	pfz_profile_free(dataset->profile);
	dataset->profile = profile;
	return true;
}

// Makes the sum of the inputs that were kept apart.
static bool merge_apart(struct pfz_query *query, struct pfz_error *err)
{
	struct pfz_dataset *sum = &query->sides[PFZ_AFTER], *apart = query->apart.at;
	if (query->apart.len == 1)
		*sum = apart[--query->apart.len];
	if (!query->apart.len)
		return true;
	sum->inputs = query->apart.len;

	if (!replace(sum, pfz_profile_map(apart[0].profile, NULL, NULL, err)))
		return false;
	for (size_t i = 1; i < query->apart.len; i++)
		if (!pfz_profile_merge(sum->profile, apart[i].profile, err))
			return pfz_within(err, "%s", apart[i].name);
	return true;
}

// The order of the inputs must not show.
static bool name_sums(struct pfz_query *query, struct pfz_error *err)
{
	for (size_t side = 0; side < PFZ_SIDES; side++) {
		struct pfz_dataset *dataset = &query->sides[side];
		if (dataset->inputs < 2)
			continue;
		AUTO_BUF struct pfz_buf name = { 0 };
		pfz_buf_printf(&name, "%zu bundles", dataset->inputs);
		if (!pfz_buf_check(&name, err))
			return false;
		free(dataset->name);
		dataset->name = TAKE(name.data);
	}
	return true;
}

static bool restore_names(struct pfz_query *query, struct pfz_error *err)
{
	const char *const *maps = query->options.maps;
	AUTO_BUILDS struct pfz_builds builds = { 0 };
	for (size_t i = 0; i < dataset_count(query); i++) {
		struct pfz_dataset *dataset = dataset_at(query, i);
		if (maps && *maps &&
		    !replace(dataset,
			     pfz_pseudonyms_restore(&query->pseudonyms, dataset->profile, err)))
			return false;
		if (!pfz_name_from_debug_files(&dataset->profile, query->options.debug_dirs, err) ||
		    !pfz_builds_add(&builds, dataset->profile, err))
			return false;
	}
	for (size_t i = 0; i < dataset_count(query); i++)
		if (!pfz_builds_tell_apart(&builds, &dataset_at(query, i)->profile, err))
			return false;
	return true;
}

static const struct pfz_event *event_of(const struct pfz_dataset *dataset)
{
	return &dataset->profile->events.at[dataset->event];
}

static bool choose_events(struct pfz_query *query, struct pfz_error *err)
{
	const char *name = query->options.event;
	const struct pfz_dataset *shown = &query->sides[PFZ_AFTER];
	query->by_samples = query->options.weight == PFZ_WEIGHT_SAMPLES;
	for (size_t i = 0; i < dataset_count(query); i++) {
		struct pfz_dataset *dataset = dataset_at(query, i);
		if (!pfz_event_find(dataset->profile, name, &dataset->event, err))
			return pfz_within(err, "%s", dataset->name);
		name = pfz_text(shown->profile, event_of(shown)->name);
		if (query->by_samples ||
		    (event_of(dataset)->weighted == event_of(shown)->weighted &&
		     event_of(dataset)->unit == event_of(shown)->unit))
			continue;
		query->by_samples = true;
		pfz_query_warn(
			query,
			"the inputs weigh %s in different ways, so its samples are counted instead",
			name);
	}
	if (query->options.weight == PFZ_WEIGHT_PERIOD && !event_of(shown)->weighted)
		pfz_query_warn(query, "%s has no periods, so its samples are counted instead",
			       name);
	return true;
}

static enum pfz_match match_thread(struct pfz_regex *regex, const struct pfz_profile *profile,
				   const struct pfz_thread *thread, struct pfz_error *err)
{
	const char *program = pfz_text(profile, thread->program);
	const char *name = pfz_text(profile, thread->name);
	AUTO_BUF struct pfz_buf both = { 0 };
	if (*program && *name)
		pfz_buf_printf(&both, "%s/%s", program, name);
	if (!pfz_buf_check(&both, err))
		return PFZ_MATCH_ERROR;
	const char *const labels[] = { program, name, pfz_buf_text(&both) };
	enum pfz_match found = PFZ_MATCH_NO;
	for (size_t i = 0; i < PFZ_COUNT(labels) && found == PFZ_MATCH_NO; i++)
		if (*labels[i])
			found = pfz_regex_find(regex, labels[i], err);
	return found;
}

static bool keep_process(struct pfz_regex *regex, struct pfz_dataset *dataset,
			 struct pfz_error *err)
{
	const struct pfz_profile *profile = dataset->profile;
	AUTO_FREE enum pfz_match *kept = pfz_array(profile->threads.len, sizeof(*kept));
	AUTO_FREE struct pfz_span *spans = pfz_array(profile->stacks.len, sizeof(*spans));
	if (!kept || !spans)
		return pfz_fail_nomem(err);
	for (size_t i = 0; i < profile->threads.len; i++) {
		kept[i] = match_thread(regex, profile, &profile->threads.at[i], err);
		if (kept[i] == PFZ_MATCH_ERROR)
			return pfz_within(err, "--process-name");
	}
	for (size_t i = 0; i < profile->stacks.len; i++)
		if (kept[profile->stacks.at[i].thread] == PFZ_MATCH_NO)
			spans[i] = PFZ_MISS;
	return replace(dataset,
		       pfz_select(profile, &(struct pfz_selection){ .spans = spans }, err));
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
		if (stack->event == dataset->event && truncated[stack->node])
			dataset->truncated += stack->samples;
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
		if (!matched[i] && pfz_starts_with(rules->list.at[i].place, "--"))
			pfz_query_warn(query, "%s '%s' matches no function",
				       rules->list.at[i].place, rules->list.at[i].pattern);
	return true;
}

static bool match_stacks(const struct pfz_query *query, struct pfz_dataset *dataset,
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
		if (profile->stacks.at[i].event != dataset->event)
			continue;
		struct pfz_tally tally = pfz_tally_of(&profile->stacks.at[i], query->by_samples);
		pfz_tally_add(&dataset->all, tally);
		if (!dataset->spans || pfz_span_matched(dataset->spans[i]))
			pfz_tally_add(&dataset->matched, tally);
	}
	return true;
}

static bool filter(struct pfz_query *query, struct pfz_dataset *dataset, struct pfz_error *err)
{
	const struct pfz_about *about = &dataset->profile->about;
	uint64_t weight =
		query->by_samples ? event_of(dataset)->samples : event_of(dataset)->weight;
	if (about->approximate && weight)
		dataset->ns_per_weight = (double)about->duration_ns / (double)weight;
	if (query->process && !keep_process(query->process, dataset, err))
		return false;
	if ((query->options.matcher && !count_truncated(dataset, err)) ||
	    !apply_rules(query, dataset, err))
		return false;
	if (query->options.rustc_query &&
	    !replace(dataset, pfz_rustc_queries(dataset->profile, err)))
		return false;
	return match_stacks(query, dataset, err);
}

static void remark_on(struct pfz_query *query, size_t side)
{
	const struct pfz_dataset *dataset = &query->sides[side];
	const char *where = side == PFZ_BEFORE ? " in the base" : "", *warning;
	for (size_t i = 0; (warning = pfz_profile_warning(dataset->profile, i)); i++)
		pfz_query_warn(query, "%s", warning);
	const char *event = pfz_text(dataset->profile, event_of(dataset)->name);
	const struct pfz_event_census *census = &query->events[side];
	uint32_t id = pfz_intern_find(&census->names, event, strlen(event));
	if (id != PFZ_NONE && census->inputs.at[id] < dataset->inputs)
		pfz_query_warn(
			query,
			"the event %s is in only %zu of the %zu bundles%s, and events are never summed; --info lists the others for --event",
			event, census->inputs.at[id], dataset->inputs, where);
	if (query->process && pfz_tally_empty(dataset->all))
		pfz_query_warn(query,
			       "no program or thread%s matches '%s'; --hist --by thread lists them",
			       where, query->options.process_name);
	else if (query->options.matcher && pfz_tally_empty(dataset->matched))
		pfz_query_warn(query, "no stack%s matches %s", where, query->options.matcher);
	if (query->options.rustc_query && dataset->profile->frames.len == 1)
		pfz_query_warn(query, "no frame%s is a query of rustc", where);
	if (query->matcher.negates && dataset->truncated)
		pfz_query_warn(query,
			       "%.1f%% of the stacks%s are truncated, so they cannot be judged by "
			       "what they lack ('!'); they count as they stand",
			       pfz_percent(dataset->truncated, dataset->all.samples), where);
}

bool pfz_query_prepare(struct pfz_query *query, struct pfz_error *err)
{
	if (query->prepared)
		return true;
	if (!merge_apart(query, err))
		return false;
	if (!query->sides[PFZ_AFTER].inputs)
		return pfz_fail(err, PFZ_USAGE, "the query has no profile to show");
	if (!name_sums(query, err) || !restore_names(query, err) || !choose_events(query, err))
		return false;
	for (size_t i = 0; i < dataset_count(query); i++)
		if (!filter(query, dataset_at(query, i), err))
			return false;
	for (size_t side = 0; side < pfz_query_side_count(query); side++)
		remark_on(query, side);
	query->prepared = true;
	return true;
}
