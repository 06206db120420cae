// Finding the narrowest function that holds a cost.
//
// A search takes one function at a time, and then sets its stacks aside, so that no two findings
// are about the same cost.
#ifndef PFZ_QUERY_FINDINGS_HOTSPOTS_H
#define PFZ_QUERY_FINDINGS_HOTSPOTS_H

#include "query/findings/analysis.h"

// The cost of one function, over the stacks that a search has left.
struct pfz_cost {
	struct pfz_tally total;
	uint64_t own;		 // where it is the innermost step
	uint64_t visible;	 // the part of `own` with no unnamed code below the step
	uint64_t largest_callee; // among the steps that it calls
	double nearness; // its total, in which a cost counts for less with each step between
	uint32_t node;	 // one of its steps
};

struct pfz_hunt {
	struct pfz_reading *reading;
	uint32_t event;
	bool *left;		// by stack: whether it is still to be explained
	struct pfz_tally all;	// of the stacks at the start
	struct pfz_tally rest;	// of those that were left at the last pfz_hunt_weigh()
	uint64_t whole;		// what the shares in a finding are of
	struct pfz_cost *costs; // by function
};

#define AUTO_HUNT AUTO(pfz_hunt_fini)

// Starts with the stacks of `event` whose state has its bit in `states`. Stacks that only wait for
// a CPU count as running.
struct pfz_hunt pfz_hunt_start(const struct pfz_analysis *analysis, struct pfz_reading *reading,
			       uint32_t event, unsigned states);
void pfz_hunt_fini(struct pfz_hunt *hunt);
// Works out `costs` and `rest` from the stacks that are left.
void pfz_hunt_weigh(struct pfz_hunt *hunt);
// How well the function explains its cost: 0 if one of its callees, or none, should be named.
double pfz_hunt_score(const struct pfz_hunt *hunt, uint32_t function);
// The function to name next, or PFZ_NONE if none has a cost that is large and certain enough.
uint32_t pfz_hunt_best(const struct pfz_hunt *hunt);

// What the stacks of one function have in common.
struct pfz_hotspot {
	uint32_t function;
	uint64_t weight;      // of the stacks that were left
	uint64_t full_weight; // of all its stacks
	bool is_glue;	      // then only its own cost counts
	const char *library;  // of a function that is a library's door, or NULL
	struct pfz_shares callers, inside, programs;
	uint64_t chores[PFZ_CHORE_COUNT];
};

#define AUTO_HOTSPOT AUTO(pfz_hotspot_fini)

// Sets the function's stacks aside. Inside a library, the result is about the library's door.
struct pfz_hotspot pfz_hunt_take(struct pfz_hunt *hunt, uint32_t function);
void pfz_hotspot_fini(struct pfz_hotspot *spot);
// These three append to the finding: "deflate (libz.so.1)", ", under send_page", and " 60% of that
// is in memcpy." The last two may have nothing to say.
void pfz_put_hotspot(struct pfz_finding *finding, const struct pfz_hunt *hunt,
		     const struct pfz_hotspot *spot);
void pfz_put_callers(struct pfz_finding *finding, const struct pfz_hunt *hunt,
		     struct pfz_hotspot *spot);
void pfz_put_inside(struct pfz_finding *finding, struct pfz_hotspot *spot);

#endif
