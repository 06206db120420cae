// The receiver's side: the query of <pfz/view.h>, from its options to the bytes of a view.
//
// The options are compiled into a pipeline (pipeline.h). The profiles then pass through three
// stages, each with a type of its own, so that no step can be taken out of order.
//
//   loaded    load.c merges the profiles as they are added.
//   prepared  prepare.c names and filters the sums, once. events.c chooses the event, and compare.c
//             makes the two sides of a comparison alike.
//   shown     show.c selects the stacks for one view, and hands them to a renderer of src/view.
//
// query.c holds the current stage behind the public functions. Whatever opens a file or runs a
// program on the way is in this folder: naming.c, sources.c and graphviz.c.
#ifndef PFZ_RECEIVER_STAGES_H
#define PFZ_RECEIVER_STAGES_H

#include "receiver/dataset.h"
#include "receiver/inputs.h"
#include "view/passages.h"

// Only the sums are kept whole, so that memory follows their size and not the number of inputs.
struct pfz_loaded {
	struct pfz_dataset sums[PFZ_SIDES];
	pfz_inputs inputs;
	struct pfz_profile *names; // holds the strings and frames of the inputs
	struct pfz_alike survey;   // of the inputs that were reduced to members
};

// Adds `profile` to one side. It takes the profile over, even on failure.
bool pfz_load(struct pfz_loaded *loaded, struct pfz_pipeline *pipeline, size_t side,
	      struct pfz_profile *profile, const char *name, struct pfz_error *err);
void pfz_loaded_fini(struct pfz_loaded *loaded);

struct pfz_prepared {
	struct pfz_pipeline *pipeline;
	struct pfz_dataset sides[PFZ_SIDES];
	size_t side_count;
	struct pfz_dataset recorded; // the shown side before its events were joined, if they were
	pfz_inputs inputs;
	struct pfz_profile *names;
	struct pfz_alike alike;
	bool by_samples;
	bool pooled_threads; // the numbered threads of each side were made one
};

// Does the work that all views share. It leaves `loaded` empty, and `prepared` safe to release
// whatever happens.
bool pfz_prepare(struct pfz_prepared *prepared, struct pfz_loaded *loaded,
		 struct pfz_pipeline *pipeline, struct pfz_error *err);
void pfz_prepared_fini(struct pfz_prepared *prepared);
// Two steps of pfz_prepare().
bool pfz_choose_events(struct pfz_prepared *prepared, struct pfz_error *err);
bool pfz_compare_sides(struct pfz_prepared *prepared, struct pfz_error *err);

static inline struct pfz_weighing pfz_weighing_of(const struct pfz_prepared *prepared)
{
	return (struct pfz_weighing){ prepared->by_samples, prepared->alike.no_kernel };
}

// These two are pfz_query_view() and pfz_query_regressions(), once their arguments are checked.
bool pfz_show(struct pfz_prepared *prepared, const struct pfz_view *view,
	      const struct pfz_view_options *options, struct pfz_bytes *out, struct pfz_error *err);
bool pfz_show_regressions(struct pfz_prepared *prepared, double points,
			  const struct pfz_view_options *options, struct pfz_bytes *report,
			  struct pfz_error *err);

// The rest are steps that some views need. These two warn of what cannot be compared.
void pfz_compare_rates(struct pfz_prepared *prepared);
void pfz_compare_members(struct pfz_prepared *prepared, struct pfz_members *members);
// Finds the source files that `profile` names under `folder`. `sources` starts zeroed, and is safe
// to release whatever happens.
bool pfz_sources_load(struct pfz_sources *sources, const char *folder,
		      const struct pfz_profile *profile, struct pfz_error *err);
void pfz_sources_fini(struct pfz_sources *sources);
// Replaces the DOT text in `graph` with Graphviz's picture of it, if `path` ends in .svg, .png or
// .pdf. Any other path, or NULL, leaves it as it is.
bool pfz_graphviz_render(const char *path, struct pfz_buf *graph, struct pfz_error *err);

#endif
