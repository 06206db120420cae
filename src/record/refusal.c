// Several things can refuse a recording at once, and the hint must mend them all:
//
// - kernel.perf_event_paranoid above 2, as on Debian and Ubuntu, refuses perf events with EACCES to
//   all who lack CAP_SYS_ADMIN. CAP_PERFMON does not help there.
// - A container's seccomp filter refuses them with EPERM, unless it was given one of those two.
// - Yama lets a user read only the memory of descendants at level 1, and none at level 2.
// - Another user's process, or one that forbids debuggers, is open only to root.
#include "record/refusal.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "record/proc.h"
#include "record/registers.h"

#define MAX_COMMAND 330 // which leaves room in a hint for the words around it

// A process that has hidden itself from debuggers shows as root's.
static bool is_anothers(const pid_t *pids)
{
	for (; pids && *pids; pids++) {
		char path[32];
		struct stat status;
		snprintf(path, sizeof(path), "/proc/%d/syscall", *pids);
		if (stat(path, &status) == 0 && status.st_uid != geteuid())
			return true;
	}
	return false;
}

static void put_shell_word(struct pfz_buf *out, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
	bool quoted = !*word || word[strspn(word, plain)];
	pfz_buf_puts(out, quoted ? " '" : " ");
	for (; *word; word++)
		if (*word == '\'')
			pfz_buf_puts(out, "'\\''");
		else
			pfz_buf_putc(out, *word);
	pfz_buf_puts(out, quoted ? "'" : "");
}

// sudo looks for a program only in the system's folders, so any other gets its whole path.
static void put_sudo(struct pfz_buf *out)
{
	AUTO_BUF struct pfz_buf words = { 0 };
	AUTO_BUF struct pfz_buf command = { 0 };
	AUTO_CLOSE int fd = pfz_proc_open("self/cmdline");
	char program[PATH_MAX] = "";
	bool known = pfz_proc_read_all(fd, &words) && words.len &&
		     readlink("/proc/self/exe", program, sizeof(program) - 1) > 0;
	bool is_found = strchr(pfz_buf_text(&words), '/') || pfz_starts_with(program, "/usr/bin/");
	for (size_t at = 0; known && at < words.len; at += strlen(words.data + at) + 1)
		put_shell_word(&command, at || is_found ? words.data + at : program);
	if (known && command.len <= MAX_COMMAND)
		pfz_buf_printf(out, "run `sudo%s`", command.data);
	else
		pfz_buf_puts(out, "run the same command with sudo");
}

static void put_container_flags(const struct pfz_refusal *refusal, bool paranoid, bool needs_access,
				struct pfz_buf *out)
{
	pfz_buf_printf(
		out,
		"start the container with `docker run%s%s`%s, or record from the host with sudo",
		!refusal->events ? ""
		: paranoid	 ? " --cap-add SYS_ADMIN"
				 : " --cap-add PERFMON",
		needs_access ? " --cap-add SYS_PTRACE" : "",
		geteuid() && (paranoid || needs_access) ? " and run pfbundle as its root" : "");
}

static void put_cure(const struct pfz_refusal *refusal, bool needs_access, struct pfz_buf *out)
{
	bool paranoid = refusal->events && pfz_kernel_setting("perf_event_paranoid", 2) > 2;
	long yama = needs_access ? pfz_kernel_setting("yama/ptrace_scope", 0) : 0;
	bool anothers = is_anothers(refusal->options->pids);
	bool filtered = pfz_proc_status(getpid(), "Seccomp", 10) &&
			(refusal->events ? refusal->events != EACCES : !yama && !anothers);
	if (yama >= 3)
		pfz_buf_puts(
			out,
			"kernel.yama.ptrace_scope is 3, which refuses even root until the next boot: record without --wall and --ptrace");
	else if (filtered || (!geteuid() && (paranoid || yama || anothers)))
		put_container_flags(refusal, paranoid, needs_access, out);
	else if (!geteuid())
		pfz_buf_puts(
			out,
			"see what SELinux or AppArmor logs, or in a container record from the host");
	// With sudo, a command that we start would run as root.
	else if (refusal->options->command && (paranoid || yama))
		pfz_buf_printf(out, "run `sudo sysctl%s%s` first, which lasts until the next boot",
			       paranoid ? " kernel.perf_event_paranoid=2" : "",
			       yama ? " kernel.yama.ptrace_scope=1" : "");
	else
		put_sudo(out);
}

static bool explain_shortage(const struct pfz_refusal *refusal, struct pfz_error *err)
{
	int error = refusal->events;
	const char *cure = error == EMFILE
				   ? "each CPU needs two descriptors at least: raise `ulimit -Hn`"
			   : error == ENOBUFS ? "stop other recordings, or raise `ulimit -l`"
			   : error == ENOENT || error == EOPNOTSUPP
				   ? "this machine lacks that event; cpu-clock works on all"
				   : NULL;
	if (!cure)
		return false;
	pfz_error_set_errno(err, error, "cannot sample %s", refusal->plan->event);
	pfz_error_hint(err, "%s", cure);
	return true;
}

void pfz_refusal_explain(const struct pfz_refusal *refusal, struct pfz_error *err)
{
	const struct pfz_plan *plan = refusal->plan;
	bool needs_access = refusal->access && (plan->wall_period || plan->traces ||
						is_anothers(refusal->options->pids));
	if (!needs_access && explain_shortage(refusal, err))
		return;
	if (plan->traces)
		pfz_error_set_errno(err, refusal->access, "ptrace is refused");
	else if (!refusal->events)
		pfz_error_set_errno(err, refusal->access,
				    "cannot read the stacks of blocked threads");
	else
		pfz_error_set_errno(err, refusal->events, "perf events are refused%s",
				    needs_access ? ", and so is reading the process"
				    : refusal->of_python
					    ? ", so CPU time will have only Python's frames"
				    : plan->wall_period ? ", so CPU time will have no stacks"
							: "");
	AUTO_BUF struct pfz_buf hint = { 0 };
	put_cure(refusal, needs_access, &hint);
	bool has_alternatives =
		refusal->events && !refusal->access && plan->cpu_period && PFZ_REGISTER_MASK != 0;
	if (has_alternatives && !plan->wall_period)
		pfz_buf_puts(&hint, ". Without that, --wall still shows the waits");
	if (has_alternatives && !refusal->options->ptrace_forbidden)
		pfz_buf_puts(&hint,
			     ". As a last resort there is --ptrace, which can harm the program");
	pfz_error_hint(err, "%s", hint.data);
}
