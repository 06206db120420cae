#include "record/accounts.h"

#include "record/deadlocks.h"
#include "record/spawns.h"

#define LONG_WAIT PFZ_SECOND
#define LOSS_MEMORY PFZ_SECOND // for how long lost samples may explain missing CPU time
// How many periods a thread may owe, because its next samples may still cover them:
#define EVENT_SLACK 2
#define TRACE_SLACK 10 // ptrace finds a thread running only by chance

static uint64_t excess(uint64_t value, uint64_t base)
{
	return value - PFZ_MIN(value, base);
}

// Adds `time` to `*rest`, and writes the whole periods in that as a sample of `wall`.
static void write_wall(struct pfz_threads *threads, const struct pfz_watched *thread,
		       const struct pfz_snapshot *stack, struct pfz_credit credit, uint64_t *rest)
{
	uint64_t period = threads->plan->wall_period;
	if (!period)
		return;
	*rest += credit.weight;
	credit.event = PFZ_ID_WALL;
	credit.flags |= PFZ_MISC_PERIODS;
	credit.weight = *rest / period * period;
	*rest -= credit.weight;
	if (credit.weight)
		pfz_thread_write(threads, thread, stack, credit);
}

static void write_running(struct pfz_threads *threads, struct pfz_watched *thread,
			  const struct pfz_snapshot *stack, enum pfz_activity activity,
			  uint64_t weight)
{
	struct pfz_credit credit = { .event = PFZ_ID_CPU,
				     .weight = weight,
				     .activity = activity,
				     .flags = threads->plan->cpu_period ? PFZ_MISC_PERIODS : 0 };
	if (activity != PFZ_ACTIVITY_IN_KERNEL || !threads->plan->kernel_unwanted)
		pfz_thread_write(threads, thread, stack, credit);
	write_wall(threads, thread, stack, credit, &thread->account.running_rest);
}

static void write_queued(struct pfz_threads *threads, struct pfz_watched *thread,
			 const struct pfz_snapshot *stack, uint64_t time)
{
	write_wall(threads, thread, stack,
		   (struct pfz_credit){ .weight = time, .activity = PFZ_ACTIVITY_RUNNABLE },
		   &thread->account.queued_rest);
}

static void write_preempted(struct pfz_threads *threads, struct pfz_watched *thread)
{
	write_queued(threads, thread, thread->sample, thread->account.queue_owed);
	thread->account.queue_owed = 0;
}

// Writes what the thread's blocked time of `total` has grown by, under its last wait.
static void write_blocked(struct pfz_threads *threads, struct pfz_watched *thread, uint64_t total,
			  bool is_long)
{
	struct pfz_credit credit = {
		.weight = excess(total, thread->account.blocked),
		.activity = thread->wait.stack ? thread->wait.activity : PFZ_ACTIVITY_BLOCKED,
		.flags = is_long ? PFZ_MISC_LONG_WAIT : 0,
	};
	thread->account.blocked += credit.weight;
	thread->wait.ongoing = false;
	write_wall(threads, thread, thread->wait.stack, credit, &thread->account.blocked_rest);
}

static uint64_t active_time(const struct pfz_account *account)
{
	return account->last.ran - account->first.ran + account->ran_since + account->preempted +
	       account->woken;
}

static uint64_t blocked_until(const struct pfz_watched *thread, uint64_t time)
{
	return excess(time, thread->found_at + active_time(&thread->account));
}

static uint64_t wait_length(const struct pfz_watched *thread)
{
	return thread->wait.ongoing ? thread->wait.seen_at - thread->wait.since : 0;
}

void pfz_account_sample(struct pfz_threads *threads, struct pfz_watched *thread,
			struct pfz_snapshot *stack, uint64_t weight)
{
	if (pfz_trail_spend(&thread->trail, weight))
		stack = pfz_trail_join(&thread->trail, stack);
	free(thread->sample);
	thread->sample = stack;
	thread->account.cpu_owed -= (int64_t)weight;
	write_running(threads, thread, stack, PFZ_ACTIVITY_RUNNING, weight);
	write_preempted(threads, thread);
	pfz_rhythm_add(&thread->rhythm, stack, PFZ_ACTIVITY_RUNNING, weight);
	if (!threads->plan->wall_period)
		free(TAKE(thread->sample));
}

void pfz_account_turn(struct pfz_watched *thread, enum pfz_turn turn, uint64_t time)
{
	struct pfz_account *account = &thread->account;
	if (thread->turn == PFZ_TURN_ON_CPU) {
		account->ran_since +=
			excess(time, PFZ_MAX(thread->turn_since, account->counted_at));
	} else if (thread->turn == PFZ_TURN_PREEMPTED) {
		account->preempted += excess(time, thread->turn_since);
		account->queue_owed += excess(time, thread->turn_since);
	}
	if (thread->turn == PFZ_TURN_BLOCKED && turn == PFZ_TURN_ON_CPU) {
		thread->woke_at = time;
		pfz_rhythm_wake(&thread->rhythm, time);
	}
	account->has_blocked |= turn == PFZ_TURN_BLOCKED;
	thread->turn = turn;
	thread->turn_since = PFZ_MAX(time, thread->turn_since);
	thread->moved = true;
}

static void count_as_known(struct pfz_threads *threads, struct pfz_watched *thread, uint64_t time)
{
	struct pfz_member *member = pfz_family_find(threads->family, thread->pid);
	if (member)
		member->unexplained -= (int64_t)time;
	threads->cpu_known += time;
}

// Writes CPU time that no sample covers. The Python frames are its stack, if there are any.
// Returns that stack, for free(), and may correct the activity.
static struct pfz_snapshot *write_unsampled(struct pfz_threads *threads, struct pfz_watched *thread,
					    enum pfz_activity *activity, uint64_t time)
{
	struct pfz_snapshot *stack = NULL;
	if (pfz_trail_spend(&thread->trail, time)) {
		stack = pfz_snapshot_with_python(NULL, &thread->trail.reading);
		if (*activity == PFZ_ACTIVITY_UNSAMPLED ||
		    !(pfz_trail_may_be_in_kernel(&thread->trail) || threads->plan->kernel_unwanted))
			*activity = PFZ_ACTIVITY_RUNNING;
	}
	write_running(threads, thread, stack, *activity, time);
	return stack;
}

// Writes the whole periods by which a thread owes more CPU time than its next samples may cover.
static void write_owed(struct pfz_threads *threads, struct pfz_watched *thread, uint64_t now)
{
	const struct pfz_plan *plan = threads->plan;
	int64_t period = (int64_t)plan->cpu_period;
	int64_t slack = plan->traces ? TRACE_SLACK : thread->has_events ? EVENT_SLACK : 0;
	int64_t due = period ? (thread->account.cpu_owed / period - slack) * period : 0;
	if (due <= 0)
		return;
	// An event that samples only user code stays silent while the thread is in the kernel.
	bool in_kernel = thread->has_events && plan->user_only &&
			 (!threads->lost_at || now > threads->lost_at + LOSS_MEMORY);
	enum pfz_activity activity = in_kernel ? PFZ_ACTIVITY_IN_KERNEL : PFZ_ACTIVITY_UNSAMPLED;
	thread->account.cpu_owed -= due;
	AUTO_FREE struct pfz_snapshot *stack =
		write_unsampled(threads, thread, &activity, (uint64_t)due);
	// Some of the time may be from before the thread last left its home.
	pfz_rhythm_add(
		&thread->rhythm, stack, activity,
		PFZ_MIN((uint64_t)due, excess(now, thread->rhythm.home_at + thread->rhythm.away)));
}

void pfz_account_counts(struct pfz_threads *threads, struct pfz_watched *thread,
			const struct pfz_schedule *counts, uint64_t now)
{
	struct pfz_account *account = &thread->account;
	if (account->first_unknown) {
		account->first = *counts;
		account->first.ran -=
			PFZ_MIN(counts->ran,
				account->ran_since + excess(now, thread->turn_since) *
							     (thread->turn == PFZ_TURN_ON_CPU));
		account->last = account->first;
		account->first_unknown = false;
	}
	uint64_t until_seen = excess(thread->wait.seen_at, thread->found_at + account->active);
	// Without switch records, only a single turn shows that all the queueing came after the
	// wait.
	bool after_wait = thread->has_events ||
			  (thread->wait.ongoing && counts->turns == account->last.turns + 1);
	uint64_t woken =
		excess(counts->queued, account->first.queued + account->preempted + account->woken);
	uint64_t ran = excess(counts->ran, account->last.ran);
	account->woken += woken;
	account->last = *counts;
	account->counted_at = now;
	account->ran_since = 0;
	account->active = active_time(account);
	// A thread that has been woken looks blocked for as long as it is in the run queue.
	if (thread->wait.ongoing)
		write_blocked(threads, thread, PFZ_MIN(until_seen, blocked_until(thread, now)),
			      wait_length(thread) >= LONG_WAIT);
	write_queued(threads, thread,
		     after_wait && thread->wait.stack ? thread->wait.stack : thread->sample, woken);
	count_as_known(threads, thread, ran);
	account->cpu_owed += (int64_t)ran;
	write_owed(threads, thread, now);
}

void pfz_account_exec(struct pfz_threads *threads, struct pfz_watched *thread, uint64_t time)
{
	if (thread->wait.stack)
		write_blocked(threads, thread, blocked_until(thread, time),
			      wait_length(thread) >= LONG_WAIT);
	write_preempted(threads, thread);
	free(TAKE(thread->sample));
	free(TAKE(thread->wait.stack));
	pfz_rhythm_fini(&thread->rhythm);
	pfz_trail_fini(&thread->trail);
	pfz_python_forget(&threads->pythons, thread->pid);
}

// Adds `time` to what earlier threads left owing, and writes any whole periods under this one.
static void write_rest(struct pfz_threads *threads, struct pfz_watched *thread, int64_t time)
{
	int64_t period = (int64_t)threads->plan->cpu_period;
	threads->cpu_rest += time;
	int64_t due = period ? (threads->cpu_rest + period / 2) / period * period : 0;
	if (due <= 0 || time <= 0)
		return;
	threads->cpu_rest -= due;
	write_running(threads, thread, NULL, PFZ_ACTIVITY_UNSAMPLED, (uint64_t)due);
}

static bool fills_recording(const struct pfz_threads *threads, const struct pfz_watched *thread)
{
	return 4 * wait_length(thread) > 3 * (pfz_now() - threads->started_at);
}

static void close_account(struct pfz_threads *threads, struct pfz_watched *thread)
{
	uint64_t end = thread->ended_at ? thread->ended_at : pfz_now();
	pfz_account_turn(thread, PFZ_TURN_UNKNOWN, end);
	write_preempted(threads, thread);
	// A thread that never blocked was kept from a CPU in a way that the counts do not show: it
	// is still in the run queue, or the host of this virtual machine took the CPU.
	if (thread->account.has_blocked)
		write_blocked(threads, thread, blocked_until(thread, end),
			      wait_length(thread) >= LONG_WAIT || fills_recording(threads, thread));
	else
		write_queued(threads, thread, thread->sample, blocked_until(thread, end));
	count_as_known(threads, thread, thread->account.ran_since);
	thread->account.cpu_owed += (int64_t)thread->account.ran_since;
	write_owed(threads, thread, end);
	write_rest(threads, thread, thread->account.cpu_owed);
}

// Whether a wait that lasted until its thread's end is long depends on when the recording ends.
static bool is_over(const struct pfz_threads *threads, const struct pfz_watched *thread)
{
	return thread->ended_at &&
	       (wait_length(thread) >= LONG_WAIT || !fills_recording(threads, thread));
}

// A thread of the process whose CPU time is least explained by its threads, or NULL.
static struct pfz_watched *least_explained(const struct pfz_threads *threads)
{
	struct pfz_watched *worst = NULL;
	int64_t most = INT64_MIN;
	for (size_t i = 0; i < threads->all.len; i++) {
		const struct pfz_member *member =
			pfz_family_find(threads->family, threads->all.at[i]->pid);
		if (member && member->unexplained > most) {
			most = member->unexplained;
			worst = threads->all.at[i];
		}
	}
	return worst;
}

static void write_unexplained(struct pfz_threads *threads, struct pfz_watched *thread,
			      uint64_t time)
{
	count_as_known(threads, thread, time);
	write_rest(threads, thread, (int64_t)time);
}

void pfz_accounts_settle(struct pfz_threads *threads, bool last)
{
	AUTO_VEC VEC(struct pfz_watched *) processes = { 0 }; // that have ended
	for (size_t i = 0; i < threads->all.len; i++) {
		struct pfz_watched *thread = threads->all.at[i];
		thread->closed = last || is_over(threads, thread);
		if (!thread->closed)
			continue;
		if (pfz_stream_is_full(threads->stream) && last)
			pfz_stream_flush(threads->stream);
		pfz_deadlocks_close(threads, thread);
		close_account(threads, thread);
		pfz_spawn_close(threads, thread);
		if (thread->ended_at && thread->pid == thread->tid &&
		    (thread->has_events || thread->is_described))
			VEC_PUSH(&processes, thread);
	}
	// The kernel charges a process for its teardown, which comes after its last record. Without
	// perf events, a thread or process that lives between two scans is never seen at all.
	const struct pfz_times *times = &threads->family->times;
	uint64_t unexplained = excess(times->user + times->kernel, threads->cpu_known);
	struct pfz_watched *other = unexplained && !processes.len ? least_explained(threads) : NULL;
	if (other)
		write_unexplained(threads, other, unexplained);
	for (size_t i = 0; i < processes.len; i++)
		write_unexplained(threads, processes.at[i], unexplained / processes.len);
	pfz_threads_prune(threads);
}
