// The rows of `perf report`, under any choice of columns.
#ifndef PFZ_IMPORT_REPORT_COLUMNS_H
#define PFZ_IMPORT_REPORT_COLUMNS_H

#include "base/span.h"

#define PFZ_MAX_COLUMNS 32

enum pfz_column {
	PFZ_COLUMN_SELF,
	PFZ_COLUMN_CHILDREN,
	PFZ_COLUMN_SAMPLES,
	PFZ_COLUMN_PERIOD,
	PFZ_COLUMN_COMMAND,
	PFZ_COLUMN_TASK, // "tid:command"
	PFZ_COLUMN_MODULE,
	PFZ_COLUMN_SYMBOL,
	PFZ_COLUMN_PAYLOAD, // of a tracepoint or probe
	PFZ_COLUMN_OTHER,
	PFZ_COLUMN_KINDS,
};

// Zeroed, it stands for rows that were copied without their titles.
struct pfz_columns {
	enum pfz_column kinds[PFZ_MAX_COLUMNS];
	size_t starts[PFZ_MAX_COLUMNS];
	size_t count;
	bool ruled;	// `starts` are known
	char separator; // of --field-separator, or NUL
	size_t levels;	// with --hierarchy, the last columns are printed one below the other
};

struct pfz_report_cells {
	double self, children; // per cent
	bool has_children, has_samples, has_period, has_symbol, in_kernel;
	uint64_t samples, period;
	struct span command, module, symbol;
	size_t level; // with --hierarchy, the column that this row gives
};

// False, with `columns` unchanged, unless `line` has the titles. Its "#" may be there or not.
bool pfz_columns_read_titles(struct pfz_columns *columns, struct span line);
// The same for the line of dots below them.
bool pfz_columns_read_rule(struct pfz_columns *columns, struct span line);
bool pfz_columns_have(const struct pfz_columns *columns, enum pfz_column kind);
// False unless `line` is a row.
bool pfz_columns_read_row(const struct pfz_columns *columns, struct span line,
			  struct pfz_report_cells *row);

// Whether `line` has the titles or a row of `perf diff`.
bool pfz_columns_are_diff(struct span line);

bool pfz_percentage(struct span word, double *value);

#endif
