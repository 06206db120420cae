// Everything that a program says on standard error. All text is escaped on its way out.
#ifndef PFZ_CLI_MESSAGE_H
#define PFZ_CLI_MESSAGE_H

#include <pfz/profile.h>

#include "base/error.h"

enum cli_status {
	CLI_DONE,
	CLI_FAILED,
	CLI_WRONG_USAGE,
	CLI_OVER_LIMIT,
};

// `name` starts each message. cli_main() sets it.
void cli_set_name(const char *name);
// Turns off cli_say() and the progress bar. Warnings and errors still show.
void cli_set_quiet(bool quiet);

// Prints "NAME: error: ..." and the hint, and returns the exit status that goes with them.
enum cli_status cli_report(const struct pfz_error *err);
// Prints "NAME: warning: ...".
PFZ_PRINTF(1, 2) void cli_warn(const char *fmt, ...);
// cli_warn() for each warning of `profile`.
void cli_warn_all(const struct pfz_profile *profile);
// Prints the text as it is, and a line break unless it ends in one.
PFZ_PRINTF(1, 2) void cli_say(const char *fmt, ...);
// The same for whole lines that are fit for a terminal already. It allocates nothing, so it cannot
// fail a run whose files are written.
void cli_say_prepared(char *lines);

// Draws a bar once work has lasted a moment, if standard error is a terminal. It fits the
// `progress` of pfz_read_options, with a label as the context. Any message wipes the bar.
void cli_progress(void *label, uint64_t done, uint64_t total);
void cli_progress_end(void);

#endif
