#include "profile/safe.h"

void pfz_safe_profile_free(struct pfz_safe_profile *safe)
{
	if (!safe)
		return;
	pfz_profile_free(safe->allowed);
	free(safe);
}
