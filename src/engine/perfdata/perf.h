// The perf.data reader.
#ifndef PFZ_ENGINE_PERFDATA_PERF_H
#define PFZ_ENGINE_PERFDATA_PERF_H

#include <pfz/input.h>

#include "base/source.h"
#include "profile/profile.h"

bool pfz_perf_sniff(struct cursor head);
// `source` may also be the folder that `perf record --threads` writes.
bool pfz_perf_read(struct pfz_source *source, const struct pfz_read_options *options,
		   struct pfz_profile *into, struct pfz_error *err);

#endif
