// A bundle as one input format among others.
#ifndef PFZ_BUNDLE_READ_H
#define PFZ_BUNDLE_READ_H

#include <pfz/bundle.h>

#include "base/source.h"
#include "profile/profile.h"

// Whether an input that starts with `head` is a bundle: compressed or with that undone, encrypted,
// or armored inside a message.
bool pfz_bundle_sniff(struct cursor head);

// Adds all of `source`, in any of those forms, to `into`, which is new. `identities` may be NULL.
bool pfz_bundle_read_source(struct pfz_source *source, struct pfz_identities *identities,
			    struct pfz_profile *into, struct pfz_error *err);

#endif
