// Keys as the command line gives them, with prompts on the terminal. Lists end in NULL, and a NULL
// list is empty.
#ifndef PFZ_CLI_KEYS_H
#define PFZ_CLI_KEYS_H

#include <pfz/keys.h>
#include <pfz/output.h>

#include "base/util.h"

#define AUTO_RECIPIENTS AUTO(cli_recipients_drop)
#define AUTO_IDENTITIES AUTO(cli_identities_drop)

static inline void cli_recipients_drop(struct pfz_recipients **recipients)
{
	pfz_recipients_free(*recipients);
}

static inline void cli_identities_drop(struct pfz_identities **identities)
{
	pfz_identities_free(*identities);
}

// -r, -R and --passphrase, which asks twice. Prints any warnings. `*out` is NULL when none of the
// three was given. Mixing a passphrase with keys fails with PFZ_USAGE.
bool cli_recipients(const char *const *keys, const char *const *files, bool passphrase,
		    struct pfz_recipients **out, struct pfz_error *err);

// The -i files or, with none, the default key files, for pfz_read_options. Nothing is asked, and no
// default is read, until an input turns out to be encrypted. NULL with `err` set.
struct pfz_identities *cli_identities(const char *const *files, struct pfz_error *err);

// Refuses an output that would replace a key in one of the default key files, which no option
// names.
bool cli_spare_keys(const struct pfz_output *outputs, size_t count, struct pfz_error *err);

// All of --keygen, with its output. `path` is that of -o, or NULL for the default.
bool cli_keygen(const char *path, struct pfz_error *err);

#endif
