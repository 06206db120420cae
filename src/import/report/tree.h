// The lines of the call tree below a row of `perf report`.
#ifndef PFZ_IMPORT_REPORT_TREE_H
#define PFZ_IMPORT_REPORT_TREE_H

#include "import/report/table.h"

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

// The key of a function as a row or a tree prints it, or PFZ_NONE when memory runs out. `name`
// loses its "(inlined)", and becomes empty if it is an address or no name.
uint32_t pfz_report_key(struct pfz_report_table *table, struct span *name, bool *inlined);

#endif
