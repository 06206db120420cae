// The second stage: from the profiles as they were added to the ones that views read.
//
//     names -> spellings -> event -> alike -> --process-name -> rules -> --rustc-query -> matcher
#include "receiver/stages.h"

// A sum is named by its number of inputs, so that their order does not show.
static void name_sum(struct pfz_dataset *sum)
{
	if (sum->side.inputs < 2)
		return;
	struct pfz_buf name = { 0 };
	pfz_buf_printf(&name, "%zu bundles", sum->side.inputs);
	free(sum->name);
	sum->name = name.data;
}

static bool restore_names(struct pfz_prepared *prepared, struct pfz_error *err)
{
	size_t count = prepared->side_count;
	struct pfz_dataset *sides = prepared->sides;
	AUTO_SPELLINGS struct pfz_spellings spellings = { count > 1 || sides->side.inputs > 1 };
	for (size_t i = 0; i < count && !prepared->pipeline->options.each_alone; i++) {
		if (!pfz_dataset_name(prepared->pipeline, &sides[i], err))
			return false;
		pfz_spellings_add(&spellings, sides[i].profile);
	}
	if (prepared->names->frames.len) {
		pfz_spellings_add(&spellings, prepared->names);
		if (!pfz_inputs_respell(&prepared->inputs, prepared->names, &spellings, err))
			return false;
	}
	for (size_t i = 0; i < count; i++) {
		if (!pfz_respell(&spellings, sides[i].profile, err))
			return false;
		pfz_use_written_names(sides[i].profile);
	}
	return true;
}

static void remark_on(struct pfz_pipeline *pipeline, const struct pfz_dataset *dataset, size_t side)
{
	const char *where = side == PFZ_BEFORE ? " in the base" : "";
	AUTO_BUF struct pfz_buf programs = { 0 };
	pfz_pipeline_warn_all(pipeline, dataset->profile);
	pfz_pipeline_list_programs(pipeline, &programs);
	if (pipeline->process && pfz_tally_empty(dataset->side.all))
		pfz_pipeline_warn(pipeline, "no program or thread%s matches '%s'; %s", where,
				  pipeline->options.process_name, pfz_buf_text(&programs));
	else if ((pipeline->options.no_idle || pipeline->options.no_waits) &&
		 pfz_tally_empty(dataset->side.all))
		pfz_pipeline_warn(pipeline, "every thread%s was only waiting, so no stack is left",
				  where);
	else if (pipeline->options.matcher && pfz_tally_empty(dataset->side.matched))
		pfz_pipeline_warn(pipeline, "no stack%s matches %s", where,
				  pipeline->options.matcher);
	if (pipeline->options.rustc_query && dataset->profile->frames.len == 1)
		pfz_pipeline_warn(pipeline, "no frame%s is a query of rustc", where);
	if (pipeline->matcher.negates && dataset->side.truncated)
		pfz_pipeline_warn(
			pipeline,
			"%.1f%% of the stacks%s are truncated, so they cannot be judged by "
			"what they lack ('!'); they count as they stand",
			pfz_percent(dataset->side.truncated, dataset->side.all.samples), where);
}

static bool filter_sums(struct pfz_prepared *prepared, struct pfz_error *err)
{
	struct pfz_dataset *sides = prepared->sides;
	size_t count = prepared->side_count;
	for (size_t side = 0; side < count; side++)
		if (!pfz_dataset_set_locations_aside(&sides[side], err))
			return false;
	if (count == PFZ_SIDES && !pfz_compare_sides(prepared, err))
		return false;
	for (size_t side = 0; side < count; side++)
		if (!pfz_dataset_filter(prepared->pipeline, &sides[side], side == PFZ_AFTER, err))
			return false;
	if (count == PFZ_SIDES &&
	    !pfz_pool_numbered_threads(sides[PFZ_AFTER].profile, sides[PFZ_BEFORE].profile,
				       &prepared->pooled_threads, err))
		return false;
	if (count == PFZ_SIDES && prepared->pipeline->picks_numbered_threads)
		pfz_pipeline_warn(
			prepared->pipeline,
			"threads are numbered by weight, so '%s' may pick another thread on each side; to compare threads, bundle with --set threads=names",
			prepared->pipeline->options.process_name);
	for (size_t side = 0; side < count; side++)
		if (!pfz_dataset_match(prepared->pipeline, &sides[side], err))
			return false;
	for (size_t i = 0; i < prepared->inputs.len; i++)
		pfz_input_settle_column(&prepared->inputs.at[i], pfz_weighing_of(prepared));
	return true;
}

static void sum_members(struct pfz_prepared *prepared)
{
	struct pfz_side *sum = &prepared->sides[PFZ_AFTER].side;
	for (size_t i = 0; i < prepared->inputs.len; i++) {
		pfz_tally_add(&sum->all, pfz_input_tally(&prepared->inputs.at[i],
							 pfz_weighing_of(prepared), false));
		pfz_tally_add(&sum->matched, pfz_input_tally(&prepared->inputs.at[i],
							     pfz_weighing_of(prepared), true));
		sum->truncated += prepared->inputs.at[i].member.quality.truncated;
	}
}

bool pfz_prepare(struct pfz_prepared *prepared, struct pfz_loaded *loaded,
		 struct pfz_pipeline *pipeline, struct pfz_error *err)
{
	*prepared = (struct pfz_prepared){
		.pipeline = pipeline,
		.sides = { loaded->sums[PFZ_AFTER], loaded->sums[PFZ_BEFORE] },
		.side_count = loaded->sums[PFZ_BEFORE].side.inputs ? PFZ_SIDES : 1,
		.inputs = loaded->inputs,
		.names = loaded->names,
		.alike = loaded->survey
	};
	*loaded = (struct pfz_loaded){ 0 };
	if (!restore_names(prepared, err))
		return false;
	for (size_t side = 0; side < PFZ_SIDES; side++)
		name_sum(&prepared->sides[side]);
	if (!pfz_choose_events(prepared, err))
		return false;
	for (size_t side = 0; side < PFZ_SIDES; side++)
		prepared->sides[side].side.by_samples = prepared->by_samples;
	if (pipeline->options.each_alone)
		sum_members(prepared);
	else if (!filter_sums(prepared, err))
		return false;
	for (size_t side = 0; side < prepared->side_count; side++)
		remark_on(pipeline, &prepared->sides[side], side);
	return true;
}

void pfz_prepared_fini(struct pfz_prepared *prepared)
{
	for (size_t side = 0; side < PFZ_SIDES; side++)
		pfz_dataset_fini(&prepared->sides[side]);
	pfz_dataset_fini(&prepared->recorded);
	pfz_inputs_fini(&prepared->inputs);
	pfz_profile_free(prepared->names);
	pfz_alike_fini(&prepared->alike);
}
