// From a prepared query to the bytes of one view.
#include "receiver/query.h"

#include "base/escape.h"
#include "receiver/locations.h"
#include "receiver/sources.h"
#include "view/text_views.h"

#define DEFAULT_TOP_N 22
#define DEFAULT_FOR_AN_OUTLIER 5

// What a renderer is given, and the owner of it.
struct job {
	struct pfz_view_input in;
	struct pfz_view_options options;
	struct pfz_profile *made[PFZ_SIDES], *made_placed[PFZ_SIDES];
	struct pfz_sources sources;
	struct pfz_column columns[PFZ_SIDES];
	struct pfz_breakdown breakdown;
	struct pfz_members members;
	struct pfz_buf title, command, stand_in, out;
};

static void job_fini(struct job *job)
{
	for (size_t side = 0; side < PFZ_SIDES; side++) {
		pfz_profile_free(job->made[side]);
		pfz_profile_free(job->made_placed[side]);
		free(job->columns[side].portions.at);
	}
	pfz_sources_fini(&job->sources);
	pfz_breakdown_fini(&job->breakdown);
	free(job->members.list.at);
	pfz_buf_fini(&job->title);
	pfz_buf_fini(&job->command);
	pfz_buf_fini(&job->stand_in);
	pfz_buf_fini(&job->out);
}

static bool fill_side(const struct job *job, const struct pfz_query *query,
		      const struct pfz_view *view, const struct pfz_dataset *dataset,
		      struct pfz_side *side, struct pfz_profile **made, struct pfz_error *err)
{
	struct pfz_selection selection = { .scope = view->scope, .stand_in = job->in.stand_in };
	pfz_choose_spelling(dataset->profile, view->keeps_symbols);
	*side = dataset->side;
	side->name = dataset->name;
	side->profile = side->source = dataset->profile;
	side->by_samples = query->by_samples;
	side->whole = job->options.relative && view->scope != PFZ_SCOPE_MISSES ? side->matched
									       : side->all;
	if (view->needs != PFZ_NEEDS_NO_STACKS)
		side->profile = pfz_dataset_select(query, dataset, selection, made, err);
	return side->profile != NULL;
}

static bool select_side(struct job *job, struct pfz_query *query, const struct pfz_view *view,
			size_t index, struct pfz_error *err)
{
	struct pfz_dataset *dataset = &query->sides[index];
	bool beside = view->places == PFZ_LOCATIONS_BESIDE;
	const struct pfz_dataset *shown =
		view->places ? pfz_dataset_with_locations(query, dataset, err) : dataset;
	if (!shown || (view->places == PFZ_LOCATIONS_NEEDED &&
		       !pfz_dataset_need_locations(query, dataset, err)))
		return false;
	if (beside && dataset->placed &&
	    !fill_side(job, query, view, shown, &job->in.placed[index], &job->made_placed[index],
		       err))
		return false;
	if (view->shows_source && job->options.source_folder && index == PFZ_AFTER) {
		job->in.sources = &job->sources;
		if (!pfz_dataset_need_locations(query, dataset, err) ||
		    !pfz_sources_load(&job->sources, job->options.source_folder, shown->profile,
				      err))
			return false;
	}
	return fill_side(job, query, view, beside ? dataset : shown, &job->in.sides[index],
			 &job->made[index], err);
}

static bool add_side_column(struct job *job, size_t side, struct pfz_error *err)
{
	struct pfz_breakdown *breakdown = &job->breakdown;
	struct pfz_column *column = &job->columns[side];
	column->side = job->in.sides[side];
	return pfz_column_fill(column, breakdown->categories, column->side.profile,
			       breakdown->by != PFZ_BY_DEFAULT, err) &&
	       (VEC_PUSH(&breakdown->columns, column) || pfz_fail_nomem(err));
}

// The base, if there is one, and then each input or their sum.
static bool break_down(struct job *job, struct pfz_query *query, bool each, struct pfz_error *err)
{
	struct pfz_breakdown *breakdown = &job->breakdown;
	bool apart = each && query->options.keep_apart && query->sides[PFZ_AFTER].side.inputs > 1;
	breakdown->categories = &query->categories;
	breakdown->by = each ? job->options.by : PFZ_BY_DEFAULT;
	job->in.breakdown = breakdown;
	if (apart && breakdown->by != PFZ_BY_DEFAULT && query->options.whole_categories)
		return pfz_fail(err, PFZ_USAGE, "the query has kept only whole categories");
	if ((pfz_compares(&job->in) && !add_side_column(job, PFZ_BEFORE, err)) ||
	    (!apart && !add_side_column(job, PFZ_AFTER, err)))
		return false;
	for (size_t i = 0; apart && i < query->inputs.len; i++)
		if (query->inputs.at[i].side == PFZ_AFTER &&
		    !VEC_PUSH(&breakdown->columns,
			      pfz_input_column(query, &query->inputs.at[i], job->options.relative)))
			return pfz_fail_nomem(err);
	return pfz_breakdown_fill(breakdown, job->options.top_n, err);
}

static bool list_members(struct job *job, struct pfz_query *query, bool compared,
			 struct pfz_error *err)
{
	struct pfz_members *members = &job->members;
	*members = (struct pfz_members){ .names = query->names, .alike = &query->alike };
	job->in.members = members;
	if (compared && !pfz_query_compare_members(query, members, err))
		return false;
	for (size_t i = 0; i < query->inputs.len; i++)
		if (!VEC_PUSH(&members->list,
			      pfz_input_member(query, &query->inputs.at[i], job->options.relative,
					       compared && query->alike.no_kernel)))
			return pfz_fail_nomem(err);
	return true;
}

// The information lists the events as the inputs have them.
static bool show_recorded(struct job *job, struct pfz_query *query, struct pfz_error *err)
{
	struct pfz_side *side = &job->in.sides[PFZ_AFTER];
	if (!query->recorded.side.inputs++ &&
	    (!pfz_dataset_set_locations_aside(&query->recorded, err) ||
	     !pfz_dataset_filter(query, &query->recorded, err)))
		return false;
	side->source = query->recorded.profile;
	return true;
}

// Advice that depends on the view.
static bool advise(struct job *job, struct pfz_query *query, const struct pfz_view *view,
		   struct pfz_error *err)
{
	bool in_full = view->write == pfz_view_info;
	// The findings name the debug file that matters most.
	bool has_findings =
		view->write == pfz_view_findings ||
		(view->write == pfz_view_summary && job->options.format == PFZ_FORMAT_NATIVE);
	if (!query->options.quiet && !has_findings && (in_full || !query->debug_advice.len))
		pfz_namer_advise(query->namer, in_full, &query->debug_advice);
	if (job->options.absolute && pfz_compares(&job->in))
		pfz_query_compare_rates(query);
	job->in.hides_threads =
		query->pooled_threads && (job->options.threads || job->options.by == PFZ_BY_THREAD);
	if (job->in.hides_threads)
		pfz_query_warn(
			query,
			"threads are numbered by weight and cannot be paired, so each program's are shown as one, thread-*; to compare threads, bundle with --set threads=names");
	return pfz_buf_check(&query->debug_advice, err);
}

// A page gets passed around, so its commands name no folder.
static void put_command(struct job *job, const struct pfz_query *query, const struct pfz_view *view)
{
	const char *const *words = job->options.command;
	for (; words && *words; words++) {
		bool is_path =
			strchr(*words, '/') && access(*words, F_OK) == 0 && *pfz_base_name(*words);
		pfz_buf_puts(&job->command, job->command.len ? " " : "");
		pfz_escape_shell(&job->command, is_path && !(view->flags & PFZ_VIEW_TEXT)
							? pfz_base_name(*words)
							: *words);
	}
	for (size_t i = 0; !words && i < query->inputs.len; i++) {
		pfz_buf_puts(&job->command, i ? " " : "pfopen ");
		pfz_buf_puts(&job->command,
			     query->inputs.at[i].side == PFZ_BEFORE ? "--diff " : "");
		pfz_escape_shell(&job->command, pfz_base_name(query->inputs.at[i].name));
	}
}

static bool start_job(struct job *job, struct pfz_query *query, const struct pfz_view *view,
		      struct pfz_error *err)
{
	size_t sides = pfz_query_side_count(query);
	bool outliers = view->write == pfz_view_outliers;
	if (query->options.each_alone != !!(view->flags & PFZ_VIEW_EACH_ALONE))
		return pfz_fail(err, PFZ_USAGE, "the view '%s' needs a query that keeps %s",
				view->name,
				query->options.each_alone ? "a sum" : "each profile alone");
	if (!pfz_query_prepare(query, err))
		return false;
	if (!job->options.top_n)
		job->options.top_n = outliers ? DEFAULT_FOR_AN_OUTLIER : DEFAULT_TOP_N;
	// Pictures get posted, so the title names no folder.
	for (size_t side = 0; side < sides; side++)
		pfz_buf_printf(&job->title, "%s%s", side == PFZ_BEFORE ? " against " : "",
			       pfz_base_name(query->sides[side].name));
	if (view->needs == PFZ_NEEDS_STAND_IN && query->options.matcher) {
		pfz_buf_puts(&job->stand_in, "matched `");
		pfz_escape_visible(&job->stand_in, query->options.matcher);
		pfz_buf_putc(&job->stand_in, '`');
	}
	if (job->title.failed || job->stand_in.failed)
		return pfz_fail_nomem(err);
	put_command(job, query, view);
	job->in = (struct pfz_view_input){ .side_count = sides,
					   .command = pfz_buf_text(&job->command),
					   .one_event = query->options.event,
					   .options = &job->options,
					   .alike = &query->alike,
					   .pooled_threads = query->pooled_threads,
					   .view = view->name,
					   .scope = view->scope,
					   .title = pfz_buf_text(&job->title),
					   .matcher = query->options.matcher,
					   .stand_in = job->stand_in.data };
	for (size_t side = 0; side < sides; side++)
		if (!select_side(job, query, view, side, err))
			return false;
	if (!advise(job, query, view, err))
		return false;
	if (query->options.each_alone)
		return list_members(job, query, outliers, err);
	if (view->write == pfz_view_info && query->recorded.profile)
		return show_recorded(job, query, err);
	if (!query->categories.rules.len ||
	    (view->needs != PFZ_NEEDS_COLUMNS && view->needs != PFZ_NEEDS_CATEGORIES))
		return true;
	return break_down(job, query, view->needs == PFZ_NEEDS_COLUMNS, err);
}

bool pfz_query_view(struct pfz_query *query, const char *name,
		    const struct pfz_view_options *options, struct pfz_bytes *out,
		    struct pfz_error *err)
{
	AUTO(job_fini) struct job job = { .options = *options };
	const struct pfz_view *view = pfz_view_find(name);
	if (!pfz_view_check(name, options, pfz_query_side_count(query) == PFZ_SIDES, err) ||
	    !start_job(&job, query, view, err) || !pfz_view_render(view, &job.in, &job.out, err))
		return false;
	if (view->write == pfz_view_script && !pfz_script_has_each_sample(&job.in))
		pfz_query_warn(
			query,
			"with over %d samples, each stack is one record whose period is all its weight",
			PFZ_MAX_SINGLE_SAMPLES);
	if (view->write == pfz_view_graph && !pfz_graphviz_render(options->path, &job.out, err))
		return false;
	return pfz_buf_finish(&job.out, out, err);
}

bool pfz_query_regressions(struct pfz_query *query, double points,
			   const struct pfz_view_options *options, struct pfz_bytes *report,
			   struct pfz_error *err)
{
	AUTO(job_fini) struct job job = { .options = *options };
	if (pfz_query_side_count(query) < PFZ_SIDES)
		return pfz_fail(err, PFZ_USAGE, "the query has no base to compare with");
	if (!start_job(&job, query, pfz_view_find("hist"), err))
		return false;
	for (size_t i = 0; i < PFZ_SIDES; i++) {
		const struct pfz_dataset *side = &query->sides[i];
		uint64_t samples = side->profile->events.at[side->side.event].samples;
		if (!side->profile->about.approximate || !samples || samples % PFZ_NOMINAL_SAMPLES)
			continue;
		pfz_error_set(
			err, PFZ_UNSUPPORTED,
			"%s was made from percentages with no count of samples, so a change cannot be told from noise",
			side->name);
		return pfz_hint(err,
				"bundle the perf.data, or print the report with perf report -n");
	}
	// A mistyped name must not turn a build's check off.
	for (size_t side = 0; side < PFZ_SIDES; side++) {
		if (!pfz_tally_empty(query->sides[side].side.all))
			continue;
		if (!query->process)
			return pfz_fail(err, PFZ_EMPTY, "%s: there are no samples to compare",
					query->sides[side].name);
		pfz_error_set(err, PFZ_EMPTY, "%s: --process-name leaves no samples to compare",
			      query->sides[side].name);
		pfz_query_list_programs(query, &job.out);
		return pfz_hint(err, "%s", pfz_buf_text(&job.out));
	}
	return pfz_put_regressions(&job.out, &job.in, points, err) &&
	       pfz_buf_finish(&job.out, report, err);
}
