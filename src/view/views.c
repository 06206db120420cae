// The table of views. A new one is a file with its writer, a row here, and an option of pfopen.
#include <sys/mman.h>

#include "base/escape.h"
#include "query/query.h"
#include "view/exports.h"
#include "view/text_views.h"

#define DEFAULT_TOP_N 22
#define MANY_STACKS 20000
#define ROOM_FOR_MANY ((size_t)64 << 20)
#define TABLE (PFZ_VIEW_TEXT | PFZ_VIEW_DATA | PFZ_VIEW_COMPARES)

enum stacks {
	SELECTED,    // those of its scope
	STAND_IN,    // the same, with one frame for the match
	NOT_SELECTED // the writer makes no use of `profile`, or selects for itself
};

static const struct view {
	const char *name;
	pfz_view_writer *write;
	unsigned flags;
	enum pfz_scope scope;
	enum stacks stacks;
} views[] = {
	{ "summary", pfz_view_summary, TABLE },
	{ "info", pfz_view_info, PFZ_VIEW_TEXT | PFZ_VIEW_DATA, .stacks = NOT_SELECTED },
	{ "count", pfz_view_count, TABLE, .stacks = NOT_SELECTED },
	{ "hist", pfz_view_hist, TABLE },
	{ "hist-callers", pfz_view_hist, TABLE, PFZ_SCOPE_CALLERS },
	{ "hist-callees", pfz_view_hist, TABLE, PFZ_SCOPE_CALLEES },
	{ "tree", pfz_view_tree, TABLE },
	{ "tree-callers", pfz_view_tree, TABLE, PFZ_SCOPE_INVERTED, STAND_IN },
	{ "tree-callees", pfz_view_tree, TABLE, PFZ_SCOPE_CALLEES, STAND_IN },
	{ "categories", pfz_view_categories, TABLE, .stacks = NOT_SELECTED },
	{ "print-match", pfz_view_listing, PFZ_VIEW_TEXT, PFZ_SCOPE_MARKED },
	{ "print-miss", pfz_view_listing, PFZ_VIEW_TEXT, PFZ_SCOPE_MISSES },
	{ "script-match", pfz_view_script },
	{ "script-miss", pfz_view_script, 0, PFZ_SCOPE_MISSES },
	{ "folded", pfz_view_folded },
	{ "graph", pfz_view_graph },
	{ "graph-callers", pfz_view_graph, 0, PFZ_SCOPE_CALLERS, STAND_IN },
	{ "graph-callees", pfz_view_graph, 0, PFZ_SCOPE_CALLEES, STAND_IN },
	{ "flamegraph", pfz_view_flamegraph, PFZ_VIEW_COMPARES },
	{ "html", pfz_view_html, PFZ_VIEW_COMPARES },
	{ "pprof", pfz_view_pprof, PFZ_VIEW_BINARY },
	{ "speedscope", pfz_view_speedscope },
	{ "sql", pfz_view_sql },
};

// What a writer is given, and the owner of it.
struct job {
	struct pfz_view_input in;
	struct pfz_view_options options;
	struct pfz_slice slices[PFZ_SIDES];
	struct pfz_buf title, stand_in, out;
};

static void job_fini(struct job *job)
{
	for (size_t side = 0; side < PFZ_SIDES; side++)
		pfz_slice_fini(&job->slices[side]);
	pfz_buf_fini(&job->title);
	pfz_buf_fini(&job->stand_in);
	pfz_buf_fini(&job->out);
}

static const struct view *find_view(const char *name)
{
	for (size_t i = 0; i < PFZ_COUNT(views); i++)
		if (strcmp(views[i].name, name) == 0)
			return &views[i];
	return NULL;
}

const char *pfz_view_name(size_t index)
{
	return index < PFZ_COUNT(views) ? views[index].name : NULL;
}

unsigned pfz_view_flags(const char *name)
{
	const struct view *view = find_view(name);
	return view ? view->flags : 0;
}

bool pfz_view_check(const char *name, const struct pfz_view_options *options, bool compare,
		    struct pfz_error *err)
{
	const struct view *view = find_view(name);
	if (!view)
		return pfz_fail(err, PFZ_USAGE, "there is no view called '%s'", name);
	if (options->by > PFZ_BY_PROGRAM)
		return pfz_fail(err, PFZ_USAGE, "there is no such grouping");
	if (options->format != PFZ_FORMAT_NATIVE && !(view->flags & PFZ_VIEW_DATA)) {
		pfz_error_set(err, PFZ_USAGE, "--%s has a format of its own", name);
		return pfz_hint(
			err, "--json and --csv go with --info, --categories, histograms and trees");
	}
	if (compare && !(view->flags & PFZ_VIEW_COMPARES)) {
		pfz_error_set(err, PFZ_USAGE, "--%s cannot show a comparison", name);
		return pfz_hint(
			err,
			"--diff goes with histograms, trees, --categories, --flamegraph and --html");
	}
	return true;
}

struct pfz_labeling pfz_view_labeling(const struct pfz_view_input *in)
{
	struct pfz_labeling labeling = pfz_labeling_by(in->options->by);
	if (in->threads && !labeling.thread)
		labeling.thread = pfz_label_thread;
	return labeling;
}

static bool slice_sides(struct job *job, const struct view *view, struct pfz_error *err)
{
	struct pfz_view_input *in = &job->in;
	struct pfz_selection selection = { .scope = view->scope, .stand_in = in->stand_in };
	for (size_t side = 0; side < in->side_count; side++) {
		const struct pfz_dataset *dataset = &in->query->sides[side];
		struct pfz_slice *slice = &job->slices[side];
		if (view->stacks == NOT_SELECTED)
			slice->side = (struct pfz_side){ dataset->profile, dataset->event };
		else if (!pfz_query_slice(in->query, dataset, selection, job->options.relative,
					  slice, err))
			return false;
		in->sides[side] = slice->side;
	}
	in->profile = in->sides[PFZ_AFTER].profile;
	in->event = in->sides[PFZ_AFTER].event;
	in->base = in->sides[PFZ_BEFORE].profile;
	in->base_event = in->sides[PFZ_BEFORE].event;
	return true;
}

static bool start_job(struct job *job, struct pfz_query *query, const struct view *view,
		      struct pfz_error *err)
{
	struct pfz_view_options *options = &job->options;
	if (!pfz_query_prepare(query, err))
		return false;
	options->top_n = options->top_n ? options->top_n : DEFAULT_TOP_N;
	// Pictures get posted, so the title names no folder.
	for (size_t side = 0; side < pfz_query_side_count(query); side++)
		pfz_buf_printf(&job->title, "%s%s", side == PFZ_BEFORE ? " against " : "",
			       pfz_base_name(query->sides[side].name));
	if (view->stacks == STAND_IN && query->options.matcher) {
		pfz_buf_puts(&job->stand_in, "matched `");
		pfz_escape_visible(&job->stand_in, query->options.matcher);
		pfz_buf_putc(&job->stand_in, '`');
	}
	job->in = (struct pfz_view_input){
		.whole = query->sides[PFZ_AFTER].profile,
		.by_samples = query->by_samples,
		.threads = options->threads,
		.title = pfz_buf_text(&job->title),
		.matcher = query->options.matcher,
		.path = options->path,
		.sql_table = options->sql_table,
		.sql_date = options->sql_date,
		.side_count = pfz_query_side_count(query),
		.view = view->name,
		.stand_in = job->stand_in.data,
		.options = options,
		.query = query,
	};
	return pfz_buf_check(&job->title, err) && pfz_buf_check(&job->stand_in, err) &&
	       slice_sides(job, view, err);
}

// A view of many stacks can be tens of megabytes, and then page faults cost more than making it.
// Huge pages spare most of them, and pages that are never touched cost nothing.
static void expect_much(struct pfz_buf *out)
{
	char *room = pfz_buf_room(out, ROOM_FOR_MANY);
	if (!room)
		return;
	size_t into_page = (uintptr_t)room % (size_t)getpagesize();
	madvise(room - into_page, into_page + out->cap, MADV_HUGEPAGE);
}

bool pfz_query_view(struct pfz_query *query, const char *name,
		    const struct pfz_view_options *options, struct pfz_bytes *out,
		    struct pfz_error *err)
{
	AUTO(job_fini) struct job job = { .options = *options };
	const struct view *view = find_view(name);
	if (!pfz_view_check(name, options, pfz_query_side_count(query) == PFZ_SIDES, err) ||
	    !start_job(&job, query, view, err))
		return false;
	if (job.in.profile->stacks.len >= MANY_STACKS)
		expect_much(&job.out);
	if (job.in.matcher && (view->flags & PFZ_VIEW_TEXT) &&
	    options->format == PFZ_FORMAT_NATIVE && !options->continued) {
		pfz_put_match_counts(&job.out, &job.in);
		pfz_buf_putc(&job.out, '\n');
	}
	size_t heading = job.out.len;
	if (!view->write(&job.in, &job.out, err))
		return false;
	if (heading && job.out.len == heading)
		pfz_buf_cut(&job.out, heading - 1);
	return pfz_buf_finish(&job.out, out, err);
}

bool pfz_query_regressions(struct pfz_query *query, double points,
			   const struct pfz_view_options *options, struct pfz_bytes *report,
			   struct pfz_error *err)
{
	AUTO(job_fini) struct job job = { .options = *options };
	if (pfz_query_side_count(query) < PFZ_SIDES)
		return pfz_fail(err, PFZ_USAGE, "the query has no base to compare with");
	if (!start_job(&job, query, find_view("hist"), err))
		return false;
	// A mistyped name must not turn a build's check off.
	for (size_t side = 0; side < PFZ_SIDES; side++)
		if (pfz_tally_empty(query->sides[side].all))
			return pfz_fail(err, PFZ_EMPTY,
					"%s: --process-name leaves no samples to compare",
					query->sides[side].name);
	return pfz_put_regressions(&job.out, &job.in, points, err) &&
	       pfz_buf_finish(&job.out, report, err);
}
