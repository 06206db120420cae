// Asking the user.
#ifndef PFZ_CLI_PROMPT_H
#define PFZ_CLI_PROMPT_H

#include "base/error.h"

// Reads one line from the controlling terminal, with echo off. The terminal is put back as it was,
// also when a signal comes.
bool cli_prompt_secret(const char *prompt, char *answer, size_t size, struct pfz_error *err);
// Asks on standard error until standard input says yes or no. Its end means no.
bool cli_prompt_yes(const char *question);

#endif
