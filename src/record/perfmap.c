#include "record/perfmap.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#define PATIENCE (20 * PFZ_SECOND) // jcmd itself gives a JVM ten seconds to answer

static bool is_jvm(pid_t pid)
{
	AUTO_BUF struct pfz_buf maps = { 0 };
	AUTO_CLOSE int fd = pfz_proc_open("%d/maps", pid);
	return pfz_proc_read_all(fd, &maps) && strstr(pfz_buf_text(&maps), "/libjvm.so");
}

// jcmd wakes a JVM with SIGQUIT, which would end one that is still starting.
static bool catches_quit(pid_t pid)
{
	static const char key[] = "\nSigCgt:";
	AUTO_BUF struct pfz_buf status = { 0 };
	AUTO_CLOSE int fd = pfz_proc_open("%d/status", pid);
	const char *line =
		pfz_proc_read_all(fd, &status) ? strstr(pfz_buf_text(&status), key) : NULL;
	return line && (strtoull(line + strlen(key), NULL, 16) >> (SIGQUIT - 1) & 1);
}

// Gives an errno, or 0. The jcmd is the user's own from PATH, and never one that the target names.
static int start_jcmd(pid_t jvm, pid_t *jcmd)
{
	char program[] = "jcmd", number[16], command[] = "Compiler.perfmap";
	snprintf(number, sizeof(number), "%d", jvm);
	sigset_t none;
	sigemptyset(&none);
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	// A group of its own, away from a second Ctrl-C.
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawn_file_actions_t actions;
	int error = posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; !error && fd <= STDERR_FILENO; fd++)
		error = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
	if (!error)
		error = posix_spawnp(jcmd, program, &actions, &attributes,
				     (char *[]){ program, number, command, NULL }, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error;
}

static bool succeeds(pid_t child)
{
	sigset_t deaths;
	sigemptyset(&deaths);
	sigaddset(&deaths, SIGCHLD);
	int status = -1;
	for (uint64_t start = pfz_now(); waitpid(child, &status, WNOHANG) == 0;) {
		if (pfz_now() - start > PATIENCE)
			kill(child, SIGKILL);
		sigtimedwait(&deaths, NULL, &(struct timespec){ .tv_sec = 1 });
	}
	return status == 0;
}

static enum pfz_perfmap ask(pid_t jvm)
{
	pid_t jcmd = 0;
	int error = catches_quit(jvm) ? start_jcmd(jvm, &jcmd) : EAGAIN;
	if (error == ENOENT)
		return PFZ_PERFMAP_NO_JCMD;
	if (!error && succeeds(jcmd))
		return PFZ_PERFMAP_WRITTEN;
	return is_jvm(jvm) ? PFZ_PERFMAP_FAILED : PFZ_PERFMAP_NO_JVM; // it may just have ended
}

enum pfz_perfmap pfz_perfmap_ask(const struct pfz_family *family)
{
	enum pfz_perfmap worst = PFZ_PERFMAP_NO_JVM;
	for (size_t i = 0; i < family->members.len; i++) {
		const struct pfz_member *member = &family->members.at[i];
		enum pfz_perfmap outcome = member->recorded && is_jvm(member->pid)
						   ? ask(member->pid)
						   : PFZ_PERFMAP_NO_JVM;
		worst = PFZ_MAX(worst, outcome);
	}
	return worst;
}
