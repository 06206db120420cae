#include "record/waits.h"

#include "base/hash.h"
#include "record/accounts.h"
#include "record/spawns.h"

#define MAX_LAG (20 * PFZ_MS)  // of the counts of a running thread, which a tick brings up to date
#define PUNCTUAL (PFZ_MS / 10) // after a round is due
#define PATIENT_ROUNDS 6

static bool has_stood_still(const struct pfz_threads *threads, struct pfz_watched *thread,
			    const struct pfz_call *call)
{
	const struct pfz_schedule *last = &thread->account.last;
	struct pfz_schedule counts;
	struct pfz_call again;
	if (last->turns)
		return pfz_thread_counts(threads, thread, &counts) && counts.turns == last->turns &&
		       counts.ran == last->ran;
	return pfz_thread_call(threads, thread, &again) && again.sp == call->sp &&
	       again.pc == call->pc;
}

// How well a wait would do as a thread's home, to which it returns for its next piece of work.
static unsigned votes_for(const struct pfz_wait *wait)
{
	bool for_condition = wait->activity == PFZ_ACTIVITY_LOCK &&
			     (!wait->lock.sort || wait->lock.sort == PFZ_LOCK_SEMAPHORE);
	if (wait->activity == PFZ_ACTIVITY_POLL || for_condition)
		return PFZ_STRONG_VOTES;
	return wait->activity == PFZ_ACTIVITY_IO || wait->activity == PFZ_ACTIVITY_SLEEP;
}

static void follow_rhythm(struct pfz_threads *threads, struct pfz_watched *thread,
			  struct pfz_wait *wait)
{
	uint64_t period = threads->plan->wall_period;
	struct pfz_rhythm *rhythm = &thread->rhythm;
	wait->is_home = pfz_rhythm_see_wait(rhythm, wait->site, votes_for(wait), wait->since);
	if (wait->is_home)
		pfz_rhythm_write(rhythm,
				 (struct pfz_credit){ .pid = thread->pid,
						      .tid = thread->tid,
						      .time = wait->since },
				 period, threads->stream);
	else
		pfz_rhythm_add(rhythm, wait->stack, wait->activity, period);
}

static void look_for_wait(struct pfz_threads *threads, struct pfz_watched *thread)
{
	struct pfz_call call;
	bool readable = pfz_thread_call(threads, thread, &call);
	thread->account.has_blocked |= !readable || !call.running;
	if (!readable || call.running || !call.pc)
		return;
	struct pfz_registers registers;
	pfz_registers_of_blocked(&registers, thread->tid, &call);
	struct pfz_wait wait = {
		.stack = pfz_snapshot_take(thread->tid, &registers, threads->plan->dump),
		.ongoing = true,
		.site = pfz_hash_u64(call.pc) ^ call.sp,
	};
	wait.lock = pfz_lock_identify(&call, thread->pid, thread->tid);
	pfz_python_hurry(&threads->pythons, thread->pid);
	if (pfz_thread_runs_python(threads, thread))
		pfz_python_identify_lock(&threads->pythons, thread->pid, thread->tid, &call,
					 &wait.lock);
	// Python functions that wait in the same way do so at one point of the interpreter's code.
	unsigned flags = wait.lock.sort == PFZ_LOCK_GIL ? PFZ_PYTHON_AWAITS_GIL : 0;
	wait.site ^= (uint64_t)pfz_thread_add_python(threads, thread, flags, &wait.stack) << 32;
	if (wait.stack && has_stood_still(threads, thread, &call))
		pfz_thread_describe(threads, thread);
	else
		free(TAKE(wait.stack));
	wait.activity = pfz_call_activity(&call, thread->pid, thread->tid);
	wait.since = wait.seen_at = pfz_now();
	follow_rhythm(threads, thread, &wait);
	if (!wait.stack)
		return;
	wait.stack->time = wait.since;
	// A signal's handler takes a thread out of a deadlock only for a moment.
	if (wait.site == thread->wait.site && wait.lock.key == thread->wait.lock.key &&
	    wait.since < thread->wait.seen_at + MAX_LAG)
		wait.deadlock = thread->wait.deadlock;
	free(thread->wait.stack);
	thread->wait = wait;
	pfz_spawn_see_wait(threads, thread);
}

static void see_wait_again(struct pfz_watched *thread)
{
	struct pfz_wait *wait = &thread->wait;
	uint64_t now = pfz_now();
	if (!wait->is_home)
		pfz_rhythm_add(&thread->rhythm, wait->stack, wait->activity, now - wait->seen_at);
	wait->seen_at = now;
}

// When a thread other than the first makes an exec, it takes over the first one's id.
static bool is_another_thread(const struct pfz_watched *thread, const struct pfz_schedule *counts)
{
	const struct pfz_account *account = &thread->account;
	return !thread->has_events &&
	       (counts->ran < account->last.ran || counts->turns < account->last.turns ||
		counts->ran - account->last.ran > pfz_now() - account->counted_at + MAX_LAG);
}

// Whether the thread's Python frames are now a fair sample of its CPU time. Those of a thread in
// the run queue are not, for it tends to lose the CPU in system calls. They count only if this
// round took the CPU from it, or if there has long been nothing better.
static bool is_running(const struct pfz_threads *threads, struct pfz_watched *thread)
{
	struct pfz_call call;
	if (thread->turn == PFZ_TURN_PREEMPTED)
		return thread->turn_since - threads->round_due < PUNCTUAL ||
		       !thread->trail.joined ||
		       thread->trail.weight > PATIENT_ROUNDS * threads->plan->round_period;
	if (thread->turn != PFZ_TURN_UNKNOWN)
		return thread->turn == PFZ_TURN_ON_CPU;
	return !thread->wait.ongoing && (thread->moved || thread->has_events) &&
	       pfz_thread_call(threads, thread, &call) && call.running;
}

static void visit(struct pfz_threads *threads, struct pfz_watched *thread, bool count_all)
{
	bool runnable = thread->turn == PFZ_TURN_ON_CPU || thread->turn == PFZ_TURN_PREEMPTED;
	// With ptrace, the Python frames are read during each stop instead.
	bool has_trail = !threads->plan->traces &&
			 (runnable || thread->moved || !thread->has_events) &&
			 pfz_thread_runs_python(threads, thread);
	if (!count_all && !has_trail && !threads->plan->wall_period && !threads->plan->traces)
		return;
	// Time in the kernel shows only in the counts, and may be what a stall is made of.
	if (runnable && !count_all && !has_trail && !thread->wait.ongoing &&
	    !pfz_rhythm_is_overdue(&thread->rhythm))
		return;
	struct pfz_schedule counts = thread->account.last;
	if ((runnable || thread->moved || !thread->has_events) &&
	    (!pfz_thread_counts(threads, thread, &counts) || is_another_thread(thread, &counts))) {
		// With events, the record of its exit is on its way, unless that was lost.
		if (!thread->has_events || thread->turn == PFZ_TURN_UNKNOWN)
			thread->ended_at = pfz_now();
		return;
	}
	thread->moved = !counts.turns || counts.turns != thread->account.last.turns ||
			counts.ran != thread->account.last.ran;
	if (!thread->moved && thread->wait.ongoing) {
		see_wait_again(thread);
		return;
	}
	if (!thread->name[0] || count_all)
		pfz_thread_describe(threads, thread);
	if (thread->moved)
		pfz_account_counts(threads, thread, &counts, pfz_now());
	if (threads->plan->wall_period && !runnable)
		look_for_wait(threads, thread);
	if (has_trail && is_running(threads, thread))
		pfz_thread_follow_python(threads, thread);
	// A thread that has had no turn yet is looked at until the events say what it does.
	thread->moved |= thread->has_events && thread->turn == PFZ_TURN_UNKNOWN &&
			 threads->plan->wall_period && !thread->wait.ongoing;
}

void pfz_waits_visit(struct pfz_threads *threads, bool count_all)
{
	for (size_t i = 0; i < threads->all.len && !pfz_stream_is_full(threads->stream); i++)
		if (!threads->all.at[i]->ended_at)
			visit(threads, threads->all.at[i], count_all);
}
