#include "queried.h"

struct pfz_profile *queried_profile(void)
{
	static const char *const names[] = { "a", "b", "main" };
	struct pfz_error err;
	AUTO_PROFILE struct pfz_profile *profile = pfz_profile_new();
	pfz_profile_event(profile,
			  (struct pfz_event){ .name = pfz_profile_string(profile, "samples") });
	pfz_profile_thread(profile, (struct pfz_thread){ 0 });
	for (uint32_t node = 0; node < profile->tree.nodes.len; node++) {
		pfz_profile_count(profile, (struct pfz_stack){ .node = node, .samples = 1 });
		for (size_t i = 0; i < PFZ_COUNT(names) && profile->tree.nodes.at[node].depth < 4;
		     i++)
			pfz_profile_node(profile, node,
					 pfz_profile_named(profile, names[i], PFZ_NO_MODULE,
							   PFZ_ORIGIN_SYMBOL));
	}
	return pfz_profile_check(profile, &err) ? TAKE(profile) : NULL;
}
