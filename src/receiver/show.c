// The third stage: from the prepared profiles to the bytes of one view.
#include "receiver/stages.h"

#include "base/escape.h"
#include "view/text_views.h"

#define DEFAULT_TOP_N 22
#define DEFAULT_FOR_AN_OUTLIER 5

struct selected {
	struct pfz_profile *profile;
	uint32_t *origins;
};

static void selected_fini(struct selected *selected)
{
	pfz_profile_free(selected->profile);
	free(selected->origins);
}

// What a renderer is given for one view, with all the memory that it refers to.
struct shown_view {
	struct pfz_view_input in;
	struct pfz_view_options options;
	struct selected made[PFZ_SIDES], made_located[PFZ_SIDES];
	struct pfz_sources sources;
	struct pfz_column columns[PFZ_SIDES];
	struct pfz_breakdown breakdown;
	struct pfz_members members;
	struct pfz_buf title, command, stand_in, warnings, out;
};

static void shown_view_fini(struct shown_view *stage)
{
	for (size_t side = 0; side < PFZ_SIDES; side++) {
		selected_fini(&stage->made[side]);
		selected_fini(&stage->made_located[side]);
		free(stage->columns[side].portions.at);
	}
	pfz_sources_fini(&stage->sources);
	pfz_breakdown_fini(&stage->breakdown);
	free(stage->members.list.at);
	pfz_buf_fini(&stage->title);
	pfz_buf_fini(&stage->command);
	pfz_buf_fini(&stage->stand_in);
	pfz_buf_fini(&stage->warnings);
	pfz_buf_fini(&stage->out);
}

static bool fill_side(const struct shown_view *stage, const struct pfz_prepared *prepared,
		      const struct pfz_view *view, const struct pfz_dataset *dataset,
		      struct pfz_side *side, struct selected *made, struct pfz_error *err)
{
	struct pfz_selection selection = { .scope = view->scope, .stand_in = stage->in.stand_in };
	pfz_choose_spelling(dataset->profile, view->keeps_symbols);
	*side = dataset->side;
	side->name = dataset->name;
	side->profile = side->source = dataset->profile;
	side->whole = stage->options.relative && view->scope != PFZ_SCOPE_MISSES ? side->matched
										 : side->all;
	if (view->needs == PFZ_NEEDS_NO_STACKS)
		return true;
	side->origins = selection.origins = made->origins =
		pfz_array(dataset->profile->stacks.len, sizeof(*made->origins));
	side->profile =
		pfz_dataset_select(prepared->pipeline, dataset, selection, &made->profile, err);
	return side->profile != NULL;
}

static bool select_side(struct shown_view *stage, struct pfz_prepared *prepared,
			const struct pfz_view *view, size_t index, struct pfz_error *err)
{
	struct pfz_dataset *dataset = &prepared->sides[index];
	bool beside = view->locations == PFZ_LOCATIONS_BESIDE;
	const struct pfz_dataset *shown =
		view->locations ? pfz_dataset_with_locations(prepared->pipeline, &prepared->alike,
							     dataset, err)
				: dataset;
	if (!shown || (view->locations == PFZ_LOCATIONS_NEEDED &&
		       !pfz_dataset_need_locations(prepared->pipeline, dataset, err)))
		return false;
	if (beside && dataset->located &&
	    !fill_side(stage, prepared, view, shown, &stage->in.located[index],
		       &stage->made_located[index], err))
		return false;
	if (view->shows_source && stage->options.source_folder && index == PFZ_AFTER) {
		stage->in.sources = &stage->sources;
		if (!pfz_dataset_need_locations(prepared->pipeline, dataset, err) ||
		    !pfz_sources_load(&stage->sources, stage->options.source_folder, shown->profile,
				      err))
			return false;
	}
	return fill_side(stage, prepared, view, beside ? dataset : shown, &stage->in.sides[index],
			 &stage->made[index], err);
}

static bool add_side_column(struct shown_view *stage, size_t side, struct pfz_error *err)
{
	struct pfz_breakdown *breakdown = &stage->breakdown;
	struct pfz_column *column = &stage->columns[side];
	column->side = stage->in.sides[side];
	VEC_PUSH(&breakdown->columns, column);
	return pfz_column_fill(column, breakdown->categories, column->side.profile,
			       breakdown->by != PFZ_BY_DEFAULT, err);
}

// The base, if there is one, and then each input or their sum.
static bool break_down(struct shown_view *stage, struct pfz_prepared *prepared, bool each,
		       struct pfz_error *err)
{
	struct pfz_breakdown *breakdown = &stage->breakdown;
	bool apart = each && prepared->pipeline->options.keep_apart &&
		     prepared->sides[PFZ_AFTER].side.inputs > 1;
	breakdown->categories = &prepared->pipeline->categories;
	breakdown->by = each ? stage->options.by : PFZ_BY_DEFAULT;
	stage->in.breakdown = breakdown;
	if (apart && breakdown->by != PFZ_BY_DEFAULT &&
	    prepared->pipeline->options.whole_categories)
		return pfz_fail(err, PFZ_USAGE, "the query has kept only whole categories");
	if ((pfz_compares(&stage->in) && !add_side_column(stage, PFZ_BEFORE, err)) ||
	    (!apart && !add_side_column(stage, PFZ_AFTER, err)))
		return false;
	for (size_t i = 0; apart && i < prepared->inputs.len; i++)
		if (prepared->inputs.at[i].side == PFZ_AFTER)
			VEC_PUSH(&breakdown->columns,
				 pfz_input_column(&prepared->inputs.at[i], prepared->names,
						  pfz_weighing_of(prepared),
						  stage->options.relative));
	return pfz_breakdown_fill(breakdown, stage->options.top_n, err);
}

static void list_members(struct shown_view *stage, struct pfz_prepared *prepared, bool compared)
{
	struct pfz_members *members = &stage->members;
	*members = (struct pfz_members){ .names = prepared->names, .alike = &prepared->alike };
	stage->in.members = members;
	if (compared)
		pfz_compare_members(prepared, members);
	struct pfz_weighing weighing = { prepared->pipeline->options.weight == PFZ_WEIGHT_SAMPLES,
					 compared && prepared->alike.no_kernel };
	for (size_t i = 0; i < prepared->inputs.len; i++)
		VEC_PUSH(&members->list, pfz_input_member(&prepared->inputs.at[i], prepared->names,
							  weighing, stage->options.relative));
}

// The information lists the events as the inputs have them.
static bool show_recorded(struct shown_view *stage, struct pfz_prepared *prepared,
			  struct pfz_error *err)
{
	struct pfz_side *side = &stage->in.sides[PFZ_AFTER];
	if (!prepared->recorded.side.inputs++ &&
	    (!pfz_dataset_set_locations_aside(&prepared->recorded, err) ||
	     !pfz_dataset_filter(prepared->pipeline, &prepared->recorded, false, err)))
		return false;
	side->source = prepared->recorded.profile;
	return true;
}

// Advice that depends on the view.
static void advise(struct shown_view *stage, struct pfz_prepared *prepared,
		   const struct pfz_view *view)
{
	bool in_full = view->write == pfz_view_info;
	// The findings name the debug file that matters most.
	bool has_findings =
		view->write == pfz_view_findings ||
		(view->write == pfz_view_summary && stage->options.format == PFZ_FORMAT_NATIVE);
	if (!prepared->pipeline->options.quiet && !has_findings &&
	    (in_full || !prepared->pipeline->debug_advice.len))
		pfz_namer_advise(prepared->pipeline->namer, in_full,
				 &prepared->pipeline->debug_advice);
	if (stage->options.absolute && pfz_compares(&stage->in))
		pfz_compare_rates(prepared);
	stage->in.hides_threads = prepared->pooled_threads &&
				  (stage->options.threads || stage->options.by == PFZ_BY_THREAD);
	if (stage->in.hides_threads)
		pfz_pipeline_warn(
			prepared->pipeline,
			"threads are numbered by weight and cannot be paired, so each program's are shown as one, thread-*; to compare threads, bundle with --set threads=names");
}

// A page gets passed around, so its commands name no folder.
static void put_command(struct shown_view *stage, const struct pfz_prepared *prepared,
			const struct pfz_view *view)
{
	const char *const *words = stage->options.command;
	for (; words && *words; words++) {
		bool is_path =
			strchr(*words, '/') && access(*words, F_OK) == 0 && *pfz_base_name(*words);
		pfz_buf_puts(&stage->command, stage->command.len ? " " : "");
		pfz_escape_shell(&stage->command, is_path && !(view->flags & PFZ_VIEW_TEXT)
							  ? pfz_base_name(*words)
							  : *words);
	}
	for (size_t i = 0; !words && i < prepared->inputs.len; i++) {
		pfz_buf_puts(&stage->command, i ? " " : "pfopen ");
		pfz_buf_puts(&stage->command,
			     prepared->inputs.at[i].side == PFZ_BEFORE ? "--diff " : "");
		pfz_escape_shell(&stage->command, pfz_base_name(prepared->inputs.at[i].name));
	}
}

// Takes the folder out of each mention of `path`.
static void drop_folder(struct pfz_buf *text, const char *path)
{
	size_t folder = (size_t)(pfz_base_name(path) - path);
	for (char *at = text->data; folder && at && (at = strstr(at, path));) {
		memmove(at, at + folder, strlen(at + folder));
		pfz_buf_cut(text, text->len - folder);
	}
}

static void list_warnings(struct shown_view *stage, const struct pfz_prepared *prepared)
{
	const struct pfz_pipeline *pipeline = prepared->pipeline;
	struct pfz_buf *text = &stage->warnings;
	for (uint32_t i = 0; i < pipeline->warnings.items.len; i++)
		pfz_buf_printf(text, "%s\n", pfz_intern_text(&pipeline->warnings, i));
	pfz_buf_puts(text, pfz_buf_text(&pipeline->debug_advice));
	// One path may be the end of another, so the longest go first.
	size_t longest = 0;
	for (size_t i = 0; i < prepared->inputs.len; i++)
		longest = PFZ_MAX(longest, strlen(prepared->inputs.at[i].name));
	for (size_t len = longest; text->len && len; len--)
		for (size_t i = 0; i < prepared->inputs.len; i++)
			if (strlen(prepared->inputs.at[i].name) == len)
				drop_folder(text, prepared->inputs.at[i].name);
	for (const char *const *path = pipeline->options.rules; path && *path; path++)
		drop_folder(text, *path);
	stage->in.warnings = pfz_buf_text(text);
}

static bool gather(struct shown_view *stage, struct pfz_prepared *prepared,
		   const struct pfz_view *view, struct pfz_error *err)
{
	size_t sides = prepared->side_count;
	bool outliers = view->write == pfz_view_outliers;
	if (!stage->options.top_n)
		stage->options.top_n = outliers ? DEFAULT_FOR_AN_OUTLIER : DEFAULT_TOP_N;
	// Pictures get posted, so the title names no folder.
	for (size_t side = 0; side < sides; side++)
		pfz_buf_printf(&stage->title, "%s%s", side == PFZ_BEFORE ? " against " : "",
			       pfz_base_name(prepared->sides[side].name));
	if (view->needs == PFZ_NEEDS_STAND_IN && prepared->pipeline->options.matcher) {
		pfz_buf_puts(&stage->stand_in, "matched `");
		pfz_escape_visible(&stage->stand_in, prepared->pipeline->options.matcher);
		pfz_buf_putc(&stage->stand_in, '`');
	}
	put_command(stage, prepared, view);
	stage->in = (struct pfz_view_input){ .side_count = sides,
					     .command = pfz_buf_text(&stage->command),
					     .one_event = prepared->pipeline->options.event,
					     .options = &stage->options,
					     .query = &prepared->pipeline->options,
					     .alike = &prepared->alike,
					     .pooled_threads = prepared->pooled_threads,
					     .view = view->name,
					     .scope = view->scope,
					     .title = pfz_buf_text(&stage->title),
					     .matcher = prepared->pipeline->options.matcher,
					     .stand_in = stage->stand_in.data };
	for (size_t side = 0; side < sides; side++)
		if (!select_side(stage, prepared, view, side, err))
			return false;
	advise(stage, prepared, view);
	list_warnings(stage, prepared);
	if (prepared->pipeline->options.each_alone) {
		list_members(stage, prepared, outliers);
		return true;
	}
	if (view->write == pfz_view_info && prepared->recorded.profile)
		return show_recorded(stage, prepared, err);
	if (!prepared->pipeline->categories.rules.len ||
	    (view->needs != PFZ_NEEDS_COLUMNS && view->needs != PFZ_NEEDS_CATEGORIES))
		return true;
	return break_down(stage, prepared, view->needs == PFZ_NEEDS_COLUMNS, err);
}

bool pfz_show(struct pfz_prepared *prepared, const struct pfz_view *view,
	      const struct pfz_view_options *options, struct pfz_bytes *out, struct pfz_error *err)
{
	AUTO(shown_view_fini) struct shown_view stage = { .options = *options };
	if (!gather(&stage, prepared, view, err) ||
	    !pfz_view_render(view, &stage.in, &stage.out, err))
		return false;
	if (view->write == pfz_view_script && !pfz_script_has_each_sample(&stage.in))
		pfz_pipeline_warn(
			prepared->pipeline,
			"with over %d samples, each stack is one record whose period is all its weight",
			PFZ_MAX_SINGLE_SAMPLES);
	if (view->write == pfz_view_graph && !pfz_graphviz_render(options->path, &stage.out, err))
		return false;
	pfz_buf_finish(&stage.out, out);
	return true;
}

bool pfz_show_regressions(struct pfz_prepared *prepared, double points,
			  const struct pfz_view_options *options, struct pfz_bytes *report,
			  struct pfz_error *err)
{
	AUTO(shown_view_fini) struct shown_view stage = { .options = *options };
	if (!gather(&stage, prepared, pfz_view_find("hist"), err))
		return false;
	for (size_t i = 0; i < PFZ_SIDES; i++) {
		const struct pfz_dataset *side = &prepared->sides[i];
		uint64_t samples = side->profile->events.at[side->side.event].samples;
		const struct pfz_about *about = &side->profile->about;
		if (!about->figures[PFZ_FIGURE_GUESSED_COUNTS] &&
		    (!about->approximate || !samples || samples % PFZ_NOMINAL_SAMPLES))
			continue;
		pfz_error_set(
			err, PFZ_UNSUPPORTED,
			"%s was made from percentages or fractions with no count of samples, so a change cannot be told from noise",
			side->name);
		return pfz_hint(err,
				"bundle the perf.data, or print the report with perf report -n");
	}
	// A mistyped name must not turn a build's check off.
	for (size_t side = 0; side < PFZ_SIDES; side++) {
		if (!pfz_tally_empty(prepared->sides[side].side.all))
			continue;
		if (!prepared->pipeline->process)
			return pfz_fail(err, PFZ_EMPTY, "%s: there are no samples to compare",
					prepared->sides[side].name);
		pfz_error_set(err, PFZ_EMPTY, "%s: --process-name leaves no samples to compare",
			      prepared->sides[side].name);
		pfz_pipeline_list_programs(prepared->pipeline, &stage.out);
		return pfz_hint(err, "%s", pfz_buf_text(&stage.out));
	}
	if (!pfz_put_regressions(&stage.out, &stage.in, points, err))
		return false;
	pfz_buf_finish(&stage.out, report);
	return true;
}
