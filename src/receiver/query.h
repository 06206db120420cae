// The receiver's side: <pfz/view.h>'s query, from its options to the bytes of a view.
//
// query.c compiles the options and takes profiles in. prepare.c then names and filters them, once.
// For each view, show.c selects stacks and hands them, read-only, to a renderer of src/view.
// Whatever opens a file or runs a program on the way is in this folder.
#ifndef PFZ_RECEIVER_QUERY_H
#define PFZ_RECEIVER_QUERY_H

#include "query/breakdown.h"
#include "query/select.h"
#include "query/spellings.h"
#include "rules/pseudonyms.h"
#include "rules/rules.h"

// One input, or several that are merged.
struct pfz_dataset {
	char *name; // of the input or, once the query is prepared, "3 bundles"
	struct pfz_profile *profile;
	struct pfz_span *spans; // by stack; NULL with no matcher
	struct pfz_side side;	// its event and counts, for each view to start from
};

// What is kept of one of several inputs, for its column of categories.
struct pfz_apart {
	char *name;
	struct pfz_event *events;   // as they were added
	struct pfz_stack *filtered; // by event: its totals after the filters
	size_t event_count;
	uint64_t duration_ns; // if shares and this are all that is known
	struct pfz_column column;
};

// How many of one side's inputs have each event.
struct pfz_event_counts {
	struct pfz_intern names;
	VEC(size_t) inputs;
};

struct pfz_query {
	struct pfz_query_options options;
	struct pfz_matcher matcher;
	struct pfz_regex *process;
	struct pfz_rules rules;
	size_t typed_rules; // the first so many came from options, and not from files
	struct pfz_pseudonyms pseudonyms;
	VEC(struct pfz_rename) renames;
	struct pfz_categories categories;

	struct pfz_dataset sides[PFZ_SIDES];
	VEC(struct pfz_apart) apart;
	struct pfz_profile *apart_names; // their strings, frames and threads
	struct pfz_event_counts events[PFZ_SIDES];
	bool prepared;
	bool by_samples;
	struct pfz_intern warnings;
};

// A warning that is there already is not repeated.
PFZ_PRINTF(2, 3) void pfz_query_warn(struct pfz_query *query, const char *fmt, ...);
void pfz_dataset_fini(struct pfz_dataset *dataset);

// Does all the work that views share, once. The next five are its steps, which columns take too.
bool pfz_query_prepare(struct pfz_query *query, struct pfz_error *err);
bool pfz_dataset_name(struct pfz_query *query, struct pfz_dataset *dataset, struct pfz_error *err);
// The event of `profile` that goes with the one that is shown.
bool pfz_query_choose_event(struct pfz_query *query, const struct pfz_profile *profile,
			    uint32_t *event, struct pfz_error *err);
double pfz_query_time_scale(const struct pfz_query *query, uint64_t duration_ns,
			    const struct pfz_event *event);
bool pfz_dataset_filter(struct pfz_query *query, struct pfz_dataset *dataset,
			struct pfz_error *err);
// The dataset's own profile or, where that would not do, a new one in `*made`; or NULL. Of
// `selection`, the query supplies the spans and the renames.
const struct pfz_profile *pfz_dataset_select(const struct pfz_query *query,
					     const struct pfz_dataset *dataset,
					     struct pfz_selection selection,
					     struct pfz_profile **made, struct pfz_error *err);

// Takes `profile` over, even on failure.
bool pfz_query_keep_column(struct pfz_query *query, struct pfz_profile *profile, const char *name,
			   struct pfz_error *err);
bool pfz_query_respell_columns(struct pfz_query *query, struct pfz_spellings *spellings,
			       struct pfz_error *err);
bool pfz_query_choose_columns(struct pfz_query *query, struct pfz_error *err);
const struct pfz_column *pfz_query_column(struct pfz_query *query, size_t index, bool relative);

// Replaces the DOT text in `graph` with Graphviz's picture of it, if `path` ends in .svg, .png or
// .pdf. Any other path, or NULL, leaves it as it is.
bool pfz_graphviz_render(const char *path, struct pfz_buf *graph, struct pfz_error *err);

static inline size_t pfz_query_side_count(const struct pfz_query *query)
{
	return query->sides[PFZ_BEFORE].side.inputs ? PFZ_SIDES : 1;
}

#endif
