// Questions about profiles, with no I/O but the reading of a category file.
//
// A matcher (matcher.h) finds a range of frames in each stack, and select.h makes a profile of the
// stacks that a view shows. One event of that profile is a side, of which a comparison has two.
// Sides are summed by label (labels.h) into call trees, histograms, graphs and categories.
// significance.h and outliers.h tell a change from noise, and findings/ puts the results in words.
#ifndef PFZ_QUERY_TALLY_H
#define PFZ_QUERY_TALLY_H

#include "profile/profile.h"

struct pfz_tally {
	uint64_t weight, samples;
	double squares; // the sum of each sample's weight squared, which decides the noise
};

enum {
	PFZ_AFTER,  // the profile that is shown
	PFZ_BEFORE, // the base of a comparison
	PFZ_SIDES
};

// One event of one profile, as a view reads it.
struct pfz_side {
	const char *name;		   // of the input, or "3 bundles"
	size_t inputs;			   // how many were merged
	const struct pfz_profile *source;  // after the rules and before the matcher
	const struct pfz_profile *profile; // the selected stacks, of every event
	// By stack of `profile`, the stack of `source` that it came from; unless the two are one.
	const uint32_t *origins;
	uint32_t event;
	bool by_samples;	       // weigh a stack by its samples, and not by its weight
	struct pfz_tally all, matched; // in `source`
	struct pfz_tally whole;	       // one of those two: what shares are of
	uint64_t truncated;	       // samples, counted only with a matcher
	double ns_per_weight;	       // if not 0, views give times beside the shares
};

// A profile keeps no single periods, so each of a stack's samples is taken to have their mean.
static inline struct pfz_tally pfz_tally_of(const struct pfz_stack *stack, bool by_samples)
{
	uint64_t weight = by_samples ? stack->samples : stack->weight;
	return (struct pfz_tally){ weight, stack->samples,
				   (double)weight * (double)weight /
					   (double)PFZ_MAX(stack->samples, 1) };
}

static inline void pfz_tally_add(struct pfz_tally *sum, struct pfz_tally more)
{
	sum->weight += more.weight;
	sum->samples += more.samples;
	sum->squares += more.squares;
}

static inline bool pfz_tally_empty(struct pfz_tally tally)
{
	return !(tally.weight | tally.samples);
}

#endif
