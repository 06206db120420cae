// A file that is absent or damaged only costs names. These two would cost them without good reason,
// so whoever meets one records it here, from any thread, and the reader then fails.
#ifndef PFZ_SYMBOLS_TROUBLE_H
#define PFZ_SYMBOLS_TROUBLE_H

#include <stdatomic.h>

#include "base/error.h"

struct pfz_trouble {
	atomic_bool no_memory;
	atomic_bool shrank;
};

// Passes on the result of an allocation.
static inline bool pfz_allocated(struct pfz_trouble *trouble, bool ok)
{
	if (!ok)
		trouble->no_memory = true;
	return ok;
}

static inline bool pfz_trouble_check(const struct pfz_trouble *trouble, struct pfz_error *err)
{
	if (trouble->no_memory)
		return pfz_fail_nomem(err);
	if (!trouble->shrank)
		return true;
	pfz_error_set(err, PFZ_IO, "a binary or symbol file shrank while it was being read");
	return pfz_hint(err, "wait until nothing writes to it, and try again");
}

#endif
