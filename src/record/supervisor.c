#include "record/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "record/children.h"
#include "record/describe.h"
#include "record/perf_run.h"
#include "record/perfmap.h"
#include "record/runtimes.h"
#include "record/sampler.h"

#define SCAN_INTERVAL (100 * PFZ_MS)
#define QUICK_SCAN_INTERVAL (20 * PFZ_MS) // where only a scan finds a new thread
#define SCAN_REST_FACTOR 50		  // scans take a fiftieth of a CPU at most
#define TRACE_CHECK (20 * PFZ_MS)	  // a traced thread can vanish without a word
// How long the last ptrace stop may take, and when perf is reminded: before 5.9 it can sleep
// through the signal that should end it.
#define PATIENCE PFZ_SECOND
#define EXIT_PATIENCE (5 * PFZ_SECOND) // for a runtime to write its JIT map as a signal ends it
#define SAME_SIGNAL (200 * PFZ_MS)     // between a group's signal reaching us and the recorder

enum watched {
	SIGNALS,
	CONTROL,
	STREAM,
	SOURCE, // perf's messages, or the sampler's rings
	WATCHED_COUNT,
};

struct supervisor {
	const struct pfz_supervision *task;
	struct pfz_record_report *report;
	struct pollfd watch[WATCHED_COUNT];
	struct pfz_held command; // its pid is 0 once it has ended
	struct pfz_family family;
	struct pfz_stream stream;
	struct pfz_perfmaps perfmaps;
	struct pfz_runtime_notices runtimes;
	// One of these two takes the samples.
	struct pfz_perf_run perf;
	struct pfz_sampler sampler;
	bool uses_perf;

	bool released; // the command runs, and time counts
	bool ending;   // no more samples are wanted
	bool stopping; // by request or by the clock, rather than because the target ended
	bool sampled;  // the last sample has been taken
	bool was_read; // the recorder is done with the stream
	uint64_t deadline, next_scan;

	int user_signal;  // one that the recorder got, and that we must pass on, or 0
	int group_signal; // the last that reached our process group, and so the command; or 0
	uint64_t group_signal_at, passed_at;
};

static void end(struct supervisor *self)
{
	if (self->ending)
		return;
	self->ending = true;
	self->deadline = pfz_now() + PATIENCE;
	pfz_perf_run_stop(&self->perf, self->report);
}

static void stop(struct supervisor *self)
{
	self->stopping = true;
	end(self);
}

static void scan(struct supervisor *self)
{
	uint64_t before = pfz_cpu_now();
	pfz_family_scan(&self->family);
	if (!self->uses_perf)
		pfz_sampler_update(&self->sampler);
	pfz_runtimes_notice(&self->runtimes, &self->family);
	uint64_t rest = SCAN_REST_FACTOR * (pfz_cpu_now() - before);
	bool quick = !self->uses_perf && pfz_sampler_needs_scans(&self->sampler);
	self->next_scan = pfz_now() + PFZ_MAX(quick ? QUICK_SCAN_INTERVAL : SCAN_INTERVAL,
					      PFZ_MIN(rest, PFZ_SECOND));
	if (!self->task->options->command && !pfz_family_is_alive(&self->family))
		end(self);
}

static void announce(struct supervisor *self)
{
	self->report->began = true;
	pfz_runtimes_notice(&self->runtimes, &self->family);
	send(self->task->control, "", 1, MSG_NOSIGNAL);
	if (!self->task->options->command)
		pfz_family_start_clock(&self->family);
}

static void release(struct supervisor *self)
{
	if (self->ending || (self->uses_perf && !self->perf.pid))
		return;
	uint64_t ms = self->task->options->duration_ms;
	if (ms)
		self->deadline =
			pfz_add_saturating(pfz_now(), PFZ_MIN(ms, PFZ_NEVER / PFZ_MS) * PFZ_MS);
	if (self->command.pid) {
		pfz_family_start_clock(&self->family);
		if (!self->uses_perf)
			pfz_sampler_start_command(&self->sampler);
		pfz_child_release(&self->command);
	}
	self->released = !self->report->command_error;
	if (!self->released)
		stop(self);
}

static void hear_child(struct supervisor *self, pid_t pid, int status)
{
	pfz_tracer_hear(&self->sampler.tracer, &self->sampler.threads, pid, status);
	if (WIFSTOPPED(status))
		return;
	if (pid == self->perf.pid) {
		self->perf.pid = 0;
		self->report->perf_status = status;
	} else if (pid == self->command.pid) {
		self->command.pid = 0;
		self->report->result.command_status = status;
		self->report->result.command_ended = true;
		end(self);
	}
}

static void hear_signals(struct supervisor *self)
{
	struct signalfd_siginfo signalled;
	while (read(self->watch[SIGNALS].fd, &signalled, sizeof(signalled)) == sizeof(signalled)) {
		if (signalled.ssi_signo == SIGCHLD)
			continue;
		self->group_signal = (int)signalled.ssi_signo;
		self->group_signal_at = pfz_now();
		stop(self);
	}
	for (;;) {
		siginfo_t next = { 0 };
		if (waitid(P_ALL, 0, &next, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 ||
		    !next.si_pid)
			return;
		// A child's times can be read only until it is reaped.
		if (next.si_code != CLD_TRAPPED && self->family.scanned_at && !self->sampled &&
		    pfz_family_find(&self->family, next.si_pid))
			scan(self);
		int status;
		if (waitpid(next.si_pid, &status, WNOHANG | __WALL) == next.si_pid)
			hear_child(self, next.si_pid, status);
	}
}

static void hear_recorder(struct supervisor *self)
{
	uint8_t order;
	if (recv(self->task->control, &order, 1, 0) != 1) {
		self->watch[CONTROL].fd = -1;
		order = PFZ_ORDER_CLEAN_UP;
	}
	if (order == PFZ_ORDER_GO) {
		release(self);
		return;
	}
	self->was_read |= order == PFZ_ORDER_CLEAN_UP;
	hear_signals(self);
	// What Ctrl-C sends to the whole group has reached the command already.
	if (order < PFZ_ORDER_GO &&
	    (order != self->group_signal || pfz_now() > self->group_signal_at + SAME_SIGNAL))
		self->user_signal = order;
	stop(self);
}

static void wait_until(struct supervisor *self, uint64_t due)
{
	bool samples = !self->uses_perf && !self->ending && self->released;
	self->watch[SOURCE].fd = samples ? pfz_sampler_fd(&self->sampler) : self->perf.messages;
	self->watch[STREAM].events = samples && self->stream.released ? POLLOUT : 0;
	uint64_t now = pfz_now(), left = PFZ_MIN(due - PFZ_MIN(due, now), 60 * PFZ_SECOND);
	struct timespec timeout = { (time_t)(left / PFZ_SECOND), (long)(left % PFZ_SECOND) };
	if (ppoll(self->watch, WATCHED_COUNT, &timeout, NULL) <= 0)
		return;
	if (self->watch[SOURCE].revents && pfz_perf_run_hear(&self->perf, self->report))
		announce(self);
	if (self->watch[SIGNALS].revents)
		hear_signals(self);
	if (self->watch[CONTROL].revents)
		hear_recorder(self);
	if (self->watch[STREAM].revents & POLLOUT)
		pfz_stream_send(&self->stream);
	if (self->watch[STREAM].revents & POLLERR) { // nobody reads it any more
		self->watch[STREAM].fd = -1;
		stop(self);
		pfz_perf_run_kill(&self->perf, self->report);
	}
}

static bool is_sampling(const struct supervisor *self)
{
	if (!self->uses_perf)
		return !self->ending || (self->sampler.tracer.tid && pfz_now() < self->deadline);
	// perf also ends, and well, when the command is just exiting or has turned to another user.
	return self->perf.pid || (self->command.pid && self->released && !self->stopping &&
				  self->report->perf_status == 0);
}

// Does what is due, and returns when more will be.
static uint64_t work(struct supervisor *self)
{
	struct pfz_sampler *sampler = &self->sampler;
	if (pfz_now() >= self->deadline && !self->ending) {
		stop(self);
	} else if (pfz_now() >= self->deadline && self->perf.pid) {
		kill(self->perf.pid, SIGINT);
		self->deadline = pfz_now() + PATIENCE;
	}
	if (self->ending || !self->released)
		return self->deadline;
	if (!sampler->tracer.tid && pfz_now() >= self->next_scan)
		scan(self);
	uint64_t due = self->next_scan;
	if (!self->uses_perf && !sampler->tracer.tid) {
		uint64_t next_round = pfz_sampler_work(sampler);
		due = PFZ_MIN(due, next_round);
	}
	bool was_tracing = sampler->tracer.tid;
	if (pfz_tracer_advance(&sampler->tracer, &sampler->threads))
		due = pfz_now() + TRACE_CHECK;
	else if (was_tracing)
		due = 0;
	return PFZ_MIN(due, self->deadline);
}

static void take_samples(struct supervisor *self)
{
	struct pfz_record_report *report = self->report;
	for (uint64_t due = work(self); is_sampling(self); due = work(self))
		wait_until(self, due);
	self->sampled = true;
	end(self);
	pfz_perf_run_hear(&self->perf, report);
	if (self->uses_perf)
		pfz_family_scan(&self->family);
	else if (self->released)
		pfz_sampler_finish(&self->sampler, report);
	report->result.unrecorded_ms = self->family.unrecorded / PFZ_MS;
	// A perf that failed may have left half a record, which nothing can follow.
	if (report->began && (!self->uses_perf || pfz_perf_run_ended_well(report)))
		pfz_describe_times(&self->stream, &self->family.times);
	pfz_stream_flush(&self->stream);
}

static bool find_targets(struct supervisor *self)
{
	const struct pfz_record_options *options = self->task->options;
	struct pfz_family *family = &self->family;
	if (options->command && !pfz_child_hold(options, &self->command, self->report))
		return false;
	// `pkill pfbundle` must reach only the recorder, or it would pass for a signal to the
	// group.
	prctl(PR_SET_NAME, "pfz-supervisor");
	dup2(STDERR_FILENO, STDOUT_FILENO); // which the reader of a bundle waits to see closed
	const pid_t command[] = { self->command.pid, 0 };
	family->adopter = options->command ? getpid() : 0;
	family->takes_children = options->descendants;
	for (const pid_t *pid = options->command ? command : options->pids; *pid; pid++)
		pfz_family_add(family, *pid);
	pfz_family_scan(family);
	return family->members.len || pfz_fail(&self->report->failure, PFZ_IO,
					       "the process has ended, or /proc does not show it");
}

static bool start(struct supervisor *self)
{
	const struct pfz_supervision *task = self->task;
	if (self->uses_perf) {
		bool started = pfz_perf_run_start(&self->perf, task, &self->family);
		self->family.helper = self->perf.pid;
		return started;
	}
	self->sampler =
		(struct pfz_sampler){ *task->plan, &self->family, &self->stream, task->control };
	if (!pfz_sampler_start(&self->sampler, task->options, self->report))
		return false;
	announce(self);
	return true;
}

static bool prepare(struct supervisor *self)
{
	sigset_t heard;
	sigemptyset(&heard);
	const int numbers[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	struct sigaction hangup;
	for (size_t i = 0; i < PFZ_COUNT(numbers); i++)
		sigaddset(&heard, numbers[i]);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN) // as by nohup
		sigdelset(&heard, SIGHUP);
	self->watch[SIGNALS].fd = signalfd(-1, &heard, SFD_CLOEXEC | SFD_NONBLOCK);
	if (self->watch[SIGNALS].fd >= 0 && signal(SIGCHLD, SIG_DFL) != SIG_ERR &&
	    prctl(PR_SET_CHILD_SUBREAPER, 1) == 0)
		return true;
	self->report->system_error = errno;
	return false;
}

// Returns whether the user has sent a signal since the last call.
static bool pass_on_signal(struct supervisor *self)
{
	int number = self->user_signal;
	bool any = number || self->group_signal;
	// With `perfmap` the command ignores SIGINT, so it gets SIGTERM instead.
	bool ignores_interrupt = self->task->options->perfmap && self->command.pid;
	if (number && self->command.pid)
		kill(self->command.pid, ignores_interrupt && number == SIGINT ? SIGTERM : number);
	if (ignores_interrupt && self->group_signal == SIGINT &&
	    self->group_signal_at > self->passed_at) {
		pfz_family_scan(&self->family);
		for (size_t i = 0; i < self->family.members.len; i++)
			if (self->family.members.at[i].stat.group == getpgrp())
				kill(self->family.members.at[i].pid, SIGTERM);
	}
	self->user_signal = 0;
	self->passed_at = pfz_now();
	return any;
}

// Ends the stream, once the files that name JIT code have been written.
static void hand_over(struct supervisor *self)
{
	if (self->task->options->perfmap && self->released)
		self->report->result.perfmap = pfz_perfmaps_ask(&self->perfmaps, &self->family);
	self->watch[STREAM].fd = -1;
	uint64_t until = self->released && pass_on_signal(self) ? pfz_now() + EXIT_PATIENCE : 0;
	for (; self->command.pid && !self->was_read && pfz_now() < until; pass_on_signal(self))
		wait_until(self, until);
	self->report->complete = true;
	close(self->task->stream);
	shutdown(self->task->control, SHUT_WR);
}

// The command may outlast the recording. The user's signals still reach it through us.
static void outlast(struct supervisor *self)
{
	for (; !self->was_read; pass_on_signal(self))
		wait_until(self, PFZ_NEVER);
	pfz_perfmaps_remove(&self->perfmaps);
	for (; self->command.pid && self->watch[CONTROL].fd >= 0; pass_on_signal(self))
		wait_until(self, PFZ_NEVER);
}

_Noreturn void pfz_supervise(const struct pfz_supervision *task)
{
	// Static, for the caller's thread may have a small stack.
	static struct supervisor self;
	self.task = task;
	self.report = task->report;
	self.runtimes = (struct pfz_runtime_notices){ task->options, task->control };
	self.watch[CONTROL] = (struct pollfd){ .fd = task->control, .events = POLLIN };
	self.watch[STREAM].fd = self.stream.fd = task->stream;
	self.watch[SIGNALS].events = self.watch[SOURCE].events = POLLIN;
	self.perf.messages = -1;
	self.uses_perf = task->plan->needs_perf;
	self.deadline = PFZ_NEVER;
	if (prepare(&self) && find_targets(&self) && start(&self))
		take_samples(&self);
	if (self.command.pid && !self.released) { // it exits without having run
		shutdown(self.command.gate, SHUT_RDWR);
		waitpid(self.command.pid, NULL, 0);
		self.command.pid = 0;
	}
	hand_over(&self);
	outlast(&self);
	_exit(EXIT_SUCCESS);
}
