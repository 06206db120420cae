// The weight of some profiles, split by category.
#ifndef PFZ_QUERY_BREAKDOWN_H
#define PFZ_QUERY_BREAKDOWN_H

#include "query/categories.h"
#include "query/labels.h"
#include "query/tally.h"

struct pfz_breakdown_row {
	uint32_t category; // after the file's own come PFZ_UNCLASSIFIED and PFZ_TOTAL
	const char *name;  // the category's
	const char *part;  // a function or the like within it; NULL for the whole category
	size_t cells;	   // where its tallies start
	uint64_t weight;   // over all columns
};

// Set the first three members and leave the rest zero.
struct pfz_breakdown {
	const struct pfz_categories *categories;
	enum pfz_grouping by; // what the parts are; there are none by default
	size_t column_count;

	VEC(struct pfz_breakdown_row) rows;
	VEC(struct pfz_tally) cells;
	struct pfz_intern labels;
	struct pfz_map part_rows; // by category and label
};

#define AUTO_BREAKDOWN AUTO(pfz_breakdown_fini)

void pfz_breakdown_fini(struct pfz_breakdown *breakdown);
bool pfz_breakdown_add(struct pfz_breakdown *breakdown, size_t column, const struct pfz_side *side,
		       struct pfz_error *err);
// After the last column: the categories in the file's order, each with its heaviest part next.
void pfz_breakdown_sort(struct pfz_breakdown *breakdown);

static inline struct pfz_tally pfz_breakdown_cell(const struct pfz_breakdown *breakdown,
						  const struct pfz_breakdown_row *row,
						  size_t column)
{
	return breakdown->cells.at[row->cells + column];
}

#endif
