// Folding rare calls into their callers, and taking rare locations away.
#include "profile/locations.h"
#include "profile/removal.h"
#include "rules/reshape.h"

// Each group climbs the tree for itself, so many groups on very deep stacks could take hours.
#define MAX_STEPS (1U << 30)
#define WHOLE 1000 // a share is given in thousandths

struct member {
	uint64_t group;
	uint32_t stack;
};

struct tally {
	uint64_t size; // in and below a node; exact only while it is too small
	size_t group;  // the group being counted, known by the position after its last member
};

struct pruning {
	struct pfz_profile *profile;
	struct tally *tallies;
	const struct pfz_reshape *plan;
	uint64_t min_samples, steps, removed;
	uint32_t *twins; // while calls are counted in a profile with locations: see
			 // pfz_locations_twins()
	uint32_t *tail;	 // room for the frames of one stack
	// For the current group, whose sizes are samples or else weights:
	bool by_share;
	uint64_t min_size;
};

// Deals with a stack, once its group has been counted.
typedef void stack_pruner(struct pruning *pruning, struct pfz_stack *stack);

static void pruning_fini(struct pruning *pruning)
{
	free(pruning->twins);
	free(pruning->tail);
}

static struct tally *tally_of(const struct pruning *pruning, uint32_t node)
{
	return &pruning->tallies[pruning->twins ? pruning->twins[node] : node];
}

static int compare_members(const void *left, const void *right)
{
	return PFZ_COMPARE(((const struct member *)left)->group,
			   ((const struct member *)right)->group);
}

static void set_threshold(struct pruning *pruning, const struct pfz_event *event)
{
	uint64_t parts = PFZ_MIN(pruning->min_samples, WHOLE);
	uint64_t share =
		event->weight / WHOLE * parts + (event->weight % WHOLE * parts + WHOLE - 1) / WHOLE;
	pruning->by_share = share && pruning->plan->goes_by_share &&
			    pruning->plan->goes_by_share(pruning->profile, event);
	pruning->min_size = pruning->by_share ? share : pruning->min_samples;
}

static void tally_stack(struct pruning *pruning, const struct pfz_stack *stack, size_t group)
{
	const struct pfz_node *nodes = pruning->profile->tree.nodes.at;
	for (uint32_t node = stack->node; node != PFZ_ROOT; node = nodes[node].parent) {
		struct tally *tally = tally_of(pruning, node);
		if (tally->group != group)
			*tally = (struct tally){ .group = group };
		if (tally->size >= pruning->min_size)
			return; // its callers have enough already too
		tally->size += pruning->by_share ? stack->weight : stack->samples;
		pruning->steps++;
	}
}

static void fold_stack(struct pruning *pruning, struct pfz_stack *stack)
{
	struct pfz_profile *profile = pruning->profile;
	uint32_t node = stack->node;
	if (pruning->plan->spares && pruning->plan->spares(profile, stack))
		return;
	while (node != PFZ_ROOT && tally_of(pruning, node)->size < pruning->min_size) {
		const struct pfz_node *at = &profile->tree.nodes.at[node];
		if (at->depth == 1 && profile->frames.at[at->key].origin == PFZ_ORIGIN_MARKER)
			break;
		node = at->parent;
	}
	if (node == stack->node)
		return;
	pruning->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_RARE_STACKS);
	stack->node =
		node != PFZ_ROOT
			? node
			: pfz_profile_node(profile, PFZ_ROOT,
					   pfz_profile_marker(profile, pruning->plan->emptied));
}

// The stack keeps its functions, but from its first rare node on they have no locations.
static void drop_rare_locations(struct pruning *pruning, struct pfz_stack *stack)
{
	struct pfz_profile *profile = pruning->profile;
	uint32_t node = stack->node;
	size_t count = 0;
	for (; node != PFZ_ROOT && tally_of(pruning, node)->size < pruning->min_size;
	     node = profile->tree.nodes.at[node].parent)
		pruning->tail[count++] = profile->tree.nodes.at[node].key;
	pruning->steps += count;
	while (count--)
		node = pfz_profile_node(profile, node,
					pfz_frame_at(profile, pruning->tail[count],
						     (struct pfz_source_location){ 0 }, 0));
	pruning->removed |= node != stack->node ? PFZ_REMOVAL_BIT(PFZ_REMOVED_LOCATIONS) : 0;
	stack->node = node;
}

// Leaves equal stacks unmerged, so the profile is fit only to be copied.
static bool prune_rare(struct pruning *pruning, stack_pruner *prune, struct pfz_error *err)
{
	struct pfz_profile *profile = pruning->profile;
	struct pfz_stack *stacks = profile->stacks.at;
	size_t count = profile->stacks.len;
	AUTO_FREE struct member *members = pfz_array(count, sizeof(*members));
	AUTO_FREE struct tally *tallies = pfz_array(profile->tree.nodes.len, sizeof(*tallies));
	pruning->tallies = tallies;
	for (uint32_t i = 0; i < count; i++)
		members[i] = (struct member){
			pfz_pair(stacks[i].event, profile->threads.at[stacks[i].thread].program), i
		};
	pfz_sort(members, count, sizeof(*members), compare_members);
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && members[end].group == members[start].group)
			end++;
		set_threshold(pruning, &profile->events.at[stacks[members[start].stack].event]);
		for (size_t i = start; i < end && pruning->steps <= MAX_STEPS; i++)
			tally_stack(pruning, &stacks[members[i].stack], end);
		if (pruning->steps > MAX_STEPS)
			return pfz_fail(err, PFZ_LIMIT,
					"finding rare stacks is past the limit of %u steps",
					MAX_STEPS);
		for (size_t i = start; i < end; i++)
			prune(pruning, &stacks[members[i].stack]);
	}
	return pfz_profile_check(profile, err);
}

static bool prune_all(struct pruning *pruning, struct pfz_error *err)
{
	if (!pfz_profile_has_locations(pruning->profile))
		return prune_rare(pruning, fold_stack, err);
	pruning->twins = pfz_locations_twins(pruning->profile);
	pruning->tail = pfz_array(PFZ_MAX_DEPTH + 1, sizeof(*pruning->tail));
	bool ok = prune_rare(pruning, fold_stack, err);
	free(TAKE(pruning->twins));
	return ok && prune_rare(pruning, drop_rare_locations, err);
}

bool pfz_reshape_prune(struct pfz_reshape *plan, struct pfz_profile **profile, uint64_t min_samples,
		       struct pfz_error *err)
{
	AUTO(pruning_fini)
	struct pruning pruning = { .profile = *profile, .plan = plan, .min_samples = min_samples };
	if (min_samples > 1 && !prune_all(&pruning, err))
		return false;
	plan->removed |= pruning.removed;
	if (!(plan->removed & ~PFZ_REMOVAL_BIT(PFZ_REMOVED_HIDDEN_FRAMES)))
		return true;
	struct pfz_profile *copy = pfz_rules_apply(&(struct pfz_rules){ 0 }, *profile, NULL, err);
	if (!copy)
		return false;
	pfz_profile_free(*profile);
	*profile = copy;
	return true;
}
