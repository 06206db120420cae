// The queue that puts records into time order.
#include "engine/records/dispatch.h"

void perf_order_fini(struct perf_order *order)
{
	free(order->waiting.at);
	free(order->spare.at);
}

void perf_order_add(struct perf_order *order, const struct perf_record *record,
		    const struct perf_attr *attr, uint64_t time)
{
	struct perf_timed timed = {
		.time = time,
		.body = record->body.base,
		.chunk = record->chunk,
		.offset = record->offset,
		.size = (uint16_t)record->body.len,
		.misc = record->misc,
		.attr = (uint16_t)attr->index,
		.type = (uint8_t)record->type,
	};
	VEC_PUSH(&order->waiting, timed);
	record->chunk->users++;
	order->bytes += timed.size;
	order->latest = PFZ_MAX(order->latest, time);
}

static size_t end_of_run(const struct perf_timed *all, size_t start, size_t count)
{
	size_t end = PFZ_MIN(start + 1, count);
	while (end < count && all[end - 1].time <= all[end].time)
		end++;
	return end;
}

// Each buffer is in order already, so merging the runs that are there takes few passes, often none.
void perf_order_sort(struct perf_order *order)
{
	size_t count = order->waiting.len;
	while (end_of_run(order->waiting.at, 0, count) < count) {
		VEC_RESERVE(&order->spare, count);
		const struct perf_timed *from = order->waiting.at;
		struct perf_timed *to = order->spare.at;
		for (size_t out = 0; out < count;) {
			size_t left = out, middle = end_of_run(from, left, count);
			size_t right = middle, end = end_of_run(from, middle, count);
			while (out < end) {
				bool take_right =
					left == middle ||
					(right < end && from[right].time < from[left].time);
				to[out++] = from[take_right ? right++ : left++];
			}
		}
		__typeof__(order->waiting) unsorted = order->waiting;
		order->waiting = order->spare;
		order->waiting.len = count;
		order->spare = unsorted;
	}
}

void perf_order_remove(struct perf_order *order, size_t count)
{
	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		order->bytes -= order->waiting.at[i].size;
	order->waiting.len -= count;
	memmove(order->waiting.at, order->waiting.at + count,
		order->waiting.len * sizeof(*order->waiting.at));
}
