// The profiles that differ from the rest, and the functions that make them differ.
//
// Each total and self share is tested alone, at a level of 0.01 divided by the number of shares.
// The rest are the two thirds of the profiles nearest to the median, and each further one that fits
// them. An outlier differs by a point or more, and clears two kinds of noise together. One is
// sampling, by a G-test. The other is how the rest vary beyond sampling, by Student's t on the
// arcsine of the share's root, with t at most 10.
#ifndef PFZ_QUERY_OUTLIERS_H
#define PFZ_QUERY_OUTLIERS_H

#include "query/members.h"

#define PFZ_LEAST_FOR_OUTLIERS 3

// One share of one member that stands out.
struct pfz_deviation {
	const struct pfz_member *member;
	const char *function; // visible text
	bool self;	      // the share is that, and not its total
	double share, usual;  // percentages: its own, and that of the rest
	double distance;      // the largest difference among the member's deviations
};

struct pfz_outliers {
	struct pfz_intern labels;
	// Member by member, the most different first. A function comes once for a member.
	VEC(struct pfz_deviation) deviations;
	size_t compared; // the members that have samples
};

#define AUTO_OUTLIERS AUTO(pfz_outliers_fini)

void pfz_outliers_fini(struct pfz_outliers *outliers);
// `outliers` starts zeroed, and is safe to release whatever happens.
bool pfz_outliers_find(struct pfz_outliers *outliers, const struct pfz_members *members,
		       struct pfz_error *err);

#endif
