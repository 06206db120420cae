// The view for a first look: what ran, how far to trust it, the top functions, and where to go
// next.
#include "base/escape.h"
#include "profile/quality.h"
#include "query/events.h"
#include "query/waits.h"
#include "view/figures.h"
#include "view/text_views.h"

#define MOST_LISTED 5
#define LONGEST_SUGGESTED_NAME 28

static bool put_events(struct pfz_buf *out, const struct pfz_view_input *in, struct pfz_error *err)
{
	const struct pfz_profile *whole = pfz_shown(in)->source;
	AUTO_BUF struct pfz_buf text = { 0 };
	AUTO_FREE uint32_t *ranked = pfz_events_ranked(whole);
	if (!ranked)
		return pfz_fail_nomem(err);
	if (pfz_compares(in)) {
		const struct pfz_side *base = &in->sides[PFZ_BEFORE];
		pfz_put_event(&text, base->source, base->event);
		pfz_put_field(out, in, "Before", &text);
	}
	pfz_put_event(&text, whole, pfz_shown(in)->event);
	if (whole->about.duration_ns) {
		bool merged = pfz_shown(in)->inputs > 1;
		pfz_buf_puts(&text,
			     merged ? ", from recordings that add up to " : ", recorded over ");
		pfz_put_weight(&text, (double)whole->about.duration_ns, PFZ_UNIT_NANOSECONDS);
	}
	pfz_put_field(out, in, pfz_compares(in) ? "After" : "Samples", &text);
	for (size_t i = 0, listed = 0; i < whole->events.len && listed < MOST_LISTED; i++) {
		if (ranked[i] == pfz_shown(in)->event || !whole->events.at[ranked[i]].samples)
			continue;
		pfz_buf_puts(&text, listed++ ? ", " : "--event also shows ");
		pfz_escape_visible(&text, pfz_text(whole, whole->events.at[ranked[i]].name));
	}
	pfz_put_field(out, in, "Events", &text);
	return true;
}

// "libc.so.6 20%, ..." for the heaviest bins, unless there is nothing to tell.
static void put_shares(struct pfz_buf *out, const struct pfz_view_input *in, const char *label,
		       struct pfz_histogram *histogram, size_t least)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	const struct pfz_bin *bins = histogram->bins.at;
	size_t count = histogram->bins.len;
	pfz_histogram_sort(histogram, PFZ_SORT_TOTAL);
	if (count < least || (count == 1 && (strcmp(bins->name, PFZ_MARK_UNKNOWN) == 0 ||
					     strcmp(bins->name, PFZ_PROGRAM_UNKNOWN) == 0)))
		return;
	size_t listed = 0;
	for (; listed < PFZ_MIN(count, MOST_LISTED); listed++) {
		double share = pfz_percent(bins[listed].total[PFZ_AFTER].weight,
					   pfz_shown(in)->whole.weight);
		if (listed && share < 0.05)
			break;
		pfz_buf_printf(&text, "%s%s ", listed ? ", " : "", bins[listed].name);
		pfz_put_percent(&text, share, share < 0.95 ? 1 : 0);
	}
	if (count > listed)
		pfz_buf_printf(&text, " and %zu more", count - listed);
	pfz_put_field(out, in, label, &text);
}

static bool has_programs(const struct pfz_profile *profile)
{
	for (size_t i = 0; i < profile->threads.len; i++)
		if (profile->threads.at[i].program != PFZ_NO_TEXT)
			return true;
	return false;
}

static bool put_groups(struct pfz_buf *out, const struct pfz_view_input *in, struct pfz_error *err)
{
	static const struct {
		const char *label;
		enum pfz_grouping by;
		enum pfz_extent extent;
	} groups[] = {
		{ "Programs", PFZ_BY_PROGRAM, PFZ_EXTENT_ALL },
		{ "Threads", PFZ_BY_THREAD, PFZ_EXTENT_ALL },
		{ "Roots", PFZ_BY_FUNCTION, PFZ_EXTENT_ROOT },
		{ "Modules", PFZ_BY_MODULE, PFZ_EXTENT_LEAF },
	};
	size_t programs = 0;
	for (size_t i = 0; i < PFZ_COUNT(groups); i++) {
		// In folded text the roots take the place of programs and threads.
		if (groups[i].extent == PFZ_EXTENT_ROOT && has_programs(pfz_shown(in)->profile))
			continue;
		AUTO_HISTOGRAM struct pfz_histogram histogram = { 0 };
		struct pfz_labeling labeling = pfz_labeling_by(groups[i].by);
		labeling.extent = groups[i].extent;
		if (!pfz_histogram_build(&histogram, in->sides, 1, labeling, err))
			return false;
		put_shares(out, in, groups[i].label, &histogram,
			   groups[i].by == PFZ_BY_THREAD ? programs + 1 : 1);
		programs = histogram.bins.len;
	}
	return true;
}

// The function with most self weight whose name can stand in a matcher as it is.
static const char *suggested_name(const struct pfz_histogram *histogram)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:.";
	const char *best = "FUNCTION";
	uint64_t most = 0;
	for (size_t i = 0; i < histogram->bins.len; i++) {
		const char *name = histogram->bins.at[i].name;
		uint64_t self = histogram->bins.at[i].self[PFZ_AFTER].weight;
		if (self > most && !name[strspn(name, plain)] &&
		    strlen(name) <= LONGEST_SUGGESTED_NAME) {
			best = name;
			most = self;
		}
	}
	return best;
}

// Nothing is said if memory runs out.
static void put_idle_step(struct pfz_buf *out, const struct pfz_view_input *in)
{
	const struct pfz_side *side = pfz_shown(in);
	struct pfz_error ignored;
	AUTO_FREE enum pfz_state *states = pfz_profile_sees_waits(side->source)
						   ? pfz_stack_states(side->source, &ignored)
						   : NULL;
	uint64_t idle = 0;
	for (size_t i = 0; states && i < side->source->stacks.len; i++)
		if (states[i] == PFZ_STATE_IDLE && side->source->stacks.at[i].event == side->event)
			idle += side->source->stacks.at[i].samples;
	if (!idle)
		return;
	AUTO_BUF struct pfz_buf text = { 0 };
	pfz_buf_printf(
		&text,
		"--no-idle leaves out the threads that wait for work, which are %.0f%% of this",
		pfz_percent(idle, side->all.samples));
	pfz_put_field(out, in, "", &text);
}

static void put_next_steps(struct pfz_buf *out, const struct pfz_view_input *in,
			   const struct pfz_histogram *histogram)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	pfz_buf_putc(out, '\n');
	if (in->matcher)
		pfz_buf_puts(&text,
			     "--tree-callers and --tree-callees follow the match up and down");
	else
		pfz_buf_printf(&text, "'{^%s$}' --tree-callers shows who calls it",
			       suggested_name(histogram));
	pfz_put_field(out, in, "Next", &text);
	put_idle_step(out, in);
	pfz_buf_puts(&text, "--tree shows the call tree, and --html FILE a page to explore");
	pfz_put_field(out, in, "", &text);
}

static bool put_overview(struct pfz_buf *out, const struct pfz_view_input *in,
			 struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf title = { 0 };
	pfz_escape_visible(&title, in->title);
	pfz_put_field(out, in, "Profile", &title);
	pfz_put_notes(out, in);
	if (!put_events(out, in, err) || (!pfz_compares(in) && !put_groups(out, in, err)) ||
	    !pfz_put_quality(out, in, err))
		return false;
	pfz_buf_putc(out, '\n');
	return true;
}

static void drop_mere_callers(struct pfz_histogram *histogram)
{
	size_t kept = 0;
	for (size_t i = 0; i < histogram->bins.len; i++)
		if (!pfz_tally_empty(histogram->bins.at[i].self[PFZ_AFTER]))
			histogram->bins.at[kept++] = histogram->bins.at[i];
	histogram->bins.len = kept;
}

bool pfz_view_summary(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	bool text = in->options->format == PFZ_FORMAT_NATIVE;
	enum pfz_order order = in->options->sort;
	// Every wait ends in a marker, so only the totals show who waits.
	bool is_wall = pfz_shown_event(in)->kind == PFZ_EVENT_WALL &&
		       !pfz_shown(in)->source->about.imported;
	if (order == PFZ_SORT_DEFAULT && !pfz_compares(in))
		order = is_wall ? PFZ_SORT_TOTAL : PFZ_SORT_SELF;
	if (text && pfz_tally_empty(pfz_shown(in)->matched) && !pfz_compares(in))
		return true;
	AUTO_HISTOGRAM struct pfz_histogram histogram = { 0 };
	if ((text && !put_overview(out, in, err)) ||
	    !pfz_histogram_build(&histogram, in->sides, in->side_count,
				 pfz_labeling_by(in->options->by), err))
		return false;
	if (text && order == PFZ_SORT_SELF && !pfz_compares(in))
		drop_mere_callers(&histogram);
	if (!pfz_put_histogram(out, in, &histogram, order, err))
		return false;
	if (text && !pfz_compares(in) && in->options->by <= PFZ_BY_FUNCTION)
		put_next_steps(out, in, &histogram);
	return true;
}
