// The table of input formats.
//
// Every input comes in here. Its compression is undone, its first bytes choose a row of the table,
// and that row's reader fills a new profile. The readers live in engine, import and bundle.
#ifndef PFZ_INPUT_INPUT_H
#define PFZ_INPUT_INPUT_H

#include <pfz/input.h>

#include "base/source.h"

// As pfz_read_file(), from a source that the caller closes.
struct pfz_profile *pfz_read_source(struct pfz_source *source,
				    const struct pfz_read_options *options, struct pfz_error *err);

#endif
