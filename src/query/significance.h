// Telling a change between two profiles from sampling noise. docs/queries.md states the test.
#ifndef PFZ_QUERY_SIGNIFICANCE_H
#define PFZ_QUERY_SIGNIFICANCE_H

#include "query/tally.h"

// The chance that noise alone gets any row of a whole table or tree called a change.
#define PFZ_SIGNIFICANCE_LEVEL 0.01

struct pfz_comparison {
	struct pfz_tally whole[PFZ_SIDES];
	bool absolute; // weights are compared, and not shares
	double limit;  // in standard errors
};

struct pfz_change {
	double before, after; // percentages or, in an absolute comparison, weights
	bool significant;
};

// How many standard errors a change must pass, when it is one of `tests` that are looked at.
double pfz_critical_value(size_t tests);
// Of `sides`, both must be there.
struct pfz_comparison pfz_comparison_of(const struct pfz_side *sides, bool absolute, size_t tests);
struct pfz_change pfz_compare(const struct pfz_comparison *comparison,
			      const struct pfz_tally part[PFZ_SIDES]);

#endif
