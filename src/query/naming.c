#include "query/naming.h"

bool pfz_name_from_debug_files(struct pfz_profile **profile PFZ_UNUSED,
			       const char *const *debug_dirs, struct pfz_error *err)
{
	return !debug_dirs || !*debug_dirs ||
	       pfz_fail(err, PFZ_UNSUPPORTED, "this build cannot read debug files yet");
}
