#include "query/waits.h"

#include "query/matcher.h"

enum trait {
	WAITS_FOR_WORK,
	TAKES_LOCK,
	TRAIT_COUNT,
};

static const char *const patterns[TRAIT_COUNT] = {
	[WAITS_FOR_WORK] = "^\\[(?:long-wait|blocked:poll|blocked:child)\\]$|"
			   "pthread_(?:cond_(?:timed|clock)?wait|(?:clock|timed)?join)|"
			   "sem_(?:timed|clock)?wait|condition_variable(?:_any)?::wait|"
			   "Condvar::wait|thread::park|^runtime\\.note(?:t)?sleep",
	// A condition takes its mutex again under another name.
	[TAKES_LOCK] = "pthread_(?:mutex|rwlock)_(?:timed|clock)?(?:rd|wr)?lock|lll_lock_wait|"
		       "^_*(?:GI_+)?(?:flock|lockf(?:64)?|(?:libc_)?fcntl(?:64)?)(?:@|$)|"
		       "(?:Mutex|RwLock)::(?:lock|read|write)|ObjectMonitor::[Ee]nter|"
		       "^(?:LWLockAcquire|ProcSleep|take_gil)$",
};

static bool find_traits(const struct pfz_profile *profile, enum trait trait, uint8_t *frames,
			struct pfz_error *err)
{
	struct pfz_regex *regex = pfz_regex_new(patterns[trait], err);
	enum pfz_match found = regex ? PFZ_MATCH_NO : PFZ_MATCH_ERROR;
	for (uint32_t i = 0; i < profile->frames.len && found != PFZ_MATCH_ERROR; i++) {
		found = pfz_function_find(regex, profile, i, err);
		frames[i] |= (uint8_t)((found == PFZ_MATCH_YES) << trait);
	}
	pfz_regex_free(regex);
	return found != PFZ_MATCH_ERROR;
}

enum pfz_state *pfz_stack_states(const struct pfz_profile *profile, struct pfz_error *err)
{
	const struct pfz_node *tree = profile->tree.nodes.at;
	AUTO_FREE uint8_t *frames = pfz_array(profile->frames.len, 1);
	AUTO_FREE uint8_t *nodes = pfz_array(profile->tree.nodes.len, 1);
	AUTO_FREE enum pfz_state *states = pfz_array(profile->stacks.len, sizeof(*states));
	if (!frames || !nodes || !states) {
		(void)pfz_fail_nomem(err);
		return NULL;
	}
	if (!find_traits(profile, WAITS_FOR_WORK, frames, err) ||
	    !find_traits(profile, TAKES_LOCK, frames, err))
		return NULL;
	for (size_t i = 1; i < profile->tree.nodes.len; i++)
		nodes[i] = frames[tree[i].key] | nodes[tree[i].parent];
	for (size_t i = 0; i < profile->stacks.len; i++) {
		uint32_t leaf = profile->stacks.at[i].node;
		if (leaf != PFZ_ROOT && pfz_is_wait_marker(pfz_frame_name(profile, tree[leaf].key)))
			states[i] = nodes[leaf] == 1 << WAITS_FOR_WORK ? PFZ_STATE_IDLE
								       : PFZ_STATE_WAITING;
	}
	return TAKE(states);
}
