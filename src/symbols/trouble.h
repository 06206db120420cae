// A file that is absent or damaged only costs names. These would cost them without good reason,
// so whoever meets one records it here, from any thread, and the reader then fails.
#ifndef PFZ_SYMBOLS_TROUBLE_H
#define PFZ_SYMBOLS_TROUBLE_H

#include <errno.h>
#include <stdatomic.h>

#include "base/error.h"

struct pfz_trouble {
	atomic_bool no_memory;
	atomic_bool shrank;
	atomic_bool no_descriptors;
};

// Passes on the result of an allocation.
static inline bool pfz_allocated(struct pfz_trouble *trouble, bool ok)
{
	if (!ok)
		trouble->no_memory = true;
	return ok;
}

// Takes the errno of a file that could not be opened.
static inline void pfz_note_open_error(struct pfz_trouble *trouble, int error)
{
	pfz_allocated(trouble, error != ENOMEM);
	if (error == EMFILE || error == ENFILE)
		trouble->no_descriptors = true;
}

static inline bool pfz_trouble_check(const struct pfz_trouble *trouble, struct pfz_error *err)
{
	if (trouble->no_memory)
		return pfz_fail_nomem(err);
	if (trouble->no_descriptors) {
		pfz_error_set(err, PFZ_IO,
			      "cannot open a binary or symbol file: too many open files");
		return pfz_hint(err, "raise the limit with ulimit -n");
	}
	if (!trouble->shrank)
		return true;
	pfz_error_set(err, PFZ_IO, "a binary or symbol file shrank while it was being read");
	return pfz_hint(err, "wait until nothing writes to it, and try again");
}

#endif
