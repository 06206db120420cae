// A profile's stacks, as names and numbers, for programs that link the library.
#include "profile/profile.h"

bool pfz_profile_walk(const struct pfz_profile *profile, pfz_stack_fn *visit, void *context,
		      struct pfz_error *err)
{
	AUTO_FREE struct pfz_frame_info *infos = pfz_array(profile->frames.len, sizeof(*infos));
	AUTO_FREE const struct pfz_frame_info **path = pfz_array(PFZ_MAX_DEPTH + 1, sizeof(void *));
	for (uint32_t i = 0; i < profile->frames.len; i++)
		infos[i] = (struct pfz_frame_info){
			.name = pfz_frame_name(profile, i),
			.module = pfz_text(profile, pfz_frame_module(profile, i)->name),
			.inlined = profile->frames.at[i].flags & PFZ_FRAME_INLINE,
			.file = pfz_text(profile, profile->frames.at[i].location.file),
			.line = profile->frames.at[i].location.line,
		};
	const struct pfz_node *nodes = profile->tree.nodes.at;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		for (uint32_t node = stack->node; node != PFZ_ROOT; node = nodes[node].parent)
			path[nodes[node].depth - 1] = &infos[nodes[node].key];
		struct pfz_stack_info info = {
			.event = pfz_text(profile, profile->events.at[stack->event].name),
			.program = pfz_text(profile, profile->threads.at[stack->thread].program),
			.thread = pfz_text(profile, profile->threads.at[stack->thread].name),
			.frames = path,
			.depth = nodes[stack->node].depth,
			.samples = stack->samples,
			.weight = stack->weight,
		};
		if (!visit(context, &info, err))
			return false;
	}
	return true;
}
