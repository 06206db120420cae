// From a prepared query to the bytes of one view.
#include "base/hints.h"
#include "receiver/query.h"

#include "base/escape.h"
#include "view/text_views.h"

#define DEFAULT_TOP_N 22

// What a renderer is given, and the owner of it.
struct job {
	struct pfz_view_input in;
	struct pfz_view_options options;
	struct pfz_profile *made[PFZ_SIDES];
	struct pfz_column columns[PFZ_SIDES];
	struct pfz_breakdown breakdown;
	struct pfz_buf title, stand_in, out;
};

static void job_fini(struct job *job)
{
	for (size_t side = 0; side < PFZ_SIDES; side++) {
		pfz_profile_free(job->made[side]);
		free(job->columns[side].portions.at);
	}
	pfz_breakdown_fini(&job->breakdown);
	pfz_buf_fini(&job->title);
	pfz_buf_fini(&job->stand_in);
	pfz_buf_fini(&job->out);
}

static bool select_side(struct job *job, const struct pfz_query *query, const struct pfz_view *view,
			size_t index, struct pfz_error *err)
{
	const struct pfz_dataset *dataset = &query->sides[index];
	struct pfz_side *side = &job->in.sides[index];
	struct pfz_selection selection = { .scope = view->scope, .stand_in = job->in.stand_in };
	*side = dataset->side;
	side->name = dataset->name;
	side->profile = side->source = dataset->profile;
	side->by_samples = query->by_samples;
	side->whole = job->options.relative && view->scope != PFZ_SCOPE_MISSES ? side->matched
									       : side->all;
	if (view->needs != PFZ_NEEDS_NO_STACKS)
		side->profile =
			pfz_dataset_select(query, dataset, selection, &job->made[index], err);
	return side->profile != NULL;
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
	size_t apart = each ? query->apart.len : 0;
	breakdown->categories = &query->categories;
	breakdown->by = each ? job->options.by : PFZ_BY_DEFAULT;
	job->in.breakdown = breakdown;
	if (apart && breakdown->by != PFZ_BY_DEFAULT && query->options.whole_categories)
		return pfz_fail(err, PFZ_USAGE, "the query has kept only whole categories");
	if ((pfz_compares(&job->in) && !add_side_column(job, PFZ_BEFORE, err)) ||
	    (!apart && !add_side_column(job, PFZ_AFTER, err)))
		return false;
	for (size_t i = 0; i < apart; i++)
		if (!VEC_PUSH(&breakdown->columns,
			      pfz_query_column(query, i, job->options.relative)))
			return pfz_fail_nomem(err);
	return pfz_breakdown_fill(breakdown, job->options.top_n, err);
}

static bool start_job(struct job *job, struct pfz_query *query, const struct pfz_view *view,
		      struct pfz_error *err)
{
	size_t sides = pfz_query_side_count(query);
	if (!pfz_query_prepare(query, err))
		return false;
	job->options.top_n = job->options.top_n ? job->options.top_n : DEFAULT_TOP_N;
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
	job->in = (struct pfz_view_input){ .side_count = sides,
					   .options = &job->options,
					   .view = view->name,
					   .title = pfz_buf_text(&job->title),
					   .matcher = query->options.matcher,
					   .stand_in = job->stand_in.data };
	for (size_t side = 0; side < sides; side++)
		if (!select_side(job, query, view, side, err))
			return false;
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
	// A mistyped name must not turn a build's check off.
	for (size_t side = 0; side < PFZ_SIDES; side++)
		if (pfz_tally_empty(query->sides[side].side.all))
			return pfz_fail(err, PFZ_EMPTY, "%s: %s leaves no samples to compare",
					query->sides[side].name,
					pfz_wording(PFZ_FLAG_PROCESS_NAME));
	return pfz_put_regressions(&job.out, &job.in, points, err) &&
	       pfz_buf_finish(&job.out, report, err);
}
