#include <pfz/record.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "record/diagnose.h"
#include "record/perf_args.h"
#include "record/supervisor.h"

struct pfz_recorder {
	pid_t supervisor;
	int stream, control;
	struct pfz_record_report *report;
	pthread_t herald;
	void (*began)(void *context, struct pfz_recorder *recorder);
	void (*notice)(void *context, const char *text);
	void *context;
	char program[256]; // the command's first word
	bool concluded;
};

static bool check_target(const struct pfz_record_options *options, struct pfz_error *err)
{
	if (!options->command == !options->pids || (options->command && !options->command[0]) ||
	    (options->pids && !options->pids[0]))
		return pfz_fail(err, PFZ_USAGE, "record either a command or running processes");
	if (options->ptrace && options->ptrace_forbidden)
		return pfz_fail(err, PFZ_POLICY, "the policy forbids --ptrace");
	for (const pid_t *pid = options->pids; pid && *pid; pid++) {
		if (*pid > 0 && (getpgid(*pid) >= 0 || errno != ESRCH))
			continue;
		pfz_error_set(err, PFZ_IO, "there is no process %d", *pid);
		return pfz_hint(err, "`pgrep -l NAME` lists the ids of a program's processes");
	}
	return true;
}

// For a new process or thread to inherit, so that none of the caller's handlers runs there.
static void block_signals(sigset_t *before)
{
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, before);
}

static bool launch(struct pfz_recorder *recorder, const struct pfz_record_options *options,
		   const struct pfz_plan *plan, unsigned extras, struct pfz_error *err)
{
	int stream[2] = { -1, -1 }, control[2] = { -1, -1 };
	bool opened = pipe2(stream, O_CLOEXEC) == 0 &&
		      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) == 0;
	AUTO_CLOSE int their_stream = stream[1], their_control = control[1];
	recorder->stream = stream[0];
	recorder->control = control[0];
	if (!opened)
		return pfz_fail_errno(err, errno, "cannot make a pipe for the recording");
	*recorder->report = (struct pfz_record_report){ 0 };

	sigset_t before;
	block_signals(&before);
	recorder->supervisor = fork();
	int error = errno;
	if (recorder->supervisor == 0) {
		close(recorder->stream);
		close(recorder->control);
		pfz_supervise(&(struct pfz_supervision){ options, plan, extras, their_stream,
							 their_control, recorder->report });
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return recorder->supervisor > 0 || pfz_fail_errno(err, error, "cannot start the recording");
}

// Takes the pipes away, at which the supervisor winds up, and waits for it.
static void land(struct pfz_recorder *recorder)
{
	pfz_drop_fd(&recorder->stream);
	pfz_drop_fd(&recorder->control);
	if (recorder->supervisor > 0)
		TEMP_FAILURE_RETRY(waitpid(recorder->supervisor, NULL, 0));
	recorder->stream = recorder->control = recorder->supervisor = -1;
}

static void release(struct pfz_recorder **recorder)
{
	if (!*recorder)
		return;
	land(*recorder);
	munmap((*recorder)->report, sizeof(*(*recorder)->report));
	free(*recorder);
}

// Nothing is written until the kernel has accepted all that was asked of it.
static bool has_output(const struct pfz_recorder *recorder)
{
	struct pollfd stream = { .fd = recorder->stream, .events = POLLIN };
	return TEMP_FAILURE_RETRY(poll(&stream, 1, -1)) == 1 && (stream.revents & POLLIN);
}

static void order(const struct pfz_recorder *recorder, int what)
{
	int saved = errno;
	send(recorder->control, &(uint8_t){ (uint8_t)what }, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
	errno = saved;
}

// Passes the supervisor's news to the caller, until its report is complete. It has a thread of its
// own because the caller must be reading the stream: before perf takes samples it describes the
// target, which may be more than the pipe holds.
static void *herald(void *argument)
{
	struct pfz_recorder *recorder = argument;
	char text[PFZ_MAX_NOTICE];
	while (TEMP_FAILURE_RETRY(recv(recorder->control, text, sizeof(text), 0)) > 0) {
		if (*text && recorder->notice)
			recorder->notice(recorder->context, text);
		if (!*text && recorder->began)
			recorder->began(recorder->context, recorder);
		if (!*text)
			order(recorder, PFZ_ORDER_GO);
	}
	return NULL;
}

static bool start_herald(struct pfz_recorder *recorder, struct pfz_error *err)
{
	sigset_t before;
	block_signals(&before);
	int error = pthread_create(&recorder->herald, NULL, herald, recorder);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return !error || pfz_fail_errno(err, error, "cannot start a thread");
}

// The command is held until all is ready, so after a failed try none of it has run.
static bool start(struct pfz_recorder *recorder, const struct pfz_record_options *options,
		  struct pfz_error *err)
{
	struct pfz_plan plan;
	if (!pfz_plan_make(&plan, options, err))
		return false;
	for (unsigned extras = PFZ_EXTRA_ALL, blamed = 1; blamed; extras &= ~blamed) {
		if (!launch(recorder, options, &plan, extras, err))
			return false;
		if (has_output(recorder))
			return start_herald(recorder, err);
		land(recorder);
		blamed = plan.needs_perf ? pfz_record_blame(recorder->report, extras) : 0;
	}
	pfz_record_explain(recorder->report, options->command ? options->command[0] : NULL,
			   options->event, err);
	return false;
}

struct pfz_recorder *pfz_recorder_start(const struct pfz_record_options *options,
					struct pfz_error *err)
{
	if (!check_target(options, err))
		return NULL;
	AUTO(release) struct pfz_recorder *recorder = pfz_array(1, sizeof(*recorder));
	*recorder = (struct pfz_recorder){
		.stream = -1,
		.control = -1,
		.report = mmap(NULL, sizeof(*recorder->report), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0),
		.began = options->began,
		.notice = options->notice,
		.context = options->context,
	};
	snprintf(recorder->program, sizeof(recorder->program), "%s",
		 options->command ? options->command[0] : "");
	if (recorder->report == MAP_FAILED)
		pfz_out_of_memory();
	return start(recorder, options, err) ? TAKE(recorder) : NULL;
}

int pfz_recorder_fd(const struct pfz_recorder *recorder)
{
	return recorder->stream;
}

void pfz_recorder_stop(struct pfz_recorder *recorder)
{
	order(recorder, PFZ_ORDER_STOP);
}

void pfz_recorder_signal(struct pfz_recorder *recorder, int number)
{
	order(recorder, number);
}

bool pfz_recorder_conclude(struct pfz_recorder *recorder, struct pfz_record_result *result,
			   struct pfz_error *err)
{
	if (!recorder->concluded) {
		pfz_drop_fd(&recorder->stream);
		recorder->stream = -1;
		order(recorder, PFZ_ORDER_CLEAN_UP);
		pthread_join(recorder->herald, NULL);
		recorder->concluded = true;
	}
	*result = recorder->report->result;
	return pfz_record_check(recorder->report, recorder->program, err);
}

bool pfz_recorder_finish(struct pfz_recorder *recorder, struct pfz_record_result *result,
			 struct pfz_error *err)
{
	pfz_recorder_conclude(recorder, result, err);
	pfz_recorder_await(recorder);
	bool sound = pfz_recorder_conclude(recorder, result, err);
	release(&recorder);
	return sound;
}

void pfz_recorder_await(struct pfz_recorder *recorder)
{
	if (recorder->supervisor > 0)
		TEMP_FAILURE_RETRY(waitpid(recorder->supervisor, NULL, 0));
	recorder->supervisor = -1;
}
