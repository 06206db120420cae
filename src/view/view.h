// Renderers: each turns a read-only input into the bytes of one format, and does no I/O.
//
// A file holds one renderer, and views.c their table. A row of it says which stacks the caller
// must select. Renderers tell functions apart by name alone, and escape each name for the
// format that they write. text_views.h and exports.h list them.
#ifndef PFZ_VIEW_VIEW_H
#define PFZ_VIEW_VIEW_H

#include "query/alike.h"
#include "query/breakdown.h"
#include "query/members.h"
#include "query/select.h"

#define PFZ_MAX_VIEW_BYTES ((size_t)1 << 30)

struct pfz_view_input {
	struct pfz_side sides[PFZ_SIDES];
	size_t side_count;
	const struct pfz_breakdown *breakdown;	// if the view needs it and there are categories
	const struct pfz_members *members;	// for a view of each bundle alone
	const struct pfz_view_options *options; // `top_n` is never 0
	const char *view, *title;		// its name, and the bundles'
	enum pfz_scope scope;			// of the view
	const char *matcher;			// as typed, or NULL
	const char *command;			// how a command starts that opens the same profiles
	bool one_event;				// the user chose the event
	const char *stand_in;	       // the name of the frame that stands for the match, or NULL
	const struct pfz_alike *alike; // what the sides of a comparison were reduced to
	bool pooled_threads;	       // their numbered threads were made one
	bool hides_threads;	       // it is a comparison by thread, and some could not be paired
	struct pfz_side located[PFZ_SIDES]; // the sides again, under PFZ_LOCATIONS_BESIDE
	const struct pfz_sources *sources;  // or NULL
	const struct pfz_query_options *query;
	const char *warnings; // all that the query has given, one on each line, with no folders
};

typedef bool pfz_view_writer(const struct pfz_view_input *in, struct pfz_buf *out,
			     struct pfz_error *err);

struct pfz_view {
	const char *name;
	pfz_view_writer *write;
	unsigned flags;
	enum pfz_scope scope;
	enum {
		PFZ_NEEDS_STACKS,     // those of its scope
		PFZ_NEEDS_STAND_IN,   // the same, with one frame for the match
		PFZ_NEEDS_NO_STACKS,  // only counts
		PFZ_NEEDS_CATEGORIES, // a breakdown of the sum too
		PFZ_NEEDS_COLUMNS,    // a breakdown with a column for each input
	} needs;
	enum {
		PFZ_LOCATIONS_NONE,   // its frames are functions
		PFZ_LOCATIONS_USED,   // they have source locations, if the input has
		PFZ_LOCATIONS_NEEDED, // the same, and an input without any is refused
		PFZ_LOCATIONS_BESIDE, // they are functions, and `located` has the locations
	} locations;
	bool shows_source;
	bool keeps_symbols; // it is for other tools, which expect names as they were recorded
};

const struct pfz_view *pfz_view_find(const char *name);
bool pfz_view_render(const struct pfz_view *view, const struct pfz_view_input *in,
		     struct pfz_buf *out, struct pfz_error *err);
// For a view that can grow faster than the profile: whether `out` can take `more` bytes.
bool pfz_view_fits(const struct pfz_buf *out, uint64_t more, struct pfz_error *err);

static inline const struct pfz_side *pfz_shown(const struct pfz_view_input *in)
{
	return &in->sides[PFZ_AFTER];
}

static inline const struct pfz_event *pfz_shown_event(const struct pfz_view_input *in)
{
	return &pfz_shown(in)->profile->events.at[pfz_shown(in)->event];
}

static inline bool pfz_compares(const struct pfz_view_input *in)
{
	return in->side_count == PFZ_SIDES;
}

#endif
