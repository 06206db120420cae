// The table of views. A new one is a file with its writer, a row here, and an option in src/cli.
#include <sys/mman.h>

#include "view/exports.h"
#include "view/lines.h"
#include "view/text_views.h"

#define MANY_STACKS 20000
#define ROOM_FOR_MANY ((size_t)64 << 20)
#define TABLE (PFZ_VIEW_TEXT | PFZ_VIEW_DATA | PFZ_VIEW_COMPARES)
#define EACH (PFZ_VIEW_TEXT | PFZ_VIEW_DATA | PFZ_VIEW_EACH_ALONE)

static const struct pfz_view views[] = {
	{ "summary", pfz_view_summary, TABLE },
	{ "info", pfz_view_info, PFZ_VIEW_TEXT | PFZ_VIEW_DATA, .needs = PFZ_NEEDS_NO_STACKS },
	{ "count", pfz_view_count, TABLE, .needs = PFZ_NEEDS_NO_STACKS },
	{ "hist", pfz_view_hist, TABLE },
	{ "hist-callers", pfz_view_hist, TABLE, PFZ_SCOPE_CALLERS },
	{ "hist-callees", pfz_view_hist, TABLE, PFZ_SCOPE_CALLEES },
	{ "tree", pfz_view_tree, TABLE },
	{ "tree-callers", pfz_view_inverted_tree, TABLE, PFZ_SCOPE_CALLERS, PFZ_NEEDS_STAND_IN },
	{ "tree-callees", pfz_view_tree, TABLE, PFZ_SCOPE_CALLEES, PFZ_NEEDS_STAND_IN },
	{ "categories", pfz_view_categories, TABLE, .needs = PFZ_NEEDS_COLUMNS },
	{ "print-match", pfz_view_listing, PFZ_VIEW_TEXT, PFZ_SCOPE_MARKED },
	{ "print-miss", pfz_view_listing, PFZ_VIEW_TEXT, PFZ_SCOPE_MISSES },
	{ "script-match", pfz_view_script, .keeps_symbols = true },
	{ "script-miss", pfz_view_script, 0, PFZ_SCOPE_MISSES, .keeps_symbols = true },
	{ "folded", pfz_view_folded, .keeps_symbols = true },
	{ "graph", pfz_view_graph },
	{ "graph-callers", pfz_view_graph, 0, PFZ_SCOPE_CALLERS, PFZ_NEEDS_STAND_IN },
	{ "graph-callees", pfz_view_graph, 0, PFZ_SCOPE_CALLEES, PFZ_NEEDS_STAND_IN },
	{ "flamegraph", pfz_view_flamegraph, PFZ_VIEW_COMPARES },
	{ "html", pfz_view_html, PFZ_VIEW_COMPARES, .locations = PFZ_LOCATIONS_BESIDE,
	  .shows_source = true },
	{ "pprof", pfz_view_pprof, PFZ_VIEW_BINARY, .locations = PFZ_LOCATIONS_USED,
	  .keeps_symbols = true },
	{ "speedscope", pfz_view_speedscope, .locations = PFZ_LOCATIONS_USED,
	  .keeps_symbols = true },
	{ "sql", pfz_view_sql, .needs = PFZ_NEEDS_CATEGORIES, .keeps_symbols = true },
	{ "bundles", pfz_view_bundles, EACH, .needs = PFZ_NEEDS_NO_STACKS },
	{ "outliers", pfz_view_outliers, EACH, .needs = PFZ_NEEDS_NO_STACKS },
	{ "lines", pfz_view_lines, TABLE, .locations = PFZ_LOCATIONS_NEEDED },
	{ "source", pfz_view_source, PFZ_VIEW_TEXT, .locations = PFZ_LOCATIONS_NEEDED,
	  .shows_source = true },
	{ "findings", pfz_view_findings, TABLE },
};

const struct pfz_view *pfz_view_find(const char *name)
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
	const struct pfz_view *view = pfz_view_find(name);
	return view ? view->flags : 0;
}

bool pfz_view_check(const char *name, const struct pfz_view_options *options, bool compare,
		    struct pfz_error *err)
{
	const struct pfz_view *view = pfz_view_find(name);
	if (!view)
		return pfz_fail(err, PFZ_USAGE, "there is no view called '%s'", name);
	if (options->by > PFZ_BY_PROGRAM)
		return pfz_fail(err, PFZ_USAGE, "there is no such grouping");
	if (options->format != PFZ_FORMAT_NATIVE && !(view->flags & PFZ_VIEW_DATA)) {
		pfz_error_set(err, PFZ_USAGE, "--%s has a format of its own", name);
		return pfz_hint(
			err,
			"--json and --csv go with --findings, --info, --categories, --lines, histograms and trees");
	}
	if (view->write == pfz_view_source && !options->source_folder)
		return pfz_fail(err, PFZ_USAGE, "the view of source needs a folder");
	if (compare && !(view->flags & PFZ_VIEW_COMPARES)) {
		pfz_error_set(err, PFZ_USAGE, "--%s cannot show a comparison", name);
		return pfz_hint(
			err,
			"--diff goes with --findings, histograms, trees, --lines, --categories, --flamegraph and --html");
	}
	return true;
}

struct pfz_labeling pfz_view_labeling(const struct pfz_view_input *in)
{
	struct pfz_labeling labeling = pfz_labeling_by(in->options->by);
	if (in->options->threads && !labeling.thread)
		labeling.thread = pfz_label_thread;
	return labeling;
}

bool pfz_view_fits(const struct pfz_buf *out, uint64_t more, struct pfz_error *err)
{
	if (pfz_add_saturating(out->len, more) <= PFZ_MAX_VIEW_BYTES)
		return true;
	pfz_error_set(err, PFZ_LIMIT, "the view is past the limit of %zu MiB",
		      PFZ_MAX_VIEW_BYTES >> 20);
	return pfz_hint(err, "narrow it with a matcher, --min-samples or --collapse-recursion");
}

// A view of many stacks can be tens of megabytes, and then page faults cost more than making it.
// Huge pages halve them, and save a sixth of the CPU time for the benchmark's folded stacks. Pages
// that are never touched cost nothing.
static void expect_much(struct pfz_buf *out)
{
	char *room = pfz_buf_room(out, ROOM_FOR_MANY);
	size_t into_page = (uintptr_t)room % (size_t)getpagesize();
	madvise(room - into_page, into_page + out->cap, MADV_HUGEPAGE);
}

bool pfz_view_render(const struct pfz_view *view, const struct pfz_view_input *in,
		     struct pfz_buf *out, struct pfz_error *err)
{
	if (pfz_shown(in)->profile->stacks.len >= MANY_STACKS)
		expect_much(out);
	if (in->matcher && (view->flags & PFZ_VIEW_TEXT) &&
	    in->options->format == PFZ_FORMAT_NATIVE && !in->options->continued) {
		pfz_put_match_counts(out, in);
		pfz_buf_putc(out, '\n');
	}
	size_t heading = out->len;
	if (!view->write(in, out, err))
		return false;
	if (heading && out->len == heading)
		pfz_buf_cut(out, heading - 1);
	return true;
}
