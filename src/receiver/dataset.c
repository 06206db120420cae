#include "receiver/dataset.h"

#include "profile/locations.h"
#include "profile/quality.h"
#include "profile/removal.h"
#include "query/rustc.h"

#define LEAST_PERCENT_TO_TELL 1.0

void pfz_dataset_fini(struct pfz_dataset *dataset)
{
	free(dataset->name);
	pfz_profile_free(dataset->profile);
	free(dataset->ranges);
	if (dataset->located) {
		free(dataset->located->name);
		pfz_profile_free(dataset->located->profile);
		free(dataset->located->ranges);
	}
	free(dataset->located);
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

bool pfz_dataset_name(struct pfz_pipeline *pipeline, struct pfz_dataset *dataset,
		      struct pfz_error *err)
{
	const char *const *maps = pipeline->options.maps;
	if (maps && *maps &&
	    !replace(dataset, pfz_pseudonyms_restore(&pipeline->pseudonyms, dataset->profile, err)))
		return false;
	if (!pipeline->namer)
		pipeline->namer = pfz_namer_new(pipeline->options.debug_dirs, err);
	return pipeline->namer &&
	       pfz_name_from_debug_files(pipeline->namer, &dataset->profile, err);
}

bool pfz_dataset_set_locations_aside(struct pfz_dataset *dataset, struct pfz_error *err)
{
	if (!pfz_profile_has_locations(dataset->profile))
		return true;
	AUTO_PROFILE struct pfz_profile *functions =
		pfz_profile_without_locations(dataset->profile, err);
	if (!functions)
		return false;
	dataset->located = pfz_array(1, sizeof(*dataset->located));
	*dataset->located =
		(struct pfz_dataset){ .profile = dataset->profile, .side = dataset->side };
	dataset->profile = TAKE(functions);
	return true;
}

static enum pfz_match match_thread(struct pfz_pipeline *pipeline, const struct pfz_profile *profile,
				   const struct pfz_thread *thread, struct pfz_error *err)
{
	const char *program = pfz_text(profile, thread->program);
	const char *name = pfz_text(profile, thread->name);
	AUTO_BUF struct pfz_buf both = { 0 };
	if (*program && *name)
		pfz_buf_printf(&both, "%s/%s", program, name);
	if (*program)
		pfz_intern_add(&pipeline->programs, program, strlen(program));
	const char *const labels[] = { program, name, pfz_buf_text(&both) };
	enum pfz_match found = PFZ_MATCH_NO;
	for (size_t i = 0; i < PFZ_COUNT(labels) && found == PFZ_MATCH_NO; i++) {
		if (*labels[i])
			found = pfz_regex_find(pipeline->process, labels[i], err);
		pipeline->picks_numbered_threads |=
			i && found == PFZ_MATCH_YES && pfz_thread_is_numbered(profile, thread);
	}
	return found;
}

static bool keep_process(struct pfz_pipeline *pipeline, struct pfz_dataset *dataset,
			 struct pfz_error *err)
{
	const struct pfz_profile *profile = dataset->profile;
	AUTO_FREE enum pfz_match *kept = pfz_array(profile->threads.len, sizeof(*kept));
	AUTO_FREE struct pfz_match_range *ranges = pfz_array(profile->stacks.len, sizeof(*ranges));
	for (size_t i = 0; i < profile->threads.len; i++) {
		kept[i] = match_thread(pipeline, profile, &profile->threads.at[i], err);
		if (kept[i] == PFZ_MATCH_ERROR)
			return pfz_within(err, "--process-name");
	}
	for (size_t i = 0; i < profile->stacks.len; i++)
		if (kept[profile->stacks.at[i].thread] == PFZ_MATCH_NO)
			ranges[i] = PFZ_MISS;
	return replace(dataset,
		       pfz_select(profile, &(struct pfz_selection){ .ranges = ranges }, err));
}

// Rules may take the mark away, so this comes before them.
static void count_truncated(struct pfz_dataset *dataset)
{
	const struct pfz_profile *profile = dataset->profile;
	AUTO_FREE bool *truncated = pfz_array(profile->tree.nodes.len, sizeof(*truncated));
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
}

static bool apply_rules(struct pfz_pipeline *pipeline, struct pfz_dataset *dataset, bool warns,
			struct pfz_error *err)
{
	const struct pfz_rules *rules = &pipeline->rules;
	if (pfz_rules_empty(rules))
		return true;
	AUTO_FREE bool *matched = pfz_array(rules->list.len, sizeof(*matched));
	if (!replace(dataset, pfz_rules_apply(rules, dataset->profile, matched, err)))
		return false;
	// A file's rules are for many profiles, but an option was typed for this one.
	for (size_t i = 0; i < rules->list.len && warns; i++)
		if (!matched[i] && i < pipeline->typed_rules)
			pfz_pipeline_warn(pipeline, "%s '%s' matches no function",
					  rules->list.at[i].where, rules->list.at[i].pattern);
	return true;
}

bool pfz_dataset_filter(struct pfz_pipeline *pipeline, struct pfz_dataset *dataset, bool warns,
			struct pfz_error *err)
{
	const struct pfz_query_options *options = &pipeline->options;
	const struct pfz_about *about = &dataset->profile->about;
	if (about->approximate)
		dataset->side.ns_per_weight =
			pfz_time_scale(&dataset->profile->events.at[dataset->side.event],
				       dataset->side.by_samples, about->duration_ns);
	if (pipeline->process && !keep_process(pipeline, dataset, err))
		return false;
	enum pfz_state left_out = options->no_waits ? PFZ_STATE_WAITING : PFZ_STATE_IDLE;
	if ((options->no_waits || options->no_idle) &&
	    !replace(dataset, pfz_select_states(dataset->profile, left_out, err)))
		return false;
	if (options->matcher)
		count_truncated(dataset);
	return apply_rules(pipeline, dataset, warns, err) &&
	       (!options->rustc_query ||
		replace(dataset, pfz_rustc_queries(dataset->profile, err)));
}

bool pfz_dataset_match(const struct pfz_pipeline *pipeline, struct pfz_dataset *dataset,
		       struct pfz_error *err)
{
	const struct pfz_profile *profile = dataset->profile;
	if (pipeline->options.matcher) {
		dataset->ranges = pfz_array(profile->stacks.len, sizeof(*dataset->ranges));
		if (!pfz_matcher_run(&pipeline->matcher, profile, PFZ_SEARCH_FIRST, dataset->ranges,
				     err))
			return false;
	}
	for (size_t i = 0; i < profile->stacks.len; i++) {
		if (profile->stacks.at[i].event != dataset->side.event)
			continue;
		struct pfz_tally tally =
			pfz_tally_of(&profile->stacks.at[i], dataset->side.by_samples);
		pfz_tally_add(&dataset->side.all, tally);
		if (!dataset->ranges || pfz_range_matched(dataset->ranges[i]))
			pfz_tally_add(&dataset->side.matched, tally);
	}
	return true;
}

const struct pfz_profile *pfz_dataset_select(const struct pfz_pipeline *pipeline,
					     const struct pfz_dataset *dataset,
					     struct pfz_selection selection,
					     struct pfz_profile **made, struct pfz_error *err)
{
	selection.ranges = dataset->ranges;
	selection.renames = pipeline->renames.at;
	selection.rename_count = pipeline->renames.len;
	if (pfz_selects_all(&selection))
		return dataset->profile;
	*made = pfz_select(dataset->profile, &selection, err);
	return *made;
}

const struct pfz_dataset *pfz_dataset_with_locations(struct pfz_pipeline *pipeline,
						     const struct pfz_alike *alike,
						     struct pfz_dataset *dataset,
						     struct pfz_error *err)
{
	struct pfz_dataset *located = dataset->located;
	// It gets its name when it takes the later steps.
	if (!located || located->name)
		return located ? located : dataset;
	located->name = pfz_require_memory(strdup(dataset->name));
	bool ok = pfz_alike_reduce(alike, located->profile, located->side.event, err) &&
		  pfz_dataset_filter(pipeline, located, false, err) &&
		  pfz_dataset_match(pipeline, located, err);
	return ok ? located : NULL;
}

// Names the module with most samples at offsets: that is the debug file to fetch first.
static void warn_of_offsets(struct pfz_pipeline *pipeline, const struct pfz_dataset *dataset)
{
	const struct pfz_profile *profile = dataset->profile;
	AUTO_FREE uint64_t *samples = pfz_array(profile->modules.len, sizeof(*samples));
	uint32_t most = PFZ_NO_MODULE;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		if (stack->node == PFZ_ROOT || stack->event != dataset->side.event)
			continue;
		const struct pfz_frame *leaf =
			&profile->frames.at[profile->tree.nodes.at[stack->node].key];
		samples[leaf->module] += leaf->location.offset ? stack->samples : 0;
		most = samples[leaf->module] > samples[most] ? leaf->module : most;
	}
	double percent = pfz_percent(samples[most], dataset->side.all.samples);
	if (percent >= LEAST_PERCENT_TO_TELL)
		pfz_pipeline_warn(
			pipeline,
			"%.1f%% of the samples are at offsets in %s; for lines, give --debug-dir the debug file with the build-id %s",
			percent, pfz_text(profile, profile->modules.at[most].name),
			pfz_text(profile, profile->modules.at[most].build_id));
}

bool pfz_dataset_need_locations(struct pfz_pipeline *pipeline, const struct pfz_dataset *dataset,
				struct pfz_error *err)
{
	if (dataset->located) {
		warn_of_offsets(pipeline, dataset->located);
		return true;
	}
	bool removed = dataset->profile->about.removed & PFZ_REMOVAL_BIT(PFZ_REMOVED_LOCATIONS);
	pfz_error_set(err, PFZ_EMPTY, "%s: it has functions and no lines%s", dataset->name,
		      removed ? ", as the sender's policy removed them" : "");
	return pfz_hint(err, "ask the sender to make the bundle again with pfbundle --lines");
}
