#include "record/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "record/children.h"
#include "record/perf_args.h"

#define NEVER UINT64_MAX
#define REMINDER_MS 1000 // perf before 5.9 can sleep through the signal that should end it

enum watched {
	SIGNALS,
	CONTROL,
	STREAM,
	PERF_MESSAGES,
	WATCHED_COUNT,
};

struct supervisor {
	const struct pfz_supervision *task;
	struct pfz_record_report *report;
	struct pollfd watch[WATCHED_COUNT];
	pid_t perf;		 // or 0, once it has ended
	struct pfz_held command; // likewise
	bool released;
	bool stopping; // by request or by the clock, rather than because the target ended
	int gate;      // the input of perf's cat; closing it ends the recording
	uint64_t deadline;
};

static bool start_perf(struct supervisor *self)
{
	const struct pfz_record_options *options = self->task->options;
	const pid_t command[] = { self->command.pid, 0 };
	struct pfz_perf_args args = { 0 };
	int gate[2], messages[2];
	// perf never prints a NUL, so the one that cat passes on means that cat has been started.
	bool ready = pfz_perf_args_build(&args, options, self->task->extras,
					 options->command ? command : options->pids) &&
		     pipe2(gate, O_CLOEXEC) == 0 && pipe2(messages, O_CLOEXEC) == 0 &&
		     fcntl(messages[0], F_SETFL, O_NONBLOCK) == 0 && write(gate[1], "", 1) == 1;
	if (ready) {
		const int stdio[] = { gate[0], self->task->stream, messages[1] };
		ready = pfz_child_start_perf(args.words, stdio, &self->perf, self->report);
		close(gate[0]);
		close(messages[1]);
		self->gate = gate[1];
		self->watch[PERF_MESSAGES].fd = messages[0];
	} else {
		self->report->system_error = errno;
	}
	pfz_buf_fini(&args.pids);
	return ready;
}

static void kill_perf(struct supervisor *self)
{
	if (self->perf && kill(self->perf, SIGKILL) == 0)
		self->report->perf_killed = true;
}

static void stop_perf(struct supervisor *self)
{
	if (self->report->perf_stopped || !self->perf)
		return;
	self->report->perf_stopped = true;
	close(self->gate);
	self->deadline = pfz_clock_ms() + REMINDER_MS;
	if (!self->report->began)
		kill_perf(self);
}

static void stop(struct supervisor *self)
{
	self->stopping = true;
	stop_perf(self);
}

static void hear_perf(struct supervisor *self)
{
	struct pfz_record_report *report = self->report;
	char text[1024];
	ssize_t count;
	while ((count = read(self->watch[PERF_MESSAGES].fd, text, sizeof(text))) > 0) {
		size_t len = strlen(report->perf_said);
		for (ssize_t i = 0; i < count; i++) {
			if (text[i] && len < sizeof(report->perf_said) - 1) {
				report->perf_said[len++] = text[i];
			} else if (!text[i] && !report->began && !report->perf_stopped) {
				report->began = true;
				send(self->task->control, "", 1, MSG_NOSIGNAL);
			}
		}
	}
	if (count == 0)
		self->watch[PERF_MESSAGES].fd = -1;
}

static void hear_recorder(struct supervisor *self)
{
	char answer;
	if (recv(self->task->control, &answer, 1, 0) != 1) {
		self->watch[CONTROL].fd = -1;
		stop(self);
		return;
	}
	if (self->stopping || !self->perf)
		return;
	if (self->task->options->duration_ms)
		self->deadline =
			pfz_add_saturating(pfz_clock_ms(), self->task->options->duration_ms);
	if (self->command.pid)
		pfz_child_release(&self->command);
	self->released = true;
}

static void hear_signals(struct supervisor *self)
{
	struct signalfd_siginfo info;
	while (read(self->watch[SIGNALS].fd, &info, sizeof(info)) == sizeof(info))
		if (info.ssi_signo != SIGCHLD)
			stop(self);
	int status;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		if (pid == self->perf) {
			self->perf = 0;
			self->report->perf_status = status;
		} else if (pid == self->command.pid && !WIFSTOPPED(status)) {
			self->command.pid = 0;
			self->report->result.command_ended = !self->stopping;
			self->report->result.command_status = status;
			stop_perf(self);
		}
	}
}

// perf also ends, and well, when the command is just exiting or has turned to another user.
static bool is_running(const struct supervisor *self)
{
	return self->perf || (self->command.pid && self->released && !self->stopping &&
			      self->report->perf_status == 0);
}

static void meet_deadline(struct supervisor *self)
{
	if (!self->report->perf_stopped) {
		stop(self);
	} else if (self->perf) {
		kill(self->perf, SIGINT);
		self->deadline = pfz_clock_ms() + REMINDER_MS;
	}
}

static void follow(struct supervisor *self)
{
	while (is_running(self)) {
		uint64_t now = pfz_clock_ms();
		if (now >= self->deadline) {
			meet_deadline(self);
			continue;
		}
		if (poll(self->watch, WATCHED_COUNT, (int)PFZ_MIN(self->deadline - now, INT_MAX)) <
		    0)
			continue;
		if (self->watch[PERF_MESSAGES].revents)
			hear_perf(self);
		if (self->watch[SIGNALS].revents)
			hear_signals(self);
		if (self->watch[CONTROL].revents)
			hear_recorder(self);
		if (self->watch[STREAM].revents) { // nobody reads it any more
			self->watch[STREAM].fd = -1;
			stop(self);
			kill_perf(self);
		}
	}
	hear_perf(self);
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
	struct supervisor self = {
		.task = task,
		.report = task->report,
		.watch = {
			[SIGNALS] = { .fd = -1, .events = POLLIN },
			[CONTROL] = { .fd = task->control, .events = POLLIN },
			[STREAM] = { .fd = task->stream },
			[PERF_MESSAGES] = { .fd = -1, .events = POLLIN },
		},
		.deadline = NEVER,
	};
	if (prepare(&self) &&
	    (!task->options->command ||
	     pfz_child_hold(task->options, &self.command, self.report)) &&
	    start_perf(&self))
		follow(&self);
	if (self.command.pid && !self.released)
		kill(self.command.pid, SIGKILL);
	// What a command leaves running when it ends by itself, such as a server, it meant to.
	if (!self.report->result.command_ended)
		pfz_children_end();
	self.report->complete = true;
	_exit(EXIT_SUCCESS);
}
