#include "record/children.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/util.h"

static _Noreturn void execute(const char *const *words, int *error)
{
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execvp(words[0], (char *const *)words);
	*error = errno;
	_exit(127);
}

static _Noreturn void wait_and_execute(const struct pfz_record_options *options, int gate,
				       struct pfz_record_report *report)
{
	if (options->keep_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	// Ignore SIGINT, so that after Ctrl-C a JVM is still alive to be asked for its names.
	if (options->perfmap)
		signal(SIGINT, SIG_IGN);
	prctl(PR_SET_DUMPABLE, 1); // or only root could open events on it
	char byte = 0;
	if (write(gate, &byte, 1) != 1 || read(gate, &byte, 1) != 1)
		_exit(EXIT_FAILURE);
	execute(options->command, &report->command_error);
}

bool pfz_child_hold(const struct pfz_record_options *options, struct pfz_held *held,
		    struct pfz_record_report *report)
{
	int gate[2];
	pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) == 0 ? fork() : -1;
	if (pid < 0) {
		report->system_error = errno;
		return false;
	}
	close(gate[pid != 0]);
	if (pid == 0)
		wait_and_execute(options, gate[1], report);
	*held = (struct pfz_held){ .pid = pid, .gate = gate[0] };
	char byte;
	if (read(held->gate, &byte, 1) != 1)
		report->system_error = ECHILD;
	return !report->system_error;
}

// The exec closes the other end.
void pfz_child_release(const struct pfz_held *held)
{
	char byte = 0;
	send(held->gate, &byte, 1, MSG_NOSIGNAL);
	recv(held->gate, &byte, 1, 0);
}

bool pfz_child_start_perf(const char *const *words, const int stdio[3], pid_t *pid,
			  struct pfz_record_report *report)
{
	pid_t parent = getpid(), child = fork();
	if (child < 0) {
		report->system_error = errno;
		return false;
	}
	// Away from the terminal's signals: the supervisor alone decides when perf ends.
	setpgid(child, 0);
	*pid = child;
	if (child)
		return true;
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
		_exit(EXIT_FAILURE);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(stdio[fd], fd);
	execute(words, &report->perf_error);
}
