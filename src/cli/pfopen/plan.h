// What a command line asks pfopen to do.
#ifndef PFZ_CLI_PFOPEN_PLAN_H
#define PFZ_CLI_PFOPEN_PLAN_H

#include <pfz/view.h>

#include "base/util.h"
#include "cli/pfopen/program.h"

struct planned_view {
	const char *name;
	const char *path; // its own file, or NULL for the main output
};

struct plan {
	const char **bundles; // ended by NULL
	const char **inputs;  // every file that is read, ended by NULL
	const char **command; // how the commands of the findings start, ended by NULL
	const char *output;   // the main one: "-", or the path of -o
	struct pfz_query_options query;
	struct pfz_view_options options;
	struct planned_view views[VIEW_COUNT + 1];
	size_t view_count;
	double fail_over;
};

// `plan` starts zeroed, and refers to `args`.
bool plan_make(struct plan *plan, const struct cli_args *args, struct pfz_error *err);
void plan_fini(struct plan *plan);

#endif
