#include "input/perf/perf.h"

bool pfz_perf_sniff(struct cursor head)
{
	const uint8_t *magic = cursor_take(&head, 8);
	return magic && (memcmp(magic, "PERFILE2", 8) == 0 || memcmp(magic, "2ELIFREP", 8) == 0);
}

bool pfz_perf_read(struct pfz_source *source PFZ_UNUSED,
		   const struct pfz_read_options *options PFZ_UNUSED,
		   struct pfz_profile *into PFZ_UNUSED, struct pfz_error *err)
{
	return pfz_fail(err, PFZ_UNSUPPORTED, "this build cannot read perf.data yet");
}
