#include "record/snapshot.h"

#include "record/proc.h"

#define MAX_STACK (PFZ_MAX_RECORD - 512) // the rest of a record is for its other fields

struct pfz_snapshot *pfz_snapshot_new(size_t len)
{
	struct pfz_snapshot *snapshot = pfz_require_memory(malloc(sizeof(*snapshot) + len));
	*snapshot = (struct pfz_snapshot){ .mode = PERF_RECORD_MISC_USER, .len = len };
	return snapshot;
}

struct pfz_snapshot *pfz_snapshot_copy(const struct pfz_snapshot *snapshot)
{
	return memcpy(pfz_snapshot_new(snapshot->len), snapshot, sizeof(*snapshot) + snapshot->len);
}

struct pfz_snapshot *pfz_snapshot_take(pid_t tid, const struct pfz_registers *registers,
				       size_t most)
{
	uint8_t stack[MAX_STACK];
	most = PFZ_MIN(most, sizeof(stack));
	ssize_t copied = pfz_proc_memory(tid, registers->sp, stack, most);
	if (copied < 8)
		return NULL;
	// A spare word shows that the stack ended before the dump did.
	uint64_t used = (uint64_t)copied & ~7ULL, room = (size_t)copied == most ? used : used + 8;
	const uint64_t start[] = { 0, // no call chain
				   registers->narrow ? PERF_SAMPLE_REGS_ABI_32
						     : PERF_SAMPLE_REGS_ABI_64 };
	struct pfz_snapshot *snapshot =
		pfz_snapshot_new(sizeof(start) + sizeof(registers->values) + 16 + (size_t)room);
	snapshot->time = pfz_now();
	snapshot->ip = registers->values[PFZ_REGISTER_PC];
	uint8_t *to = mempcpy(snapshot->fields, start, sizeof(start));
	to = mempcpy(to, registers->values, sizeof(registers->values));
	to = mempcpy(to, &room, 8);
	memset(mempcpy(to, stack, (size_t)used), 0, (size_t)(room - used));
	memcpy(to + room, &used, 8);
	return snapshot;
}

void pfz_snapshot_write(const struct pfz_snapshot *snapshot, const struct pfz_credit *credit,
			struct pfz_stream *stream)
{
	static const uint64_t nothing[3]; // no call chain, no registers and no stack
	size_t len = snapshot ? snapshot->len : sizeof(nothing);
	unsigned misc = (snapshot ? snapshot->mode : PERF_RECORD_MISC_USER) |
			credit->activity << PFZ_ACTIVITY_SHIFT | credit->flags;
	struct pfz_sample_head head = {
		.header = { PERF_RECORD_SAMPLE, (uint16_t)misc, (uint16_t)(sizeof(head) + len) },
		.id = credit->event,
		.ip = snapshot ? snapshot->ip : 0,
		.pid = (uint32_t)credit->pid,
		.tid = (uint32_t)credit->tid,
		.time = credit->time,
		.period = credit->weight,
	};
	void *to = mempcpy(pfz_stream_append(stream, head.header.size), &head, sizeof(head));
	memcpy(to, snapshot ? (const void *)snapshot->fields : nothing, len);
}
