#include "record/locks.h"

#include "record/deadlocks.h"
#include "record/drain.h"

#define WAITERS_PER_SAMPLE 8 // with more waiters, each sample stands for a longer time
#define MAX_OWED 4 // samples' worth, so that one chance sample cannot take the blame for all

struct waiters {
	VEC(struct pfz_watched *) all;
};

static int compare_waiters(const void *left, const void *right)
{
	const struct pfz_watched *a = *(struct pfz_watched *const *)left;
	const struct pfz_watched *b = *(struct pfz_watched *const *)right;
	return PFZ_COMPARE(a->wait.lock.key, b->wait.lock.key);
}

static bool may_own(struct pfz_watched *thread, const struct pfz_watched *waiter, pid_t id)
{
	return thread && !thread->ended_at &&
	       (thread->pid == waiter->pid || waiter->wait.lock.shared) &&
	       pfz_thread_inner_id(thread) == id;
}

// An id that is no thread of the right process shows that the lock was taken for what it is not.
static struct pfz_watched *find_owner(const struct pfz_threads *threads, struct pfz_watched *waiter,
				      pid_t id)
{
	if (id <= 0)
		return NULL;
	if (pfz_thread_inner_id(waiter) == waiter->tid) {
		struct pfz_watched *owner = pfz_threads_find(threads, id);
		return may_own(owner, waiter, id) ? owner : NULL;
	}
	for (size_t i = 0; i < threads->all.len; i++) // in a container
		if (may_own(threads->all.at[i], waiter, id))
			return threads->all.at[i];
	return NULL;
}

// A sample from before `since` may be of code outside the lock, and is not used.
static bool describe_holder(const struct pfz_watched *holder, uint64_t since,
			    const struct pfz_snapshot **stack, enum pfz_activity *activity)
{
	*stack = holder->wait.ongoing ? holder->wait.stack : holder->sample;
	*activity = holder->wait.ongoing ? holder->wait.activity : PFZ_ACTIVITY_RUNNING;
	if (!holder->wait.ongoing && !holder->has_events && !*stack)
		*activity = PFZ_ACTIVITY_UNSAMPLED;
	return *activity || (*stack && (*stack)->time >= PFZ_MAX(since, holder->woke_at));
}

struct blame {
	const struct pfz_watched *holder;
	enum pfz_activity link; // how sure we are of it
	uint64_t held_since;
	uint64_t interval; // since the last look
	uint64_t quantum;  // the least time that is worth a sample
};

// Time is owed apart while the holder runs, for many looks then find no sample to charge it to.
// Otherwise it would be charged to the waits of holders, which are always seen.
static void charge(struct pfz_threads *threads, struct pfz_watched *waiter,
		   const struct blame *blame)
{
	const struct pfz_watched *holder = blame->holder;
	uint64_t *owed = &waiter->lock_owed[holder->wait.ongoing],
		 period = threads->plan->wall_period;
	*owed = PFZ_MIN(*owed, MAX_OWED * blame->quantum) + blame->interval;
	const struct pfz_snapshot *stack;
	struct pfz_credit credit = { .event = PFZ_ID_LOCK_HOLDER,
				     .weight = *owed / period * period,
				     .flags = PFZ_MISC_PERIODS };
	if (*owed < blame->quantum ||
	    !describe_holder(holder, blame->held_since, &stack, &credit.activity))
		return;
	*owed -= credit.weight;
	// The reader joins the two, which must have one time in order to stay together.
	credit.time = pfz_now();
	credit.flags |= PFZ_MISC_JOINS_NEXT;
	pfz_thread_write(threads, holder, stack, credit);
	credit.flags = PFZ_MISC_PERIODS;
	credit.activity = blame->link;
	pfz_thread_write(threads, waiter, waiter->wait.stack, credit);
}

// A release wakes the oldest waiter. So the lock has not changed hands since that waiter went to
// sleep and the last of the lock's users woke, unless one has been woken and is still in the run
// queue, or has run since the rings were drained. Gives that time, or PFZ_NEVER.
static uint64_t held_since(struct pfz_threads *threads, const struct pfz_rings *rings,
			   struct pfz_watched **waiters, size_t count)
{
	struct pfz_watched *oldest = waiters[0];
	for (size_t i = 0; i < count; i++)
		oldest = waiters[i]->turn_since < oldest->turn_since ? waiters[i] : oldest;
	uint64_t since = oldest->has_events ? oldest->turn_since : oldest->wait.since;
	for (size_t i = 0; i < threads->all.len; i++) {
		const struct pfz_watched *user = threads->all.at[i];
		if (user->wait.lock.key != oldest->wait.lock.key || user->ended_at)
			continue;
		if (user->turn == PFZ_TURN_BLOCKED && !user->wait.ongoing)
			return PFZ_NEVER;
		since = PFZ_MAX(since, user->woke_at);
	}
	struct pfz_call call;
	bool is_asleep = pfz_thread_call(threads, oldest, &call) && !call.running;
	return is_asleep && !pfz_rings_show_waking(rings, threads, &oldest->wait.lock) ? since
										       : PFZ_NEVER;
}

static void look_at_lock(struct pfz_locks *locks, struct pfz_threads *threads,
			 const struct pfz_rings *rings, struct pfz_watched **waiters, size_t count,
			 struct blame blame)
{
	const struct pfz_awaited *lock = &waiters[0]->wait.lock;
	enum pfz_lock_sort sort = lock->sort;
	pid_t id = sort == PFZ_LOCK_GIL ? pfz_python_gil_holder(&threads->pythons, waiters[0]->pid,
								lock->address)
					: pfz_lock_owner(lock, waiters[0]->tid);
	struct pfz_watched *owner = find_owner(threads, waiters[0], id);
	blame.holder = owner || !id || (sort != PFZ_LOCK_MUTEX && sort < PFZ_LOCK_PLAIN)
			       ? owner
			       : pfz_suspects_weigh(&locks->suspects, threads, waiters, count);
	blame.link = owner ? PFZ_ACTIVITY_HELD_BY : PFZ_ACTIVITY_LIKELY_HELD_BY;
	for (size_t i = 0; i < count; i++) {
		struct pfz_wait *wait = &waiters[i]->wait;
		pid_t tid = owner && !wait->lock.timed ? owner->tid : 0;
		wait->blocker_since = tid == wait->blocker ? wait->blocker_since : pfz_now();
		wait->blocker = tid;
	}
	// The owner may be a thread that has just been woken, and still looks like a waiter.
	if (!blame.holder || sort == PFZ_LOCK_JOIN ||
	    (blame.holder->wait.ongoing &&
	     blame.holder->wait.lock.key == waiters[0]->wait.lock.key))
		return;
	if (!blame.holder->wait.ongoing)
		blame.held_since = held_since(threads, rings, waiters, count);
	for (size_t i = 0; i < count; i++)
		charge(threads, waiters[i], &blame);
}

void pfz_locks_look(struct pfz_locks *locks, struct pfz_threads *threads,
		    const struct pfz_rings *rings)
{
	AUTO_VEC struct waiters waiters = { 0 };
	for (size_t i = 0; i < threads->all.len; i++) {
		struct pfz_watched *thread = threads->all.at[i];
		if (!thread->ended_at && thread->wait.ongoing && thread->wait.lock.sort)
			VEC_PUSH(&waiters.all, thread);
	}
	VEC_SORT(&waiters.all, compare_waiters);
	uint64_t now = pfz_now();
	struct blame blame = {
		.interval = now - PFZ_MAX(locks->looked_at, threads->started_at),
		.quantum = threads->plan->wall_period * (1 + waiters.all.len / WAITERS_PER_SAMPLE),
	};
	locks->looked_at = now;
	struct pfz_watched **all = waiters.all.at;
	for (size_t first = 0, end = 0; first < waiters.all.len; first = end) {
		while (end < waiters.all.len &&
		       all[end]->wait.lock.key == all[first]->wait.lock.key)
			end++;
		look_at_lock(locks, threads, rings, all + first, end - first, blame);
	}
	pfz_suspects_end_round(&locks->suspects, threads);
	if (!pfz_deadlocks_find(threads, all, waiters.all.len) || locks->has_told)
		return;
	locks->has_told = true;
	pfz_threads_notice(
		threads,
		"the program is in a deadlock, and the recording has what it needs: you may end it now");
}
