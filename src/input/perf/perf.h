// The perf.data reader.
#ifndef PFZ_INPUT_PERF_PERF_H
#define PFZ_INPUT_PERF_PERF_H

#include "input/reader.h"

bool pfz_perf_sniff(struct cursor head);
// `source` may also be the folder that `perf record --threads` writes.
bool pfz_perf_read(struct pfz_source *source, const struct pfz_read_options *options,
		   struct pfz_profile *into, struct pfz_error *err);

#endif
