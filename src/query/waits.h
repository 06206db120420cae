// Telling the stacks of wall-clock time apart: running, waiting, or idle.
//
// A thread is idle while it waits for work: for an event, a child, a condition or another thread,
// or in any long wait. One that waits to take a lock is never idle, so a deadlock stays in sight.
#ifndef PFZ_QUERY_WAITS_H
#define PFZ_QUERY_WAITS_H

#include "profile/profile.h"

enum pfz_state {
	PFZ_STATE_RUNNING,
	PFZ_STATE_WAITING,
	PFZ_STATE_IDLE,
};

// The state of each stack, for free(); or NULL.
enum pfz_state *pfz_stack_states(const struct pfz_profile *profile, struct pfz_error *err);

#endif
