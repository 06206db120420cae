// From argv to cli_args.
#ifndef PFZ_CLI_PARSE_H
#define PFZ_CLI_PARSE_H

#include "cli/options.h"

// Call it once. `args` has its program and is otherwise zero. It is safe to release either way.
bool cli_parse(struct cli_args *args, int argc, char **argv, struct pfz_error *err);
void cli_args_fini(struct cli_args *args);

#endif
