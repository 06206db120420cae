// Faults that end the run. If a file is absent or damaged, its code merely has no names. But these
// faults would lose names that could be had, so any thread notes them here, and the reader fails.
#ifndef PFZ_SYMBOLS_TROUBLE_H
#define PFZ_SYMBOLS_TROUBLE_H

#include <errno.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/util.h"

struct pfz_trouble {
	atomic_bool too_large; // for the memory that is left
	atomic_bool shrank;
	atomic_bool no_descriptors;
};

// For after a call into a library that reports a failed allocation as just another error.
static inline void pfz_require_no_enomem(int error)
{
	if (error == ENOMEM)
		pfz_out_of_memory();
}

// Takes the errno of a file that could not be opened.
static inline void pfz_note_open_error(struct pfz_trouble *trouble, int error)
{
	pfz_require_no_enomem(error);
	if (error == EMFILE || error == ENFILE)
		trouble->no_descriptors = true;
}

static inline bool pfz_trouble_check(const struct pfz_trouble *trouble, struct pfz_error *err)
{
	if (trouble->too_large)
		return pfz_fail(err, PFZ_NOMEM,
				"out of memory for a binary or one of its compressed sections");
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
