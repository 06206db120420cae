#include "query/members.h"

#include "profile/copy.h"
#include "query/walk.h"

struct filler {
	const struct pfz_profile *profile;
	bool by_samples;
	struct node_sums {
		uint64_t total;
		uint32_t host;	// the frame that it is inlined into, or PFZ_NONE
		bool outermost; // of the frames with its name
	} * nodes;
	struct sums {
		uint64_t weights[PFZ_PART_KINDS];
		uint32_t copy; // plus one
	} * frames;
};

static void filler_fini(struct filler *filler)
{
	free(filler->nodes);
	free(filler->frames);
}

bool pfz_mark_kernel_stacks(struct pfz_profile *profile, struct pfz_error *err)
{
	for (size_t i = 0; i < profile->stacks.len; i++) {
		struct pfz_stack *stack = &profile->stacks.at[i];
		if (!pfz_stack_in_kernel(profile, stack))
			continue;
		struct pfz_thread twin = profile->threads.at[stack->thread];
		twin.flags |= PFZ_THREAD_IN_KERNEL;
		stack->thread = pfz_profile_thread(profile, twin);
	}
	return pfz_profile_check(profile, err);
}

static void describe_nodes(struct filler *filler)
{
	const struct pfz_profile *profile = filler->profile;
	const struct pfz_node *nodes = profile->tree.nodes.at;
	AUTO_FREE uint32_t *open = pfz_array(profile->strings.items.len, sizeof(*open));
	AUTO_WALK struct pfz_walk walk = pfz_walk_of(&profile->tree, NULL, NULL);
	while (pfz_walk_next(&walk)) {
		const struct pfz_node *node = &nodes[walk.node];
		const struct pfz_frame *frame = &profile->frames.at[node->key];
		if (walk.leaving) {
			open[frame->name]--;
			continue;
		}
		uint32_t host = PFZ_NONE;
		if ((frame->flags & PFZ_FRAME_INLINE) && node->parent != PFZ_ROOT) {
			host = filler->nodes[node->parent].host;
			host = host == PFZ_NONE ? nodes[node->parent].key : host;
		}
		filler->nodes[walk.node] = (struct node_sums){ 0, host, open[frame->name]++ == 0 };
	}
}

// Sums the stacks of the event and side of the kernel that `part` gives. False if there are none.
static bool sum_frames(struct filler *filler, struct pfz_part part)
{
	const struct pfz_profile *profile = filler->profile;
	const struct pfz_node *nodes = profile->tree.nodes.at;
	bool any = false;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		if (stack->event != part.event || stack->node == PFZ_ROOT ||
		    pfz_marked_in_kernel(profile, stack) != part.in_kernel)
			continue;
		uint64_t weight = filler->by_samples ? stack->samples : stack->weight;
		struct node_sums *leaf = &filler->nodes[stack->node];
		leaf->total += weight;
		filler->frames[nodes[stack->node].key].weights[PFZ_PART_SELF] += weight;
		if (leaf->host != PFZ_NONE)
			filler->frames[leaf->host].weights[PFZ_PART_INLINED] += weight;
		any = true;
	}
	for (size_t i = profile->tree.nodes.len - 1; any && i > 0; i--) {
		struct node_sums *node = &filler->nodes[i];
		if (node->outermost)
			filler->frames[nodes[i].key].weights[PFZ_PART_TOTAL] += node->total;
		filler->nodes[nodes[i].parent].total += node->total;
		node->total = 0;
	}
	return any;
}

static void take_parts(struct filler *filler, struct pfz_member *member, struct pfz_profile *names,
		       struct pfz_part part)
{
	for (uint32_t frame = 0; frame < filler->profile->frames.len; frame++) {
		struct sums *sums = &filler->frames[frame];
		for (part.kind = 0; part.kind < PFZ_PART_KINDS; part.kind++) {
			if (!sums->weights[part.kind])
				continue;
			if (!sums->copy)
				sums->copy = pfz_copy_frame(names, filler->profile, frame) + 1;
			part.frame = sums->copy - 1;
			part.weight = (float)sums->weights[part.kind];
			sums->weights[part.kind] = 0;
			VEC_PUSH(&member->parts, part);
		}
	}
}

bool pfz_member_fill(struct pfz_member *member, struct pfz_profile *names,
		     const struct pfz_profile *profile, bool by_samples, struct pfz_error *err)
{
	AUTO(filler_fini) struct filler filler = { profile, by_samples };
	filler.nodes = pfz_array(profile->tree.nodes.len, sizeof(*filler.nodes));
	filler.frames = pfz_array(profile->frames.len, sizeof(*filler.frames));
	describe_nodes(&filler);
	for (size_t i = 0; i < 2 * profile->events.len; i++) {
		struct pfz_part part = { .event = (uint16_t)(i / 2), .in_kernel = i % 2 };
		if (sum_frames(&filler, part))
			take_parts(&filler, member, names, part);
	}
	return pfz_profile_check(names, err);
}
