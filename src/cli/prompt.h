// Asking for a secret on the controlling terminal, whatever standard input and output are.
#ifndef PFZ_CLI_PROMPT_H
#define PFZ_CLI_PROMPT_H

#include "base/error.h"

// Reads one line with echo off. The terminal is put back as it was, also when a signal comes.
bool cli_prompt_secret(const char *prompt, char *answer, size_t size, struct pfz_error *err);

#endif
