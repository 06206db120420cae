#include "record/stalls.h"

#include "record/proc.h"

#define MIN_STALL (50 * PFZ_MS)
#define STALL_FACTOR 10 // times the usual absence
// A thread has a rhythm if it has come home this often, and usually does so this soon:
#define MIN_RETURNS 20
#define MAX_USUAL (50 * PFZ_MS)
#define MAX_CYCLE (150 * PFZ_MS) // with the wait itself
#define FADING 0.99
#define MAX_PARTS 32			  // of one stall
#define MAX_KEPT_BYTES ((size_t)16 << 20) // of all threads

static size_t kept_bytes;

static void drop_part(struct pfz_stall_part *part)
{
	kept_bytes -= part->stack ? part->stack->len : 0;
	free(part->stack);
}

static void drop_parts(struct pfz_rhythm *rhythm, size_t from)
{
	while (rhythm->parts.len > from)
		drop_part(&rhythm->parts.at[--rhythm->parts.len]);
	rhythm->ended = PFZ_MIN(rhythm->ended, from);
}

void pfz_rhythm_fini(struct pfz_rhythm *rhythm)
{
	drop_parts(rhythm, 0);
	free(rhythm->parts.at);
	*rhythm = (struct pfz_rhythm){ 0 };
}

// The usual absence is the one in which a random moment away falls, so that many tiny ones do not
// make each ordinary one a stall. Gives PFZ_NEVER for a thread with no rhythm.
static uint64_t shortest_stall(const struct pfz_rhythm *rhythm)
{
	double usual = rhythm->sum > 0 ? rhythm->sum_of_squares / rhythm->sum : 0;
	if (rhythm->returns < MIN_RETURNS || usual > MAX_USUAL || rhythm->cycle > MAX_CYCLE)
		return PFZ_NEVER;
	return PFZ_MAX(MIN_STALL, (uint64_t)(STALL_FACTOR * usual));
}

bool pfz_rhythm_is_overdue(const struct pfz_rhythm *rhythm)
{
	return rhythm->away >= shortest_stall(rhythm) / 4;
}

static void end_stall(struct pfz_rhythm *rhythm)
{
	struct pfz_stall_part *parts = rhythm->parts.at + rhythm->ended;
	size_t count = rhythm->parts.len - rhythm->ended;
	parts[count - 1].weight += rhythm->unkept;
	parts[count / 2].counts = true;
	rhythm->ended = rhythm->parts.len;
}

// A filter in a pipeline reads quickly until it has a block, and then works on that for long.
static bool is_batch_job(const struct pfz_rhythm *rhythm, uint64_t now)
{
	return rhythm->home_is_weak &&
	       2 * rhythm->stalled > now - PFZ_MIN(now, rhythm->first_home_at);
}

static void come_home(struct pfz_rhythm *rhythm, uint64_t now)
{
	rhythm->first_home_at = rhythm->first_home_at ? rhythm->first_home_at : now;
	if (rhythm->away >= shortest_stall(rhythm) && rhythm->parts.len > rhythm->ended) {
		rhythm->stalled += now - PFZ_MIN(now, rhythm->home_at);
		if (is_batch_job(rhythm, now))
			drop_parts(rhythm, rhythm->ended);
		else
			end_stall(rhythm);
	} else if (rhythm->home_at && now > rhythm->home_at) {
		double away = (double)rhythm->away;
		drop_parts(rhythm, rhythm->ended);
		rhythm->returns += rhythm->returns < 100;
		rhythm->sum = FADING * rhythm->sum + away;
		rhythm->sum_of_squares = FADING * rhythm->sum_of_squares + away * away;
		// One long rest does not undo a rhythm.
		uint64_t cycle = PFZ_MIN(now - rhythm->home_at, 4 * MAX_CYCLE);
		rhythm->cycle += ((double)cycle - rhythm->cycle) / rhythm->returns;
	}
	rhythm->home_at = PFZ_MAX(rhythm->home_at, now);
	rhythm->away = rhythm->unkept = 0;
}

// A new site takes the slot of the one with the fewest votes, and one with most becomes the home.
static void vote(struct pfz_rhythm *rhythm, uint64_t site, unsigned votes)
{
	size_t at = 0, weakest = PFZ_MAX_SITES - 1;
	for (; at < PFZ_MAX_SITES && rhythm->sites[at].site != site; at++)
		weakest =
			at && rhythm->sites[at].votes < rhythm->sites[weakest].votes ? at : weakest;
	if (at == PFZ_MAX_SITES) {
		at = weakest;
		rhythm->sites[at].site = site;
		rhythm->sites[at].votes = 0;
	}
	rhythm->sites[at].votes += votes;
	// Two waits that are entered equally often must not keep taking each other's place.
	uint64_t challenge = rhythm->sites[at].votes;
	if (!at || challenge <= 2 * rhythm->sites[0].votes)
		return;
	pfz_rhythm_fini(rhythm);
	rhythm->sites[0].site = site;
	rhythm->sites[0].votes = challenge;
}

bool pfz_rhythm_see_wait(struct pfz_rhythm *rhythm, uint64_t site, unsigned votes, uint64_t now)
{
	if (votes)
		vote(rhythm, site, votes);
	rhythm->is_home = rhythm->last_seen_home = rhythm->sites[0].site == site;
	if (rhythm->last_seen_home) {
		rhythm->home_is_weak = votes < PFZ_STRONG_VOTES;
		come_home(rhythm, now);
	}
	return rhythm->last_seen_home;
}

// A wait that was not seen is taken for the home, unless the thread was last seen elsewhere: a
// stall may be made of many short waits.
void pfz_rhythm_wake(struct pfz_rhythm *rhythm, uint64_t now)
{
	if (rhythm->last_seen_home && !rhythm->is_home)
		come_home(rhythm, now);
	rhythm->is_home = false;
}

// Every second part of the present stall is dropped, and its neighbour stands for both.
static void thin_out(struct pfz_rhythm *rhythm)
{
	struct pfz_stall_part *parts = rhythm->parts.at + rhythm->ended;
	for (size_t i = 0; i < MAX_PARTS / 2; i++) {
		parts[2 * i + 1].weight += parts[2 * i].weight;
		drop_part(&parts[2 * i]);
		parts[i] = parts[2 * i + 1];
	}
	rhythm->parts.len -= MAX_PARTS / 2;
}

void pfz_rhythm_add(struct pfz_rhythm *rhythm, const struct pfz_snapshot *stack,
		    enum pfz_activity activity, uint64_t weight)
{
	rhythm->away += weight;
	rhythm->unkept += weight;
	size_t count = rhythm->parts.len - rhythm->ended;
	// Time with no stack goes to the stacks around it, if there are any.
	bool worth_keeping =
		stack ? rhythm->unkept * MAX_PARTS >= rhythm->away : rhythm->unkept >= MIN_STALL;
	if (!pfz_rhythm_is_overdue(rhythm) || !worth_keeping || kept_bytes > MAX_KEPT_BYTES)
		return;
	if (count == MAX_PARTS)
		thin_out(rhythm);
	kept_bytes += stack ? stack->len : 0;
	VEC_PUSH(&rhythm->parts, (struct pfz_stall_part){ stack ? pfz_snapshot_copy(stack) : NULL,
							  activity, rhythm->unkept });
	rhythm->unkept = 0;
}

void pfz_rhythm_write(struct pfz_rhythm *rhythm, struct pfz_credit credit, uint64_t period,
		      struct pfz_stream *stream)
{
	uint64_t rest = period / 2;
	for (size_t i = 0; i < rhythm->ended; i++) {
		const struct pfz_stall_part *part = &rhythm->parts.at[i];
		credit.activity = part->activity;
		credit.event = PFZ_ID_STALL;
		credit.weight = (rest + part->weight) / period * period;
		credit.flags = PFZ_MISC_PERIODS;
		rest += part->weight - credit.weight;
		if (credit.weight)
			pfz_snapshot_write(part->stack, &credit, stream);
		credit.event = PFZ_ID_STALL_COUNT;
		credit.weight = 1;
		if (part->counts)
			pfz_snapshot_write(part->stack, &credit, stream);
	}
	drop_parts(rhythm, 0);
}
