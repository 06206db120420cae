#include "engine/records/dispatch.h"

#include <inttypes.h>

#include "engine/stacks/python.h"

// Where rounds are missing or huge, the older half of the waiting records is let go at these sizes.
#define MAX_WAITING (1U << 19)
#define MAX_WAITING_BYTES ((size_t)256 << 20)

static void take_comm(struct perf_tasks *tasks, const struct perf_record *record,
		      const struct perf_attr *attr)
{
	struct cursor in = record->body;
	uint32_t pid = cursor_u32(&in), tid = cursor_u32(&in);
	const char *name = cursor_string(&in);
	bool exec = record->misc & MISC_COMM_EXEC;
	tasks->marks_exec |= exec || perf_attr_has(attr, ATTR_COMM_EXEC);
	if (!in.bad)
		perf_tasks_rename(tasks, pid, tid, name, exec);
}

static bool take_fork(struct perf_processes *processes, const struct perf_record *record)
{
	struct cursor in = record->body;
	uint32_t pid = cursor_u32(&in), parent_pid = cursor_u32(&in);
	uint32_t tid = cursor_u32(&in), parent_tid = cursor_u32(&in);
	bool made_up = !cursor_u64(&in) || (record->misc & MISC_FORK_MADE_UP);
	if (in.bad)
		return true;
	perf_tasks_fork(&processes->tasks, pid, tid, parent_pid, parent_tid, made_up);
	return made_up || pid == parent_pid || perf_fork_jit(processes, pid);
}

// Hands a record to the stage that acts on it. The caller remains a user of its chunk.
static bool apply(struct perf_dispatcher *dispatcher, const struct perf_record *record,
		  const struct perf_attr *attr, struct pfz_error *err)
{
	struct perf_processes *processes = dispatcher->processes;
	uint32_t tid = NO_PID;
	switch (record->type) {
	case RECORD_SAMPLE:
		return perf_take_sample(dispatcher->samples, record, attr, err);
	case RECORD_CALLCHAIN_DEFERRED:
		perf_record_time(attr, record, &tid);
		return perf_take_deferred_chain(dispatcher->samples, record, tid, err);
	case RECORD_COMM:
		take_comm(&processes->tasks, record, attr);
		return true;
	case RECORD_FORK:
		return take_fork(processes, record) || pfz_objects_fail(err);
	case RECORD_KSYMBOL:
		return perf_take_kernel_symbol(processes, record) || pfz_objects_fail(err);
	default:
		return perf_take_map(processes, record, attr) || pfz_objects_fail(err);
	}
}

// Applies the waiting records up to `time`, but no more than `most`.
static bool release(struct perf_dispatcher *dispatcher, uint64_t time, size_t most,
		    struct pfz_error *err)
{
	struct perf_order *order = &dispatcher->order;
	perf_order_sort(order);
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
					      .body = cursor_of(
						      timed->body, timed->size,
						      dispatcher->description->facts.big) };
		if (!apply(dispatcher, &record, dispatcher->description->attrs.all.at[timed->attr],
			   err))
			return false;
		perf_chunk_drop(timed->chunk);
	}
	perf_order_remove(order, count);
	return true;
}

static bool take_timed(struct perf_dispatcher *dispatcher, const struct perf_record *record,
		       struct pfz_error *err)
{
	const struct perf_attr *attr = perf_attr_of(&dispatcher->description->attrs, record);
	if (!attr) {
		dispatcher->strays += record->type == RECORD_SAMPLE;
		return true;
	}
	uint64_t time = perf_record_time(attr, record, &(uint32_t){ 0 });
	if (!time)
		return apply(dispatcher, record, attr, err);
	struct perf_order *order = &dispatcher->order;
	dispatcher->record_time = time;
	perf_order_add(order, record, attr, time);
	const struct perf_chunks *chunks = record->chunk->owner;
	size_t most_bytes = dispatcher->interleaved ? MAX_INTERLEAVED_BYTES
			    : chunks->mapping	    ? SIZE_MAX
						    : MAX_WAITING_BYTES;
	bool in_room =
		order->waiting.len <
			MAX_WAITING * (dispatcher->description->facts.maps_come_last ? 16 : 1) &&
		order->bytes < most_bytes &&
		(chunks->mapping || chunks->live_bytes < 2 * MAX_WAITING_BYTES);
	return in_room || release(dispatcher, UINT64_MAX, order->waiting.len / 2 + 1, err);
}

static bool take_attr(struct perf_dispatcher *dispatcher, struct cursor in, struct pfz_error *err)
{
	struct cursor size_field = cursor_slice(in, 4, 4);
	uint32_t size = cursor_u32(&size_field);
	struct cursor attr = cursor_split(&in, size ? size : 64);
	struct cursor type_field = cursor_slice(attr, 0, 4);
	dispatcher->description->facts.by_sampler |=
		cursor_u32(&type_field) == PFZ_SAMPLER_EVENT && !dispatcher->samples->started;
	return perf_attrs_add(&dispatcher->description->attrs, attr, in, err);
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

// Applies a record that has no time.
static void take_untimed(struct perf_dispatcher *dispatcher, const struct perf_record *record)
{
	struct cursor in = record->body;
	const char *path;
	uint64_t feature;
	switch (record->type) {
	case RECORD_LOST:
		cursor_u64(&in);
		dispatcher->lost_records =
			pfz_add_saturating(dispatcher->lost_records, cursor_u64(&in));
		return;
	case RECORD_LOST_SAMPLES:
		if (!(record->misc & MISC_LOST_BY_FILTER))
			dispatcher->lost_samples =
				pfz_add_saturating(dispatcher->lost_samples, cursor_u64(&in));
		return;
	case RECORD_EVENT_TYPE:
	case RECORD_EVENT_UPDATE:
		take_event_name(&dispatcher->description->attrs, record);
		return;
	case PFZ_RECORD_TIMES:
		if (in.len == sizeof(dispatcher->times) && in.big == PFZ_HOST_IS_BIG)
			memcpy(&dispatcher->times, in.base, in.len);
		return;
	case PFZ_RECORD_PYTHON_LOCATION:
		perf_python_add_location(dispatcher->processes->objects, in);
		return;
	case RECORD_THREAD_MAP:
		perf_facts_thread_map(&dispatcher->description->facts, in);
		return;
	case RECORD_FEATURE:
		feature = cursor_u64(&in);
		perf_facts_feature(&dispatcher->description->facts, &dispatcher->description->attrs,
				   feature, cursor_split(&in, cursor_left(&in)));
		return;
	case RECORD_BUILD_ID:
		path = perf_facts_build_id(&dispatcher->description->facts, record->misc, in);
		if (path)
			perf_take_late_build_id(dispatcher->processes, path);
		return;
	default:
		return;
	}
}

// perf may write a buffer one round late. So the end of a round releases only the records up to the
// latest time that had been seen when the previous round ended.
static bool end_round(struct perf_dispatcher *dispatcher, struct pfz_error *err)
{
	uint64_t until = dispatcher->round_time;
	dispatcher->round_time = dispatcher->order.latest;
	if (dispatcher->description->attrs.all.len &&
	    perf_attr_has(dispatcher->description->attrs.all.at[0], ATTR_WRITE_BACKWARD))
		dispatcher->description->facts.maps_come_last = true;
	return dispatcher->description->facts.maps_come_last || dispatcher->interleaved ||
	       release(dispatcher, until, SIZE_MAX, err);
}

bool perf_take_record(struct perf_dispatcher *dispatcher, const struct perf_record *record,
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
		return take_timed(dispatcher, record, err);
	case RECORD_FINISHED_ROUND:
		return end_round(dispatcher, err);
	case RECORD_ATTR:
		return take_attr(dispatcher, record->body, err) ||
		       pfz_within(err, "byte %" PRIu64, record->offset);
	default:
		if (record->type < RECORD_SIMPLEPERF) {
			take_untimed(dispatcher, record);
			return true;
		}
		dispatcher->description->facts.simpleperf = true;
		return dispatcher->samples->started ||
		       perf_simpleperf_record(&dispatcher->description->simpleperf,
					      &dispatcher->description->attrs,
					      &dispatcher->processes->objects->kernel, record, err);
	}
}

bool perf_flush_records(struct perf_dispatcher *dispatcher, struct pfz_error *err)
{
	return release(dispatcher, UINT64_MAX, SIZE_MAX, err);
}
