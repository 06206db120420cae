// Turning places in binaries into frames, for every reader whose input has addresses.
#ifndef PFZ_ENGINE_RESOLVE_H
#define PFZ_ENGINE_RESOLVE_H

#include <pfz/input.h>

#include "base/source.h"
#include "profile/profile.h"

struct pfz_resolver;

struct pfz_resolver *pfz_resolver_new(const struct pfz_read_options *options,
				      struct pfz_profile *into, struct pfz_error *err);
void pfz_resolver_free(struct pfz_resolver *resolver);

// Takes the date of the file that `source` reads as the time of the profile. A binary with no
// build-id gives names only if it has not changed since then.
void pfz_resolver_date(struct pfz_resolver *resolver, const struct pfz_source *source);

// An id for the binary that was mapped from `path`. `build_id` is hexadecimal or NULL, `inode` may
// be 0, and `flags` are added to the module's. A file is used only if it has that build-id or,
// lacking one, that inode or a place under --symfs. Nothing is opened yet. Failures are the
// profile's faults.
uint32_t pfz_resolver_mapped(struct pfz_resolver *resolver, const char *path, const char *build_id,
			     uint64_t inode, uint32_t flags);

// A profile that was copied after a rebuild has too late a date to show the rebuild. Its return
// addresses can show it, because in the file that ran each of them follows a call. So note each
// return address, less one, and then judge the files, before any name is asked for. Only x86-64
// code is examined.
void pfz_resolver_note_caller(struct pfz_resolver *resolver, uint32_t file, uint64_t offset);
void pfz_resolver_judge_files(struct pfz_resolver *resolver);

// Extends the stack `parent` by the code at `offset` in that file, with its inline frames, and
// returns the new leaf. For a return address, pass the offset less one. Each place is named only
// once.
uint32_t pfz_resolver_call(struct pfz_resolver *resolver, uint32_t parent, uint32_t file,
			   uint64_t offset);

#endif
