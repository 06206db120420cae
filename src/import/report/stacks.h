// The stacks that a report's trees describe.
#ifndef PFZ_IMPORT_REPORT_STACKS_H
#define PFZ_IMPORT_REPORT_STACKS_H

#include "import/report/table.h"

struct pfz_report_stack {
	uint32_t task, node;
	double share;
};

// Set `table`, which has been interpreted, and leave the rest zero. Failures are the profile's
// faults.
struct pfz_report_stacks {
	const struct pfz_report_table *table;
	VEC(struct pfz_report_stack) found; // the result of the last call

	VEC(struct pfz_report_step) path;      // the stack in hand, root first
	struct pfz_report_function *functions; // by key
	struct pfz_trie callers;	       // a task, then keys from the root
	VEC(struct pfz_report_stack) surplus;
	VEC(double) exclusive; // by node of `callers`
};

bool pfz_report_stacks_prepare(struct pfz_report_stacks *stacks);
void pfz_report_stacks_fini(struct pfz_report_stacks *stacks);

// Finds the stacks of a row's own samples: at least one, each with the row's function as its leaf.
void pfz_report_find_own(struct pfz_report_stacks *stacks, const struct pfz_report_row *row);

// Finds what the trees say of samples whose own rows are missing, as they are from an excerpt.
// This comes after every row's own stacks have been found.
void pfz_report_find_unlisted(struct pfz_report_stacks *stacks);

#endif
