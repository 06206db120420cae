#include "engine/records/clock.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "symbols/same_file.h"

#define MARGIN_NS (SECOND_NS / 200)
#define USUAL_DRIFT 10000 // one part in so many
#define WORST_DRIFT 2000  // what NTP may correct
#define MAX_TIME ((uint64_t)1 << 61)

static int64_t now(clockid_t id)
{
	struct timespec time;
	return clock_gettime(id, &time) == 0 ? pfz_date_of(time) : 0;
}

// No call reads perf's default clock. So this watches its own thread map a page, and takes the time
// of that record. 0 without permission.
static uint64_t perf_now(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_TIME,
					.exclude_kernel = 1,
					.mmap_data = 1,
					.sample_id_all = 1 };
	AUTO_CLOSE int fd =
		(int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	void *ring = fd < 0 ? MAP_FAILED : mmap(NULL, 2 * page, PROT_READ, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return 0;
	void *probe = mmap(NULL, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (probe != MAP_FAILED)
		munmap(probe, page);
	uint64_t end = ((volatile struct perf_event_mmap_page *)ring)->data_head, time = 0;
	if (end >= sizeof(time) && end <= page)
		memcpy(&time, (const char *)ring + page + end - sizeof(time), sizeof(time));
	munmap(ring, 2 * page);
	return time;
}

static void set(struct perf_clock *clock, uint64_t time, bool exact)
{
	clock->time = time;
	clock->date = time ? now(CLOCK_REALTIME) : 0;
	clock->source = exact ? CLOCK_READ : CLOCK_LIKE_OURS;
}

void perf_clock_read(struct perf_clock *clock, const struct perf_attr *attr,
		     const struct stat *file)
{
	bool chosen = perf_attr_has(attr, ATTR_USE_CLOCKID);
	if (clock->source == CLOCK_UNREAD)
		set(clock, (uint64_t)now(chosen ? (clockid_t)attr->clock : CLOCK_MONOTONIC),
		    chosen);
	if (clock->source != CLOCK_LIKE_OURS || clock->asked_kernel || !file ||
	    pfz_date_of(file->st_ctim) < clock->date - (int64_t)clock->time)
		return;
	clock->asked_kernel = true;
	uint64_t time = perf_now();
	if (time)
		set(clock, time, true);
}

int64_t perf_clock_date(const struct perf_clock *clock, uint64_t time)
{
	if (!time || clock->date <= 0 || time > MAX_TIME || clock->time > MAX_TIME ||
	    (uint64_t)clock->date > 2 * MAX_TIME)
		return 0;
	int64_t since = (int64_t)time - (int64_t)clock->time;
	int64_t doubt = clock->source == CLOCK_LIKE_OURS ? SECOND_NS + (int64_t)time / WORST_DRIFT
							 : MARGIN_NS + llabs(since) / USUAL_DRIFT;
	// A time that is still to come is of another boot.
	if (clock->source != CLOCK_STATED && clock->date + since - doubt > now(CLOCK_REALTIME))
		return 0;
	return clock->date + since + doubt;
}
