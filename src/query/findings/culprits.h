// Naming the functions that a lock's holder or a stalled thread was in, whether it ran or waited.
#ifndef PFZ_QUERY_FINDINGS_CULPRITS_H
#define PFZ_QUERY_FINDINGS_CULPRITS_H

#include "query/findings/hotspots.h"

struct pfz_culprits {
	struct pfz_hunt running;
	bool *waiting; // by stack: it waits, and is still to be explained
	struct pfz_tally all;
};

#define AUTO_CULPRITS AUTO(pfz_culprits_fini)

struct pfz_culprit {
	const char *function; // or NULL, for all that no name explains
	const char *caller;   // of most of it, or NULL
	uint32_t step;	      // one of the function's
	uint64_t weight;
	bool awaits_partner; // another thread, or the other end of a pipe
	const char *doing;   // "computing", "asleep" and so on
};

// Starts with the stacks of `event` that count as evidence. With `for_gil` those are the stacks
// of the holders of Python's GIL, and otherwise all others.
struct pfz_culprits pfz_culprits_of(struct pfz_analysis *analysis, uint32_t event, bool for_gil);
void pfz_culprits_fini(struct pfz_culprits *culprits);
// Gives the heaviest that is left, and sets its stacks aside.
struct pfz_culprit pfz_culprits_take(struct pfz_culprits *culprits);
// Appends "in flush_log under rotate, asleep".
void pfz_put_culprit(struct pfz_finding *finding, const struct pfz_culprit *culprit);

// Adds to a finding about the waiters for locks what their holders were doing. Returns false if the
// profile does not show that.
bool pfz_put_holders(struct pfz_finding *finding, struct pfz_analysis *analysis, bool for_gil);

#endif
