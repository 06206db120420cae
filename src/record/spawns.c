#include "record/spawns.h"

#define SOON (20 * PFZ_MS) // after a start, in which a wait is taken to be for that child

static const enum pfz_activity kinds[] = { PFZ_ACTIVITY_NEW_THREAD, PFZ_ACTIVITY_NEW_PROCESS };

static void write_origins(struct pfz_threads *threads, struct pfz_watched *creator,
			  const struct pfz_snapshot *stack)
{
	for (size_t i = 0; i < PFZ_COUNT(kinds); i++) {
		struct pfz_credit credit = { .event = PFZ_ID_SPAWN_ORIGIN,
					     .weight = creator->unplaced_spawns[i],
					     .activity = kinds[i],
					     .flags = PFZ_MISC_PERIODS };
		if (credit.weight)
			pfz_thread_write(threads, creator, stack, credit);
		creator->unplaced_spawns[i] = 0;
	}
}

void pfz_spawn_note(struct pfz_threads *threads, struct pfz_watched *creator,
		    struct pfz_watched *child)
{
	child->is_new = true;
	if (!creator)
		return;
	// Only some waits are seen, so one stands for all the starts of a steady run before it.
	if (child->found_at > creator->spawned_at + PFZ_SECOND)
		write_origins(threads, creator, NULL);
	creator->unplaced_spawns[child->pid == child->tid]++;
	creator->spawned_at = child->found_at;
}

void pfz_spawn_see_wait(struct pfz_threads *threads, struct pfz_watched *thread)
{
	const struct pfz_wait *wait = &thread->wait;
	if (wait->since < thread->spawned_at + SOON &&
	    (wait->activity == PFZ_ACTIVITY_CHILD || wait->activity == PFZ_ACTIVITY_IO ||
	     wait->lock.sort == PFZ_LOCK_JOIN))
		write_origins(threads, thread, wait->stack);
}

void pfz_spawn_close(struct pfz_threads *threads, struct pfz_watched *thread)
{
	write_origins(threads, thread, NULL);
	if (thread->is_new)
		pfz_thread_write(
			threads, thread, NULL,
			(struct pfz_credit){ .event = PFZ_ID_SPAWN,
					     .weight = 1,
					     .activity = kinds[thread->pid == thread->tid] });
}
