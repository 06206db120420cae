// perf.data as a source of records: `container` opens its files, and `stream` reads each.
#ifndef PFZ_ENGINE_PERFDATA_PERFDATA_H
#define PFZ_ENGINE_PERFDATA_PERFDATA_H

#include <pfz/input.h>

#include "base/source.h"
#include "profile/profile.h"

bool pfz_perf_sniff(struct cursor head);
// `input` may also be the folder that `perf record --threads` writes.
bool pfz_perf_read(struct pfz_source *input, const struct pfz_read_options *options,
		   struct pfz_profile *into, struct pfz_error *err);

#endif
