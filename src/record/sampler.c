#include "record/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "record/accounts.h"
#include "record/describe.h"
#include "record/drain.h"
#include "record/refusal.h"
#include "record/waits.h"

#define DRAIN_INTERVAL (50 * PFZ_MS) // so that the reader meets a process while it lives
#define SEND_BYTES ((size_t)1 << 20) // which go to the reader without waiting for that interval
#define REST_FACTOR 9		     // going round the threads takes a tenth of a CPU at most
#define SHORT_TURN (PFZ_MS / 2)
#define RESERVED_FILES 24 // for those that are open only for a moment

// There is an event for each thread on each CPU. The command has been started, and keeps its limit.
static int allow_many_files(void)
{
	struct rlimit files = { 0 };
	getrlimit(RLIMIT_NOFILE, &files);
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max }) == 0)
		files.rlim_cur = files.rlim_max;
	return (int)PFZ_MIN(files.rlim_cur, INT32_MAX) - RESERVED_FILES;
}

// From Linux 6.12 on, a thread with short turns gets a CPU as soon as it wakes, though no larger
// share of it. So a round sees the target at the moment that we chose, and not at the end of a
// turn.
static void ask_for_short_turns(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t turn, deadline, period;
	} attr = { 0 };
	if (syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0) != 0 ||
	    attr.policy != SCHED_OTHER)
		return;
	attr.turn = SHORT_TURN;
	syscall(SYS_sched_setattr, 0, &attr, 0);
}

// 0 if the processes that were asked for can be looked into; or an errno.
static int check_access(const struct pfz_family *family)
{
	for (size_t i = 0; i < family->members.len; i++) {
		const struct pfz_member *member = &family->members.at[i];
		bool asked_for = !pfz_family_find(family, member->stat.parent);
		int error =
			asked_for && member->stat.state != 'Z' ? pfz_calls_check(member->pid) : 0;
		if (error)
			return error;
	}
	return 0;
}

// Where no filter forbids the call, the kernel answers that we are not our own tracer.
static int check_ptrace(void)
{
	return ptrace(PTRACE_INTERRUPT, getpid(), NULL, NULL) == 0 || errno == ESRCH ? 0 : errno;
}

static bool is_of_python(struct pfz_sampler *sampler, const struct pfz_record_options *options)
{
	if (options->command)
		return sampler->plan.reads_python && pfz_python_is_command(options->command[0]);
	for (size_t i = 0; i < sampler->family->members.len; i++) {
		const struct pfz_member *member = &sampler->family->members.at[i];
		if (member->recorded &&
		    pfz_python_runs_in(&sampler->threads.pythons, member->pid, member->pid))
			return true;
	}
	return false;
}

static bool attach(struct pfz_sampler *sampler, const struct pfz_record_options *options,
		   struct pfz_record_report *report)
{
	struct pfz_plan *plan = &sampler->plan;
	struct pfz_refusal refusal = { .options = options, .plan = plan };
	refusal.access = check_access(sampler->family);
	refusal.of_python = is_of_python(sampler, options);
	if (plan->traces)
		refusal.access = refusal.access ? refusal.access : check_ptrace();
	else
		refusal.events =
			pfz_rings_open(&sampler->rings, plan, &sampler->threads, options->command);
	plan->dump = plan->dump ? plan->dump : PFZ_MAX_DUMP;
	if (refusal.events)
		pfz_rings_fini(&sampler->rings);
	if (refusal.events || (refusal.access && (plan->wall_period || plan->traces)))
		pfz_refusal_explain(&refusal, &report->failure);
	if (report->failure.code && (plan->wall_period || refusal.of_python) && !refusal.access) {
		pfz_threads_notice(&sampler->threads, "%s\nhint: %s", report->failure.text,
				   report->failure.hint);
		report->failure.code = PFZ_OK;
	}
	report->result.method = plan->traces	 ? PFZ_RECORD_BY_PTRACE
				: refusal.events ? PFZ_RECORD_BY_NOTHING
						 : PFZ_RECORD_BY_EVENTS;
	sampler->family->times.traced = plan->traces;
	sampler->family->times.refused = refusal.events != 0;
	return !report->failure.code;
}

static const struct own_event {
	enum pfz_event_id id;
	enum pfz_sampled_unit unit;
	const char *name;
} own_events[] = {
	{ PFZ_ID_WALL, PFZ_SAMPLED_WALL, "wall" },
	{ PFZ_ID_LOCK_HOLDER, PFZ_SAMPLED_TIME, "lock-holder" },
	{ PFZ_ID_DEADLOCK, PFZ_SAMPLED_COUNT, "deadlock" },
	{ PFZ_ID_STALL, PFZ_SAMPLED_TIME, "stall" },
	{ PFZ_ID_STALL_COUNT, PFZ_SAMPLED_COUNT, "stall-count" },
	{ PFZ_ID_SPAWN, PFZ_SAMPLED_COUNT, "spawn" },
	{ PFZ_ID_SPAWN_ORIGIN, PFZ_SAMPLED_COUNT, "spawn-origin" },
	{ PFZ_ID_MEMORY_GROWTH, PFZ_SAMPLED_BYTES, "memory-growth" },
};

// Every sample in the stream has the fields of a snapshot, whatever the kernel was asked for.
static void describe_events(struct pfz_sampler *sampler)
{
	struct pfz_plan plan = sampler->plan;
	plan.user_only &= sampler->rings.all.len > 0;
	struct perf_event_attr attr = pfz_plan_attr(&plan);
	attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr.sample_regs_user = PFZ_REGISTER_MASK;
	attr.freq = !plan.cpu_period;
	attr.sample_period = attr.freq ? plan.frequency : plan.cpu_period;
	char name[32];
	snprintf(name, sizeof(name), "%s%s", plan.event, plan.user_only ? ":u" : "");
	pfz_describe_event(sampler->stream, &attr, PFZ_ID_CPU, name);
	if (!plan.user_only && sampler->rings.all.len)
		pfz_describe_kernel(sampler->stream);
	attr.type = PFZ_SAMPLER_EVENT;
	attr.freq = attr.exclude_kernel = 0;
	for (size_t i = 0; i < PFZ_COUNT(own_events); i++) {
		const struct own_event *event = &own_events[i];
		attr.config = event->unit;
		attr.sample_period = event->unit <= PFZ_SAMPLED_TIME ? plan.wall_period : 1;
		pfz_describe_event(sampler->stream, &attr, event->id, event->name);
	}
}

// The threads that were there before the kernel began to report.
static void adopt_first_threads(struct pfz_sampler *sampler, bool at_exec)
{
	struct pfz_threads *threads = &sampler->threads;
	AUTO_VEC struct pfz_pids found = { 0 };
	threads->started_at = pfz_now();
	pfz_threads_list_new(threads, &found);
	pfz_threads_adopt(threads, &found);
	for (size_t i = 0; i < threads->all.len; i++) {
		struct pfz_watched *thread = threads->all.at[i];
		uint32_t attachment = pfz_map_get(&sampler->rings.tried, (uint64_t)thread->tid);
		struct pfz_stat stat;
		thread->has_events = attachment == PFZ_ATTACHED;
		threads->family->times.threads_over_limit += attachment == PFZ_OVER_LIMIT;
		if (thread->has_events && !at_exec &&
		    pfz_proc_stat(thread->pid, thread->tid, &stat))
			pfz_describe_name(sampler->stream, thread->pid, thread->tid, stat.name, 0);
	}
}

bool pfz_sampler_start(struct pfz_sampler *sampler, const struct pfz_record_options *options,
		       struct pfz_record_report *report)
{
	struct pfz_family *family = sampler->family;
	sampler->threads = (struct pfz_threads){ .plan = &sampler->plan,
						 .family = family,
						 .stream = sampler->stream,
						 .notices = sampler->notices,
						 .last_spare_fd = allow_many_files() };
	sampler->threads.pythons.is_wanted = sampler->plan.reads_python;
	sampler->threads.pythons.codes.proofs.stream = sampler->stream;
	if (!attach(sampler, options, report))
		return false;
	// Otherwise the kernel would let our timer expire together with the target's, and each look
	// would tend to find a thread that has only just woken.
	prctl(PR_SET_TIMERSLACK, 1);
	ask_for_short_turns();
	fcntl(sampler->stream->fd, F_SETFL, O_NONBLOCK);
	// The kernel reports from here on, so what is read now leaves no gap. A child that came
	// since the last scan has inherited its parent's events.
	pfz_rings_start(&sampler->rings);
	family->takes_children = true;
	pfz_family_scan(family);
	pfz_describe_recording(sampler->stream);
	describe_events(sampler);
	if (!options->command)
		adopt_first_threads(sampler, false);
	for (size_t i = 0; i < family->members.len && !options->command; i++) {
		struct pfz_member *member = &family->members.at[i];
		if (member->recorded && !pfz_describe_code(sampler->stream, member, 0))
			pfz_family_note_unreadable(family, member->pid);
	}
	pfz_stream_send(sampler->stream);
	return true;
}

void pfz_sampler_start_command(struct pfz_sampler *sampler)
{
	adopt_first_threads(sampler, true);
}

bool pfz_sampler_needs_scans(const struct pfz_sampler *sampler)
{
	return !sampler->rings.all.len;
}

// Threads are listed before the rings are read, so that one with events is known by its fork.
static void count_time(struct pfz_sampler *sampler, bool last)
{
	struct pfz_threads *threads = &sampler->threads;
	AUTO_VEC struct pfz_pids found = { 0 };
	pfz_threads_list_new(threads, &found);
	while (!pfz_rings_drain(&sampler->rings, threads) && last)
		pfz_stream_flush(sampler->stream);
	if (last)
		pfz_stream_flush(sampler->stream);
	else if (pfz_stream_is_full(sampler->stream))
		return;
	pfz_threads_adopt(threads, &found);
	pfz_waits_visit(threads, true);
	pfz_accounts_settle(threads, last);
}

void pfz_sampler_update(struct pfz_sampler *sampler)
{
	count_time(sampler, false);
	pfz_python_prune(&sampler->threads.pythons, sampler->family);
	pfz_growths_update(&sampler->growths, sampler->family);
}

int pfz_sampler_fd(const struct pfz_sampler *sampler)
{
	return sampler->rings.all.len && !pfz_stream_is_full(sampler->stream) ? sampler->rings.ready
									      : -1;
}

// Rounds come at uneven times, so that they cannot fall in step with a program's own timers.
static uint64_t about(struct pfz_sampler *sampler, uint64_t period)
{
	return period / 2 + pfz_threads_random(&sampler->threads, period);
}

static void go_round(struct pfz_sampler *sampler, uint64_t now)
{
	const struct pfz_plan *plan = &sampler->plan;
	uint64_t before = pfz_cpu_now();
	sampler->threads.round_due = sampler->next_round;
	pfz_waits_visit(&sampler->threads, false);
	if (!pfz_stream_is_full(sampler->stream))
		pfz_locks_look(&sampler->locks, &sampler->threads, &sampler->rings);
	uint64_t cost = pfz_cpu_now() - before;
	uint64_t period = plan->round_period;
	sampler->next_round = now + PFZ_MAX(about(sampler, period), cost + REST_FACTOR * cost);
	if (!plan->traces || sampler->tracer.waiting.all.len ||
	    now + period / 2 < sampler->next_pass)
		return;
	pfz_tracer_begin_pass(&sampler->tracer, &sampler->threads);
	sampler->next_pass = now + plan->cpu_period;
}

uint64_t pfz_sampler_work(struct pfz_sampler *sampler)
{
	struct pfz_stream *stream = sampler->stream;
	uint64_t now = pfz_now();
	bool whole = pfz_rings_drain(&sampler->rings, &sampler->threads);
	bool has_rounds = sampler->plan.wall_period || sampler->plan.traces ||
			  sampler->threads.pythons.has_any;
	if (has_rounds && now >= sampler->next_round)
		go_round(sampler, now);
	// Waking the reader costs more than a round does, so the records go to it in batches. It
	// sorts them by time, and takes a record to be one batch late at most.
	if (whole &&
	    (now >= sampler->next_send || stream->waiting - stream->released >= SEND_BYTES)) {
		pfz_stream_begin(stream, PFZ_RECORD_FINISHED_ROUND, 0);
		pfz_stream_end(stream);
		sampler->next_send = now + DRAIN_INTERVAL;
		stream->released = stream->waiting;
	}
	if (stream->released || !whole)
		pfz_stream_send(stream);
	return has_rounds ? sampler->next_round : now + DRAIN_INTERVAL;
}

void pfz_sampler_finish(struct pfz_sampler *sampler, struct pfz_record_report *report)
{
	pfz_rings_stop(&sampler->rings);
	pfz_family_scan(sampler->family);
	count_time(sampler, true);
	pfz_growths_write(&sampler->growths, sampler->family, sampler->stream);
	pfz_rings_fini(&sampler->rings);
	sampler->family->times.unknown_python = sampler->threads.pythons.has_unknown;
	report->result.refused_processes = (unsigned)sampler->family->times.unreadable_processes;
	if (sampler->tracer.error && !sampler->tracer.has_stopped) {
		pfz_error_set_errno(&report->failure, sampler->tracer.error,
				    "no running thread could be traced");
		pfz_error_hint(&report->failure,
			       "a thread has one tracer at most: detach the debugger");
	}
}
