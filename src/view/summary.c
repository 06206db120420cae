// The view for a first look: the findings, what was recorded, and the top functions.
#include "base/escape.h"
#include "profile/quality.h"
#include "query/events.h"
#include "view/figures.h"
#include "view/text_views.h"

#define MOST_LISTED 5
#define LINES_FOR_FINDINGS 18

static void put_events(struct pfz_buf *out, const struct pfz_view_input *in)
{
	const struct pfz_profile *whole = pfz_shown(in)->source;
	AUTO_BUF struct pfz_buf text = { 0 };
	AUTO_FREE uint32_t *ranked = pfz_events_ranked(whole);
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

static bool put_overview(struct pfz_buf *out, const struct pfz_view_input *in,
			 struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf title = { 0 };
	pfz_escape_visible(&title, in->title);
	pfz_put_field(out, in, "Profile", &title);
	pfz_put_notes(out, in);
	put_events(out, in);
	if (!pfz_compares(in) && !put_groups(out, in, err))
		return false;
	struct pfz_quality quality = pfz_quality_of(pfz_shown(in)->source);
	pfz_put_quality(out, in, &quality);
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
	if (text) {
		AUTO_FINDINGS pfz_findings findings = pfz_view_find_all(in);
		pfz_put_findings(out, in, &findings, LINES_FOR_FINDINGS);
		pfz_buf_puts(out, findings.len ? "\n" : "");
	}
	AUTO_BUSY_INPUT struct pfz_busy_input busy = { 0 };
	AUTO_HISTOGRAM struct pfz_histogram histogram = { 0 };
	if (!pfz_set_idle_aside(&busy, in, err) || (text && !put_overview(out, &busy.in, err)) ||
	    !pfz_histogram_build(&histogram, busy.in.sides, in->side_count,
				 pfz_labeling_by(in->options->by), err))
		return false;
	if (text && order == PFZ_SORT_SELF && !pfz_compares(in))
		drop_mere_callers(&histogram);
	return pfz_put_histogram(out, &busy, &histogram, order, err);
}
