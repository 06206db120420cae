// The receiver's side: <pfz/view.h>'s query, from its options to the bytes of a view.
//
// query.c compiles the options and takes profiles in. prepare.c then names and filters them, once,
// with events.c to choose the event and compare.c to make the sides of a comparison alike.
// For each view, show.c selects stacks and hands them, read-only, to a renderer of src/view.
// Whatever opens a file or runs a program on the way is in this folder.
#ifndef PFZ_RECEIVER_QUERY_H
#define PFZ_RECEIVER_QUERY_H

#include "query/breakdown.h"
#include "query/members.h"
#include "query/select.h"
#include "query/spellings.h"
#include "receiver/naming.h"
#include "rules/pseudonyms.h"
#include "rules/rules.h"

// One input, or several that are merged.
struct pfz_dataset {
	char *name; // of the input or, once the query is prepared, "3 bundles"
	struct pfz_profile *profile;
	struct pfz_match_range *spans; // by stack; NULL with no matcher
	struct pfz_side side;	       // its event and counts, for each view to start from
	struct pfz_dataset *placed;    // or NULL: see receiver/locations.h
};

// What is kept of one input beside the sum. Its strings and frames are in the query's `names`.
struct pfz_input {
	char *name;
	size_t side;
	struct pfz_event *events; // as they were added
	size_t event_count;
	uint32_t event;	      // the one that is shown, or PFZ_NONE
	double scale;	      // if not 0, what turns that event's weights into nanoseconds
	uint64_t duration_ns; // if shares and this are all that is known
	uint32_t policy;
	bool policy_changed, has_kernel, names_kernel;

	// The rest is there only if it was reduced, to a column or to a member.
	struct pfz_input_totals {
		struct pfz_tally all[2], matched[2]; // outside the kernel, and in it
	} * totals;				     // by event, after the filters
	struct pfz_column column;
	struct pfz_member member;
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
	struct pfz_dataset recorded; // the shown side before its events were joined, if they were
	VEC(struct pfz_input) inputs;
	struct pfz_profile *names;
	struct pfz_namer *namer;
	struct pfz_alike alike;
	struct pfz_intern programs; // that the pattern for programs and threads has met
	bool picks_numbered_threads, pooled_threads;
	bool prepared;
	bool by_samples;
	struct pfz_intern warnings;
	struct pfz_buf debug_advice; // comes after them
};

// A warning that is there already is not repeated.
PFZ_PRINTF(2, 3) void pfz_query_warn(struct pfz_query *query, const char *fmt, ...);
void pfz_query_warn_all(struct pfz_query *query, const struct pfz_profile *profile);
void pfz_dataset_fini(struct pfz_dataset *dataset);

// Does all the work that views share, once. The next are its steps, some of which inputs take too.
bool pfz_query_prepare(struct pfz_query *query, struct pfz_error *err);
bool pfz_dataset_name(struct pfz_query *query, struct pfz_dataset *dataset, struct pfz_error *err);
bool pfz_query_choose_events(struct pfz_query *query, struct pfz_error *err);
bool pfz_query_compare_sides(struct pfz_query *query, struct pfz_error *err);
void pfz_query_compare_rates(struct pfz_query *query);
bool pfz_query_compare_members(struct pfz_query *query, struct pfz_members *members,
			       struct pfz_error *err);
double pfz_query_time_scale(const struct pfz_query *query, uint64_t duration_ns,
			    const struct pfz_event *event);
bool pfz_dataset_filter(struct pfz_query *query, struct pfz_dataset *dataset,
			struct pfz_error *err);
bool pfz_dataset_match(const struct pfz_query *query, struct pfz_dataset *dataset,
		       struct pfz_error *err);
// Appends which names the pattern for programs and threads could match.
void pfz_query_list_programs(const struct pfz_query *query, struct pfz_buf *out);
// The dataset's own profile or, where that would not do, a new one in `*made`; or NULL. Of
// `selection`, the query supplies the spans and the renames.
const struct pfz_profile *pfz_dataset_select(const struct pfz_query *query,
					     const struct pfz_dataset *dataset,
					     struct pfz_selection selection,
					     struct pfz_profile **made, struct pfz_error *err);

void pfz_input_fini(struct pfz_input *input);
bool pfz_input_outline(struct pfz_input *input, struct pfz_profile *names,
		       const struct pfz_profile *profile, struct pfz_error *err);
// Takes `profile` over, even on failure.
bool pfz_input_reduce(struct pfz_query *query, struct pfz_input *input, struct pfz_profile *profile,
		      struct pfz_error *err);
bool pfz_inputs_respell(struct pfz_query *query, struct pfz_spellings *spellings,
			struct pfz_error *err);
// These four are for an input that was reduced, once its event is chosen. The first comes once.
void pfz_input_settle_column(const struct pfz_query *query, struct pfz_input *input);
struct pfz_tally pfz_input_tally(const struct pfz_query *query, const struct pfz_input *input,
				 bool matched);
const struct pfz_column *pfz_input_column(const struct pfz_query *query, struct pfz_input *input,
					  bool relative);
const struct pfz_member *pfz_input_member(const struct pfz_query *query, struct pfz_input *input,
					  bool relative, bool no_kernel);

// Replaces the DOT text in `graph` with Graphviz's picture of it, if `path` ends in .svg, .png or
// .pdf. Any other path, or NULL, leaves it as it is.
bool pfz_graphviz_render(const char *path, struct pfz_buf *graph, struct pfz_error *err);

static inline size_t pfz_query_side_count(const struct pfz_query *query)
{
	return query->sides[PFZ_BEFORE].side.inputs ? PFZ_SIDES : 1;
}

// A `scale` of 0 changes nothing.
static inline uint64_t pfz_scaled(uint64_t weight, double scale)
{
	return scale > 0 ? (uint64_t)PFZ_MIN((double)weight * scale + 0.5, 0x1p62) : weight;
}

#endif
