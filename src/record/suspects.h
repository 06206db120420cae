// Inferring who holds a lock that records no owner.
//
// Being busy while others wait is no evidence. A thread is named only if one of these singles it
// out:
//
// - Its state gives it away. Nearly whenever the lock has waiters, this thread is running or is in
//   some particular wait, and seldom otherwise.
// - The lock's users take turns. Of the threads that are seen to wait for it, one is nearly always
//   not waiting, and it is not always the same one.
// - It alone can have released the lock. Waiters were woken many times, no user was free to do
// that,
//   and no other thread had run each time.
#ifndef PFZ_RECORD_SUSPECTS_H
#define PFZ_RECORD_SUSPECTS_H

#include "record/threads.h"

#define PFZ_MAX_STUDIED 8 // locks

// Starts zeroed.
struct pfz_suspects {
	struct pfz_study *studies[PFZ_MAX_STUDIED];
};

// Takes in a round in which `waiters` wait for one lock. Returns its likely holder, or NULL.
const struct pfz_watched *pfz_suspects_weigh(struct pfz_suspects *suspects,
					     const struct pfz_threads *threads,
					     struct pfz_watched *const *waiters, size_t count);
// Takes in the same round for each lock that had no waiters in it.
void pfz_suspects_end_round(struct pfz_suspects *suspects, const struct pfz_threads *threads);

#endif
