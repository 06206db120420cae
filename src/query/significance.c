#include "query/significance.h"

#include <math.h>

#include "profile/quality.h"

// Bonferroni's correction: each two-sided test gets an equal part of the level.
double pfz_critical_value(size_t tests)
{
	double level = PFZ_SIGNIFICANCE_LEVEL / (double)PFZ_MAX(tests, 1), low = 0, high = 16;
	for (int step = 0; step < 40; step++) {
		double middle = (low + high) / 2;
		if (erfc(middle / M_SQRT2) > level)
			low = middle;
		else
			high = middle;
	}
	return high;
}

struct pfz_comparison pfz_comparison_of(const struct pfz_side *sides, bool absolute, size_t tests)
{
	return (struct pfz_comparison){ { sides[PFZ_AFTER].whole, sides[PFZ_BEFORE].whole },
					absolute,
					pfz_critical_value(tests) };
}

// The difference to expect from noise has two estimates: from how each side's own periods are
// spread, and from supposing that nothing changed. Each fails somewhere when a function has few
// samples, and the larger of the two is safe.
struct spread {
	double observed, supposed; // variances
	double step;		   // what one sample on each side adds
};

static struct spread spread_of_shares(const struct pfz_tally *whole, const struct pfz_tally *part)
{
	struct spread spread = { 0 };
	double pooled = 0, count = 0;
	for (size_t side = 0; side < PFZ_SIDES; side++) {
		double all = (double)whole[side].weight, share = (double)part[side].weight / all;
		double inside = part[side].squares, outside = fmax(whole[side].squares - inside, 0);
		// Unequal periods tell as much as this many equal ones (Kish's effective size).
		double effective = all * all / whole[side].squares;
		spread.observed += ((1 - share) * (1 - share) * inside + share * share * outside) /
				   (all * all);
		spread.step += 1 / effective;
		pooled += share * effective;
		count += effective;
	}
	pooled /= count;
	spread.supposed = pooled * (1 - pooled) * spread.step;
	return spread;
}

// Samples arrive as a Poisson process, so a weight's variance is its sum of squares.
static struct spread spread_of_weights(const struct pfz_tally *whole, const struct pfz_tally *part)
{
	struct spread spread = { 0 };
	double mean = 0;
	for (size_t side = 0; side < PFZ_SIDES; side++) {
		spread.observed += part[side].squares;
		spread.step += whole[side].squares / (double)whole[side].weight;
		mean += (double)part[side].weight / PFZ_SIDES;
	}
	spread.supposed = mean * spread.step;
	return spread;
}

struct pfz_change pfz_compare(const struct pfz_comparison *comparison,
			      const struct pfz_tally part[PFZ_SIDES])
{
	const struct pfz_tally *whole = comparison->whole;
	bool absolute = comparison->absolute;
	double values[PFZ_SIDES];
	for (size_t side = 0; side < PFZ_SIDES; side++)
		values[side] = absolute ? (double)part[side].weight
					: pfz_percent(part[side].weight, whole[side].weight);
	struct pfz_change change = { .before = values[PFZ_BEFORE], .after = values[PFZ_AFTER] };
	if (!whole[PFZ_BEFORE].weight || !whole[PFZ_AFTER].weight)
		return change;
	struct spread spread =
		absolute ? spread_of_weights(whole, part) : spread_of_shares(whole, part);
	// Counts move in whole samples: half a step is the continuity correction.
	double distance =
		fabs(change.after - change.before) / (absolute ? 1 : 100) - spread.step / 2;
	change.significant =
		distance > comparison->limit * sqrt(fmax(spread.observed, spread.supposed));
	return change;
}
