#include "base/mapping.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

// Guards are reused and never freed, so that the handler can walk them without a lock.
struct pfz_guard {
	struct pfz_guard *next, *next_unused;
	_Atomic uintptr_t start, end;
	atomic_bool shrank;
};

static _Atomic(struct pfz_guard *) guards;
static struct pfz_guard *unused_guards;
static pthread_mutex_t guards_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction earlier_action;
static size_t page_size;
static atomic_size_t open_count;

// Puts a file, or zeros for an `fd` of -1, in place of what is at `at`.
static bool map_over(void *at, size_t len, bool writable, int fd)
{
	int flags = MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE | (fd < 0 ? MAP_ANONYMOUS : 0);
	const void *placed = mmap(at, len, PROT_READ | (writable ? PROT_WRITE : 0), flags, fd, 0);
	return placed != MAP_FAILED;
}

static void on_bus_error(int number, siginfo_t *info, void *context PFZ_UNUSED)
{
	uintptr_t address = (uintptr_t)info->si_addr;
	for (struct pfz_guard *guard = guards; guard && info->si_code > 0; guard = guard->next) {
		uintptr_t end = guard->end;
		if (address < guard->start || address >= end)
			continue;
		size_t into_page = address & (page_size - 1);
		guard->shrank = true;
		if (map_over((char *)info->si_addr - into_page, end - address + into_page, true,
			     -1))
			return;
	}
	sigaction(number, &earlier_action, NULL);
	raise(number);
}

static void install_handler(void)
{
	page_size = (size_t)sysconf(_SC_PAGESIZE);
	struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };
	sigaction(SIGBUS, &action, &earlier_action);
}

static struct pfz_guard *take_guard(void)
{
	pthread_mutex_lock(&guards_lock);
	struct pfz_guard *guard = unused_guards;
	if (guard) {
		unused_guards = guard->next_unused;
	} else {
		guard = pfz_array(1, sizeof(*guard));
		guard->next = guards;
		guards = guard;
	}
	pthread_mutex_unlock(&guards_lock);
	guard->shrank = false;
	open_count++;
	return guard;
}

// Linux aligns a whole number of huge pages, and only then maps those of the page cache whole.
#define HUGE_PAGE ((size_t)2 << 20)

static size_t reserved_length(size_t len)
{
	size_t unit = len >= 8 * HUGE_PAGE ? HUGE_PAGE : page_size;
	return (len + page_size + unit - 1) & ~(unit - 1);
}

static uint8_t *reserve(size_t len)
{
	void *room = mmap(NULL, len, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	return room == MAP_FAILED ? NULL : room;
}

// Linux gives a process about 65,000 maps, and a mapped file takes two. Anonymous neighbours count
// as one, so once there are many files, small ones are read instead.
#define MANY_FILES 16384
#define SMALL_FILE ((size_t)16 << 20)

static bool fill(struct pfz_mapping *mapping, int fd)
{
	mapping->copied = open_count > MANY_FILES && mapping->len <= SMALL_FILE;
	if (!mapping->copied)
		return map_over(mapping->data, mapping->len, false, fd);
	ssize_t got = map_over(mapping->data, reserved_length(mapping->len), true, -1)
			      ? pread(fd, mapping->data, mapping->len, 0)
			      : -1;
	mapping->guard->shrank = (size_t)got != mapping->len;
	return got >= 0;
}

bool pfz_mapping_open(struct pfz_mapping *mapping, int fd, uint64_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, install_handler);
	*mapping = (struct pfz_mapping){ .len = (size_t)size };
	if (size > SIZE_MAX / 2) {
		errno = EOVERFLOW;
		return false;
	}
	mapping->guard = take_guard();
	mapping->data = reserve(reserved_length(mapping->len));
	if (!mapping->data || (size && !fill(mapping, fd))) {
		int cause = errno;
		pfz_mapping_close(mapping);
		errno = cause;
		return false;
	}
	mapping->guard->start = (uintptr_t)mapping->data;
	mapping->guard->end = (uintptr_t)mapping->data + mapping->len;
	return true;
}

void pfz_mapping_close(struct pfz_mapping *mapping)
{
	if (mapping->guard) {
		mapping->guard->end = 0;
		open_count--;
		pthread_mutex_lock(&guards_lock);
		mapping->guard->next_unused = unused_guards;
		unused_guards = mapping->guard;
		pthread_mutex_unlock(&guards_lock);
	}
	if (mapping->data)
		munmap(mapping->data, reserved_length(mapping->len));
	*mapping = (struct pfz_mapping){ 0 };
}

bool pfz_mapping_shrank(const struct pfz_mapping *mapping)
{
	return mapping->guard && mapping->guard->shrank;
}

void pfz_mapping_release(const struct pfz_mapping *mapping, size_t from, size_t to)
{
	if (!mapping->data || mapping->copied)
		return;
	from = (from + page_size - 1) & ~(page_size - 1);
	to = PFZ_MIN(to, mapping->len) & ~(page_size - 1);
	if (from < to)
		madvise(mapping->data + from, to - from, MADV_DONTNEED);
}
