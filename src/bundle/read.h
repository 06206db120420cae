// A bundle as one input format among others.
#ifndef PFZ_BUNDLE_READ_H
#define PFZ_BUNDLE_READ_H

#include <pfz/bundle.h>

#include "base/source.h"
#include "bundle/format.h"
#include "bundle/strays.h"

// Whether an input that starts with `head` is a bundle: compressed or with that undone, encrypted,
// or armored inside a message.
bool pfz_bundle_sniff(struct cursor head);

// Adds all of `source`, in any of those forms, to `into`, which is new. `identities` may be NULL.
bool pfz_bundle_read_source(struct pfz_source *source, struct pfz_identities *identities,
			    struct pfz_profile *into, struct pfz_error *err);

// A file, as reading took it apart. Set `lenient` if need be, and leave the rest zero.
struct pfz_bundle_parts {
	bool lenient; // bytes after the compressed data are strays, and not damage
	struct pfz_bundle_file file;
	size_t keys;	     // how many public keys it was encrypted to
	struct pfz_buf data; // the innermost layer
	struct cursor members[PFZ_MEMBER_COUNT];
	struct pfz_strays strays;
};

void pfz_bundle_parts_fini(struct pfz_bundle_parts *parts);
// pfz_bundle_open(), which also fills `parts`.
struct pfz_profile *pfz_bundle_take_apart(const char *path, struct pfz_identities *identities,
					  struct pfz_bundle_parts *parts, struct pfz_error *err);

#endif
