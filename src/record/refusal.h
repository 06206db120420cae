// Why the built-in sampler may not do its work, and the one command that would let it.
#ifndef PFZ_RECORD_REFUSAL_H
#define PFZ_RECORD_REFUSAL_H

#include "record/plan.h"

struct pfz_refusal {
	const struct pfz_record_options *options;
	const struct pfz_plan *plan;
	// Each is an errno, or 0.
	int events;	// from opening perf events
	int access;	// from reading the target's memory and system calls, or from ptrace
	bool of_python; // the target is Python, whose frames need no perf events
};

void pfz_refusal_explain(const struct pfz_refusal *refusal, struct pfz_error *err);

#endif
