#include "record/children.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>

#include "record/proc.h"

#define GRACE (5 * PFZ_SECOND) // from SIGTERM to SIGKILL
#define GIVE_UP                                                                                    \
	(8 * PFZ_SECOND) // on a child that has become another user's, or is stuck in the kernel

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

// The command is attached to while it is stopped just after its exec, so that no sample shows our
// own code or memory. Where tracing is forbidden, it stops just before.
bool pfz_child_hold(const struct pfz_record_options *options, struct pfz_held *held,
		    struct pfz_record_report *report)
{
	pid_t pid = fork_bound(report);
	if (pid == 0) {
		if (options->keep_stdout)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		// A JVM must outlive Ctrl-C to be asked for its names, and leaves ignored what is.
		if (options->perfmap)
			signal(SIGINT, SIG_IGN);
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0) {
			prctl(PR_SET_DUMPABLE, 1); // or only root could attach to it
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

static bool is_new(struct pfz_pids *seen, pid_t pid)
{
	for (size_t i = 0; i < seen->all.len; i++)
		if (seen->all.at[i] == pid)
			return false;
	return VEC_PUSH(&seen->all, pid);
}

// A pid is signalled only while it is our own unreaped child, so it cannot have passed to another.
// A process that we trace can be waited for as well, which is why its parent is asked for.
static void signal_children(bool force, struct pfz_pids *asked)
{
	AUTO_VEC struct pfz_pids processes = { 0 };
	pfz_proc_list(0, &processes);
	for (size_t i = 0; i < processes.all.len; i++) {
		pid_t pid = processes.all.at[i];
		siginfo_t info;
		struct pfz_stat stat;
		if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
		    !pfz_proc_stat(pid, 0, &stat) || stat.parent != getpid())
			continue;
		if (force) {
			kill(pid, SIGKILL);
		} else if (is_new(asked, pid)) {
			kill(pid, SIGTERM);
			kill(pid, SIGCONT);
		}
	}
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
	AUTO_VEC struct pfz_pids asked = { 0 };
	sigset_t deaths;
	sigemptyset(&deaths);
	sigaddset(&deaths, SIGCHLD);
	for (uint64_t start = pfz_now(), waited = 0; any_left() && waited < GIVE_UP;
	     waited = pfz_now() - start) {
		signal_children(waited >= GRACE, &asked);
		// The orphans of a grandchild come to us without a signal, so look again soon.
		sigtimedwait(&deaths, NULL, &(struct timespec){ .tv_nsec = 100000000 });
	}
}
