#include "profile/safe.h"

void pfz_safe_profile_free(struct pfz_safe_profile *safe)
{
	if (!safe)
		return;
	free(safe->modules.at);
	free(safe->frames.at);
	free(safe->threads.at);
	free(safe->events.at);
	free(safe->nodes.at);
	free(safe->stacks.at);
	pfz_arena_fini(&safe->texts);
	free(safe);
}
