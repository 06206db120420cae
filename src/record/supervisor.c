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
#include "record/sampler.h"

#define SCAN_INTERVAL (100 * PFZ_MS)
#define POLLED_SCAN_INTERVAL (20 * PFZ_MS) // only a scan finds a new thread to go round
#define SCAN_REST_FACTOR 50		   // scans take a fiftieth of a CPU at most
// How long the last ptrace stops may take, and when perf is reminded: before 5.9 it can sleep
// through the signal that should end it.
#define PATIENCE PFZ_SECOND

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
	// One of these two takes the samples.
	struct pfz_perf_run perf;
	struct pfz_sampler sampler;
	bool uses_perf;

	bool released;
	bool ending;   // no more samples are wanted
	bool stopping; // by request or by the clock, rather than because the target ended
	uint64_t deadline, next_scan;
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
	if (!self->family.scanned_at || self->ending)
		return;
	uint64_t before = pfz_cpu_now();
	if (!pfz_family_scan(&self->family) || !pfz_sampler_update(&self->sampler) ||
	    self->stream.no_memory) {
		self->report->system_error = ENOMEM;
		stop(self);
	}
	uint64_t rest = SCAN_REST_FACTOR * (pfz_cpu_now() - before);
	uint64_t usual = pfz_sampler_polls(&self->sampler) ? POLLED_SCAN_INTERVAL : SCAN_INTERVAL;
	self->next_scan = pfz_now() + PFZ_MAX(usual, PFZ_MIN(rest, PFZ_SECOND));
	if (!self->task->options->command && !pfz_family_is_alive(&self->family))
		end(self);
}

static void stop_after_scan(struct supervisor *self)
{
	scan(self);
	stop(self);
}

static void start_clock(struct supervisor *self)
{
	pfz_family_start_clock(&self->family);
	scan(self);
}

static void announce(struct supervisor *self)
{
	self->report->began = true;
	send(self->task->control, "", 1, MSG_NOSIGNAL);
	if (!self->task->options->command)
		start_clock(self);
}

static void hear_recorder(struct supervisor *self)
{
	char answer;
	if (recv(self->task->control, &answer, 1, 0) != 1) {
		self->watch[CONTROL].fd = -1;
		stop_after_scan(self);
		return;
	}
	if (self->ending || (self->uses_perf && !self->perf.pid))
		return;
	uint64_t ms = self->task->options->duration_ms;
	if (ms)
		self->deadline =
			pfz_add_saturating(pfz_now(), PFZ_MIN(ms, PFZ_NEVER / PFZ_MS) * PFZ_MS);
	if (self->command.pid) {
		start_clock(self);
		pfz_child_release(&self->command);
	}
	self->released = true;
}

static void hear_child(struct supervisor *self, pid_t pid, int status)
{
	if (WIFSTOPPED(status)) {
		pfz_threads_take_stop(&self->sampler.threads, pid, status);
	} else if (pid == self->perf.pid) {
		self->perf.pid = 0;
		self->report->perf_status = status;
	} else if (pid == self->command.pid) {
		self->command.pid = 0;
		self->report->result.command_ended = !self->stopping;
		self->report->result.command_status = status;
		end(self);
	}
}

static void hear_signals(struct supervisor *self)
{
	struct signalfd_siginfo signalled;
	while (read(self->watch[SIGNALS].fd, &signalled, sizeof(signalled)) == sizeof(signalled))
		if (signalled.ssi_signo != SIGCHLD)
			stop_after_scan(self);
	for (;;) {
		siginfo_t next = { 0 };
		if (waitid(P_ALL, 0, &next, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 ||
		    !next.si_pid)
			return;
		// The command's times can be read only until it is reaped.
		if (next.si_pid == self->command.pid && next.si_code != CLD_TRAPPED)
			scan(self);
		int status;
		if (waitpid(next.si_pid, &status, WNOHANG | __WALL) == next.si_pid)
			hear_child(self, next.si_pid, status);
	}
}

static bool is_running(const struct supervisor *self)
{
	if (!self->uses_perf)
		return !self->ending || self->sampler.threads.stopping;
	// perf also ends, and well, when the command is just exiting or has turned to another user.
	return self->perf.pid || (self->command.pid && self->released && !self->stopping &&
				  self->report->perf_status == 0);
}

static void meet_deadline(struct supervisor *self)
{
	if (!self->ending) {
		stop_after_scan(self);
		return;
	}
	if (self->perf.pid)
		kill(self->perf.pid, SIGINT);
	// A thread that is stuck in the kernel, or has died, will not stop.
	self->sampler.threads.stopping = 0;
	self->deadline = pfz_now() + PATIENCE;
}

// Does what is due, and returns when more will be.
static uint64_t work(struct supervisor *self)
{
	if (pfz_now() >= self->deadline)
		meet_deadline(self);
	if (pfz_now() >= self->next_scan)
		scan(self);
	if (self->ending || !self->family.scanned_at)
		return self->deadline;
	uint64_t due = PFZ_MIN(self->deadline, self->next_scan);
	if (self->uses_perf)
		return due;
	uint64_t next_round = pfz_sampler_work(&self->sampler);
	return PFZ_MIN(due, next_round);
}

static void wait_until(struct supervisor *self, uint64_t due)
{
	bool samples = !self->uses_perf && !self->ending && self->family.scanned_at;
	self->watch[SOURCE].fd = samples ? pfz_sampler_fd(&self->sampler) : self->perf.messages;
	self->watch[STREAM].events = samples && self->stream.waiting ? POLLOUT : 0;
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
	if (self->watch[STREAM].revents & POLLERR) { // nobody reads it any more
		self->watch[STREAM].fd = -1;
		stop(self);
		pfz_perf_run_kill(&self->perf, self->report);
	}
}

static void follow(struct supervisor *self)
{
	struct pfz_record_report *report = self->report;
	for (uint64_t due = work(self); is_running(self); due = work(self))
		wait_until(self, due);
	scan(self);
	pfz_perf_run_hear(&self->perf, report);
	if (!self->uses_perf)
		pfz_sampler_finish(&self->sampler, report);
	self->family.times.traced = report->result.method == PFZ_RECORD_BY_PTRACE;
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
	const pid_t command[] = { self->command.pid, 0 };
	family->adopter = options->command ? getpid() : 0;
	family->takes_children = options->descendants;
	bool ok = true;
	for (const pid_t *pid = options->command ? command : options->pids; *pid && ok; pid++)
		ok = pfz_family_add(family, *pid);
	if (!ok || !pfz_family_scan(family))
		return pfz_fail_nomem(&self->report->failure);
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
	self->sampler = (struct pfz_sampler){ *task->plan, &self->family, &self->stream };
	if (!pfz_sampler_start(&self->sampler, self->command.pid && !self->command.traced,
			       self->report))
		return false;
	announce(self);
	return true;
}

static bool prepare(struct supervisor *self)
{
	// Ctrl-C reaches the command and us together, so we know that it did not end by itself.
	sigset_t heard;
	sigemptyset(&heard);
	sigaddset(&heard, SIGCHLD);
	sigaddset(&heard, SIGINT);
	sigaddset(&heard, SIGTERM);
	self->watch[SIGNALS].fd = signalfd(-1, &heard, SFD_CLOEXEC | SFD_NONBLOCK);
	if (self->watch[SIGNALS].fd >= 0 && signal(SIGCHLD, SIG_DFL) != SIG_ERR &&
	    prctl(PR_SET_CHILD_SUBREAPER, 1) == 0)
		return true;
	self->report->system_error = errno;
	return false;
}

_Noreturn void pfz_supervise(const struct pfz_supervision *task)
{
	// Static, for the caller's thread may have a small stack.
	static struct supervisor self;
	self.task = task;
	self.report = task->report;
	self.watch[CONTROL] = (struct pollfd){ .fd = task->control, .events = POLLIN };
	self.watch[STREAM].fd = self.stream.fd = task->stream;
	self.watch[SIGNALS].events = self.watch[SOURCE].events = POLLIN;
	self.perf.messages = -1;
	self.uses_perf = task->plan->needs_perf;
	self.deadline = PFZ_NEVER;
	if (prepare(&self) && find_targets(&self) && start(&self))
		follow(&self);
	pfz_sampler_fini(&self.sampler);
	if (task->options->perfmap && self.released)
		self.report->result.perfmap = pfz_perfmap_ask(&self.family);
	if (self.command.pid && !self.released)
		kill(self.command.pid, SIGKILL);
	// What a command leaves running when it ends by itself, such as a server, it meant to.
	if (!self.report->result.command_ended && (task->options->command || self.uses_perf))
		pfz_children_end();
	self.report->complete = true;
	_exit(EXIT_SUCCESS);
}
