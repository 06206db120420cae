#include "record/rings.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#define MAX_RING ((size_t)8 << 20)
#define MAX_RINGS ((size_t)32 << 20) // for all CPUs, unless that leaves each under ROOMY_RING
#define ROOMY_RING ((size_t)1 << 20)
// Any user may lock this much, and it will do for the largest dumps.
#define FREE_RING ((size_t)512 << 10)
#define MIN_RING ((size_t)128 << 10) // it holds two records
#define SMALL_DUMP 32768
#define MAX_PASSES 8 // over the threads, of a program that never stops starting more

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static int open_event(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void close_rings(struct pfz_rings *rings)
{
	for (size_t i = 0; i < rings->all.len; i++) {
		if (rings->all.at[i].page)
			munmap(rings->all.at[i].page, page_size() + rings->bytes);
		close(rings->all.at[i].fd);
	}
	if (rings->all.len)
		pfz_drop_fd(&rings->ready);
	rings->all.len = 0;
}

static void close_events(struct pfz_rings *rings)
{
	while (rings->events.len)
		close(rings->events.at[--rings->events.len]);
	pfz_map_fini(&rings->tried);
	rings->may_overlap = false;
}

void pfz_rings_fini(struct pfz_rings *rings)
{
	close_events(rings);
	close_rings(rings);
	free(rings->events.at);
	free(rings->all.at);
	*rings = (struct pfz_rings){ 0 };
}

// An event that counts nothing.
static struct perf_event_attr idle_attr(void)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(struct perf_event_attr),
					 .config = PERF_COUNT_SW_DUMMY,
					 .disabled = 1,
					 .exclude_kernel = 1,
					 .use_clockid = 1,
					 .clockid = CLOCK_MONOTONIC };
}

// A ring belongs to an event of our own, so it outlasts every thread.
static int add_ring(struct pfz_rings *rings, int cpu)
{
	struct perf_event_attr attr = idle_attr();
	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)rings->bytes / 4;
	struct pfz_ring ring = { .cpu = cpu, .fd = open_event(&attr, 0, cpu) };
	if (ring.fd < 0)
		return errno == ENODEV ? 0 : errno; // the CPU has just gone offline
	VEC_PUSH(&rings->all, ring);
	if (rings->all.len == 1)
		rings->ready = epoll_create1(EPOLL_CLOEXEC);
	void *page = mmap(NULL, page_size() + rings->bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
			  ring.fd, 0);
	if (page == MAP_FAILED)
		return ENOBUFS;
	rings->all.at[rings->all.len - 1].page = page;
	rings->all.at[rings->all.len - 1].data = (const uint8_t *)page + page_size();
	struct epoll_event wish = { .events = EPOLLIN };
	return epoll_ctl(rings->ready, EPOLL_CTL_ADD, ring.fd, &wish) == 0 ? 0 : errno;
}

struct cpus {
	VEC(int) all;
};

// The CPUs that are online, from a list such as "0-3,8". A virtual machine may have hundreds more.
static void list_cpus(struct cpus *cpus)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	AUTO_CLOSE int fd = open("/sys/devices/system/cpu/online", O_RDONLY | O_CLOEXEC);
	if (!pfz_proc_read_all(fd, &text))
		pfz_buf_printf(&text, "0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
	for (char *rest = text.data; *rest >= '0' && *rest <= '9'; rest += *rest == ',') {
		long first = strtol(rest, &rest, 10);
		long last = *rest == '-' ? strtol(rest + 1, &rest, 10) : first;
		for (long cpu = first; cpu <= last; cpu++)
			VEC_PUSH(&cpus->all, (int)cpu);
	}
}

// Only the kernel knows how much locked memory is left, so smaller sizes are tried in turn.
static int make_rings(struct pfz_rings *rings)
{
	AUTO_VEC struct cpus cpus = { 0 };
	list_cpus(&cpus);
	int error = ENOBUFS;
	size_t bytes = MAX_RING;
	while (bytes > ROOMY_RING && bytes * cpus.all.len > MAX_RINGS)
		bytes /= 2;
	for (; error == ENOBUFS && bytes >= MIN_RING; bytes /= 2) {
		close_rings(rings);
		rings->bytes = bytes;
		error = 0;
		for (size_t i = 0; i < cpus.all.len && !error; i++)
			error = add_ring(rings, cpus.all.at[i]);
	}
	return error || rings->all.len ? error : ENODEV;
}

// A thread for which no descriptors are left gets no events, and is watched through /proc alone.
static int attach_thread(struct pfz_rings *rings, struct pfz_threads *threads, pid_t tid)
{
	size_t before = rings->events.len;
	if (before && rings->events.at[before - 1] + (int)rings->all.len > threads->last_spare_fd) {
		pfz_map_put(&rings->tried, (uint64_t)tid, PFZ_OVER_LIMIT);
		return 0;
	}
	for (size_t i = 0; i < rings->all.len; i++) {
		int fd = open_event(&rings->attr, tid, rings->all.at[i].cpu);
		if (fd < 0)
			return errno == ESRCH ? 0 : errno;
		VEC_PUSH(&rings->events, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->all.at[i].fd) != 0)
			return errno;
	}
	pfz_map_put(&rings->tried, (uint64_t)tid, PFZ_ATTACHED);
	return 0;
}

static int attach_process(struct pfz_rings *rings, struct pfz_threads *threads, pid_t pid)
{
	AUTO_VEC struct pfz_pids tids = { 0 };
	pfz_proc_list(pid, &tids);
	int error = 0;
	for (size_t i = 0; i < tids.all.len && !error; i++)
		if (pfz_map_get(&rings->tried, (uint64_t)tids.all.at[i]) == PFZ_NONE)
			error = attach_thread(rings, threads, tids.all.at[i]);
	return error;
}

static bool is_refusal(int error)
{
	return error == EACCES || error == EPERM;
}

// The targets are never stopped, so the threads are listed until no new one shows up.
static int attach_family(struct pfz_rings *rings, struct pfz_threads *threads)
{
	struct pfz_family *family = threads->family;
	for (size_t pass = 0; pass < MAX_PASSES; pass++) {
		size_t before = rings->events.len;
		for (size_t i = 0; i < family->members.len; i++) {
			const struct pfz_member *member = &family->members.at[i];
			int error =
				member->recorded ? attach_process(rings, threads, member->pid) : 0;
			// Skip a descendant that has changed its user, and record the others.
			if (error && !(is_refusal(error) && rings->events.len &&
				       pfz_family_find(family, member->stat.parent)))
				return error;
		}
		if (rings->events.len == before)
			break;
		rings->may_overlap = pass;
		pfz_family_scan(family);
	}
	return 0;
}

// Gives up one thing that the kernel may have refused the event for.
static bool ask_for_less(struct pfz_plan *plan, bool *build_ids, int error)
{
	if (is_refusal(error) && !plan->user_only)
		plan->user_only = true;
	else if (error == EINVAL && *build_ids)
		*build_ids = false;
	else
		return false;
	return true;
}

static void switch_all(const struct pfz_rings *rings, unsigned long request)
{
	for (size_t i = 0; i < rings->events.len; i++)
		ioctl(rings->events.at[i], request, 0);
}

int pfz_rings_open(struct pfz_rings *rings, struct pfz_plan *plan, struct pfz_threads *threads,
		   bool at_exec)
{
	int error = make_rings(rings);
	if (error)
		return error;
	if (plan->dwarf && !plan->dump)
		plan->dump = rings->bytes >= FREE_RING ? PFZ_MAX_DUMP : SMALL_DUMP;
	bool build_ids = true; // since Linux 5.12
	do {
		close_events(rings);
		rings->attr = pfz_plan_attr(plan);
		rings->attr.build_id = build_ids;
		rings->attr.enable_on_exec = at_exec;
		error = attach_family(rings, threads);
	} while (error && ask_for_less(plan, &build_ids, error));
	return error;
}

void pfz_rings_start(struct pfz_rings *rings)
{
	if (!rings->attr.enable_on_exec)
		switch_all(rings, PERF_EVENT_IOC_ENABLE);
}

void pfz_rings_stop(struct pfz_rings *rings)
{
	switch_all(rings, PERF_EVENT_IOC_DISABLE);
}

// The kernel saves work at a switch between a thread and one that it started, by swapping their
// events. The first thread's part of a period then dies with the second, and a thread that starts
// many is hardly ever sampled. An event that is not inherited keeps their events from being
// swapped.
void pfz_rings_keep_apart(const struct pfz_threads *threads, struct pfz_watched *thread)
{
	struct perf_event_attr attr = idle_attr();
	thread->own_event = open_event(&attr, thread->tid, -1);
	if (thread->own_event > threads->last_spare_fd) {
		close(thread->own_event);
		thread->own_event = -1;
	}
}
