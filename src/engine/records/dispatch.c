// Giving each record its effect when its time has come.
#include <inttypes.h>

#include "engine/recording.h"

// Where rounds are missing or huge, the older half of the waiting records is let go at these sizes.
#define MAX_WAITING (1U << 19)
#define MAX_WAITING_BYTES ((size_t)256 << 20)

static bool take_comm(struct perf_recording *recording, const struct perf_record *record,
		      const struct perf_attr *attr)
{
	struct cursor in = record->body;
	uint32_t pid = cursor_u32(&in), tid = cursor_u32(&in);
	const char *name = cursor_string(&in);
	bool exec = record->misc & MISC_COMM_EXEC;
	recording->tasks.marks_exec |= exec || perf_attr_has(attr, ATTR_COMM_EXEC);
	return in.bad || perf_tasks_rename(&recording->tasks, pid, tid, name, exec);
}

static bool take_fork(struct perf_recording *recording, const struct perf_record *record)
{
	struct cursor in = record->body;
	uint32_t pid = cursor_u32(&in), parent_pid = cursor_u32(&in);
	uint32_t tid = cursor_u32(&in), parent_tid = cursor_u32(&in);
	bool made_up = !cursor_u64(&in) || (record->misc & MISC_FORK_MADE_UP);
	return in.bad ||
	       (perf_tasks_fork(&recording->tasks, pid, tid, parent_pid, parent_tid, made_up) &&
		(made_up || pid == parent_pid || perf_fork_jit(recording, pid)));
}

// The record's chunk keeps its users.
static bool apply(struct perf_recording *recording, const struct perf_record *record,
		  const struct perf_attr *attr, struct pfz_error *err)
{
	uint32_t tid = NO_PID;
	switch (record->type) {
	case RECORD_SAMPLE:
		return perf_take_sample(recording, record, attr, err);
	case RECORD_CALLCHAIN_DEFERRED:
		perf_record_time(attr, record, &tid);
		return perf_take_deferred_chain(recording, record, tid, err);
	case RECORD_COMM:
		return take_comm(recording, record, attr) || pfz_fail_nomem(err);
	case RECORD_FORK:
		return take_fork(recording, record) || pfz_objects_fail(&recording->objects, err);
	case RECORD_KSYMBOL:
		return perf_take_kernel_symbol(recording, record) ||
		       pfz_objects_fail(&recording->objects, err);
	default:
		return perf_take_map(recording, record, attr) ||
		       pfz_objects_fail(&recording->objects, err);
	}
}

// Applies the waiting records up to `time`, but no more than `most`.
static bool release(struct perf_recording *recording, uint64_t time, size_t most,
		    struct pfz_error *err)
{
	struct perf_order *order = &recording->order;
	if (!perf_order_sort(order))
		return pfz_fail_nomem(err);
	size_t count = 0;
	for (; count < PFZ_MIN(most, order->waiting.len) && order->waiting.at[count].time <= time;
	     count++) {
		const struct perf_timed *timed = &order->waiting.at[count];
		if (count + 8 < order->waiting.len)
			__builtin_prefetch(timed[8].body);
		struct perf_record record = { .type = timed->type,
					      .misc = timed->misc,
					      .chunk = timed->chunk,
					      .offset = timed->offset,
					      .body = cursor_of(timed->body, timed->size,
								recording->constants.big) };
		if (!apply(recording, &record, recording->attrs.all.at[timed->attr], err))
			return false;
		perf_chunk_drop(timed->chunk);
	}
	perf_order_remove(order, count);
	return true;
}

static bool take_timed(struct perf_recording *recording, const struct perf_record *record,
		       struct pfz_error *err)
{
	const struct perf_attr *attr = perf_attr_of(&recording->attrs, record);
	if (!attr) {
		recording->strays += record->type == RECORD_SAMPLE;
		return true;
	}
	uint64_t time = perf_record_time(attr, record, &(uint32_t){ 0 });
	if (!time)
		return apply(recording, record, attr, err);
	struct perf_order *order = &recording->order;
	recording->record_time = time;
	if (!perf_order_add(order, record, attr, time))
		return pfz_fail_nomem(err);
	const struct perf_chunks *chunks = record->chunk->owner;
	size_t most_bytes = recording->interleaved ? MAX_INTERLEAVED_BYTES
			    : chunks->mapping	   ? SIZE_MAX
						   : MAX_WAITING_BYTES;
	bool in_room =
		order->waiting.len < MAX_WAITING * (recording->facts.maps_come_last ? 16 : 1) &&
		order->bytes < most_bytes &&
		(chunks->mapping || chunks->live_bytes < 2 * MAX_WAITING_BYTES);
	return in_room || release(recording, UINT64_MAX, order->waiting.len / 2 + 1, err);
}

static bool take_attr(struct perf_recording *recording, struct cursor in, struct pfz_error *err)
{
	struct cursor size_field = cursor_slice(in, 4, 4);
	uint32_t size = cursor_u32(&size_field);
	struct cursor attr = cursor_split(&in, size ? size : 64);
	return perf_attrs_add(&recording->attrs, attr, in, err);
}

static void take_event_name(struct perf_attrs *attrs, const struct perf_record *record)
{
	struct cursor in = record->body;
	uint64_t first = cursor_u64(&in);
	if (record->type == RECORD_EVENT_UPDATE && first == 2) {
		struct perf_attr *attr = perf_attr_with_id(attrs, cursor_u64(&in));
		perf_attr_name(attr, in);
	}
	// Old versions name a tracepoint by its number.
	for (size_t i = 0; record->type == RECORD_EVENT_TYPE && i < attrs->all.len; i++)
		if (attrs->all.at[i]->type == TYPE_TRACEPOINT && attrs->all.at[i]->config == first)
			perf_attr_name(attrs->all.at[i], in);
}

// The records that have no time. False when memory runs out.
static bool take_untimed(struct perf_recording *recording, const struct perf_record *record)
{
	struct cursor in = record->body;
	const char *path;
	uint64_t feature;
	switch (record->type) {
	case RECORD_LOST:
		cursor_u64(&in);
		recording->lost_records =
			pfz_add_saturating(recording->lost_records, cursor_u64(&in));
		return true;
	case RECORD_LOST_SAMPLES:
		if (!(record->misc & MISC_LOST_BY_FILTER))
			recording->lost_samples =
				pfz_add_saturating(recording->lost_samples, cursor_u64(&in));
		return true;
	case RECORD_EVENT_TYPE:
	case RECORD_EVENT_UPDATE:
		take_event_name(&recording->attrs, record);
		return true;
	case PFZ_RECORD_TIMES:
		if (in.len == sizeof(recording->times) && in.big == PFZ_HOST_IS_BIG)
			memcpy(&recording->times, in.base, in.len);
		return true;
	case RECORD_THREAD_MAP:
		return perf_facts_thread_map(&recording->facts, in);
	case RECORD_FEATURE:
		feature = cursor_u64(&in);
		return perf_facts_feature(&recording->facts, &recording->attrs, feature,
					  cursor_split(&in, cursor_left(&in)));
	case RECORD_BUILD_ID:
		if (!perf_facts_build_id(&recording->facts, record->misc, in, &path))
			return false;
		if (path)
			perf_take_late_build_id(recording, path);
		return true;
	default:
		return true;
	}
}

// A buffer may be written a round late, so the end of a round releases only what is no later than
// all that had been seen at the end of the round before.
static bool end_round(struct perf_recording *recording, struct pfz_error *err)
{
	uint64_t until = recording->round_time;
	recording->round_time = recording->order.latest;
	if (recording->attrs.all.len &&
	    perf_attr_has(recording->attrs.all.at[0], ATTR_WRITE_BACKWARD))
		recording->facts.maps_come_last = true;
	return recording->facts.maps_come_last || recording->interleaved ||
	       release(recording, until, SIZE_MAX, err);
}

bool perf_take_record(struct perf_recording *recording, const struct perf_record *record,
		      struct pfz_error *err)
{
	switch (record->type) {
	case RECORD_SAMPLE:
	case RECORD_MMAP:
	case RECORD_MMAP2:
	case RECORD_COMM:
	case RECORD_FORK:
	case RECORD_KSYMBOL:
	case RECORD_CALLCHAIN_DEFERRED:
		return take_timed(recording, record, err);
	case RECORD_FINISHED_ROUND:
		return end_round(recording, err);
	case RECORD_ATTR:
		return take_attr(recording, record->body, err) ||
		       pfz_within(err, "byte %" PRIu64, record->offset);
	default:
		if (record->type < RECORD_SIMPLEPERF)
			return take_untimed(recording, record) || pfz_fail_nomem(err);
		recording->facts.simpleperf = true;
		return recording->sampling ||
		       perf_simpleperf_record(&recording->simpleperf, &recording->attrs,
					      &recording->objects.kernel, record, err);
	}
}

bool perf_flush_records(struct perf_recording *recording, struct pfz_error *err)
{
	return release(recording, UINT64_MAX, SIZE_MAX, err) && perf_flush_deferred(recording, err);
}
