#include "record/python/rights.h"

#include <grp.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>

#include "base/confined.h"
#include "base/span.h"
#include "record/proc.h"

#define OVERRIDES (1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH)

struct rights {
	VEC(gid_t) groups;
	uid_t user;
	gid_t group;
	uint32_t overrides;
};

// The rest of the line that starts with `key`.
static struct span status_line(const struct pfz_buf *status, const char *key)
{
	const char *line = strstr(pfz_buf_text(status), key);
	line = line ? line + strlen(key) : "";
	return (struct span){ line, strcspn(line, "\n") };
}

// The last of a line's four ids is the one that is used for files.
static bool last_id(struct span line, uint64_t *id)
{
	return span_decimal(span_drop_word(&line), id);
}

// Capabilities in another user namespace do not reach our files.
static bool shares_users(pid_t tid)
{
	char path[48];
	struct stat ours, theirs;
	snprintf(path, sizeof(path), "/proc/%d/ns/user", tid);
	return stat("/proc/self/ns/user", &ours) != 0 ||
	       (stat(path, &theirs) == 0 && ours.st_ino == theirs.st_ino);
}

static bool read_rights(pid_t tid, struct rights *rights)
{
	AUTO_BUF struct pfz_buf status = { 0 };
	AUTO_CLOSE int fd = pfz_proc_open("%d/status", tid);
	uint64_t user, group, capabilities;
	if (!pfz_proc_read_all(fd, &status) || !last_id(status_line(&status, "\nUid:"), &user) ||
	    !last_id(status_line(&status, "\nGid:"), &group) ||
	    !span_hexadecimal(span_trim(status_line(&status, "\nCapEff:")), &capabilities))
		return false;
	rights->user = (uid_t)user;
	rights->group = (gid_t)group;
	rights->overrides =
		(capabilities & OVERRIDES) && shares_users(tid) ? capabilities & OVERRIDES : 0;
	struct span groups = span_trim(status_line(&status, "\nGroups:"));
	while (span_decimal(span_take_word(&groups), &group))
		VEC_PUSH(&rights->groups, (gid_t)group);
	return true;
}

static bool has_groups_of(const struct rights *a, const struct rights *b)
{
	return a->groups.len == b->groups.len &&
	       (!a->groups.len ||
		memcmp(a->groups.at, b->groups.at, a->groups.len * sizeof(gid_t)) == 0);
}

// Changes our rights to files. False if the user or the capabilities could not be taken on.
static bool assume(const struct rights *rights)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	setfsuid(rights->user);
	if (syscall(SYS_capget, &header, sets) != 0)
		return false;
	uint32_t wanted = (sets->effective & ~OVERRIDES) | (rights->overrides & sets->permitted);
	bool has_them = wanted == sets->effective;
	sets->effective = wanted;
	// These calls report nothing but the id that was in force before.
	return (has_them || syscall(SYS_capset, &header, sets) == 0) &&
	       (uid_t)setfsuid(rights->user) == rights->user;
}

static bool join_groups(const struct rights *rights, const struct rights *before)
{
	bool joined = has_groups_of(rights, before) ||
		      setgroups(rights->groups.len, rights->groups.at) == 0;
	setfsgid(rights->group);
	return joined && (gid_t)setfsgid(rights->group) == rights->group;
}

int pfz_open_as(pid_t tid, const char *path, struct stat *status)
{
	char link[32], folder[PATH_MAX] = "";
	snprintf(link, sizeof(link), "/proc/%d/cwd", tid);
	AUTO_VEC struct rights ours = { 0 }, theirs = { 0 };
	AUTO_CLOSE int root = pfz_proc_open("%d/root", tid);
	if (root < 0 || (*path != '/' && readlink(link, folder, sizeof(folder) - 1) < 0) ||
	    !read_rights(getpid(), &ours) || !read_rights(tid, &theirs))
		return -1;
	AUTO_BUF struct pfz_buf whole = { 0 };
	pfz_buf_printf(&whole, "%s/%s", folder, path);
	bool in_groups = join_groups(&theirs, &ours);
	int fd = assume(&theirs) ? pfz_open_regular(root, whole.data, true, status) : -1;
	assume(&ours);
	join_groups(&ours, &theirs);
	// Only root can leave a group. Anyone else accepts just the files for which none matters.
	if (fd < 0 || in_groups || status->st_uid == theirs.user ||
	    (status->st_mode & (S_IRGRP | S_IROTH)) == (S_IRGRP | S_IROTH))
		return fd;
	close(fd);
	return -1;
}
