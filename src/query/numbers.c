#include "query/numbers.h"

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

void pfz_put_times(struct pfz_buf *out, uint64_t count)
{
	if (count == 1)
		pfz_buf_puts(out, "once");
	else
		pfz_put_counted(out, count, "time");
}

double pfz_two_digits(double value)
{
	double unit = value < 100 ? 1 : pow(10, floor(log10(value)) - 1);
	return fmin(round(value / unit) * unit, 0x1p63);
}
