#include "query/select.h"

#include "profile/copy.h"
#include "query/graft.h"

#define LEFT_OUT PFZ_NONE

struct selector {
	const struct pfz_profile *from;
	const struct pfz_selection *selection;
	struct pfz_profile *to;
	struct pfz_graft graft;
	uint32_t *frames;  // by frame, then whether it is marked: its copy plus one, or LEFT_OUT
	uint32_t *threads; // the copy plus one
	uint32_t stand_in; // its frame, or LEFT_OUT
	struct pfz_map stamps; // one for each range that is marked
};

static void selector_fini(struct selector *selector)
{
	pfz_profile_free(selector->to);
	pfz_graft_fini(&selector->graft);
	free(selector->frames);
	free(selector->threads);
	pfz_map_fini(&selector->stamps);
}

// A failure becomes the fault of the new profile.
static uint32_t renamed(struct selector *selector, const char *name)
{
	const struct pfz_selection *selection = selector->selection;
	struct pfz_profile *to = selector->to;
	AUTO_BUF struct pfz_buf current = { 0 };
	for (size_t i = 0; i < selection->rename_count && to->fault.code == PFZ_OK; i++) {
		const struct pfz_rename *rename = &selection->renames[i];
		struct pfz_buf next = { 0 };
		if (pfz_regex_replace(rename->pattern, name, rename->replacement, &next,
				      &to->fault) == PFZ_MATCH_ERROR)
			pfz_error_prefix(&to->fault, "--rename to '%s'", rename->replacement);
		pfz_buf_fini(&current);
		current = next;
		name = pfz_buf_text(&current);
		if (current.len > PFZ_MAX_NAME_LENGTH)
			break;
	}
	return pfz_profile_string(to, name);
}

static uint32_t copy_frame(struct selector *selector, uint32_t id, bool marked)
{
	const struct pfz_profile *from = selector->from;
	uint32_t module = pfz_copy_module(selector->to, from, from->frames.at[id].module);
	struct pfz_frame frame = pfz_frame_copy(selector->to, from, id, module);
	uint32_t name = renamed(selector, pfz_frame_name(from, id));
	frame.alias = name == frame.name ? frame.alias : PFZ_NO_TEXT;
	frame.name = name;
	if (frame.name == PFZ_NO_TEXT && selector->selection->rename_count)
		return LEFT_OUT;
	frame.flags |= marked ? PFZ_FRAME_MATCHED : 0;
	return pfz_profile_frame(selector->to, frame) + 1;
}

static inline uint32_t call(struct selector *selector, uint32_t parent, uint32_t frame, bool marked)
{
	uint32_t *copy = &selector->frames[frame * 2 + marked];
	if (!*copy)
		*copy = copy_frame(selector, frame, marked);
	return *copy == LEFT_OUT ? parent : pfz_profile_node(selector->to, parent, *copy - 1);
}

static uint32_t call_stand_in(struct selector *selector, uint32_t parent)
{
	return selector->stand_in == LEFT_OUT
		       ? parent
		       : pfz_profile_node(selector->to, parent, selector->stand_in);
}

// Copies the stack `leaf` under `copy`, without its `skipped` outer frames.
static uint32_t copy_down(struct selector *selector, uint32_t leaf, uint32_t copy, uint32_t skipped,
			  struct pfz_match_range marked, uint32_t stamp)
{
	struct pfz_graft *graft = &selector->graft;
	for (uint32_t left = pfz_graft_climb(graft, leaf, skipped, stamp, &copy); left > 0;
	     left--) {
		uint32_t source = graft->pending[left - 1];
		const struct pfz_node *node = &selector->from->tree.nodes.at[source];
		copy = call(selector, copy, node->key,
			    node->depth > marked.start && node->depth <= marked.end);
		graft->copies[source] = (struct pfz_graft_copy){ stamp, copy };
	}
	return copy;
}

static uint32_t stamp_of(struct selector *selector, struct pfz_match_range range)
{
	uint32_t stamp = pfz_map_get(&selector->stamps, pfz_pair(range.start, range.end));
	if (stamp != PFZ_NONE)
		return stamp;
	stamp = (uint32_t)selector->stamps.len + 1;
	pfz_map_put(&selector->stamps, pfz_pair(range.start, range.end), stamp);
	return stamp;
}

static uint32_t copy_stack(struct selector *selector, uint32_t leaf, struct pfz_match_range range)
{
	const struct pfz_trie *tree = &selector->from->tree;
	switch (selector->selection->scope) {
	case PFZ_SCOPE_MARKED:
		return copy_down(selector, leaf, PFZ_ROOT, 0, range, stamp_of(selector, range));
	case PFZ_SCOPE_CALLERS:
		leaf = pfz_ancestor(tree, leaf, range.start);
		return call_stand_in(selector, copy_down(selector, leaf, PFZ_ROOT, 0, PFZ_MISS, 1));
	case PFZ_SCOPE_CALLEES:
		return copy_down(selector, leaf, call_stand_in(selector, PFZ_ROOT), range.end,
				 PFZ_MISS, range.end + 1);
	case PFZ_SCOPE_STACKS:
	case PFZ_SCOPE_MISSES:
		break;
	}
	return copy_down(selector, leaf, PFZ_ROOT, 0, PFZ_MISS, 1);
}

static bool copy_stacks(struct selector *selector, struct pfz_error *err)
{
	const struct pfz_selection *selection = selector->selection;
	const struct pfz_profile *from = selector->from;
	struct pfz_profile *to = selector->to;
	selector->frames = pfz_array(from->frames.len * 2, sizeof(*selector->frames));
	selector->threads = pfz_array(from->threads.len, sizeof(*selector->threads));
	pfz_graft_init(&selector->graft, &from->tree);
	selector->stand_in = selection->stand_in
				     ? pfz_profile_named(to, selection->stand_in, PFZ_NO_MODULE,
							 PFZ_ORIGIN_SYMBOL)
				     : LEFT_OUT;
	for (size_t i = 0; i < from->stacks.len && to->fault.code == PFZ_OK; i++) {
		struct pfz_stack stack = from->stacks.at[i];
		struct pfz_match_range range =
			selection->ranges ? selection->ranges[i]
					  : (struct pfz_match_range){ PFZ_MAX_DEPTH, 0 };
		if (pfz_range_matched(range) == (selection->scope == PFZ_SCOPE_MISSES))
			continue;
		uint32_t *thread = &selector->threads[stack.thread];
		if (!*thread)
			*thread = pfz_copy_thread(to, from, stack.thread) + 1;
		stack.thread = *thread - 1;
		uint32_t node = copy_stack(selector, stack.node, range);
		// As with --hide, a stack that has lost all its frames keeps its weight in sight.
		bool emptied =
			node == PFZ_ROOT && stack.node != PFZ_ROOT && selection->rename_count;
		stack.node = emptied ? pfz_profile_node(to, PFZ_ROOT,
							pfz_profile_marker(to, PFZ_MARK_OTHER))
				     : node;
		// If the stack joins an earlier one, the next new stack takes this slot over.
		if (selection->origins)
			selection->origins[to->stacks.len] = (uint32_t)i;
		pfz_profile_count(to, stack);
	}
	return pfz_profile_check(to, err);
}

bool pfz_selects_all(const struct pfz_selection *selection)
{
	return !selection->ranges && !selection->rename_count &&
	       selection->scope != PFZ_SCOPE_MISSES;
}

struct pfz_profile *pfz_select(const struct pfz_profile *from,
			       const struct pfz_selection *selection, struct pfz_error *err)
{
	AUTO(selector_fini) struct selector selector = { .from = from, .selection = selection };
	selector.to = pfz_profile_new_like(from, err);
	return selector.to && copy_stacks(&selector, err) ? TAKE(selector.to) : NULL;
}

struct pfz_profile *pfz_select_states(const struct pfz_profile *from, enum pfz_state first_left_out,
				      struct pfz_error *err)
{
	AUTO_ROLES struct pfz_roles roles = pfz_roles_of(from);
	AUTO_FREE struct pfz_wait *waits = pfz_judge_waits(&roles);
	AUTO_FREE struct pfz_match_range *ranges = pfz_array(from->stacks.len, sizeof(*ranges));
	for (size_t i = 0; i < from->stacks.len; i++)
		if (waits[i].state >= first_left_out)
			ranges[i] = PFZ_MISS;
	return pfz_select(from, &(struct pfz_selection){ .ranges = ranges }, err);
}
