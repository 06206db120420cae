// The weight of some profiles, split by category: each is reduced to a column, and the columns
// make a table.
#ifndef PFZ_QUERY_BREAKDOWN_H
#define PFZ_QUERY_BREAKDOWN_H

#include "query/categories.h"
#include "query/labels.h"
#include "query/tally.h"

#define PFZ_MAX_BREAKDOWN_CELLS (16U << 20)

// The stacks of one event that one frame put in one category.
struct pfz_portion {
	uint32_t category;
	uint32_t frame;	      // the leaf where none decided; PFZ_NONE for no frame
	struct pfz_stack sum; // with no node
	bool in_kernel;	      // see pfz_mark_kernel_stacks()
};

struct pfz_column {
	struct pfz_side side; // of its profile, only the frames and threads are read
	VEC(struct pfz_portion) portions;
	uint32_t wall; // that event, or PFZ_NONE
	// What that event and the others did not measure, as bits of enum pfz_unseen.
	unsigned unseen_in_wall, unseen_in_others;
};

// Fills in the portions of every event. Unless `detailed`, they keep no frame or thread apart.
bool pfz_column_fill(struct pfz_column *column, const struct pfz_categories *categories,
		     const struct pfz_profile *profile, bool detailed, struct pfz_error *err);

struct pfz_breakdown_row {
	uint32_t category; // after the file's own come PFZ_UNCLASSIFIED and PFZ_TOTAL
	uint32_t label;	   // of `part`, or PFZ_NONE
	const char *name;  // the category's
	const char *part;  // a function or the like within it; NULL for the whole category
	uint64_t weight;   // over all columns
};

// Set the first three members and leave the rest zero.
struct pfz_breakdown {
	const struct pfz_categories *categories;
	enum pfz_grouping by; // what the parts are; there are none by default
	VEC(const struct pfz_column *) columns;

	VEC(struct pfz_breakdown_row) rows; // in the file's order, each with its heaviest part next
	struct pfz_tally *cells;	    // by row, then by column
	struct pfz_intern labels;
	struct pfz_map positions; // of the rows, by category and label
};

#define AUTO_BREAKDOWN AUTO(pfz_breakdown_fini)

void pfz_breakdown_fini(struct pfz_breakdown *breakdown);
// Makes the rows and cells, with at most `parts` parts for each category.
bool pfz_breakdown_fill(struct pfz_breakdown *breakdown, size_t parts, struct pfz_error *err);

// False for a cell that is empty, and that its column's event could not have filled.
bool pfz_breakdown_measured(const struct pfz_breakdown *breakdown,
			    const struct pfz_breakdown_row *row, size_t column);

static inline struct pfz_tally pfz_breakdown_cell(const struct pfz_breakdown *breakdown,
						  const struct pfz_breakdown_row *row,
						  size_t column)
{
	return breakdown
		->cells[(size_t)(row - breakdown->rows.at) * breakdown->columns.len + column];
}

#endif
