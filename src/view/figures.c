#include "view/figures.h"

#include <math.h>

void pfz_put_time(struct pfz_buf *out, const struct pfz_side *side, uint64_t weight)
{
	pfz_put_weight(out, (double)weight * side->ns_per_weight, PFZ_UNIT_NANOSECONDS);
}

enum pfz_unit pfz_view_unit(const struct pfz_view_input *in)
{
	const struct pfz_event *event = pfz_shown_event(in);
	return pfz_shown(in)->by_samples || !event->weighted ? PFZ_UNIT_COUNT : event->unit;
}

void pfz_put_compared(struct pfz_buf *out, const struct pfz_view_input *in, double value)
{
	if (in->options->absolute)
		pfz_put_weight(out, value, pfz_view_unit(in));
	else
		pfz_put_percent(out, value, 1);
}

void pfz_put_change(struct pfz_buf *out, const struct pfz_view_input *in, struct pfz_change change)
{
	double size = fabs(change.after - change.before);
	if (size >= 0.05)
		pfz_buf_putc(out, change.after > change.before ? '+' : '-');
	if (in->options->absolute)
		pfz_put_weight(out, size, pfz_view_unit(in));
	else
		pfz_put_decimal(out, size, 1);
	if (!change.significant)
		pfz_buf_putc(out, PFZ_NOISE_MARK);
}

enum pfz_ink pfz_change_ink(struct pfz_change change)
{
	if (!change.significant)
		return PFZ_INK_FAINT;
	return change.after > change.before ? PFZ_INK_WORSE : PFZ_INK_BETTER;
}

void pfz_put_legend(struct pfz_buf *out, const struct pfz_view_input *in, bool significant)
{
	pfz_buf_putc(out, '\n');
	pfz_put_paragraph(out, in->options, PFZ_INK_FAINT, "", 0,
			  in->options->absolute
				  ? "~ marks a change that is within sampling noise."
				  : "Changes are in percentage points. ~ marks one that is within "
				    "sampling noise.");
	if (in->hides_threads)
		pfz_put_paragraph(out, in->options, PFZ_INK_CAUTION, "", 0,
				  "Work that moved between numbered threads cannot be seen.");
	else if (!significant)
		pfz_put_paragraph(out, in->options, PFZ_INK_BETTER, "", 0,
				  "No significant change.");
}
