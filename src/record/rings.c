#include "record/rings.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "record/registers.h"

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
	pfz_map_fini(&rings->attached);
	rings->refused = 0;
	rings->may_overlap = false;
}

void pfz_rings_fini(struct pfz_rings *rings)
{
	close_events(rings);
	close_rings(rings);
	free(rings->events.at);
	free(rings->all.at);
	pfz_map_fini(&rings->listened_to);
	*rings = (struct pfz_rings){ 0 };
}

// A ring belongs to an event of our own that counts nothing, so it outlasts every thread.
static int add_ring(struct pfz_rings *rings, int cpu)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = 1,
					.exclude_kernel = 1,
					.watermark = 1,
					.wakeup_watermark = (uint32_t)rings->bytes / 8,
					.use_clockid = 1,
					.clockid = CLOCK_MONOTONIC };
	struct pfz_ring ring = { .cpu = cpu, .fd = open_event(&attr, 0, cpu) };
	if (ring.fd < 0)
		return errno == ENODEV ? 0 : errno; // the CPU is offline
	if (!VEC_PUSH(&rings->all, ring)) {
		close(ring.fd);
		return ENOMEM;
	}
	if (rings->all.len == 1)
		rings->ready = epoll_create1(EPOLL_CLOEXEC);
	void *page = mmap(NULL, page_size() + rings->bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
			  ring.fd, 0);
	if (page == MAP_FAILED)
		return ENOBUFS;
	rings->all.at[rings->all.len - 1].page = page;
	struct epoll_event wish = { .events = EPOLLIN };
	return epoll_ctl(rings->ready, EPOLL_CTL_ADD, ring.fd, &wish) == 0 ? 0 : errno;
}

// Only the kernel knows how much locked memory is left, so smaller sizes are tried in turn.
static int make_rings(struct pfz_rings *rings)
{
	int cpus = (int)PFZ_MAX(sysconf(_SC_NPROCESSORS_CONF), 1), error = ENOBUFS;
	size_t bytes = MAX_RING;
	while (bytes > ROOMY_RING && bytes * (size_t)cpus > MAX_RINGS)
		bytes /= 2;
	for (; error == ENOBUFS && bytes >= MIN_RING; bytes /= 2) {
		close_rings(rings);
		rings->bytes = bytes;
		error = 0;
		for (int cpu = 0; cpu < cpus && !error; cpu++)
			error = add_ring(rings, cpu);
	}
	return error || rings->all.len ? error : ENODEV;
}

static int attach_thread(struct pfz_rings *rings, pid_t tid)
{
	if (!pfz_map_put(&rings->attached, (uint64_t)tid, 0) ||
	    !VEC_RESERVE(&rings->events, rings->events.len + rings->all.len))
		return ENOMEM;
	for (size_t i = 0; i < rings->all.len; i++) {
		int fd = open_event(&rings->attr, tid, rings->all.at[i].cpu);
		if (fd < 0)
			return errno == ESRCH ? 0 : errno;
		rings->events.at[rings->events.len++] = fd;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->all.at[i].fd) != 0)
			return errno;
	}
	return 0;
}

static int attach_process(struct pfz_rings *rings, pid_t pid)
{
	AUTO_VEC struct pfz_pids threads = { 0 };
	pfz_proc_list(pid, &threads);
	int error = 0;
	for (size_t i = 0; i < threads.all.len && !error; i++)
		if (pfz_map_get(&rings->attached, (uint64_t)threads.all.at[i]) == PFZ_NONE)
			error = attach_thread(rings, threads.all.at[i]);
	return error;
}

static bool is_refusal(int error)
{
	return error == EACCES || error == EPERM;
}

// The targets are never stopped, so the threads are listed until no new one shows up.
static int attach_family(struct pfz_rings *rings, struct pfz_family *family)
{
	for (size_t pass = 0; pass < MAX_PASSES; pass++) {
		size_t before = rings->events.len;
		for (size_t i = 0; i < family->members.len; i++) {
			struct pfz_member *member = &family->members.at[i];
			int error = member->recorded ? attach_process(rings, member->pid) : 0;
			// A descendant that has become another user's does not cost the rest.
			if (error && !(is_refusal(error) && rings->events.len &&
				       pfz_family_find(family, member->stat.parent)))
				return error;
			rings->refused += error && !pass;
		}
		if (rings->events.len == before)
			break;
		rings->may_overlap = pass;
		if (!pfz_family_scan(family))
			return ENOMEM;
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
	else if (plan->any_event && plan->type == PERF_TYPE_HARDWARE) {
		pfz_plan_use_clock(plan);
		*build_ids = true;
	} else
		return false;
	return true;
}

static void switch_all(const struct pfz_rings *rings, unsigned long request)
{
	for (size_t i = 0; i < rings->events.len; i++)
		ioctl(rings->events.at[i], request, 0);
}

int pfz_rings_open(struct pfz_rings *rings, struct pfz_plan *plan, struct pfz_family *family,
		   bool at_exec)
{
	int error = make_rings(rings);
	if (error)
		return error;
	if (plan->dwarf && !plan->dump)
		plan->dump = rings->bytes >= FREE_RING ? PFZ_MAX_DUMP : SMALL_DUMP;
	rings->wall_period = plan->wall_period;
	bool build_ids = true; // since Linux 5.12
	do {
		close_events(rings);
		rings->attr = pfz_plan_attr(plan);
		rings->attr.build_id = build_ids;
		rings->attr.enable_on_exec = at_exec;
		error = attach_family(rings, family);
	} while (error && ask_for_less(plan, &build_ids, error));
	if (!error && !at_exec)
		switch_all(rings, PERF_EVENT_IOC_ENABLE);
	return error;
}

void pfz_rings_stop(struct pfz_rings *rings)
{
	switch_all(rings, PERF_EVENT_IOC_DISABLE);
}

// A record in a ring, around whose end it may wrap.
struct place {
	const uint8_t *ring;
	size_t size;
	uint64_t at;
};

static void copy_out(struct place from, size_t offset, void *to, size_t len)
{
	size_t start = (size_t)(from.at + offset) & (from.size - 1);
	size_t first = PFZ_MIN(len, from.size - start);
	memcpy(to, from.ring + start, first);
	memcpy((uint8_t *)to + first, from.ring, len - first);
}

static uint64_t word_at(struct place from, size_t offset)
{
	uint64_t word;
	copy_out(from, offset, &word, sizeof(word));
	return word;
}

// The kernel leaves room for a whole dump in each sample, however short the stack. That room is cut
// out here, and a sample of `wall` gets empty fields for those that the kernel's lacks.
static void copy_sample(const struct pfz_rings *rings, struct place from,
			struct pfz_sample_head head, struct pfz_stream *stream)
{
	uint64_t fields = rings->attr.sample_type, room = 0, used = 0;
	size_t fixed = head.header.size, empty = 0;
	if (fields & PERF_SAMPLE_STACK_USER) {
		fixed = sizeof(head) + 8 * (size_t)head.chain_length;
		fixed += word_at(from, fixed) ? 8 + 8 * PFZ_REGISTER_COUNT : 8;
		room = word_at(from, fixed);
		used = room ? word_at(from, head.header.size - 8U) : 0;
		// A spare word shows that the stack ended before the dump did.
		room = PFZ_MIN(room, (used + 15) & ~7ULL);
		fixed += 8;
	} else if (head.id == PFZ_ID_WALL) {
		empty = fields & PERF_SAMPLE_REGS_USER ? 8 : 16;
	}
	size_t size = fixed + empty + (room ? (size_t)room + 8 : 0);
	uint8_t *to = size <= PFZ_MAX_RECORD ? pfz_stream_append(stream, size) : NULL;
	if (!to)
		return;
	head.header.size = (uint16_t)size;
	copy_out(from, 0, to, fixed + (size_t)room);
	memcpy(to, &head, sizeof(head));
	memset(to + fixed, 0, empty);
	if (room) {
		memcpy(to + fixed - 8, &room, 8);
		memcpy(to + size - 8, &used, 8);
	}
}

static bool is_listened_to(struct pfz_rings *rings, int cpu, const struct pfz_sample_head *head)
{
	uint64_t key = pfz_pair(head->tid, (uint32_t)cpu);
	uint32_t first = pfz_map_get(&rings->listened_to, key), id = (uint32_t)head->id & INT32_MAX;
	if (first && first != PFZ_NONE)
		return first == id;
	pfz_map_put(&rings->listened_to, key, id);
	return true;
}

// Its id may pass to a thread with other events.
static void forget_thread(struct pfz_rings *rings, struct place exit)
{
	uint32_t tid;
	copy_out(exit, sizeof(struct perf_event_header) + 8, &tid, sizeof(tid));
	for (size_t i = 0; i < rings->all.len; i++) {
		uint64_t key = pfz_pair(tid, (uint32_t)rings->all.at[i].cpu);
		if (pfz_map_get(&rings->listened_to, key) != PFZ_NONE)
			pfz_map_put(&rings->listened_to, key, 0);
	}
}

static void take_sample(struct pfz_rings *rings, int cpu, struct place from,
			struct pfz_stream *stream)
{
	struct pfz_sample_head head;
	copy_out(from, 0, &head, sizeof(head));
	if (rings->may_overlap && !is_listened_to(rings, cpu, &head))
		return;
	head.id = PFZ_ID_CPU;
	copy_sample(rings, from, head, stream);
	// The event `wall` has a longer period, and so takes one of every few.
	rings->wall_credit += head.period;
	if (!rings->wall_period || rings->wall_credit < rings->wall_period)
		return;
	head.id = PFZ_ID_WALL;
	head.period = rings->wall_credit - rings->wall_credit % rings->wall_period;
	rings->wall_credit -= head.period;
	copy_sample(rings, from, head, stream);
}

static bool drain(struct pfz_rings *rings, const struct pfz_ring *ring, struct pfz_stream *stream)
{
	uint64_t end = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	struct place next = { (const uint8_t *)ring->page + page_size(), rings->bytes,
			      ring->page->data_tail };
	while (next.at < end && !pfz_stream_is_full(stream)) {
		struct perf_event_header header;
		copy_out(next, 0, &header, sizeof(header));
		if (header.type == PERF_RECORD_SAMPLE) {
			take_sample(rings, ring->cpu, next, stream);
		} else if (header.type == PERF_RECORD_EXIT) {
			forget_thread(rings, next);
		} else {
			void *to = pfz_stream_append(stream, header.size);
			if (to)
				copy_out(next, 0, to, header.size);
		}
		next.at += header.size;
		__atomic_store_n(&ring->page->data_tail, next.at, __ATOMIC_RELEASE);
	}
	return next.at >= end;
}

bool pfz_rings_drain(struct pfz_rings *rings, struct pfz_stream *stream)
{
	bool empty = true;
	for (size_t i = 0; i < rings->all.len; i++)
		empty &= drain(rings, &rings->all.at[i], stream);
	return empty;
}
