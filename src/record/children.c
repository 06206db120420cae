#include "record/children.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>

#include "base/vec.h"

#define GRACE_MS 5000	// from SIGTERM to SIGKILL
#define GIVE_UP_MS 8000 // on a child that has become another user's, or is stuck in the kernel

uint64_t pfz_clock_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static pid_t fork_bound(struct pfz_record_report *report)
{
	pid_t parent = getpid(), pid = fork();
	if (pid < 0)
		report->system_error = errno;
	if (pid == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
		_exit(EXIT_FAILURE);
	return pid;
}

static _Noreturn void execute(const char *const *words, int *error)
{
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execvp(words[0], (char *const *)words);
	*error = errno;
	_exit(127);
}

// perf could start the command, but it would take away its standard output and hide its exit
// status. So perf attaches to it instead, while it is stopped just after its exec: then no sample
// shows our own code or memory. Where tracing is forbidden, it stops just before.
bool pfz_child_hold(const struct pfz_record_options *options, struct pfz_held *held,
		    struct pfz_record_report *report)
{
	pid_t pid = fork_bound(report);
	if (pid == 0) {
		if (options->keep_stdout)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0) {
			prctl(PR_SET_DUMPABLE, 1); // or only root could attach perf
			raise(SIGSTOP);
		}
		execute(options->command, &report->command_error);
	}
	int status = 0;
	if (pid < 0 || waitpid(pid, &status, WUNTRACED) != pid || !WIFSTOPPED(status))
		return false;
	*held = (struct pfz_held){ .pid = pid, .traced = WSTOPSIG(status) != SIGSTOP };
	return true;
}

void pfz_child_release(const struct pfz_held *held)
{
	if (held->traced)
		ptrace(PTRACE_DETACH, held->pid, NULL, NULL);
	else
		kill(held->pid, SIGCONT);
}

bool pfz_child_start_perf(const char *const *words, const int stdio[3], pid_t *pid,
			  struct pfz_record_report *report)
{
	*pid = fork_bound(report);
	if (*pid != 0)
		return *pid > 0;
	// Away from the terminal's signals: the supervisor alone decides when perf ends.
	setpgid(0, 0);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(stdio[fd], fd);
	execute(words, &report->perf_error);
}

struct pid_list {
	VEC(pid_t) pids;
};

static bool is_new(struct pid_list *seen, pid_t pid)
{
	for (size_t i = 0; i < seen->pids.len; i++)
		if (seen->pids.at[i] == pid)
			return false;
	return VEC_PUSH(&seen->pids, pid);
}

// A pid is signalled only while it is our own unreaped child, so it cannot have passed to another.
static void signal_children(bool force, struct pid_list *asked)
{
	DIR *processes = opendir("/proc");
	if (!processes)
		return;
	// cppcheck-suppress readdirCalled ; the supervisor has one thread
	for (const struct dirent *entry; (entry = readdir(processes));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		siginfo_t info;
		if (pid <= 0 || waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
			continue;
		if (force) {
			kill(pid, SIGKILL);
		} else if (is_new(asked, pid)) {
			kill(pid, SIGTERM);
			kill(pid, SIGCONT);
		}
	}
	closedir(processes);
}

static bool any_left(void)
{
	pid_t pid;
	while ((pid = waitpid(-1, NULL, WNOHANG)) > 0)
		;
	return pid == 0;
}

void pfz_children_end(void)
{
	struct pid_list asked = { 0 };
	sigset_t deaths;
	sigemptyset(&deaths);
	sigaddset(&deaths, SIGCHLD);
	for (uint64_t start = pfz_clock_ms(), waited = 0; any_left() && waited < GIVE_UP_MS;
	     waited = pfz_clock_ms() - start) {
		signal_children(waited >= GRACE_MS, &asked);
		// The orphans of a grandchild come to us without a signal, so look again soon.
		sigtimedwait(&deaths, NULL, &(struct timespec){ .tv_nsec = 100000000 });
	}
	free(asked.pids.at);
}
