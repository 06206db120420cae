#include "rules/reshape.h"

#include "profile/locations.h"
#include "profile/removal.h"

#define LONGEST_CYCLE 32 // calls in one turn of a recursion that is collapsed

enum state {
	UNREACHED,
	OPEN,
	FOLDED,
	DROPPED
};

void pfz_reshape_init(struct pfz_reshape *plan, const struct pfz_profile *from)
{
	*plan = (struct pfz_reshape){
		.from = from,
		.frames = pfz_array(from->frames.len, sizeof(*plan->frames)),
		.threads = pfz_array(from->threads.len, sizeof(*plan->threads)),
		.events = pfz_array(from->events.len, sizeof(*plan->events)),
		.states = pfz_array(from->tree.nodes.len, sizeof(*plan->states)),
	};
	for (uint32_t i = 0; i < from->events.len; i++)
		plan->events[i] = i;
}

void pfz_reshape_fini(struct pfz_reshape *plan)
{
	free(plan->frames);
	free(plan->threads);
	free(plan->events);
	free(plan->states);
}

void pfz_reshape_reach(struct pfz_reshape *plan)
{
	const struct pfz_profile *from = plan->from;
	for (size_t i = 0; i < from->stacks.len; i++)
		if (!plan->threads[from->stacks.at[i].thread].instead)
			plan->states[from->stacks.at[i].node] = OPEN;
	for (size_t i = from->tree.nodes.len - 1; i > PFZ_ROOT; i--) {
		if (plan->states[i] == UNREACHED)
			continue;
		plan->states[from->tree.nodes.at[i].parent] = OPEN;
		plan->frames[from->tree.nodes.at[i].key].used = true;
	}
}

bool pfz_reshape_obey(struct pfz_frame_plan *frame, const struct pfz_verdict *verdict)
{
	frame->frame = PFZ_NONE;
	frame->fold = pfz_verdict_says(verdict, PFZ_ACTION_FOLD);
	frame->drop = pfz_verdict_says(verdict, PFZ_ACTION_DROP);
	return !pfz_verdict_removes(verdict);
}

static uint32_t name_at(const struct pfz_profile *profile, uint32_t node)
{
	return profile->frames.at[profile->tree.nodes.at[node].key].name;
}

// If a call of `frame` from `caller` would end the second of two equal runs of calls, the node
// that ends the first; else PFZ_NONE. Collapsing only such runs keeps every function's total.
static uint32_t end_of_first_turn(const struct pfz_profile *profile, uint32_t caller,
				  uint32_t frame)
{
	const struct pfz_node *nodes = profile->tree.nodes.at;
	uint32_t name = profile->frames.at[frame].name;
	uint32_t longest = PFZ_MIN((nodes[caller].depth + 1) / 2, LONGEST_CYCLE);
	uint32_t end = caller;
	for (uint32_t turn = 1; turn <= longest; turn++, end = nodes[end].parent) {
		if (name_at(profile, end) != name)
			continue;
		uint32_t second = caller, first = nodes[end].parent;
		while (second != end && name_at(profile, second) == name_at(profile, first)) {
			second = nodes[second].parent;
			first = nodes[first].parent;
		}
		if (second == end)
			return end;
	}
	return PFZ_NONE;
}

// A collapsed recursion takes the source location of its innermost call, because the work is done
// there.
static uint32_t at_location_of(struct pfz_profile *to, uint32_t node, uint32_t frame)
{
	struct pfz_node earlier = to->tree.nodes.at[node];
	struct pfz_frame latest = to->frames.at[frame];
	if (!pfz_has_location(&latest) && !pfz_has_location(&to->frames.at[earlier.key]))
		return node;
	if (latest.module != to->frames.at[earlier.key].module)
		latest.location = (struct pfz_source_location){ 0 };
	return pfz_profile_node(
		to, earlier.parent,
		pfz_frame_at(to, earlier.key, latest.location, latest.flags & PFZ_LOCATION_FLAGS));
}

static uint32_t call(struct pfz_reshape *plan, struct pfz_profile *to, uint32_t caller,
		     const struct pfz_frame_plan *callee)
{
	if (callee->frame == PFZ_NONE) {
		plan->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_HIDDEN_FRAMES);
		return caller;
	}
	if (callee->once && caller != PFZ_ROOT && to->tree.nodes.at[caller].key == callee->frame)
		return caller;
	if (plan->collapse_recursion &&
	    pfz_trie_find(&to->tree, caller, callee->frame) == PFZ_NONE) {
		uint32_t earlier = end_of_first_turn(to, caller, callee->frame);
		if (earlier != PFZ_NONE) {
			plan->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_RECURSION);
			return at_location_of(to, earlier, callee->frame);
		}
	}
	return pfz_profile_node(to, caller, callee->frame);
}

static void rebuild_tree(struct pfz_reshape *plan, struct pfz_profile *to, uint32_t *nodes)
{
	for (size_t i = 1; i < plan->from->tree.nodes.len; i++) {
		if (plan->states[i] == UNREACHED)
			continue;
		const struct pfz_node *node = &plan->from->tree.nodes.at[i];
		const struct pfz_frame_plan *frame = &plan->frames[node->key];
		uint8_t state = frame->drop ? DROPPED : plan->states[node->parent];
		nodes[i] = nodes[node->parent];
		if (state == OPEN)
			nodes[i] = call(plan, to, nodes[i], frame);
		else if (state == FOLDED)
			plan->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_FOLDED_CALLS);
		else
			plan->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_DROPPED_STACKS);
		plan->states[i] = state == OPEN && frame->fold ? FOLDED : state;
	}
}

bool pfz_reshape_run(struct pfz_reshape *plan, struct pfz_profile *to, struct pfz_error *err)
{
	const struct pfz_profile *from = plan->from;
	AUTO_FREE uint32_t *nodes = pfz_array(from->tree.nodes.len, sizeof(*nodes));
	// The new tree is seldom larger, and making all the room at once is quicker than growing.
	VEC_RESERVE(&to->tree.nodes, from->tree.nodes.len);
	pfz_map_reserve(&to->tree.later_children, from->tree.later_children.len);
	pfz_profile_expect(to, from->stacks.len);
	if (!pfz_profile_check(to, err))
		return false;
	rebuild_tree(plan, to, nodes);
	for (size_t i = 0; i < from->stacks.len; i++) {
		struct pfz_stack stack = from->stacks.at[i];
		const char *mark = plan->threads[stack.thread].instead;
		if (!mark && plan->states[stack.node] == DROPPED)
			mark = PFZ_MARK_REDACTED;
		if (!mark && stack.node != PFZ_ROOT && nodes[stack.node] == PFZ_ROOT)
			mark = plan->emptied;
		stack.node = mark ? pfz_profile_node(to, PFZ_ROOT, pfz_profile_marker(to, mark))
				  : nodes[stack.node];
		stack.thread = plan->threads[stack.thread].thread;
		stack.event = plan->events[stack.event];
		pfz_profile_count(to, stack);
	}
	return pfz_profile_check(to, err);
}
