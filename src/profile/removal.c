#include "profile/removal.h"

const struct pfz_removal_text pfz_removals[PFZ_REMOVED_COUNT] = {
	[PFZ_REMOVED_PARAMETERS] = { "parameters", "parameter lists" },
	[PFZ_REMOVED_OTHER_PROGRAMS] = { "other-programs", "other programs on the machine" },
};
