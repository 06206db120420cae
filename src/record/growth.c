#include "record/growth.h"

#include "record/snapshot.h"

#define STRETCHES 16
#define FIRST_STRETCH (125 * PFZ_MS)
#define PARTS 4
#define MIN_TIME (1500 * PFZ_MS)
#define MIN_GROWTH ((uint64_t)2 << 20)

struct pfz_growth {
	pid_t pid;
	uint64_t since, until, stretch; // nanoseconds
	uint64_t lowest[STRETCHES];
	size_t count;
};

static void add_size(struct pfz_growth *growth, uint64_t bytes, uint64_t now)
{
	growth->until = now;
	while ((now - growth->since) / growth->stretch >= STRETCHES) {
		for (size_t i = 0; i < growth->count; i++)
			growth->lowest[i / 2] =
				i % 2 ? PFZ_MIN(growth->lowest[i / 2], growth->lowest[i])
				      : growth->lowest[i];
		growth->count = (growth->count + 1) / 2;
		growth->stretch *= 2;
	}
	while (growth->count <= (now - growth->since) / growth->stretch)
		growth->lowest[growth->count++] = bytes;
	growth->lowest[growth->count - 1] = PFZ_MIN(growth->lowest[growth->count - 1], bytes);
}

static uint64_t resident_bytes(pid_t pid)
{
	char text[160], *rest;
	AUTO_CLOSE int fd = pfz_proc_open("%d/statm", pid);
	pfz_proc_read(fd, text, sizeof(text));
	strtoull(text, &rest, 10);
	uint64_t resident = strtoull(rest, &rest, 10), shared = strtoull(rest, NULL, 10);
	return (resident - PFZ_MIN(resident, shared)) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static bool covers_recording(const struct pfz_growth *growth, const struct pfz_family *family)
{
	return 4 * (growth->until - growth->since) >= 3 * family->times.elapsed;
}

void pfz_growths_update(struct pfz_growths *growths, const struct pfz_family *family)
{
	AUTO(pfz_map_fini) struct pfz_map known = { 0 };
	size_t kept = 0;
	for (size_t i = 0; i < growths->all.len; i++) {
		const struct pfz_growth *growth = &growths->all.at[i];
		if (!pfz_family_find(family, growth->pid) && !covers_recording(growth, family))
			continue;
		pfz_map_put(&known, (uint64_t)growth->pid, (uint32_t)kept);
		growths->all.at[kept++] = *growth;
	}
	growths->all.len = kept;
	uint64_t now = pfz_now();
	for (size_t i = 0; i < family->members.len; i++) {
		const struct pfz_member *member = &family->members.at[i];
		uint32_t index = pfz_map_get(&known, (uint64_t)member->pid);
		bool is_due =
			index == PFZ_NONE ||
			now > growths->all.at[index].until + growths->all.at[index].stretch / 8;
		uint64_t bytes = member->recorded && is_due ? resident_bytes(member->pid) : 0;
		if (bytes && index == PFZ_NONE) {
			index = (uint32_t)growths->all.len;
			VEC_PUSH(&growths->all,
				 (struct pfz_growth){ member->pid, now, now, FIRST_STRETCH });
		}
		if (bytes)
			add_size(&growths->all.at[index], bytes, now);
	}
}

// The lowest size from one stretch up to another. Only memory that is not given back raises it.
static uint64_t floor_between(const struct pfz_growth *growth, size_t first, size_t last)
{
	uint64_t lowest = UINT64_MAX;
	for (size_t i = first; i <= last; i++)
		lowest = PFZ_MIN(lowest, growth->lowest[i]);
	return lowest;
}

// Bytes a second, or 0. The first and last stretches may hold the program's start and end.
static uint64_t rate_of(const struct pfz_growth *growth)
{
	if (growth->count < 2 * PARTS || growth->until - growth->since < MIN_TIME)
		return 0;
	size_t last = growth->count - 2, steps = last - 1;
	uint64_t start = floor_between(growth, 1, last), grown = growth->lowest[last] - start;
	if (grown < MIN_GROWTH || grown < start / 200)
		return 0;
	// A cache that fills up grows ever more slowly, so each part must have a third of its
	// share.
	for (size_t part = 0; part < PARTS; part++) {
		size_t from = 1 + steps * part / PARTS, to = 1 + steps * (part + 1) / PARTS;
		uint64_t gain = floor_between(growth, to, last) - floor_between(growth, from, last);
		if (3 * steps * gain < grown * (to - from))
			return 0;
	}
	return (uint64_t)((double)grown * PFZ_SECOND / (double)(steps * growth->stretch));
}

void pfz_growths_write(const struct pfz_growths *growths, const struct pfz_family *family,
		       struct pfz_stream *stream)
{
	for (size_t i = 0; i < growths->all.len; i++) {
		const struct pfz_growth *growth = &growths->all.at[i];
		struct pfz_credit credit = { .event = PFZ_ID_MEMORY_GROWTH,
					     .pid = growth->pid,
					     .tid = growth->pid,
					     .time = growth->until,
					     .weight = rate_of(growth),
					     .activity = PFZ_ACTIVITY_GROWING };
		if (credit.weight && covers_recording(growth, family))
			pfz_snapshot_write(NULL, &credit, stream);
	}
}
