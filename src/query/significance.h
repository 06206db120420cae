// Telling a change between two profiles from sampling noise.
//
// Each share gets a two-sided z-test.
// - A side has weight W, and Q is the sum of its samples' squared periods. Unequal periods tell
//   less than equal ones, so it counts as n = W²/Q samples. A bundle keeps no single periods: each
//   sample is given the mean of its stack.
// - The variance of the difference is the larger of two estimates. One is p(1-p)(1/n1 + 1/n2), for
//   the pooled share p. The other is the sum over both sides of ((1-s)²q + s²(Q-q))/W², where the
//   row has the share s and the part q of Q.
// - The difference is first reduced by (1/n1 + 1/n2)/2, since counts move in whole samples.
// - The level is divided by the number of tests (Bonferroni's correction): two for each function,
//   shown or not, or for each row of a tree. With 500 functions a change must pass 4.4 standard
//   errors.
// An absolute comparison does the same for weights, with samples taken to arrive as a Poisson
// process.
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
