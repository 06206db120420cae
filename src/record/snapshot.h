// A thread's registers and stack at one moment, kept so that samples can be written with them.
#ifndef PFZ_RECORD_SNAPSHOT_H
#define PFZ_RECORD_SNAPSHOT_H

#include "record/registers.h"
#include "record/stream.h"

// It is one block, for free().
struct pfz_snapshot {
	uint64_t time, ip;
	unsigned mode; // user or kernel, as in a sample's `misc`
	size_t len;
	_Alignas(8) uint8_t fields[]; // the call chain, registers, stack and any Python frames
};

// Whose sample it is, and what it stands for.
struct pfz_credit {
	enum pfz_event_id event;
	pid_t pid, tid;
	uint64_t time; // decides which code the reader finds at each address
	uint64_t weight;
	enum pfz_activity activity;
	unsigned flags; // PFZ_MISC_ bits
};

// Room for `len` bytes of fields, which the caller fills.
struct pfz_snapshot *pfz_snapshot_new(size_t len);
struct pfz_snapshot *pfz_snapshot_copy(const struct pfz_snapshot *snapshot);
// Copies up to `most` bytes of a thread's stack. NULL if none can be read.
struct pfz_snapshot *pfz_snapshot_take(pid_t tid, const struct pfz_registers *registers,
				       size_t most);
// Writes a sample, which has no stack if `snapshot` is NULL.
void pfz_snapshot_write(const struct pfz_snapshot *snapshot, const struct pfz_credit *credit,
			struct pfz_stream *stream);

#endif
