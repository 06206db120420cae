#include "record/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/uio.h>
#include <time.h>

#define FLAG_EXITING 4 // the kernel's PF_EXITING

// The fields of a stat file, numbered as in proc(5).
enum field {
	PARENT = 4,
	GROUP,
	FLAGS = 9,
	USER = 14,
	KERNEL,
	REAPED_USER,
	REAPED_KERNEL,
	THREADS = 20,
	STARTED = 22,
	SIZE,
	STACK_START = 28,
	FIELD_COUNT,
};

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * PFZ_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t pfz_now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

uint64_t pfz_cpu_now(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

int pfz_proc_open(const char *fmt, ...)
{
	char path[128] = "/proc/";
	size_t len = strlen(path);
	va_list args;
	va_start(args, fmt);
	vsnprintf(path + len, sizeof(path) - len, fmt, args);
	va_end(args);
	return open(path, O_RDONLY | O_CLOEXEC);
}

bool pfz_proc_read(int fd, char *text, size_t size)
{
	ssize_t len = fd < 0 ? -1 : pread(fd, text, size - 1, 0);
	text[PFZ_MAX(len, 0)] = '\0';
	return len > 0;
}

bool pfz_proc_read_all(int fd, struct pfz_buf *text)
{
	const size_t step = 16384;
	while (fd >= 0) {
		ssize_t len = read(fd, pfz_buf_room(text, step), step);
		pfz_buf_cut(text, text->len + (size_t)PFZ_MAX(len, 0));
		if (len <= 0)
			return len == 0;
	}
	return false;
}

long pfz_kernel_setting(const char *name, long otherwise)
{
	char text[32];
	AUTO_CLOSE int fd = pfz_proc_open("sys/kernel/%s", name);
	return pfz_proc_read(fd, text, sizeof(text)) ? strtol(text, NULL, 10) : otherwise;
}

uint64_t pfz_proc_status(pid_t tid, const char *key, int base)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	AUTO_CLOSE int fd = pfz_proc_open("%d/status", tid);
	if (!pfz_proc_read_all(fd, &text))
		return 0;
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
		if (pfz_starts_with(line, key) && pfz_starts_with(line + strlen(key), ":\t"))
			return strtoull(strrchr(line, '\t'), NULL, base);
	return 0;
}

bool pfz_proc_stat(pid_t pid, pid_t tid, struct pfz_stat *stat)
{
	char text[1024];
	AUTO_CLOSE int fd =
		tid ? pfz_proc_open("%d/task/%d/stat", pid, tid) : pfz_proc_open("%d/stat", pid);
	if (!pfz_proc_read(fd, text, sizeof(text)))
		return false;
	// The name may hold brackets and spaces itself.
	char *name = strchr(text, '('), *rest = strrchr(text, ')');
	if (!name || !rest || strlen(rest) < 4)
		return false;
	*stat = (struct pfz_stat){ .state = rest[2] };
	snprintf(stat->name, sizeof(stat->name), "%.*s", (int)(rest - name - 1), name + 1);
	uint64_t fields[FIELD_COUNT], tick = PFZ_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
	rest += 3;
	for (size_t i = PARENT; i < FIELD_COUNT; i++)
		fields[i] = strtoull(rest, &rest, 10);
	stat->parent = (pid_t)fields[PARENT];
	stat->group = (pid_t)fields[GROUP];
	stat->exiting = fields[FLAGS] & FLAG_EXITING;
	stat->threads = fields[THREADS];
	stat->started = fields[STARTED];
	stat->layout = fields[SIZE] + fields[STACK_START];
	stat->own = (struct pfz_cpu_time){ fields[USER] * tick, fields[KERNEL] * tick };
	stat->reaped =
		(struct pfz_cpu_time){ fields[REAPED_USER] * tick, fields[REAPED_KERNEL] * tick };
	return true;
}

struct pfz_schedule pfz_proc_schedule(int fd)
{
	char text[96], *rest = text;
	struct pfz_schedule schedule;
	pfz_proc_read(fd, text, sizeof(text));
	schedule.ran = strtoull(rest, &rest, 10);
	schedule.queued = strtoull(rest, &rest, 10);
	schedule.turns = strtoull(rest, &rest, 10);
	return schedule;
}

void pfz_proc_list(pid_t pid, struct pfz_pids *list)
{
	char path[32] = "/proc";
	if (pid)
		snprintf(path, sizeof(path), "/proc/%d/task", pid);
	list->all.len = 0;
	DIR *folder = opendir(path);
	if (!folder)
		return;
	// cppcheck-suppress readdirCalled ; the supervisor has one thread
	for (const struct dirent *entry; (entry = readdir(folder));) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
		if (id > 0)
			VEC_PUSH(&list->all, id);
	}
	closedir(folder);
}

ssize_t pfz_proc_memory(pid_t tid, uint64_t address, void *into, size_t len)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address
	struct iovec ours = { into, len }, theirs = { (void *)(uintptr_t)address, len };
	return process_vm_readv(tid, &ours, 1, &theirs, 1, 0);
}
