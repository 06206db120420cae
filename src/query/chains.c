// Finding the functions that only pass their weight on, so that a table can do without them.
#include "profile/roles.h"
#include "query/histogram.h"

// What one label passes to the labels below it, over both sides.
struct flow {
	uint64_t total, self;
	uint32_t callee;    // the one that may have most of its weight, or PFZ_NONE
	uint64_t to_callee; // at first that callee's lead over the others
	uint32_t frame;	    // of the newer side, with this name; or PFZ_NONE
	enum pfz_role role;
	bool is_door; // the program calls it, and it is not the program's
};

static bool is_programs(const struct flow *flow)
{
	return flow->role == PFZ_ROLE_OWN || flow->role == PFZ_ROLE_LIBRARY;
}

static uint64_t both_sides(const struct pfz_calltree *tree, const struct pfz_tally *tallies)
{
	return pfz_add_saturating(tallies[PFZ_AFTER].weight,
				  tree->side_count == PFZ_SIDES ? tallies[PFZ_BEFORE].weight : 0);
}

// Boyer and Moore's majority vote finds the one callee that can have over half of the weight. A
// second pass then counts what it has.
static void find_callees(const struct pfz_calltree *tree, struct flow *flows)
{
	const struct pfz_node *nodes = tree->trie.nodes.at;
	AUTO_FREE uint64_t *totals = pfz_array(tree->trie.nodes.len, sizeof(*totals));
	for (uint32_t i = (uint32_t)tree->trie.nodes.len - 1; i > 0; i--) {
		totals[i] += both_sides(tree, pfz_calltree_self(tree, i));
		totals[nodes[i].parent] += totals[i];
		if (nodes[i].parent == PFZ_ROOT || nodes[nodes[i].parent].key == nodes[i].key)
			continue;
		struct flow *flow = &flows[nodes[nodes[i].parent].key];
		if (flow->callee == nodes[i].key) {
			flow->to_callee += totals[i];
		} else if (flow->to_callee > totals[i]) {
			flow->to_callee -= totals[i];
		} else {
			flow->to_callee = totals[i] - flow->to_callee;
			flow->callee = nodes[i].key;
		}
	}
	for (size_t label = 0; label < tree->labels.items.len; label++)
		flows[label].to_callee = 0;
	for (size_t i = 1; i < tree->trie.nodes.len; i++) {
		if (nodes[i].parent == PFZ_ROOT)
			continue;
		struct flow *caller = &flows[nodes[nodes[i].parent].key],
			    *callee = &flows[nodes[i].key];
		caller->to_callee += caller->callee == nodes[i].key ? totals[i] : 0;
		callee->is_door |=
			(is_programs(caller) || caller->role == PFZ_ROLE_UNNAMED) &&
			(callee->role == PFZ_ROLE_HELPER || callee->role == PFZ_ROLE_RUNTIME);
	}
}

static bool passes_on(const struct flow *flow)
{
	return flow->callee != PFZ_NONE && flow->self <= flow->total / 100 &&
	       flow->to_callee >= flow->total - flow->total / 50;
}

// A chain keeps the rows of its last function, of its last function in the program, and of the call
// with which the program leaves its own code. A chain ends where other callers join it.
static bool is_needless(struct pfz_roles *roles, const struct flow *flows, const struct flow *flow)
{
	if (!passes_on(flow))
		return false;
	bool is_unnamed = flow->role == PFZ_ROLE_UNNAMED;
	if (!is_programs(flow) && !flow->is_door && !is_unnamed)
		return true;
	const struct flow *next = flow;
	for (unsigned steps = 0; steps < PFZ_MAX_DEPTH && passes_on(next); steps++) {
		next = &flows[next->callee];
		if (next == flow || next->total > flow->total + flow->total / 50)
			return false;
		if (is_programs(next) || (!is_programs(flow) && next->role == PFZ_ROLE_UNNAMED))
			return true;
	}
	return flow->frame != PFZ_NONE && pfz_frame_has(roles, flow->frame, PFZ_TRAIT_GLUE);
}

size_t pfz_histogram_drop_chains(struct pfz_histogram *histogram, const struct pfz_profile *profile,
				 size_t wanted)
{
	const struct pfz_calltree *tree = &histogram->tree;
	AUTO_ROLES struct pfz_roles roles = pfz_roles_of(profile);
	AUTO_FREE struct flow *flows = pfz_array(tree->labels.items.len, sizeof(*flows));
	for (size_t label = 0; label < tree->labels.items.len; label++)
		flows[label] = (struct flow){ .callee = PFZ_NONE,
					      .frame = PFZ_NONE,
					      .role = PFZ_ROLE_OWN };
	for (size_t i = 0; i < histogram->bins.len; i++) {
		const struct pfz_bin *bin = &histogram->bins.at[i];
		flows[bin->label].total = both_sides(tree, bin->total);
		flows[bin->label].self = both_sides(tree, bin->self);
	}
	for (uint32_t frame = 0; frame < profile->frames.len; frame++) {
		const char *name = pfz_frame_name(profile, frame);
		uint32_t label = pfz_intern_find(&tree->labels, name, strlen(name));
		if (label == PFZ_NONE)
			continue;
		flows[label].frame = frame;
		flows[label].role = pfz_frame_role(&roles, frame);
	}
	find_callees(tree, flows);
	size_t kept = 0, seen = 0;
	for (; seen < histogram->bins.len && kept < wanted; seen++)
		if (!is_needless(&roles, flows, &flows[histogram->bins.at[seen].label]))
			histogram->bins.at[kept++] = histogram->bins.at[seen];
	// The bins that were not looked at stay, as a comparison judges them all.
	memmove(histogram->bins.at + kept, histogram->bins.at + seen,
		(histogram->bins.len - seen) * sizeof(*histogram->bins.at));
	histogram->bins.len -= seen - kept;
	return seen - kept;
}
