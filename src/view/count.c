// How much matched: perf-focus's four lines.
#include <inttypes.h>

#include "base/escape.h"
#include "profile/quality.h"
#include "view/figures.h"
#include "view/sheet.h"
#include "view/text_views.h"

#define LABEL "Matcher    : "

static void put_matched_share(struct pfz_buf *out, const struct pfz_side *side)
{
	pfz_put_percent(out, pfz_percent(side->matched.weight, side->all.weight), 0);
}

void pfz_put_match_counts(struct pfz_buf *out, const struct pfz_view_input *in)
{
	const struct pfz_side *shown = pfz_shown(in);
	AUTO_BUF struct pfz_buf matcher = { 0 };
	pfz_escape_visible(&matcher, in->matcher ? in->matcher : "(none)");
	pfz_buf_puts(out, LABEL);
	pfz_put_fitted(out, in->options, pfz_buf_text(&matcher),
		       pfz_room_after(in->options, strlen(LABEL)));
	pfz_buf_printf(out, "\nMatches    : %" PRIu64 "\nNot Matches: %" PRIu64 "\nPercentage : ",
		       shown->matched.samples, shown->all.samples - shown->matched.samples);
	put_matched_share(out, shown);
	if (pfz_compares(in)) {
		pfz_buf_puts(out, "\nBefore     : ");
		put_matched_share(out, &in->sides[PFZ_BEFORE]);
	}
	pfz_buf_putc(out, '\n');
}

static void put_row(struct pfz_sheet *sheet, const struct pfz_view_input *in)
{
	const struct pfz_side *sides = in->sides;
	pfz_sheet_text(sheet, "matcher", in->matcher);
	for (size_t side = 0; side < in->side_count; side++)
		pfz_sheet_share(sheet, side == PFZ_BEFORE ? "base_" : NULL, sides[side].matched,
				sides[side].all);
	pfz_sheet_end_row(sheet);
}

bool pfz_view_count(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	if (in->options->format == PFZ_FORMAT_NATIVE) {
		if (!in->matcher) // or they are there already
			pfz_put_match_counts(out, in);
		return true;
	}
	struct pfz_sheet sheet = pfz_sheet_begin(in, out);
	put_row(&sheet, in);
	put_row(&sheet, in);
	return pfz_sheet_end(&sheet, err);
}
