// From the threads of dumps to samples: their wait markers, lock holders and deadlocks.
#include "import/dumps/dumps.h"

#include "import/imported.h"
#include "import/locations.h"
#include "profile/locations.h"
#include "profile/roles.h"

void pfz_dumps_fini(struct pfz_dumps *dumps)
{
	free(dumps->threads.at);
	free(dumps->frames.at);
	pfz_map_fini(&dumps->identities);
	pfz_map_fini(&dumps->owners);
}

uint64_t pfz_dump_key(struct span text)
{
	return pfz_hash_bytes(text.at, text.len) | 1;
}

void pfz_dump_start_thread(struct pfz_dumps *dumps, const char *program, struct span name,
			   uint64_t identity)
{
	struct pfz_profile *profile = dumps->profile;
	pfz_dump_end_thread(dumps);
	if (identity && pfz_map_get(&dumps->identities, identity) != PFZ_NONE)
		pfz_dump_end(dumps);
	if (identity)
		pfz_map_put(&dumps->identities, identity, (uint32_t)dumps->threads.len);
	struct pfz_thread named = {
		.program = pfz_profile_string(profile, program ? program : PFZ_PROGRAM_UNKNOWN),
		.name = pfz_profile_bytes(profile, name.at, name.len),
	};
	VEC_PUSH(&dumps->threads,
		 (struct pfz_dumped_thread){ .count = 1,
					     .otherwise = "",
					     .identity = identity,
					     .thread = pfz_profile_thread(profile, named),
					     .holder = PFZ_NONE });
	dumps->current = &dumps->threads.at[dumps->threads.len - 1];
}

void pfz_dump_add_frame(struct pfz_dumps *dumps, uint32_t frame, struct span location)
{
	struct pfz_profile *profile = dumps->profile;
	pfz_import_note_paths(profile, location);
	if (dumps->options->lines && profile->frames.at[frame].origin > PFZ_ORIGIN_UNNAMED)
		frame = pfz_frame_at(profile, frame, pfz_import_location(profile, location), 0);
	VEC_PUSH(&dumps->frames, frame);
}

void pfz_dump_add_gap(struct pfz_dumps *dumps)
{
	VEC_PUSH(&dumps->frames, pfz_profile_marker(dumps->profile, PFZ_MARK_TRUNCATED));
}

void pfz_dump_add_lock(struct pfz_dumps *dumps, uint64_t lock)
{
	pfz_map_put(&dumps->owners, lock, (uint32_t)dumps->threads.len - 1);
}

// [truncated] can only start a stack, so the callers beyond a gap are left out too.
void pfz_dump_end_thread(struct pfz_dumps *dumps)
{
	size_t count = 0;
	while (count < dumps->frames.len &&
	       strcmp(pfz_frame_name(dumps->profile, dumps->frames.at[count++]),
		      PFZ_MARK_TRUNCATED) != 0)
		;
	if (dumps->current && count)
		dumps->current->node = pfz_import_chain(dumps->profile, dumps->frames.at, count);
	dumps->current = NULL;
	dumps->frames.len = 0;
}

// The thread without which this one can never go on, or PFZ_NONE.
static uint32_t blocker_of(const struct pfz_dumped_thread *thread)
{
	return thread->has_time_limit ? PFZ_NONE : thread->holder;
}

// Each thread has one blocker at most, so a walk from blocker to blocker either ends, or meets an
// earlier walk, or closes a cycle.
static void find_deadlocks(struct pfz_dumps *dumps)
{
	struct pfz_dumped_thread *threads = dumps->threads.at;
	size_t first = dumps->first;
	AUTO_FREE size_t *walks = pfz_array(dumps->threads.len - first, sizeof(*walks));
	for (size_t start = first; start < dumps->threads.len; start++) {
		uint32_t end = (uint32_t)start;
		for (; end != PFZ_NONE && !walks[end - first]; end = blocker_of(&threads[end]))
			walks[end - first] = start + 1;
		if (end == PFZ_NONE)
			continue;
		for (uint32_t at = end; walks[end - first] == start + 1 && !threads[at].deadlock;
		     at = blocker_of(&threads[at]))
			threads[at].deadlock = PFZ_MARK_DEADLOCKED;
		for (size_t at = start; threads[end].deadlock && !threads[at].deadlock;
		     at = blocker_of(&threads[at]))
			threads[at].deadlock = PFZ_MARK_BEHIND_DEADLOCK;
	}
}

void pfz_dump_end(struct pfz_dumps *dumps)
{
	pfz_dump_end_thread(dumps);
	for (size_t i = dumps->first; i < dumps->threads.len; i++) {
		struct pfz_dumped_thread *thread = &dumps->threads.at[i];
		uint32_t owner =
			thread->awaited ? pfz_map_get(&dumps->owners, thread->awaited) : PFZ_NONE;
		if (owner != PFZ_NONE && owner != i)
			thread->holder = owner;
	}
	find_deadlocks(dumps);
	dumps->first = dumps->threads.len;
	pfz_map_fini(&dumps->identities);
	pfz_map_fini(&dumps->owners);
}

// As with a system call, the innermost call that is known to wait decides. A thread whose innermost
// frame is the program's own is in no such call, whatever that function's name is.
static const char *marker_by_calls(struct pfz_roles *roles, const struct pfz_dumped_thread *thread)
{
	static const struct {
		enum pfz_trait trait;
		const char *marker;
	} calls[] = {
		{ PFZ_TRAIT_TAKES_LOCK, PFZ_MARK_ON_LOCK },
		{ PFZ_TRAIT_AWAITS_SIGNAL, PFZ_MARK_ON_LOCK },
		{ PFZ_TRAIT_SLEEPS, PFZ_MARK_ON_SLEEP },
		{ PFZ_TRAIT_AWAITS_EVENT, PFZ_MARK_ON_POLL },
		{ PFZ_TRAIT_POLLS, PFZ_MARK_ON_POLL },
		{ PFZ_TRAIT_USES_SOCKET, PFZ_MARK_ON_IO },
		{ PFZ_TRAIT_USES_DISK, PFZ_MARK_ON_IO },
		{ PFZ_TRAIT_READS, PFZ_MARK_ON_IO },
		{ PFZ_TRAIT_WRITES, PFZ_MARK_ON_IO },
	};
	const struct pfz_node *nodes = roles->profile->tree.nodes.at;
	for (uint32_t node = thread->node; node != PFZ_ROOT; node = nodes[node].parent) {
		enum pfz_role role = pfz_frame_role(roles, nodes[node].key);
		if (role == PFZ_ROLE_OWN &&
		    !pfz_frame_has(roles, nodes[node].key, PFZ_TRAIT_AWAITS_EVENT) &&
		    !pfz_frame_has(roles, nodes[node].key, PFZ_TRAIT_TAKES_LOCK))
			break;
		for (size_t i = 0; i < PFZ_COUNT(calls); i++)
			if (pfz_frame_has(roles, nodes[node].key, calls[i].trait))
				return calls[i].marker;
	}
	return thread->otherwise;
}

// The stack `node` with `marker` at its end, unless that is empty.
static uint32_t marked(struct pfz_profile *profile, uint32_t node, const char *marker)
{
	return *marker ? pfz_profile_node(profile, node, pfz_profile_marker(profile, marker))
		       : node;
}

static void add_sample(struct pfz_profile *profile, const char *event,
		       const struct pfz_dumped_thread *thread, uint32_t node)
{
	pfz_profile_count(profile, (struct pfz_stack){ pfz_import_event(profile, span_of(event),
									(struct pfz_event){ 0 }),
						       thread->thread, node, thread->count });
}

static void add_holder(struct pfz_dumps *dumps, const struct pfz_dumped_thread *waiter)
{
	struct pfz_profile *profile = dumps->profile;
	const struct pfz_dumped_thread *holder = &dumps->threads.at[waiter->holder];
	uint32_t node = marked(profile, waiter->node, PFZ_MARK_HELD_BY);
	for (uint32_t at = holder->node; at != PFZ_ROOT; at = profile->tree.nodes.at[at].parent)
		VEC_PUSH(&dumps->frames, profile->tree.nodes.at[at].key);
	while (dumps->frames.len)
		node = pfz_profile_node(profile, node, dumps->frames.at[--dumps->frames.len]);
	add_sample(profile, "lock-holder", waiter,
		   holder->node ? marked(profile, node, holder->marker) : node);
}

void pfz_dumps_count(struct pfz_dumps *dumps)
{
	struct pfz_profile *profile = dumps->profile;
	struct pfz_dumped_thread *threads = dumps->threads.at;
	pfz_dump_end(dumps);
	AUTO_ROLES struct pfz_roles roles = pfz_roles_of(profile);
	for (size_t i = 0; i < dumps->threads.len; i++)
		if (!threads[i].marker)
			threads[i].marker = marker_by_calls(&roles, &threads[i]);
	pfz_import_event(profile, span_of("threads"), (struct pfz_event){ .preferred = true });
	// A deadlocked thread counts once, as the last dump shows it.
	AUTO(pfz_map_fini) struct pfz_map deadlocked = { 0 };
	for (size_t i = dumps->threads.len; i--;) {
		const struct pfz_dumped_thread *thread = &threads[i];
		if (thread->node == PFZ_ROOT) // as the JVM's own threads, which have no frames
			continue;
		add_sample(profile, "threads", thread,
			   marked(profile, thread->node, thread->marker));
		if (thread->holder != PFZ_NONE)
			add_holder(dumps, thread);
		if (!thread->deadlock || pfz_map_get(&deadlocked, thread->identity) != PFZ_NONE)
			continue;
		pfz_map_put(&deadlocked, thread->identity, 0);
		add_sample(profile, "deadlock", thread,
			   marked(profile, thread->node, thread->deadlock));
	}
}
