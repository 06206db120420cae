#include "record/perf_run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "record/children.h"
#include "record/perf_args.h"

bool pfz_perf_run_start(struct pfz_perf_run *perf, const struct pfz_supervision *task,
			const struct pfz_family *family)
{
	struct pfz_perf_args args = { 0 };
	pfz_perf_args_build(&args, task->options, task->extras, family);
	int gate[2], messages[2];
	// perf never prints a NUL, so the one that cat passes on means that cat has been started.
	bool ready = pipe2(gate, O_CLOEXEC) == 0 && pipe2(messages, O_CLOEXEC) == 0 &&
		     fcntl(messages[0], F_SETFL, O_NONBLOCK) == 0 && write(gate[1], "", 1) == 1;
	if (ready) {
		const int stdio[] = { gate[0], task->stream, messages[1] };
		ready = pfz_child_start_perf(args.words, stdio, &perf->pid, task->report);
		close(gate[0]);
		close(messages[1]);
		perf->gate = gate[1];
		perf->messages = messages[0];
	} else {
		task->report->system_error = errno;
	}
	pfz_buf_fini(&args.pids);
	return ready;
}

bool pfz_perf_run_hear(struct pfz_perf_run *perf, struct pfz_record_report *report)
{
	char text[1024];
	bool began = false;
	for (ssize_t count = 1; perf->messages >= 0 && count > 0;) {
		count = read(perf->messages, text, sizeof(text));
		size_t len = strlen(report->perf_said);
		for (ssize_t i = 0; i < count; i++) {
			if (text[i] && len < sizeof(report->perf_said) - 1)
				report->perf_said[len++] = text[i];
			began |= !text[i];
		}
		if (count == 0)
			perf->messages = -1;
	}
	return began && !report->began && !report->perf_stopped;
}

void pfz_perf_run_kill(const struct pfz_perf_run *perf, struct pfz_record_report *report)
{
	if (perf->pid && kill(-perf->pid, SIGKILL) == 0)
		report->perf_killed = true;
}

void pfz_perf_run_stop(const struct pfz_perf_run *perf, struct pfz_record_report *report)
{
	if (!perf->pid)
		return;
	report->perf_stopped = true;
	close(perf->gate);
	if (!report->began)
		pfz_perf_run_kill(perf, report);
}

// Once its work is done, perf passes on the signal that ended it or its cat.
bool pfz_perf_run_ended_well(const struct pfz_record_report *report)
{
	int status = report->perf_status, number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	return !status || number == SIGINT || number == SIGTERM || number == SIGPIPE;
}
