// What every kind of finding starts from. findings.h has the overview.
#ifndef PFZ_QUERY_FINDINGS_ANALYSIS_H
#define PFZ_QUERY_FINDINGS_ANALYSIS_H

#include "profile/waits.h"
#include "query/findings/findings.h"

// Work that a program may ask for from many functions.
enum pfz_chore {
	PFZ_CHORE_NONE,
	PFZ_CHORE_ALLOCATION,
	PFZ_CHORE_COPYING,
	PFZ_CHORE_EXCEPTIONS,
	PFZ_CHORE_KERNEL,
	PFZ_CHORE_COUNT,
};

// What the analysis knows of the stack that ends at one node of the call tree. The first three
// members are nodes of that stack, or PFZ_ROOT if there is no such node.
struct pfz_outline {
	uint32_t step; // the innermost step
	uint32_t door; // the named call through which that step entered libc or a runtime
	uint32_t chore_start;
	uint8_t chore;	// of enum pfz_chore
	bool obscured;	// code without a name lies below the step
	bool outermost; // the node is a step, and no step above it is the same function
};

// One side, as the kinds read it. A function is known by the string id of its name.
struct pfz_reading {
	const struct pfz_side *side;
	const struct pfz_profile *profile;
	struct pfz_roles roles;
	struct pfz_wait *waits;	      // by stack
	struct pfz_outline *outlines; // by node
};

// How the threads spent their time, in the weight of one event that has waits.
struct pfz_activity_sums {
	uint64_t running, queued, held_up, all; // doubtful waits are not in `held_up`
	uint64_t one_thread;			// the length of the recording, or 0
};

struct pfz_analysis {
	const struct pfz_findings_request *request;
	struct pfz_reading sides[PFZ_SIDES];
	uint32_t wall; // the event that sees both running and waiting threads, or PFZ_NONE
	struct pfz_activity_sums activity; // by that event
	pfz_findings findings;
	bool found_only_idleness;
};

// Each kind of finding has one of these, which adds to `analysis->findings`.
typedef void pfz_finder(struct pfz_analysis *analysis);

pfz_finder pfz_find_waits, pfz_find_cpu, pfz_find_allocations, pfz_find_quality, pfz_find_changes;
pfz_finder pfz_find_deadlocks, pfz_find_stalls, pfz_find_spawns, pfz_find_memory;

void pfz_reading_init(struct pfz_reading *reading, const struct pfz_side *side);
void pfz_reading_fini(struct pfz_reading *reading);
struct pfz_activity_sums pfz_sum_activity(const struct pfz_reading *reading, uint32_t event);
// Whether the request lets the findings use this event of the newer side.
bool pfz_event_is_wanted(const struct pfz_analysis *analysis, uint32_t event);
// The best wanted event of this kind, or PFZ_NONE.
uint32_t pfz_event_of_kind(const struct pfz_analysis *analysis, enum pfz_event_kind kind);

// The new finding stays where it is until the next is added.
struct pfz_finding *pfz_finding_add(struct pfz_analysis *analysis, const char *kind,
				    enum pfz_rank rank, uint32_t event);
// Appends the function's name to the text, and lists it among the finding's functions.
void pfz_finding_name(struct pfz_finding *finding, const char *function);
// Appends "82%" to the text.
void pfz_finding_percent(struct pfz_finding *finding, uint64_t part, uint64_t whole);

// Weights by name, for finding the heaviest few. Zeroed, it is empty.
struct pfz_shares {
	VEC(struct pfz_share {
		const char *name; // a string of the profile
		uint64_t weight;
	})
	list;
	struct pfz_map positions;
	uint64_t sum;
};

#define AUTO_SHARES AUTO(pfz_shares_fini)

void pfz_shares_fini(struct pfz_shares *shares);
void pfz_shares_add(struct pfz_shares *shares, const char *name, uint64_t weight);
// Puts the heaviest first, and returns it if it has at least `least`. Add nothing afterwards.
const struct pfz_share *pfz_shares_top(struct pfz_shares *shares, uint64_t least);
// Appends "a (40%), b (30%) and c (5%)" for the heaviest names, as shares of `whole`.
void pfz_finding_list(struct pfz_finding *finding, struct pfz_shares *shares, uint64_t whole);

static inline uint32_t pfz_frame_at_node(const struct pfz_reading *reading, uint32_t node)
{
	return reading->profile->tree.nodes.at[node].key;
}

static inline uint32_t pfz_function_at(const struct pfz_reading *reading, uint32_t node)
{
	return reading->profile->frames.at[pfz_frame_at_node(reading, node)].name;
}

static inline const char *pfz_name_at(const struct pfz_reading *reading, uint32_t node)
{
	return pfz_text(reading->profile, pfz_function_at(reading, node));
}

// The step that called `step`, or PFZ_ROOT.
static inline uint32_t pfz_step_above(const struct pfz_reading *reading, uint32_t step)
{
	return reading->outlines[reading->profile->tree.nodes.at[step].parent].step;
}

static inline enum pfz_role pfz_role_at(struct pfz_reading *reading, uint32_t node)
{
	return pfz_frame_role(&reading->roles, pfz_frame_at_node(reading, node));
}

static inline bool pfz_is_glue(struct pfz_reading *reading, uint32_t node)
{
	return pfz_frame_has(&reading->roles, pfz_frame_at_node(reading, node), PFZ_TRAIT_GLUE);
}

static inline struct pfz_tally pfz_stack_tally(const struct pfz_reading *reading, size_t stack)
{
	return pfz_tally_of(&reading->profile->stacks.at[stack], reading->side->by_samples);
}

// The step to name for a wait: the innermost of the program's own that is more than a wrapper. In
// a program without names, it is the door of a library. It may be PFZ_ROOT.
uint32_t pfz_waiter_of(struct pfz_reading *reading, size_t stack);
// The nearest step above `step` that says more than "main" or "run" does; or PFZ_ROOT.
uint32_t pfz_telling_caller(struct pfz_reading *reading, uint32_t step);

#endif
