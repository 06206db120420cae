// Which places may leave.
#ifndef PFZ_REDACT_LOCATIONS_H
#define PFZ_REDACT_LOCATIONS_H

#include "redact/modules.h"

// Gives `frame`, the draft's function for `raw`, as much of the place of `raw` as may leave.
// `home` is the plan of its module, which must have been copied.
void pfz_redact_location(struct pfz_redactor *work, const struct pfz_module_plan *home,
			 const struct pfz_frame *raw, bool is_renamed, struct pfz_frame *frame);

#endif
