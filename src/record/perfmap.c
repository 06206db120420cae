#include "record/perfmap.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define PATIENCE (20 * PFZ_SECOND) // jcmd itself gives a JVM ten seconds to answer

static bool is_jvm(pid_t pid)
{
	AUTO_BUF struct pfz_buf maps = { 0 };
	AUTO_CLOSE int fd = pfz_proc_open("%d/maps", pid);
	return pfz_proc_read_all(fd, &maps) && strstr(pfz_buf_text(&maps), "/libjvm.so");
}

static bool is_in(int folder, const char *name)
{
	struct stat status;
	return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

// jcmd wakes a JVM with SIGQUIT, which would end one that does not catch it: one that is still
// starting, or runs with -Xrs. But the second listens from its start, and then gets no signal.
static bool can_be_asked(pid_t pid, pid_t inner_pid, int folder)
{
	char socket[32];
	snprintf(socket, sizeof(socket), ".java_pid%d", inner_pid);
	return (pfz_proc_status(pid, "SigCgt", 16) >> (SIGQUIT - 1) & 1) || is_in(folder, socket);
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

static enum pfz_perfmap ask(struct pfz_perfmaps *maps, pid_t jvm)
{
	pid_t jcmd = 0, inner_pid = (pid_t)pfz_proc_status(jvm, "NSpid", 10);
	inner_pid = inner_pid ? inner_pid : jvm;
	AUTO_CLOSE int root = pfz_proc_open("%d/root", jvm);
	struct pfz_perfmap_file map = {
		.folder = openat(root, "tmp", O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
	};
	snprintf(map.name, sizeof(map.name), "perf-%d.map", inner_pid);
	bool is_new = map.folder >= 0 && !is_in(map.folder, map.name);
	int error = can_be_asked(jvm, inner_pid, map.folder) ? start_jcmd(jvm, &jcmd) : EAGAIN;
	if (is_new)
		VEC_PUSH(&maps->all, map);
	else
		pfz_drop_fd(&map.folder);
	if (error == ENOENT)
		return PFZ_PERFMAP_NO_JCMD;
	if (!error && succeeds(jcmd))
		return PFZ_PERFMAP_WRITTEN;
	return is_jvm(jvm) ? PFZ_PERFMAP_FAILED : PFZ_PERFMAP_NO_JVM; // it may just have ended
}

enum pfz_perfmap pfz_perfmaps_ask(struct pfz_perfmaps *maps, const struct pfz_family *family)
{
	enum pfz_perfmap worst = PFZ_PERFMAP_NO_JVM;
	for (size_t i = 0; i < family->members.len; i++) {
		const struct pfz_member *member = &family->members.at[i];
		enum pfz_perfmap outcome = member->recorded && is_jvm(member->pid)
						   ? ask(maps, member->pid)
						   : PFZ_PERFMAP_NO_JVM;
		worst = PFZ_MAX(worst, outcome);
	}
	return worst;
}

void pfz_perfmaps_remove(struct pfz_perfmaps *maps)
{
	for (size_t i = 0; i < maps->all.len; i++)
		unlinkat(maps->all.at[i].folder, maps->all.at[i].name, 0);
}
