#include "record/threads.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "record/describe.h"

#define LONG_WAIT PFZ_SECOND
#define MAX_MAPS_AGE (250 * PFZ_MS) // a JIT can make code without changing the size of its memory
#define STAT_STEP (10 * PFZ_MS)	    // of the kernel time that /proc reports
// How many samples' worth of CPU time ptrace may have yet to find a place for:
#define MAX_CARRIED 5	// more would let one chance sample take the blame for all of it
#define MISSED_AT_END 2 // less is just the last sample's rounding

struct pfz_watched {
	pid_t pid, tid; // the tid is 0 once it has ended
	int counts_fd;
	bool stopping;
	char name[16]; // as the reader knows it
	uint64_t found_at;
	struct pfz_schedule first, last;

	// How much of each kind of time has gone into samples, or was before `found_at`.
	uint64_t blocked, queued, in_kernel, traced, traced_wall;
	uint64_t ran_at_stat;

	struct pfz_snapshot *wait; // the one that it was last seen in, unless that was written
	enum pfz_activity activity;
	uint64_t wait_since, wait_seen_at;
};

static void release(struct pfz_watched *thread)
{
	pfz_drop_fd(&thread->counts_fd);
	free(thread->wait);
}

void pfz_threads_fini(struct pfz_threads *threads)
{
	for (size_t i = 0; i < threads->all.len; i++)
		release(&threads->all.at[i]);
	free(threads->all.at);
	pfz_map_fini(&threads->by_tid);
}

static bool read_counts(const struct pfz_watched *thread, struct pfz_schedule *counts)
{
	*counts = pfz_proc_schedule(thread->counts_fd);
	if (counts->turns)
		return true;
	struct pfz_stat stat;
	if (!pfz_proc_stat(thread->pid, thread->tid, &stat))
		return false;
	counts->ran = stat.own.user + stat.own.kernel;
	return true;
}

static bool watch(struct pfz_threads *threads, pid_t pid, pid_t tid)
{
	struct pfz_watched thread = { .pid = pid,
				      .tid = tid,
				      .counts_fd = pfz_proc_open("%d/task/%d/schedstat", pid, tid),
				      .found_at = pfz_now() };
	struct pfz_stat stat;
	if (!read_counts(&thread, &thread.first) || !pfz_proc_stat(pid, tid, &stat)) {
		release(&thread);
		return true;
	}
	thread.last = thread.first;
	thread.queued = thread.first.queued;
	thread.traced = thread.traced_wall = thread.ran_at_stat = thread.first.ran;
	thread.in_kernel = stat.own.kernel;
	if (pfz_map_put(&threads->by_tid, (uint64_t)tid, (uint32_t)threads->all.len) &&
	    VEC_PUSH(&threads->all, thread))
		return true;
	release(&thread);
	return false;
}

static bool drop_ended(struct pfz_threads *threads)
{
	size_t kept = 0;
	for (size_t i = 0; i < threads->all.len; i++) {
		if (threads->all.at[i].tid)
			threads->all.at[kept++] = threads->all.at[i];
		else
			release(&threads->all.at[i]);
	}
	if (kept == threads->all.len)
		return true;
	threads->all.len = kept;
	pfz_map_fini(&threads->by_tid);
	for (uint32_t i = 0; i < kept; i++)
		if (!pfz_map_put(&threads->by_tid, (uint64_t)threads->all.at[i].tid, i))
			return false;
	return true;
}

bool pfz_threads_update(struct pfz_threads *threads)
{
	AUTO_VEC struct pfz_pids tids = { 0 };
	if (!threads->started_at)
		threads->started_at = pfz_now();
	if (!drop_ended(threads))
		return false;
	for (size_t i = 0; i < threads->family->members.len; i++) {
		struct pfz_member *member = &threads->family->members.at[i];
		if (!member->recorded || member->listed_threads == member->stat.threads)
			continue;
		pfz_proc_list(member->pid, &tids);
		member->listed_threads = tids.all.len;
		for (size_t j = 0; j < tids.all.len; j++)
			if (pfz_map_get(&threads->by_tid, (uint64_t)tids.all.at[j]) == PFZ_NONE &&
			    !watch(threads, member->pid, tids.all.at[j]))
				return false;
	}
	return true;
}

// Writes a sample of `wall` for the whole periods by which `total` is ahead of `*written`.
static void pay(struct pfz_threads *threads, const struct pfz_watched *thread,
		const struct pfz_snapshot *snapshot, struct pfz_credit credit, uint64_t total,
		uint64_t *written)
{
	uint64_t period = threads->wall_period, due = total + period / 2;
	if (!period || due < *written + period)
		return;
	credit.event = PFZ_ID_WALL;
	credit.pid = thread->pid;
	credit.tid = thread->tid;
	credit.period = (due - *written) / period * period;
	*written += credit.period;
	pfz_snapshot_write(snapshot, &credit, threads->stream);
}

// The sample is dated when the wait was last seen, for the thread may have made an exec since.
static void end_wait(struct pfz_threads *threads, struct pfz_watched *thread)
{
	if (!thread->wait)
		return;
	uint64_t until = thread->wait_seen_at, lived = until - thread->found_at;
	uint64_t active =
		thread->last.ran - thread->first.ran + thread->last.queued - thread->first.queued;
	uint64_t length = until - thread->wait_since;
	bool throughout = thread->last.turns && thread->last.turns == thread->first.turns &&
			  2 * length > pfz_now() - threads->started_at;
	struct pfz_credit credit = { .time = until,
				     .activity = thread->activity,
				     .long_wait = length >= LONG_WAIT || throughout };
	pay(threads, thread, thread->wait, credit, lived - PFZ_MIN(lived, active),
	    &thread->blocked);
	free(TAKE(thread->wait));
}

// Without perf events nothing reports a new name, a new library or an exec.
static void describe(struct pfz_threads *threads, struct pfz_watched *thread, uint64_t now)
{
	struct pfz_member *member = pfz_family_find(threads->family, thread->pid);
	struct pfz_stat stat;
	if (!threads->trace_period || !member || !pfz_proc_stat(thread->pid, thread->tid, &stat))
		return;
	uint64_t described = member->maps_hash;
	if (stat.layout != member->layout || now - member->maps_read_at > MAX_MAPS_AGE) {
		member->layout = stat.layout;
		member->maps_read_at = now;
		pfz_describe_code(threads->stream, member, now);
	}
	if (member->maps_hash == described && strcmp(stat.name, thread->name) == 0)
		return;
	memcpy(thread->name, stat.name, sizeof(thread->name));
	pfz_describe_name(threads->stream, thread->pid, thread->tid, stat.name, now);
}

static bool has_stood_still(const struct pfz_watched *thread, const struct pfz_call *call)
{
	struct pfz_schedule counts;
	struct pfz_call again;
	if (thread->last.turns)
		return read_counts(thread, &counts) && counts.turns == thread->last.turns &&
		       counts.ran == thread->last.ran;
	return pfz_call_read(&again, thread->pid, thread->tid) && again.sp == call->sp &&
	       again.pc == call->pc;
}

static void begin_wait(struct pfz_threads *threads, struct pfz_watched *thread,
		       const struct pfz_call *call)
{
	struct pfz_registers registers;
	uint64_t now = pfz_now();
	describe(threads, thread, now);
	pfz_registers_of_blocked(&registers, thread->tid, call->sp, call->pc);
	AUTO_FREE struct pfz_snapshot *snapshot =
		pfz_snapshot_take(thread->tid, &registers, threads->dump);
	if (!snapshot || !has_stood_still(thread, call))
		return;
	thread->wait = TAKE(snapshot);
	thread->activity = pfz_call_activity(call, registers.narrow);
	// Outside a system call it waits for a page, unless a signal or a debugger has stopped it.
	struct pfz_stat stat;
	if (call->number < 0 && pfz_proc_stat(thread->pid, thread->tid, &stat) && stat.state != 'D')
		thread->activity = PFZ_ACTIVITY_BLOCKED;
	thread->wait_since = thread->wait_seen_at = now;
}

static void stop(struct pfz_threads *threads, struct pfz_watched *thread)
{
	describe(threads, thread, pfz_now());
	// That took time, and a thread that has blocked since is best left alone.
	struct pfz_call call;
	if (!pfz_call_read(&call, thread->pid, thread->tid) || !call.running)
		return;
	if (ptrace(PTRACE_SEIZE, thread->tid, NULL, NULL) != 0) {
		threads->trace_error = errno == ESRCH ? threads->trace_error : errno;
		return;
	}
	ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
	thread->stopping = true;
	threads->stopping++;
}

// The times that have no stack.
static void pay_unseen(struct pfz_threads *threads, struct pfz_watched *thread, uint64_t now)
{
	struct pfz_credit credit = { .time = now, .activity = PFZ_ACTIVITY_RUNNABLE };
	if (!thread->name[0])
		describe(threads, thread, now);
	pay(threads, thread, NULL, credit, thread->last.queued, &thread->queued);
	struct pfz_stat stat;
	if (!threads->kernel_unseen || thread->last.ran < thread->ran_at_stat + STAT_STEP ||
	    !pfz_proc_stat(thread->pid, thread->tid, &stat))
		return;
	thread->ran_at_stat = thread->last.ran;
	credit.activity = PFZ_ACTIVITY_IN_KERNEL;
	pay(threads, thread, NULL, credit, stat.own.kernel, &thread->in_kernel);
}

static void clear_stopping(struct pfz_threads *threads, struct pfz_watched *thread)
{
	threads->stopping -= thread->stopping;
	thread->stopping = false;
}

// CPU time that has found no place counts all the same, once `least` of it is due.
static void pay_missed(struct pfz_threads *threads, struct pfz_watched *thread, uint64_t least)
{
	uint64_t period = threads->trace_period;
	if (!period || !thread->name[0] || thread->last.ran < thread->traced + least)
		return;
	struct pfz_credit credit = { .event = PFZ_ID_CPU,
				     .pid = thread->pid,
				     .tid = thread->tid,
				     .time = pfz_now(),
				     .period =
					     (thread->last.ran - thread->traced) / period * period,
				     .activity = PFZ_ACTIVITY_MISSED };
	thread->traced += credit.period;
	pfz_snapshot_write(NULL, &credit, threads->stream);
	pay(threads, thread, NULL, credit, thread->traced, &thread->traced_wall);
}

static void retire(struct pfz_threads *threads, struct pfz_watched *thread)
{
	struct pfz_member *member = pfz_family_find(threads->family, thread->pid);
	if (member)
		member->listed_threads = 0; // another may have taken its place in the count
	end_wait(threads, thread);
	pay_missed(threads, thread, MISSED_AT_END * threads->trace_period);
	clear_stopping(threads, thread);
	thread->tid = 0;
}

static void visit(struct pfz_threads *threads, struct pfz_watched *thread)
{
	struct pfz_schedule counts;
	uint64_t now = pfz_now();
	if (!read_counts(thread, &counts)) {
		retire(threads, thread);
		return;
	}
	bool moved = !counts.turns || counts.turns != thread->last.turns ||
		     counts.ran != thread->last.ran;
	if (thread->wait && !moved) {
		thread->wait_seen_at = now;
		return;
	}
	// With one turn since, it has queued only on its way out of the wait that it was seen in.
	if (thread->wait && counts.turns == thread->last.turns + 1)
		pay(threads, thread, thread->wait,
		    (struct pfz_credit){ .time = thread->wait_seen_at,
					 .activity = PFZ_ACTIVITY_RUNNABLE },
		    counts.queued, &thread->queued);
	end_wait(threads, thread);
	pay_missed(threads, thread,
		   MAX_CARRIED * PFZ_MAX(threads->trace_period, counts.ran - thread->last.ran));
	thread->last = counts;
	pay_unseen(threads, thread, now);
	bool due =
		threads->trace_period && counts.ran >= thread->traced + threads->trace_period / 2;
	struct pfz_call call;
	if (thread->stopping || !(threads->wall_period || (due && moved)) ||
	    !pfz_call_read(&call, thread->pid, thread->tid))
		return;
	if (call.running && due)
		stop(threads, thread);
	else if (!call.running && call.pc && threads->wall_period)
		begin_wait(threads, thread, &call);
}

void pfz_threads_visit(struct pfz_threads *threads)
{
	for (size_t i = 0; i < threads->all.len && !pfz_stream_is_full(threads->stream); i++)
		if (threads->all.at[i].tid)
			visit(threads, &threads->all.at[i]);
}

// The CPU time, in whole periods, that the place where the thread has stopped stands for. What is
// not due here is left for the next place.
static uint64_t take_due(const struct pfz_threads *threads, struct pfz_watched *thread, bool narrow)
{
	uint64_t period = threads->trace_period, ran = thread->last.ran + period / 2;
	uint64_t due = PFZ_MAX((ran - thread->traced) / period, 1) * period;
	struct pfz_call call;
	if (!pfz_call_read(&call, thread->pid, thread->tid) || call.running || call.number < 0)
		return due;
	// A thread that has only just woken, or was about to block, did not spend its CPU time
	// there.
	enum pfz_activity activity = pfz_call_activity(&call, narrow);
	struct pfz_stat stat;
	if ((activity != PFZ_ACTIVITY_IO && activity != PFZ_ACTIVITY_BLOCKED) ||
	    !pfz_proc_stat(thread->pid, thread->tid, &stat))
		return 0;
	// A call that wakes another thread often loses the CPU to it, so a busy machine keeps
	// threads in such calls. All calls together get no more than the time that was spent in the
	// kernel.
	uint64_t in_kernel = stat.own.kernel + period / 2;
	due = PFZ_MIN(due, (in_kernel - PFZ_MIN(in_kernel, thread->in_kernel)) / period * period);
	thread->in_kernel += due;
	return due;
}

static void sample_stopped(struct pfz_threads *threads, struct pfz_watched *thread)
{
	struct pfz_registers registers;
	if (!pfz_registers_of_stopped(&registers, thread->tid))
		return;
	uint64_t due = take_due(threads, thread, registers.narrow);
	AUTO_FREE struct pfz_snapshot *snapshot =
		due ? pfz_snapshot_take(thread->tid, &registers, threads->dump) : NULL;
	if (!snapshot)
		return;
	struct pfz_credit credit = { .event = PFZ_ID_CPU,
				     .pid = thread->pid,
				     .tid = thread->tid,
				     .time = pfz_now(),
				     .period = due };
	thread->traced += due;
	pfz_snapshot_write(snapshot, &credit, threads->stream);
	pay(threads, thread, snapshot, credit, thread->traced, &thread->traced_wall);
}

void pfz_threads_take_stop(struct pfz_threads *threads, pid_t tid, int status)
{
	// A signal may have come first, which must be passed on.
	bool by_signal = status >> 16 != PTRACE_EVENT_STOP;
	uint32_t index = pfz_map_get(&threads->by_tid, (uint64_t)tid);
	if (index < threads->all.len && threads->all.at[index].stopping) {
		clear_stopping(threads, &threads->all.at[index]);
		threads->has_stopped = true;
		sample_stopped(threads, &threads->all.at[index]);
	}
	if (!by_signal && WSTOPSIG(status) == SIGTRAP)
		pfz_registers_undo_interruption(tid);
	ptrace(PTRACE_DETACH, tid, NULL, by_signal ? (long)WSTOPSIG(status) : 0L);
}

void pfz_threads_finish(struct pfz_threads *threads)
{
	for (size_t i = 0; i < threads->all.len; i++) {
		if (pfz_stream_is_full(threads->stream))
			pfz_stream_flush(threads->stream);
		end_wait(threads, &threads->all.at[i]);
		pay_missed(threads, &threads->all.at[i], MISSED_AT_END * threads->trace_period);
	}
}
