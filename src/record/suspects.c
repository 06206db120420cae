#include "record/suspects.h"

#define MAX_SUSPECTS 32
#define MAX_STATES 6	 // of one suspect
#define STALE PFZ_SECOND // a lock that has had no waiters for this long makes room for another
// The least evidence:
#define MIN_ROUNDS 20 // with waiters
#define MIN_FREE 8    // rounds with none
#define MIN_RELEASES 5
#define MIN_WAITS 2 // which make a thread a user of the lock

// Running, or one particular wait.
struct state {
	uint64_t site;
	unsigned contended, free; // the rounds of either kind in which the thread was in it
};

struct suspect {
	pid_t tid;
	struct state states[MAX_STATES];
	unsigned waits;		// for this lock
	uint64_t waiting_since; // of the last of those
	unsigned alone_out;	// rounds in which it was the only user that did not wait
	unsigned releases;	// before which it had run
};

struct pfz_study {
	struct pfz_awaited lock;
	pid_t pid;
	uint64_t since, contended_at, looked_at;
	bool is_contended;	  // in this round
	unsigned contended, free; // rounds
	unsigned all_waiting;	  // rounds in which every user waited
	unsigned releases;	  // rounds before which a waiter had been woken
	size_t waiter_count;
	struct suspect suspects[MAX_SUSPECTS];
	size_t count;
	bool overflowed; // some thread could not be studied, so none can be singled out
};

static bool nearly_all(unsigned part, unsigned whole)
{
	return 100 * (uint64_t)part >= 85 * (uint64_t)whole;
}

static bool waits_for(const struct pfz_watched *thread, const struct pfz_study *study)
{
	return thread->wait.ongoing && thread->wait.lock.sort &&
	       thread->wait.lock.key == study->lock.key;
}

static struct suspect *suspect_for(struct pfz_study *study, pid_t tid)
{
	for (size_t i = 0; i < study->count; i++)
		if (study->suspects[i].tid == tid)
			return &study->suspects[i];
	study->overflowed |= study->count == MAX_SUSPECTS;
	if (study->count == MAX_SUSPECTS)
		return NULL;
	study->suspects[study->count].tid = tid;
	return &study->suspects[study->count++];
}

// A thread that waits for another lock or for a condition is more likely a victim than the cause.
static void note_state(struct pfz_study *study, struct suspect *suspect,
		       const struct pfz_watched *thread)
{
	if (thread->wait.ongoing && thread->wait.activity == PFZ_ACTIVITY_LOCK)
		return;
	uint64_t site = thread->wait.ongoing ? thread->wait.site : 1;
	for (struct state *state = suspect->states; state < suspect->states + MAX_STATES; state++) {
		if (state->site && state->site != site)
			continue;
		state->site = site;
		++*(study->is_contended ? &state->contended : &state->free);
		return;
	}
}

static void take_round(struct pfz_study *study, const struct pfz_threads *threads, bool released)
{
	++*(study->is_contended ? &study->contended : &study->free);
	study->releases += released;
	for (size_t i = 0; i < threads->all.len; i++) {
		const struct pfz_watched *thread = threads->all.at[i];
		bool waits = waits_for(thread, study);
		// A thread that has not moved since the study began tells nothing.
		if (thread->ended_at || (thread->pid != study->pid && !study->lock.shared) ||
		    (!waits && thread->wait.ongoing && thread->wait.since <= study->since))
			continue;
		struct suspect *suspect = suspect_for(study, thread->tid);
		if (!suspect)
			continue;
		note_state(study, suspect, thread);
		suspect->waits += waits && thread->wait.since != suspect->waiting_since;
		suspect->waiting_since = waits ? thread->wait.since : suspect->waiting_since;
		suspect->releases += released && (!thread->wait.ongoing ||
						  thread->wait.since > study->looked_at);
	}
	study->looked_at = pfz_now();
}

static bool is_given_away(const struct pfz_study *study, const struct suspect *suspect)
{
	unsigned telling = 0;
	for (const struct state *state = suspect->states; state < suspect->states + MAX_STATES;
	     state++)
		if (2 * (uint64_t)state->free * study->contended <=
		    (uint64_t)state->contended * study->free)
			telling += state->contended;
	return study->free >= MIN_FREE && nearly_all(telling, study->contended);
}

// A semaphore may be a queue, which its one producer releases. Another process may be unseen.
static bool is_only_releaser(const struct pfz_study *study, const struct suspect *suspect)
{
	return study->lock.sort != PFZ_LOCK_SEMAPHORE && !study->lock.shared &&
	       !study->lock.timed && nearly_all(study->all_waiting, study->contended) &&
	       !suspect->waits && nearly_all(suspect->releases, study->releases);
}

// The one suspect of whom `holds` is true, or 0.
static pid_t single_out(const struct pfz_study *study,
			bool (*holds)(const struct pfz_study *, const struct suspect *))
{
	pid_t found = 0;
	for (size_t i = 0; i < study->count && !study->overflowed; i++) {
		if (!holds(study, &study->suspects[i]))
			continue;
		if (found)
			return 0;
		found = study->suspects[i].tid;
	}
	return study->releases >= MIN_RELEASES ? found : 0;
}

// The one user that is not waiting now, if the users take turns; or 0.
static pid_t take_turns(struct pfz_study *study, const struct pfz_threads *threads)
{
	struct suspect *out = NULL;
	size_t count = 0;
	for (struct suspect *user = study->suspects; user < study->suspects + study->count;
	     user++) {
		const struct pfz_watched *thread = pfz_threads_find(threads, user->tid);
		if (user->waits < MIN_WAITS || !thread || thread->ended_at ||
		    waits_for(thread, study))
			continue;
		out = user;
		count++;
	}
	study->all_waiting += !count;
	if (count != 1)
		return 0;
	out->alone_out++;
	unsigned some_out = study->contended - study->all_waiting;
	return 4 * study->all_waiting <= study->contended && !nearly_all(out->alone_out, some_out)
		       ? out->tid
		       : 0;
}

static struct pfz_study *study_of(struct pfz_suspects *suspects, const struct pfz_watched *waiter)
{
	struct pfz_study **room = NULL;
	uint64_t now = pfz_now();
	for (size_t i = 0; i < PFZ_MAX_STUDIED; i++) {
		struct pfz_study *study = suspects->studies[i];
		if (study && study->lock.key == waiter->wait.lock.key)
			return study;
		// A lock whose waiters are never woken is a pool with nothing to do.
		if (!study || now > study->contended_at + STALE ||
		    (!study->releases && now > study->since + STALE))
			room = room && !*room ? room : &suspects->studies[i];
	}
	if (!room)
		return NULL;
	free(*room);
	*room = pfz_array(1, sizeof(**room));
	(*room)->lock = waiter->wait.lock;
	(*room)->pid = waiter->pid;
	(*room)->since = (*room)->looked_at = now;
	return *room;
}

const struct pfz_watched *pfz_suspects_weigh(struct pfz_suspects *suspects,
					     const struct pfz_threads *threads,
					     struct pfz_watched *const *waiters, size_t count)
{
	struct pfz_study *study = study_of(suspects, waiters[0]);
	if (!study)
		return NULL;
	size_t stayed = 0;
	for (size_t i = 0; i < count; i++)
		stayed += waiters[i]->wait.since <= study->looked_at;
	study->is_contended = true;
	study->contended_at = pfz_now();
	take_round(study, threads, stayed < study->waiter_count);
	study->waiter_count = count;
	pid_t in_turn = take_turns(study, threads), tid = single_out(study, is_given_away);
	tid = tid ? tid : in_turn ? in_turn : single_out(study, is_only_releaser);
	const struct pfz_watched *holder = pfz_threads_find(threads, tid);
	return study->contended >= MIN_ROUNDS && holder && !holder->ended_at ? holder : NULL;
}

void pfz_suspects_end_round(struct pfz_suspects *suspects, const struct pfz_threads *threads)
{
	for (size_t i = 0; i < PFZ_MAX_STUDIED; i++) {
		struct pfz_study *study = suspects->studies[i];
		if (study && !study->is_contended && pfz_now() < study->contended_at + STALE) {
			take_round(study, threads, study->waiter_count > 0);
			study->waiter_count = 0;
		}
		if (study)
			study->is_contended = false;
	}
}
