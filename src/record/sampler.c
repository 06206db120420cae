#include "record/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/resource.h>

#include "record/describe.h"
#include "record/diagnose.h"

#define DRAIN_INTERVAL (50 * PFZ_MS) // so that the reader meets a process while it lives
#define REST_FACTOR 9		     // going round the threads takes a tenth of a CPU at most

// There is an event for each thread on each CPU. The command has been started, and keeps its limit.
static void allow_many_files(void)
{
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

// 0 if the processes that were asked for can be looked into; or an errno.
static int check_access(const struct pfz_family *family, unsigned *refused)
{
	*refused = 0;
	for (size_t i = 0; i < family->members.len; i++) {
		const struct pfz_member *member = &family->members.at[i];
		int error = member->recorded && member->stat.state != 'Z'
				    ? pfz_snapshot_check(member->pid)
				    : 0;
		if (error && !pfz_family_find(family, member->stat.parent))
			return error;
		*refused += error != 0;
	}
	return 0;
}

// Where no filter forbids the call, the kernel answers that we are not our own tracer.
static int check_ptrace(void)
{
	return ptrace(PTRACE_INTERRUPT, getpid(), NULL, NULL) == 0 || errno == ESRCH ? 0 : errno;
}

static bool attach(struct pfz_sampler *sampler, bool at_exec, struct pfz_record_report *report)
{
	struct pfz_plan *plan = &sampler->plan;
	struct pfz_record_result *result = &report->result;
	struct pfz_refusal refusal = {
		.events = pfz_rings_open(&sampler->rings, plan, sampler->family, at_exec),
		.pid = sampler->family->adopter ? 0 : sampler->family->members.at[0].pid,
	};
	result->refused_processes = sampler->rings.refused;
	if (refusal.events) {
		pfz_rings_fini(&sampler->rings);
		if (plan->any_event)
			pfz_plan_use_clock(plan);
		if (!pfz_plan_counts_time(plan) || !PFZ_REGISTER_MASK || refusal.events == EMFILE)
			return pfz_record_explain_refusal(&refusal, plan->event, &report->failure);
		refusal.ptrace = check_ptrace();
	}
	if (!refusal.ptrace && (refusal.events || plan->wall_period))
		refusal.ptrace = check_access(sampler->family, &result->refused_processes);
	if (refusal.ptrace)
		return pfz_record_explain_refusal(&refusal, plan->event, &report->failure);
	result->method = refusal.events ? PFZ_RECORD_BY_PTRACE : PFZ_RECORD_BY_EVENTS;
	return true;
}

static struct perf_event_attr snapshot_attr(struct pfz_plan plan, uint64_t period)
{
	plan.dwarf = true;
	plan.user_only = false;
	struct perf_event_attr attr = pfz_plan_attr(&plan);
	attr.freq = 0;
	attr.sample_period = period;
	return attr;
}

static void describe_events(struct pfz_sampler *sampler)
{
	const struct pfz_plan *plan = &sampler->plan;
	bool traces = sampler->threads.trace_period;
	char name[32];
	snprintf(name, sizeof(name), "%s%s", plan->event, plan->user_only && !traces ? ":u" : "");
	struct perf_event_attr attr =
		traces ? snapshot_attr(*plan, plan->trace_period) : sampler->rings.attr;
	pfz_describe_event(sampler->stream, &attr, PFZ_ID_CPU, name);
	if (!attr.exclude_kernel && !traces)
		pfz_describe_kernel(sampler->stream);
	if (!plan->wall_period)
		return;
	attr = snapshot_attr(*plan, plan->wall_period);
	attr.type = PFZ_WALL_EVENT;
	pfz_describe_event(sampler->stream, &attr, PFZ_ID_WALL, "wall");
}

static void describe_process(struct pfz_stream *stream, struct pfz_member *member)
{
	AUTO_VEC struct pfz_pids tids = { 0 };
	pfz_proc_list(member->pid, &tids);
	for (size_t i = 0; i < tids.all.len; i++) {
		struct pfz_stat stat;
		if (pfz_proc_stat(member->pid, tids.all.at[i], &stat))
			pfz_describe_name(stream, member->pid, tids.all.at[i], stat.name, 0);
	}
	pfz_describe_code(stream, member, 0);
}

bool pfz_sampler_start(struct pfz_sampler *sampler, bool at_exec, struct pfz_record_report *report)
{
	const struct pfz_plan *plan = &sampler->plan;
	struct pfz_family *family = sampler->family;
	allow_many_files();
	if (!attach(sampler, at_exec, report))
		return false;
	bool traces = report->result.method == PFZ_RECORD_BY_PTRACE;
	sampler->threads = (struct pfz_threads){
		.family = family,
		.stream = sampler->stream,
		.dump = plan->dump ? plan->dump : PFZ_MAX_DUMP,
		.wall_period = plan->wall_period,
		.trace_period = traces ? plan->trace_period : 0,
		.kernel_unseen = !traces && plan->user_only,
	};
	// The kernel reports from here on, so what is read now leaves no gap. A child that came
	// since the last scan has inherited its parent's events.
	family->takes_children = true;
	if (!pfz_family_scan(family) || fcntl(sampler->stream->fd, F_SETFL, O_NONBLOCK) != 0)
		return pfz_fail_nomem(&report->failure);
	pfz_describe_recording(sampler->stream, family);
	describe_events(sampler);
	for (size_t i = 0; i < family->members.len && !at_exec; i++)
		if (family->members.at[i].recorded)
			describe_process(sampler->stream, &family->members.at[i]);
	pfz_stream_send(sampler->stream);
	return true;
}

void pfz_sampler_fini(struct pfz_sampler *sampler)
{
	pfz_rings_fini(&sampler->rings);
	pfz_threads_fini(&sampler->threads);
}

bool pfz_sampler_polls(const struct pfz_sampler *sampler)
{
	return sampler->threads.wall_period || sampler->threads.trace_period;
}

bool pfz_sampler_update(struct pfz_sampler *sampler)
{
	return !pfz_sampler_polls(sampler) || pfz_threads_update(&sampler->threads);
}

int pfz_sampler_fd(const struct pfz_sampler *sampler)
{
	return sampler->rings.all.len && !pfz_stream_is_full(sampler->stream) ? sampler->rings.ready
									      : -1;
}

// Rounds come at uneven times, so that they cannot fall in step with a program's own timers.
static void go_round(struct pfz_sampler *sampler, uint64_t now)
{
	struct pfz_threads *threads = &sampler->threads;
	uint64_t before = pfz_cpu_now();
	pfz_threads_visit(threads);
	uint64_t cost = pfz_cpu_now() - before;
	uint64_t period = threads->wall_period ? threads->wall_period : threads->trace_period;
	period = period / 2 + period * (uint64_t)(rand_r(&sampler->seed) % 1024) / 1024;
	sampler->next_round = now + PFZ_MAX(period, cost + REST_FACTOR * cost);
}

uint64_t pfz_sampler_work(struct pfz_sampler *sampler)
{
	struct pfz_stream *stream = sampler->stream;
	uint64_t now = pfz_now();
	pfz_stream_send(stream);
	size_t before = stream->waiting;
	bool whole = pfz_rings_drain(&sampler->rings, stream), polls = pfz_sampler_polls(sampler);
	bool due = polls && now >= sampler->next_round;
	if (due)
		go_round(sampler, now);
	// The reader takes a record to be one round late at most. A wait's is that late already.
	if (whole && (polls ? due : before != stream->waiting || now >= sampler->next_round)) {
		pfz_stream_begin(stream, PFZ_RECORD_FINISHED_ROUND, 0);
		pfz_stream_end(stream);
	}
	if (!polls)
		sampler->next_round = now + DRAIN_INTERVAL;
	pfz_stream_send(stream);
	return sampler->next_round;
}

void pfz_sampler_finish(struct pfz_sampler *sampler, struct pfz_record_report *report)
{
	pfz_rings_stop(&sampler->rings);
	pfz_threads_finish(&sampler->threads);
	while (!pfz_rings_drain(&sampler->rings, sampler->stream))
		pfz_stream_flush(sampler->stream);
	if (sampler->threads.trace_error && !sampler->threads.has_stopped) {
		pfz_error_set_errno(
			&report->failure, sampler->threads.trace_error,
			"perf events are refused, and no running thread could be traced");
		pfz_error_hint(&report->failure,
			       "a thread has one tracer at most: detach the debugger");
	}
}
