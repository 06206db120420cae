// Reading the text of `perf report`.
//
// A report has a table for each event, with a row for each function and perhaps a call tree under
// each row. It holds rounded percentages and no stacks, so the stacks have to be rebuilt:
//
//   report.c     splits the text into tables and rows, and columns.c splits a row into cells;
//   tree.c       reads the lines of a row's tree;
//   interpret.c  works out which way the trees run, and what their percentages are shares of;
//   stacks.c     turns the trees into stacks with shares;
//   count.c      turns the shares into whole samples.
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
	bool is_unsorted;	  // a row has a larger share than the row above it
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
void pfz_report_count(struct pfz_report_table *table);

// Whether `own` is more than what rounding leaves over.
static inline bool pfz_branch_ends_stacks(const struct pfz_branch *branch)
{
	return branch->own > (branch->has_children ? 4 * PFZ_ROUNDING : 0);
}

// stacks.c: the stacks that a report's trees describe.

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

void pfz_report_stacks_prepare(struct pfz_report_stacks *stacks);
void pfz_report_stacks_fini(struct pfz_report_stacks *stacks);

// Finds the stacks of a row's own samples: at least one, each with the row's function as its leaf.
void pfz_report_find_own(struct pfz_report_stacks *stacks, const struct pfz_report_row *row);

// Finds what the trees say of samples whose own rows are missing, as they are from an excerpt.
// This comes after every row's own stacks have been found.
void pfz_report_find_unlisted(struct pfz_report_stacks *stacks);

// tree.c: the lines of the call tree below a row of `perf report`.

// The branches that are still open. Zeroed, it is empty.
struct pfz_report_tree {
	VEC(struct pfz_open_branch) open;
	uint64_t frames; // the sum of the depths at which stacks may end
};

// Adds `line` to the tree of the table's last row. `*taken` is false if it is no part of a tree.
bool pfz_report_tree_read(struct pfz_report_tree *tree, struct pfz_report_table *table,
			  struct span line, bool *taken, struct pfz_error *err);

// Whether a narrow terminal has left only the keywords before a function's name, as "instance
// void".
bool pfz_report_cut_before_name(struct span symbol, bool in_jit);

// The key of a function as a row or a tree prints it. `name`
// loses its "(inlined)", and becomes empty if it is an address or no name.
uint32_t pfz_report_key(struct pfz_report_table *table, struct span *name, bool *inlined);

#endif
