#include "record/deadlocks.h"

#define SECOND_LOOK (200 * PFZ_MS) // after which a circle of waits that still stands is a deadlock

// The thread that `thread` has waited for, with no time limit, since before the last look.
static struct pfz_watched *lasting_blocker(const struct pfz_threads *threads,
					   const struct pfz_watched *thread)
{
	const struct pfz_wait *wait = &thread->wait;
	return wait->ongoing && !thread->ended_at && wait->blocker &&
			       wait->seen_at > wait->blocker_since + SECOND_LOOK
		       ? pfz_threads_find(threads, wait->blocker)
		       : NULL;
}

// Follows the blockers from `start`. With more steps than there are waiters, it is going in a
// circle.
static enum pfz_activity role_in_deadlock(const struct pfz_threads *threads,
					  const struct pfz_watched *start, size_t waiter_count)
{
	const struct pfz_watched *thread = start;
	for (size_t step = 0; step <= waiter_count; step++) {
		thread = lasting_blocker(threads, thread);
		if (!thread)
			return PFZ_ACTIVITY_RUNNING;
		if (thread == start)
			return PFZ_ACTIVITY_DEADLOCKED;
		if (thread->wait.ongoing && thread->wait.deadlock == PFZ_ACTIVITY_BEHIND_DEADLOCK)
			break;
	}
	return PFZ_ACTIVITY_BEHIND_DEADLOCK;
}

bool pfz_deadlocks_find(const struct pfz_threads *threads, struct pfz_watched *const *waiters,
			size_t count)
{
	bool found = false;
	for (size_t i = 0; i < count; i++) {
		struct pfz_watched *thread = waiters[i];
		if (thread->wait.deadlock)
			continue;
		thread->wait.deadlock = role_in_deadlock(threads, thread, count);
		found |= thread->wait.deadlock == PFZ_ACTIVITY_DEADLOCKED;
	}
	return found;
}

// A thread that has run on was in no deadlock: some programs release a mutex from another thread.
void pfz_deadlocks_close(struct pfz_threads *threads, const struct pfz_watched *thread)
{
	const struct pfz_wait *wait = &thread->wait;
	uint64_t end = thread->ended_at ? thread->ended_at : pfz_now();
	if (wait->deadlock && wait->stack && (wait->ongoing || end < wait->seen_at + SECOND_LOOK))
		pfz_thread_write(threads, thread, wait->stack,
				 (struct pfz_credit){ .event = PFZ_ID_DEADLOCK,
						      .weight = 1,
						      .activity = wait->deadlock });
}
