// The texts that are made from a program's table, and the options that ask for them.
#ifndef PFZ_CLI_MANUAL_H
#define PFZ_CLI_MANUAL_H

#include "base/buf.h"
#include "cli/options.h"

// These follow a program's own options.
enum cli_standard_option {
	CLI_HELP,
	CLI_HELP_ALL,
	CLI_VERSION,
	CLI_GENERATE,
	CLI_STANDARD_COUNT,
};

// One of the program's options or, past those, a standard one; NULL past the last.
const struct cli_option *cli_option_at(const struct cli_program *program, size_t index);
size_t cli_value_count(const struct cli_option *option);

typedef void cli_text_writer(const struct cli_program *program, struct pfz_buf *out);
cli_text_writer cli_write_help, cli_write_full_help, cli_write_version;
cli_text_writer cli_write_man_page, cli_write_bash_completion, cli_write_zsh_completion;

#endif
