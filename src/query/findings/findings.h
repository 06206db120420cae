// Findings: what is wrong with a program, in words, with the most important first.
//
// One analysis feeds the summary, --findings and the HTML report. It has three steps.
// 1. analysis.c reads the profile once. It judges each wait (profile/waits.h), and reduces each
//    stack to its *steps*: the functions that a reader could act on. libc, the kernel and a
//    language's runtime are not steps, so their cost belongs to the step that called them.
// 2. Each kind of finding is one file, with a row in the table of kinds.c. It adds what it
// finds,
//    and gives each finding a rank and an impact. hotspots.c serves the kinds that look for the
//    narrowest function that holds a cost.
// 3. kinds.c sorts the list by rank, and within a rank by impact.
//
// A false lead is worse than none, so a sentence states only what the samples show.
#ifndef PFZ_QUERY_FINDINGS_FINDINGS_H
#define PFZ_QUERY_FINDINGS_FINDINGS_H

#include "base/buf.h"
#include "query/tally.h"

#define PFZ_MOST_NAMED 6

enum pfz_rank {
	PFZ_RANK_CERTAIN, // a fault whatever its cost, such as a deadlock
	PFZ_RANK_BLIND,	  // the reason why the recording cannot answer
	PFZ_RANK_COST,	  // where time or memory goes
	PFZ_RANK_REMARK,  // what would make the next recording better
};

struct pfz_finding {
	const char *kind; // a stable word, such as "cpu"
	enum pfz_rank rank;
	// From 0 to 100. For a cost, it is the share of the time in which threads ran or were held
	// up. That time counts as at least one thread's, so all is small in a program that is idle.
	double impact;
	struct pfz_buf text; // whole sentences, as visible text

	// The evidence is the view called `view`, of the stacks of `event` that hold one of the
	// first `subjects` functions. The text names the other functions too.
	uint32_t event;	  // or PFZ_NONE
	const char *view; // or NULL
	const char *functions[PFZ_MOST_NAMED];
	size_t function_count, subjects;
	const char *filter;	// an option that the view needs, such as "--no-waits"; or NULL
	uint64_t weight, whole; // of that event: the finding's, and what its share is of
	uint64_t base_weight, base_whole; // the same on the older side of a comparison

	bool explains; // it gives the reason for any other finding about one of its functions

	const char *key;   // the advice's, for a finding on quality
	char command[160]; // what to run next, where that is not a view
};

typedef VEC(struct pfz_finding) pfz_findings;

#define AUTO_FINDINGS AUTO(pfz_findings_fini)

struct pfz_findings_request {
	const struct pfz_side *sides;
	size_t side_count;	 // with two sides, the findings are what changed
	bool one_event;		 // look only at the event that is shown
	bool relative, absolute; // as in struct pfz_view_options
};

// The names in the findings live as long as the profiles of the sides.
pfz_findings pfz_find(const struct pfz_findings_request *request);
void pfz_findings_fini(pfz_findings *findings);

#endif
