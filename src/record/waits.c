#include "record/waits.h"

#include "record/accounts.h"

#define MAX_LAG (20 * PFZ_MS) // of the counts of a running thread, which a tick brings up to date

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

static void look_for_wait(struct pfz_threads *threads, struct pfz_watched *thread)
{
	struct pfz_call call;
	bool readable = pfz_thread_call(threads, thread, &call);
	thread->account.has_blocked |= !readable || !call.running;
	if (!readable || call.running || !call.pc)
		return;
	struct pfz_registers registers;
	pfz_registers_of_blocked(&registers, thread->tid, &call);
	AUTO_FREE struct pfz_snapshot *stack =
		pfz_snapshot_take(thread->tid, &registers, threads->plan->dump);
	if (!stack || !has_stood_still(threads, thread, &call))
		return;
	pfz_thread_describe(threads, thread);
	uint64_t now = stack->time = pfz_now();
	free(thread->wait.stack);
	thread->wait = (struct pfz_wait){
		.stack = TAKE(stack),
		.activity = pfz_call_activity(&call, thread->pid, thread->tid),
		.ongoing = true,
		.since = now,
		.seen_at = now,
	};
}

// When a thread other than the first makes an exec, it takes over the first one's id.
static bool is_another_thread(const struct pfz_watched *thread, const struct pfz_schedule *counts)
{
	const struct pfz_account *account = &thread->account;
	return !thread->has_events &&
	       (counts->ran < account->last.ran || counts->turns < account->last.turns ||
		counts->ran - account->last.ran > pfz_now() - account->counted_at + MAX_LAG);
}

static void visit(struct pfz_threads *threads, struct pfz_watched *thread, bool count_all)
{
	bool runnable = thread->turn == PFZ_TURN_ON_CPU || thread->turn == PFZ_TURN_PREEMPTED;
	if (runnable && !count_all && !thread->wait.ongoing)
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
		thread->wait.seen_at = pfz_now();
		return;
	}
	if (!thread->name[0] || count_all)
		pfz_thread_describe(threads, thread);
	if (thread->moved)
		pfz_account_counts(threads, thread, &counts, pfz_now());
	if (threads->plan->wall_period && !runnable)
		look_for_wait(threads, thread);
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
