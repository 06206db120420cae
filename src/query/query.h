// A query: its options, compiled, and its profiles.
#ifndef PFZ_QUERY_QUERY_H
#define PFZ_QUERY_QUERY_H

#include <pfz/view.h>

#include "query/categories.h"
#include "query/select.h"
#include "query/tally.h"
#include "rules/pseudonyms.h"
#include "rules/rules.h"

// One input, or several that are merged.
struct pfz_dataset {
	char *name; // of the input or, once the query is prepared, "3 bundles"
	size_t inputs;
	struct pfz_profile *profile;

	// pfz_query_prepare() puts the profile through the rules, and fills in these.
	uint32_t event;
	struct pfz_span *spans; // by stack; NULL with no matcher
	struct pfz_tally all, matched;
	uint64_t truncated;   // samples
	double ns_per_weight; // where shares and a duration are all that is known; otherwise 0
};

// How many of one side's inputs have each event.
struct pfz_event_census {
	struct pfz_intern names;
	VEC(size_t) inputs;
};

struct pfz_query {
	struct pfz_query_options options;
	struct pfz_matcher matcher;
	struct pfz_regex *process;
	struct pfz_rules rules;
	struct pfz_pseudonyms pseudonyms;
	VEC(struct pfz_rename) renames;
	struct pfz_categories categories;

	struct pfz_dataset sides[PFZ_SIDES];
	VEC(struct pfz_dataset) apart; // each of several inputs, with `keep_apart`
	struct pfz_event_census events[PFZ_SIDES];
	bool prepared;
	bool by_samples;
	struct pfz_intern warnings;
};

// Does all the work that views share, once.
bool pfz_query_prepare(struct pfz_query *query, struct pfz_error *err);
// A warning that is there already is not repeated.
PFZ_PRINTF(2, 3) void pfz_query_warn(struct pfz_query *query, const char *fmt, ...);

// Some of a dataset's stacks, ready for a view.
struct pfz_slice {
	struct pfz_side side;
	struct pfz_profile *made; // where the dataset's own profile would not do
};

#define AUTO_SLICE AUTO(pfz_slice_fini)

static inline void pfz_slice_fini(struct pfz_slice *slice)
{
	pfz_profile_free(TAKE(slice->made));
}

// Of `selection`, the query supplies the spans and the renames.
bool pfz_query_slice(const struct pfz_query *query, const struct pfz_dataset *dataset,
		     struct pfz_selection selection, bool relative, struct pfz_slice *slice,
		     struct pfz_error *err);

static inline size_t pfz_query_side_count(const struct pfz_query *query)
{
	return query->sides[PFZ_BEFORE].inputs ? PFZ_SIDES : 1;
}

#endif
