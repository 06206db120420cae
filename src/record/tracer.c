#include "record/tracer.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "record/accounts.h"

#define MAX_ADVANCE 3 // periods by which a thread's samples may be ahead of its CPU time

void pfz_tracer_begin_pass(struct pfz_tracer *tracer, struct pfz_threads *threads)
{
	uint64_t now = pfz_now();
	for (size_t i = 0; i < threads->all.len; i++) {
		struct pfz_watched *thread = threads->all.at[i];
		if (!thread->ended_at && !thread->wait.ongoing &&
		    (thread->moved || threads->plan->wall_period))
			VEC_PUSH(&tracer->waiting.all, thread->tid);
		else
			thread->traced_at = now;
	}
}

static void try_to_stop(struct pfz_tracer *tracer, struct pfz_threads *threads,
			struct pfz_watched *thread)
{
	uint64_t now = pfz_now();
	tracer->interval = now - PFZ_MAX(thread->traced_at, thread->found_at);
	thread->traced_at = now;
	struct pfz_call call;
	if (!pfz_thread_call(threads, thread, &call) || !call.running)
		return;
	if (ptrace(PTRACE_SEIZE, thread->tid, NULL, NULL) != 0) {
		tracer->error = errno == ESRCH ? tracer->error : errno;
		return;
	}
	ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
	tracer->pid = thread->pid;
	tracer->tid = thread->tid;
}

// An exec from another thread ends the first one without a word to its tracer, and the thread that
// made the exec takes over the process's id.
static bool is_still_traced(const struct pfz_tracer *tracer)
{
	uint64_t us = (uint64_t)getpid();
	return pfz_proc_status(tracer->tid, "TracerPid", 10) == us ||
	       pfz_proc_status(tracer->pid, "TracerPid", 10) == us;
}

bool pfz_tracer_advance(struct pfz_tracer *tracer, struct pfz_threads *threads)
{
	if (tracer->tid && !is_still_traced(tracer))
		tracer->tid = 0;
	while (!tracer->tid && tracer->waiting.all.len) {
		struct pfz_watched *thread = pfz_threads_find(
			threads, tracer->waiting.all.at[--tracer->waiting.all.len]);
		if (thread && !thread->ended_at && !pfz_stream_is_full(threads->stream))
			try_to_stop(tracer, threads, thread);
	}
	return tracer->tid;
}

// The most CPU time that can have been spent where the thread stopped.
static uint64_t most_for_call(const struct pfz_watched *thread, const struct pfz_call *call)
{
	if (call->number < 0)
		return UINT64_MAX;
	// A thread that has only just woken, or was about to block, spent no CPU time in that call.
	enum pfz_activity activity = pfz_call_activity(call, thread->pid, thread->tid);
	struct pfz_stat stat;
	if ((activity != PFZ_ACTIVITY_IO && activity != PFZ_ACTIVITY_BLOCKED) ||
	    !pfz_proc_stat(thread->pid, thread->tid, &stat))
		return 0;
	// A call that wakes another thread often loses the CPU to it, so a busy machine keeps
	// threads in such calls. All calls together get no more than the time that was spent in the
	// kernel.
	return stat.own.kernel - PFZ_MIN(stat.own.kernel, thread->traced_in_kernel);
}

// A stop stands for the time since the thread was last tried, whatever it did in between. Weighing
// it by the CPU time since its last sample instead would give the end of one burst of work to the
// start of the next. A thread in the run queue also counts as running, so the weight is scaled to
// the share of such time in which the thread has had a CPU.
static uint64_t weigh(const struct pfz_tracer *tracer, struct pfz_threads *threads,
		      struct pfz_watched *thread, const struct pfz_call *call)
{
	uint64_t period = threads->plan->cpu_period, most = most_for_call(thread, call);
	if (most < period / 2)
		return 0;
	const struct pfz_account *account = &thread->account;
	thread->found_running += tracer->interval;
	uint64_t ran = account->last.ran - account->first.ran + period / 2;
	double share = (double)ran / (double)thread->found_running;
	uint64_t time = PFZ_MIN((uint64_t)((double)tracer->interval * PFZ_MIN(share, 1.0)), most);
	int64_t unspent = account->cpu_owed + MAX_ADVANCE * (int64_t)period;
	time = PFZ_MIN(time, (uint64_t)PFZ_MAX(unspent, 0));
	uint64_t weight = (time + pfz_threads_random(threads, period)) / period * period;
	thread->traced_in_kernel += call->number < 0 ? 0 : weight;
	return weight;
}

static void detach(pid_t tid, int status)
{
	// A signal may have come first, which must be passed on.
	bool by_signal = status >> 16 != PTRACE_EVENT_STOP;
	if (!by_signal && WSTOPSIG(status) == SIGTRAP)
		pfz_registers_undo_interruption(tid);
	ptrace(PTRACE_DETACH, tid, NULL, by_signal ? (long)WSTOPSIG(status) : 0L);
}

void pfz_tracer_hear(struct pfz_tracer *tracer, struct pfz_threads *threads, pid_t tid, int status)
{
	struct pfz_watched *thread = tid == tracer->tid ? pfz_threads_find(threads, tid) : NULL;
	if (tid == tracer->tid || WIFSTOPPED(status))
		tracer->tid = 0;
	if (!WIFSTOPPED(status))
		return;
	struct pfz_registers registers;
	struct pfz_call call = { 0 };
	AUTO_FREE struct pfz_snapshot *stack =
		thread && pfz_registers_of_stopped(&registers, tid) &&
				pfz_thread_call(threads, thread, &call)
			? pfz_snapshot_take(tid, &registers, threads->plan->dump)
			: NULL;
	pfz_thread_add_python(threads, thread, 0, &stack);
	detach(tid, status);
	tracer->has_stopped = true;
	uint64_t weight =
		thread && stack && !call.running ? weigh(tracer, threads, thread, &call) : 0;
	if (!weight)
		return;
	pfz_thread_describe(threads, thread);
	stack->time = pfz_now();
	pfz_account_sample(threads, thread, TAKE(stack), weight);
}
