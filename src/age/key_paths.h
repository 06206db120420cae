// Where a user's secret keys are kept. pfz_identity_default_path() is public.
#ifndef PFZ_AGE_KEY_PATHS_H
#define PFZ_AGE_KEY_PATHS_H

#include <pfz/keys.h>

// ~/.ssh/id_ed25519, for free(); or NULL with `err` set.
char *pfz_identity_ssh_path(struct pfz_error *err);

#endif
