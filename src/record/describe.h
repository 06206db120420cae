// The records that say what was there before the kernel began to report: the machine, the events,
// and each process's names and code.
#ifndef PFZ_RECORD_DESCRIBE_H
#define PFZ_RECORD_DESCRIBE_H

#include "record/family.h"
#include "record/stream.h"

// The start of the stream: its header, and the machine.
void pfz_describe_recording(struct pfz_stream *stream);
void pfz_describe_event(struct pfz_stream *stream, const struct perf_event_attr *attr,
			enum pfz_event_id id, const char *name);
// Where the kernel and its modules are, if it tells.
void pfz_describe_kernel(struct pfz_stream *stream);
void pfz_describe_name(struct pfz_stream *stream, pid_t pid, pid_t tid, const char *name,
		       uint64_t time);
// The process's code from `time` on, unless that is as it was last described. False if its
// maps cannot be read.
bool pfz_describe_code(struct pfz_stream *stream, struct pfz_member *member, uint64_t time);
void pfz_describe_times(struct pfz_stream *stream, const struct pfz_times *times);

#endif
