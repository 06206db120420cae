// Telling apart the stacks that run, those that wait in the middle of some work, and idle ones.
//
// A thread is idle while it waits for work to arrive. The length of a wait does not show that: a
// request that hangs is long too. So a wait is judged by its call and by the functions above it.
// - A wait for a lock, the disk, a read or a write is never idle.
// - A wait for an event, a connection, a child, a condition or another thread is idle, unless its
//   callers show that it waits for a reply or for something that it needs.
// - A sleep is idle in a thread's outermost function, where it paces a loop. Deeper down it delays
//   some work.
// - A wait whose holder the recorder has found is a wait for a lock, whatever its call.
// - While threads wait for a lock, any sleeping thread of their program may hold it, and is not
// idle.
#ifndef PFZ_PROFILE_WAITS_H
#define PFZ_PROFILE_WAITS_H

#include "profile/roles.h"

enum pfz_state {
	PFZ_STATE_RUNNING,
	PFZ_STATE_WAITING,
	PFZ_STATE_IDLE,
};

// What a stack in PFZ_STATE_WAITING waits for.
enum pfz_cause {
	PFZ_CAUSE_CPU,
	PFZ_CAUSE_LOCK,
	PFZ_CAUSE_SOCKET,
	PFZ_CAUSE_DISK,
	PFZ_CAUSE_READ, // from a file, a pipe or a socket: the stack does not show which
	PFZ_CAUSE_WRITE,
	PFZ_CAUSE_SLEEP,
	PFZ_CAUSE_THREAD,
	PFZ_CAUSE_COMMAND,
	PFZ_CAUSE_OTHER,
	PFZ_CAUSE_COUNT,
};

struct pfz_wait {
	enum pfz_state state;
	enum pfz_cause cause;
	bool is_long;	  // a single wait of a second or more
	bool in_deadlock; // as a member or a victim
	// For a stack of a lock's holder: the holder was inferred; and that too seldom to be
	// believed.
	bool is_inferred, is_unproven;
	bool doubtful;	 // the thread may be idle after all, so the wait is no reason for alarm
	bool for_gil;	 // the lock is Python's GIL; in a stack of a holder, the one that it holds
	bool seeks_work; // its function has a name such as read_request
};

// The verdict on each stack of the roles' profile, for free().
struct pfz_wait *pfz_judge_waits(struct pfz_roles *roles);

// Whether the event's stacks are those of threads that may have had no CPU.
static inline bool pfz_event_has_waits(const struct pfz_event *event)
{
	return event->kind == PFZ_EVENT_WALL || event->kind == PFZ_EVENT_OFF_CPU ||
	       event->kind == PFZ_EVENT_THREADS ||
	       (event->kind == PFZ_EVENT_WAIT && event->unit == PFZ_UNIT_NANOSECONDS);
}

#endif
