// What a view is given, and what it provides. One file makes each output format.
#ifndef PFZ_VIEW_VIEW_H
#define PFZ_VIEW_VIEW_H

#include <pfz/view.h>

#include "base/buf.h"
#include "query/tally.h"

#define PFZ_MAX_VIEW_BYTES ((size_t)1 << 30)

struct pfz_view_input {
	// The stacks that are left after the rules, the matcher and the renames, of every event.
	// Views tell functions apart by frame name alone.
	const struct pfz_profile *profile;
	uint32_t event;
	// The same for --diff's older side, or NULL.
	const struct pfz_profile *base;
	uint32_t base_event;
	const struct pfz_profile *whole; // before the matcher: the source of quality figures

	bool by_samples;		  // weigh a stack by its samples, and not by its weight
	bool threads;			  // keep threads apart: "program/thread"
	const char *title;		  // the bundles' names
	const char *matcher;		  // as typed, or NULL
	const char *path;		  // where the output will go, or NULL for standard output
	const char *sql_table, *sql_date; // or NULL

	struct pfz_side sides[PFZ_SIDES]; // `profile` and `base`, with what their shares are of
	size_t side_count;
	const char *view;     // its name
	const char *stand_in; // the name of the frame that stands for the match, or NULL
	const struct pfz_view_options *options; // `top_n` is never 0
	struct pfz_query *query;
};

typedef bool pfz_view_writer(const struct pfz_view_input *in, struct pfz_buf *out,
			     struct pfz_error *err);

static inline uint64_t pfz_view_weight(const struct pfz_view_input *in,
				       const struct pfz_stack *stack)
{
	return in->by_samples ? stack->samples : stack->weight;
}

// For a view whose size can grow faster than the profile's: false once it is too large to hold.
static inline bool pfz_view_fits(const struct pfz_buf *out, struct pfz_error *err)
{
	if (out->len <= PFZ_MAX_VIEW_BYTES && !out->failed)
		return true;
	if (out->failed)
		pfz_error_set(err, PFZ_NOMEM,
			      "out of memory after %zu MiB of the view, whose limit is %zu MiB",
			      out->len >> 20, PFZ_MAX_VIEW_BYTES >> 20);
	else
		pfz_error_set(err, PFZ_LIMIT, "the view is past the limit of %zu MiB",
			      PFZ_MAX_VIEW_BYTES >> 20);
	return pfz_hint(err, "narrow it with a matcher, --min-samples or --collapse-recursion");
}

#endif
