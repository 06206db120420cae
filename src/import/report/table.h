// One event's table in a `perf report`, as it was printed, and the stacks that follow from it.
#ifndef PFZ_IMPORT_REPORT_TABLE_H
#define PFZ_IMPORT_REPORT_TABLE_H

#include "import/report/columns.h"
#include "import/tasks.h"

// Half of the last digit of a percentage.
#define PFZ_ROUNDING 0.005
// Trees give names without modules, so functions are matched by a key: the id of the name in
// `keys`. All addresses share this one.
#define PFZ_NO_KEY 0U

enum pfz_branch_value {
	PFZ_BRANCH_WHOLE, // all that its parent has
	PFZ_BRANCH_PERCENT,
	PFZ_BRANCH_NUMBER, // of samples or of events
};

// A line of a row's tree. Parents come before their children.
struct pfz_branch {
	uint32_t parent; // or PFZ_NONE
	uint32_t depth;	 // 1 at the top
	uint32_t key;
	bool inlined, has_children;
	enum pfz_branch_value kind;
	double value;
	double share, own; // per cent of the event, with and without its children
};

struct pfz_report_row {
	struct pfz_report_cells cells; // without their text
	uint32_t task, frame, key;
	bool inlined;
	bool variable;	   // perf took a pointer to it for a return address
	size_t first, end; // its branches
};

struct pfz_report_table {
	struct pfz_tasks *tasks;
	bool no_inline;
	struct pfz_buf event;
	uint64_t samples, weight; // as the heading states them, or 0
	bool samples_exact;
	double self; // the sum over the rows

	VEC(struct pfz_report_row) rows;
	VEC(struct pfz_branch) branches;
	struct pfz_intern keys;
	bool fractal;	   // percentages in trees are of the parent
	bool leaf_first;   // trees lead from a function to its callers
	bool has_children; // trees hold the samples of callees too
};

// Works out each branch's shares, and the three facts about the trees that perf does not print.
void pfz_report_interpret(struct pfz_report_table *table);

// Counts the table's samples, so that each row has the self share that it states.
bool pfz_report_count(struct pfz_report_table *table, struct pfz_error *err);

// Whether `own` is more than what rounding leaves over.
static inline bool pfz_branch_ends_stacks(const struct pfz_branch *branch)
{
	return branch->own > (branch->has_children ? 4 * PFZ_ROUNDING : 0);
}

#endif
