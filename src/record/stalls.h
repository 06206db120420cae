// Finding the stretches in which a thread stays away from its usual wait for far longer than usual.
//
// A thread's home is the wait that it is seen to enter most often, such as an event loop's
// epoll_wait(). Each absence is measured by the samples that fall into it, so time in the run queue
// and a paused machine do not count. The stacks of an absence that grows long are kept back. They
// are written only when the thread is seen at home again, for otherwise it has merely moved on to
// other work.
#ifndef PFZ_RECORD_STALLS_H
#define PFZ_RECORD_STALLS_H

#include "base/vec.h"
#include "record/snapshot.h"

#define PFZ_MAX_SITES 4
#define PFZ_STRONG_VOTES 4 // for a wait that is surely one for work, such as epoll_wait()

// What a thread was doing for a part of a stall.
struct pfz_stall_part {
	struct pfz_snapshot *stack; // or NULL
	enum pfz_activity activity;
	uint64_t weight;
	bool counts; // it stands for its whole stall in the count of them
};

// The habits of one thread. Starts zeroed.
struct pfz_rhythm {
	struct {
		uint64_t site, votes;
	} sites[PFZ_MAX_SITES]; // the first is its home
	bool last_seen_home;
	bool is_home; // it was seen there, and has not woken since

	// Of the absences that were not stalls, with recent ones weighing more:
	unsigned returns;
	double sum, sum_of_squares, cycle;

	uint64_t first_home_at, home_at;
	uint64_t stalled;  // the time of all its long absences
	bool home_is_weak; // a read or a sleep, which need not be a wait for work
	uint64_t away;	   // the length of the present absence
	uint64_t unkept;   // the part of that which no kept stack stands for
	VEC(struct pfz_stall_part) parts;
	size_t ended; // the leading parts, whose stalls are over
};

void pfz_rhythm_fini(struct pfz_rhythm *rhythm);
// The thread was seen in a wait that it had entered since the last look. `votes` says how well that
// wait would do as a home. Returns whether it is the thread's home.
bool pfz_rhythm_see_wait(struct pfz_rhythm *rhythm, uint64_t site, unsigned votes, uint64_t now);
// The thread has woken from a wait, which may have been too short to be seen.
void pfz_rhythm_wake(struct pfz_rhythm *rhythm, uint64_t now);
// The thread has spent `weight` away from home. `stack` may be NULL, and stays the caller's.
void pfz_rhythm_add(struct pfz_rhythm *rhythm, const struct pfz_snapshot *stack,
		    enum pfz_activity activity, uint64_t weight);
// Whether the present absence is long enough for its stacks to be kept.
bool pfz_rhythm_is_overdue(const struct pfz_rhythm *rhythm);
// Writes the stalls that are over, in whole periods, as samples of the thread that `credit` names.
void pfz_rhythm_write(struct pfz_rhythm *rhythm, struct pfz_credit credit, uint64_t period,
		      struct pfz_stream *stream);

#endif
