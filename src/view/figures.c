#include "view/figures.h"

#include <math.h>

#include "base/grouped.h"

// `suffix` is one more character, or NUL.
static inline void put_number(struct pfz_buf *out, double value, unsigned decimals, char suffix)
{
	static const uint32_t scales[] = { 1, 10, 100, 1000, 10000 };
	uint64_t whole = (uint64_t)fabs(value);
	uint32_t part = (uint32_t)((fabs(value) - (double)whole) * 2 * scales[decimals] + 1) / 2;
	bool negative = value < 0 && (whole || part);
	char text[32], *end = text + sizeof(text), *at = end;
	if (suffix)
		*--at = suffix;
	for (unsigned place = 0; place < decimals; place++, part /= 10)
		*--at = (char)('0' + part % 10);
	if (decimals)
		*--at = '.';
	whole += part; // what rounding carried
	do
		*--at = (char)('0' + whole % 10);
	while (whole /= 10);
	if (negative)
		*--at = '-';
	pfz_buf_add(out, at, (size_t)(end - at));
}

void pfz_put_decimal(struct pfz_buf *out, double value, unsigned decimals)
{
	put_number(out, value, decimals, '\0');
}

void pfz_put_percent(struct pfz_buf *out, double percent, unsigned decimals)
{
	put_number(out, percent, decimals, '%');
}

void pfz_put_counted(struct pfz_buf *out, uint64_t count, const char *noun)
{
	pfz_buf_grouped(out, count);
	pfz_buf_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

void pfz_put_weight(struct pfz_buf *out, double weight, enum pfz_unit unit)
{
	static const char *const names[PFZ_UNIT_KINDS][4] = {
		[PFZ_UNIT_COUNT] = { "" },
		[PFZ_UNIT_NANOSECONDS] = { " ns", " us", " ms", " s" },
		[PFZ_UNIT_BYTES] = { " B", " kB", " MB", " GB" },
	};
	size_t step = 0;
	for (; step < 3 && names[unit][step + 1] && fabs(weight) >= 999.5; step++)
		weight /= 1000;
	pfz_put_decimal(out, weight,
			step ? (fabs(weight) < 99.95 ? 1U : 0U) + (fabs(weight) < 9.995) : 0);
	pfz_buf_puts(out, names[unit][step]);
}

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
