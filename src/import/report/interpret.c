// perf does not print which options shaped a report's trees, so the trees have to show it.
#include <fnmatch.h>

#include "import/report/table.h"

#define NOISE (10 * PFZ_ROUNDING)
#define SLACK 0.5 // what rounding can add to a sum of siblings, in per cent

static double whole_of(const struct pfz_report_row *row)
{
	return row->cells.has_children ? row->cells.children : row->cells.self;
}

// Uses `own` for the sum of each branch's children.
static bool children_outweigh_parent(struct pfz_report_table *table,
				     const struct pfz_report_row *row)
{
	double top = 0;
	for (size_t i = row->first; i < row->end; i++) {
		struct pfz_branch *branch = &table->branches.at[i];
		struct pfz_branch *parent =
			branch->parent == PFZ_NONE ? NULL : &table->branches.at[branch->parent];
		double limit = parent ? parent->share : whole_of(row);
		double *sum = parent ? &parent->own : &top;
		branch->share = branch->kind == PFZ_BRANCH_PERCENT ? branch->value : limit;
		branch->own = 0;
		*sum += branch->kind == PFZ_BRANCH_PERCENT ? branch->value : 0;
		if (*sum > limit + SLACK)
			return true;
	}
	return false;
}

// What a plain number is a part of: the samples, unless some number is too large for that.
static double total_of_numbers(const struct pfz_report_table *table)
{
	for (size_t i = 0; i < table->branches.len; i++) {
		const struct pfz_branch *branch = &table->branches.at[i];
		if (branch->kind == PFZ_BRANCH_NUMBER && branch->value > 2 * (double)table->samples)
			return PFZ_MAX((double)table->weight, branch->value);
	}
	return PFZ_MAX((double)table->samples, 1);
}

static void share_out(struct pfz_report_table *table, const struct pfz_report_row *row,
		      double numbers)
{
	for (size_t i = row->first; i < row->end; i++) {
		struct pfz_branch *branch = &table->branches.at[i];
		struct pfz_branch *parent =
			branch->parent == PFZ_NONE ? NULL : &table->branches.at[branch->parent];
		double above = parent ? parent->share : whole_of(row), share = above;
		if (branch->kind == PFZ_BRANCH_NUMBER)
			share = 100 * branch->value / numbers;
		else if (branch->kind == PFZ_BRANCH_PERCENT)
			share = table->fractal ? above * branch->value / 100 : branch->value;
		branch->own = branch->share = PFZ_MIN(share, above);
		if (parent) {
			parent->own -= branch->share;
			parent->has_children = true;
		}
	}
}

// These two pass over inlined functions, to ask whether the stack that ends at `branch` has the
// row's function at its bottom or at its top.
static bool ends_in(const struct pfz_report_table *table, uint32_t branch, uint32_t key)
{
	const struct pfz_branch *at = &table->branches.at[branch];
	while (at->key != key && at->inlined && at->parent != PFZ_NONE)
		at = &table->branches.at[at->parent];
	return at->key == key;
}

static bool starts_in(const struct pfz_report_table *table, uint32_t branch, uint32_t key)
{
	bool found = false;
	for (; branch != PFZ_NONE; branch = table->branches.at[branch].parent) {
		const struct pfz_branch *at = &table->branches.at[branch];
		found = at->key == key || (found && at->inlined);
	}
	return found;
}

// A row's own samples have its function as their leaf, and that shows at one end of the tree. The
// result is positive for the top.
static double leaf_evidence(const struct pfz_report_table *table, const struct pfz_report_row *row)
{
	double at_top = 0, at_bottom = 0;
	if (row->key == PFZ_NO_KEY)
		return 0;
	for (uint32_t i = (uint32_t)row->first; i < row->end; i++) {
		const struct pfz_branch *branch = &table->branches.at[i];
		if (!pfz_branch_ends_stacks(branch))
			continue;
		bool top = starts_in(table, i, row->key), bottom = ends_in(table, i, row->key);
		at_top += top && !bottom ? branch->own : 0;
		at_bottom += bottom && !top ? branch->own : 0;
	}
	at_top -=
		whole_of(row) - row->cells.self; // the samples of callees start there in any order
	return (at_top > NOISE ? at_top : 0) - at_bottom;
}

static bool is_known_call(const char *caller, const char *callee)
{
	static const char *const calls[][2] = {
		{ "_start", "__libc_start_*" },	       { "__libc_start_*", "*main" },
		{ "entry_SYSCALL_*", "do_syscall_*" }, { "*clone*", "start_thread" },
		{ "ret_from_fork*", "kthread" },
	};
	for (size_t i = 0; i < PFZ_COUNT(calls); i++)
		if (fnmatch(calls[i][0], caller, 0) == 0 && fnmatch(calls[i][1], callee, 0) == 0)
			return fnmatch(calls[i][0], callee, 0) != 0;
	return false;
}

// An excerpt may have no row with samples of its own. Positive where callees stand above callers.
static double landmark_evidence(const struct pfz_report_table *table)
{
	double evidence = 0;
	for (size_t i = 0; i < table->branches.len; i++) {
		const struct pfz_branch *branch = &table->branches.at[i];
		if (branch->parent == PFZ_NONE)
			continue;
		const char *below = pfz_intern_text(&table->keys, branch->key);
		const char *above =
			pfz_intern_text(&table->keys, table->branches.at[branch->parent].key);
		evidence += is_known_call(below, above) - is_known_call(above, below);
	}
	return evidence;
}

void pfz_report_interpret(struct pfz_report_table *table)
{
	double numbers = total_of_numbers(table), evidence = 0;
	for (size_t i = 0; i < table->rows.len; i++) {
		table->has_children |= table->rows.at[i].cells.has_children;
		table->fractal =
			table->fractal || children_outweigh_parent(table, &table->rows.at[i]);
	}
	for (size_t i = 0; i < table->rows.len; i++) {
		share_out(table, &table->rows.at[i], numbers);
		evidence += leaf_evidence(table, &table->rows.at[i]);
	}
	if (evidence == 0)
		evidence = landmark_evidence(table);
	table->leaf_first = evidence == 0 ? !table->has_children : evidence > 0;
}
