#include "import/script/script.h"

#include "import/imported.h"

// Past this, samples that still wait are given up on, so that memory never follows the input.
#define MAX_HELD (4U << 20)

struct pfz_waiting_sample {
	struct pfz_stack stack;
	uint32_t first, count; // in `frames`
	uint32_t earlier;      // with the same cookie, or PFZ_NONE
	bool counted;
};

void pfz_deferred_fini(struct pfz_deferred *deferred)
{
	free(deferred->samples.at);
	free(deferred->frames.at);
	pfz_map_fini(&deferred->latest);
	*deferred = (struct pfz_deferred){ 0 };
}

void pfz_deferred_hold(struct pfz_deferred *deferred, struct pfz_tasks *tasks, uint64_t cookie,
		       struct pfz_stack sample, const uint32_t *frames, size_t count)
{
	if (deferred->frames.len + deferred->samples.len > MAX_HELD)
		pfz_deferred_flush(deferred, tasks);
	struct pfz_waiting_sample held = { .stack = sample,
					   .first = (uint32_t)deferred->frames.len,
					   .count = (uint32_t)count,
					   .earlier = pfz_map_get(&deferred->latest, cookie) };
	for (size_t i = 0; i < count; i++)
		VEC_PUSH(&deferred->frames, frames[i]);
	pfz_map_put(&deferred->latest, cookie, (uint32_t)deferred->samples.len);
	VEC_PUSH(&deferred->samples, held);
	deferred->waiting++;
}

static void count_below(struct pfz_deferred *deferred, struct pfz_tasks *tasks,
			struct pfz_waiting_sample *held, uint32_t node)
{
	for (uint32_t i = held->count; i--;)
		node = pfz_profile_node(tasks->profile, node, deferred->frames.at[held->first + i]);
	held->stack.node = node == PFZ_ROOT ? pfz_import_chain(tasks->profile, NULL, 0) : node;
	pfz_tasks_count(tasks, held->stack);
	held->counted = true;
	deferred->waiting--;
}

void pfz_deferred_join(struct pfz_deferred *deferred, struct pfz_tasks *tasks, uint64_t cookie,
		       uint32_t callers)
{
	for (uint32_t i = pfz_map_get(&deferred->latest, cookie);
	     i != PFZ_NONE && !deferred->samples.at[i].counted; i = deferred->samples.at[i].earlier)
		count_below(deferred, tasks, &deferred->samples.at[i], callers);
	if (!deferred->waiting)
		pfz_deferred_fini(deferred);
}

void pfz_deferred_flush(struct pfz_deferred *deferred, struct pfz_tasks *tasks)
{
	for (size_t i = 0; i < deferred->samples.len; i++)
		if (!deferred->samples.at[i].counted)
			count_below(deferred, tasks, &deferred->samples.at[i], PFZ_ROOT);
	pfz_deferred_fini(deferred);
}
