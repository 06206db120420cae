// Numbers stand for the names of threads and probes, so their order must not depend on those names,
// or on the order of the samples. They are ordered by weight, and ties are broken by a hash of the
// redacted stacks. Files of one name are numbered likewise. Source locations decide only where
// functions do not, so a thread has the same number with lines and without.
#include <sodium.h>

#include "profile/locations.h"
#include "redact/redaction.h"

// A numbered label, with the totals of all the stacks that bear it.
struct rank {
	uint32_t group; // labels are exchanged only within a group
	uint32_t label;
	uint32_t id;	 // its position before sorting
	uint32_t number; // of the label within its group
	uint64_t major, minor, content;
	uint64_t locations; // the content again, with them
};

// A hash of each node's whole stack, and the stacks to sum it over.
struct hashed {
	uint64_t *nodes;
	VEC(struct pfz_stack) stacks;
};

struct contents {
	struct hashed functions; // it borrows the profile's stacks, if that has no locations
	uint64_t *locations;	 // the hashes with locations, for the profile's own stacks; or NULL
};

static void contents_fini(struct contents *contents)
{
	free(contents->functions.nodes);
	if (contents->locations)
		free(contents->functions.stacks.at);
	free(contents->locations);
}

// A fixed key: the result must be the same in every run.
static uint64_t hash_bytes(const void *data, size_t len)
{
	static const uint8_t key[crypto_shorthash_KEYBYTES];
	uint8_t hash[crypto_shorthash_BYTES];
	crypto_shorthash(hash, data, len, key);
	struct cursor bytes = cursor_of(hash, sizeof(hash), false);
	return cursor_u64(&bytes);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15U + 1;
	return (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U;
}

static uint64_t mix_text(uint64_t hash, const struct pfz_profile *profile, uint32_t string)
{
	const struct pfz_interned *text = &profile->strings.items.at[string];
	return mix(hash, hash_bytes(text->data, text->len));
}

static uint64_t mix_location(uint64_t hash, const struct pfz_profile *profile,
			     const struct pfz_frame *frame)
{
	hash = mix_text(mix(hash, frame->flags), profile, frame->location.file);
	return mix(hash, pfz_pair(frame->location.line, frame->location.offset));
}

enum depth {
	FUNCTIONS,
	LOCATIONS,
	NUMBERED_LOCATIONS,
};

// A hash of each node's whole stack.
static uint64_t *hash_nodes(const struct pfz_redactor *work, enum depth depth)
{
	const struct pfz_profile *profile = work->to;
	AUTO_FREE uint64_t *frames = pfz_array(profile->frames.len, sizeof(*frames));
	AUTO_FREE uint64_t *nodes = pfz_array(profile->tree.nodes.len, sizeof(*nodes));
	AUTO_FREE bool *has_starts = pfz_array(profile->modules.len, sizeof(*has_starts));
	for (uint32_t i = 0; i < profile->frames.len; i++)
		has_starts[profile->frames.at[i].module] |=
			profile->frames.at[i].start != PFZ_NO_START;
	// A module with no starts has its build-id only because of offsets, which this hash must
	// ignore.
	bool all_ids = depth != FUNCTIONS || pfz_policy_keeps(work->policy, PFZ_SET_BUILD_IDS);
	for (uint32_t i = 0; i < profile->frames.len; i++) {
		const struct pfz_frame *frame = &profile->frames.at[i];
		const struct pfz_module *module = pfz_frame_module(profile, i);
		uint64_t hash = mix(pfz_pair(frame->origin, frame->flags & ~PFZ_LOCATION_FLAGS),
				    module->flags);
		hash = mix_text(mix_text(hash, profile, module->name), profile,
				all_ids || has_starts[frame->module] ? module->build_id
								     : PFZ_NO_TEXT);
		hash = mix_text(hash, profile, frame->name);
		hash = depth == FUNCTIONS ? hash : mix_location(hash, profile, frame);
		frames[i] =
			depth == NUMBERED_LOCATIONS ? mix(hash, frame->location.file_number) : hash;
	}
	for (size_t i = 1; i < profile->tree.nodes.len; i++)
		nodes[i] = mix(nodes[profile->tree.nodes.at[i].parent],
			       frames[profile->tree.nodes.at[i].key]);
	return TAKE(nodes);
}

static uint64_t hash_stack(const struct pfz_profile *profile, const uint64_t *nodes,
			   const struct pfz_stack *stack)
{
	const struct pfz_thread *thread = &profile->threads.at[stack->thread];
	uint64_t hash = mix(mix(nodes[stack->node], stack->samples), stack->weight);
	return mix_text(mix(hash, thread->flags), profile, thread->program);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct rank *one = left, *other = right;
	if (one->group != other->group)
		return PFZ_COMPARE(one->group, other->group);
	if (one->major != other->major)
		return PFZ_COMPARE(other->major, one->major);
	if (one->minor != other->minor)
		return PFZ_COMPARE(other->minor, one->minor);
	if (one->content != other->content)
		return PFZ_COMPARE(one->content, other->content);
	return PFZ_COMPARE(one->locations, other->locations);
}

static int compare_numbers(const void *left, const void *right)
{
	const struct rank *one = left, *other = right;
	if (one->group != other->group)
		return PFZ_COMPARE(one->group, other->group);
	return PFZ_COMPARE(one->number, other->number);
}

// Within each group, gives the lowest label to the heaviest.
static void exchange_labels(struct rank *ranks, size_t count)
{
	AUTO_FREE struct rank *labels = pfz_array(count, sizeof(*labels));
	AUTO_FREE struct rank *ranked = pfz_array(count, sizeof(*ranked));
	memcpy(labels, ranks, count * sizeof(*ranks));
	memcpy(ranked, ranks, count * sizeof(*ranks));
	pfz_sort(labels, count, sizeof(*labels), compare_numbers);
	pfz_sort(ranked, count, sizeof(*ranked), compare_ranks);
	for (size_t i = 0; i < count; i++)
		ranks[ranked[i].id].label = labels[i].label;
}

static void renumber_events(struct pfz_profile *profile, const uint32_t *kinds,
			    const struct contents *contents)
{
	size_t count = profile->events.len;
	AUTO_FREE struct rank *ranks = pfz_array(count, sizeof(*ranks));
	for (uint32_t i = 0; i < count; i++) {
		const struct pfz_event *event = &profile->events.at[i];
		// An event that kept its name is a group by itself.
		ranks[i] =
			(struct rank){ kinds[i] == PFZ_NONE ? PFZ_NONE - i : kinds[i],
				       event->name,
				       i,
				       i,
				       event->samples,
				       event->weight,
				       mix(event->rate, pfz_pair(event->unit, event->weighted)) };
	}
	const struct hashed *functions = &contents->functions;
	for (size_t i = 0; i < functions->stacks.len; i++)
		ranks[functions->stacks.at[i].event].content +=
			hash_stack(profile, functions->nodes, &functions->stacks.at[i]);
	for (size_t i = 0; contents->locations && i < profile->stacks.len; i++)
		ranks[profile->stacks.at[i].event].locations +=
			hash_stack(profile, contents->locations, &profile->stacks.at[i]);
	exchange_labels(ranks, count);
	for (uint32_t i = 0; i < count; i++) {
		profile->events.at[i].name = ranks[i].label;
		pfz_map_put(&profile->event_ids, ranks[i].label, i);
	}
}

static bool is_numbered(const struct pfz_profile *profile, const struct pfz_thread *thread)
{
	return (thread->flags & PFZ_THREAD_LABELLED) &&
	       pfz_starts_with(pfz_text(profile, thread->name), PFZ_THREAD_NUMBER);
}

// The event that views show first: the one with most samples.
static uint32_t main_event(const struct pfz_profile *profile)
{
	const struct pfz_event *events = profile->events.at;
	uint32_t best = 0;
	for (uint32_t i = 1; i < profile->events.len; i++)
		if (events[i].samples != events[best].samples
			    ? events[i].samples > events[best].samples
			    : strcmp(pfz_text(profile, events[i].name),
				     pfz_text(profile, events[best].name)) < 0)
			best = i;
	return best;
}

static void weigh_threads(const struct pfz_profile *profile, const struct contents *contents,
			  const uint32_t *rank_of, struct rank *ranks)
{
	uint32_t shown = main_event(profile);
	const uint64_t *nodes = contents->functions.nodes;
	for (size_t i = 0; i < contents->functions.stacks.len; i++) {
		const struct pfz_stack *stack = &contents->functions.stacks.at[i];
		if (rank_of[stack->thread] == PFZ_NONE)
			continue;
		struct rank *rank = &ranks[rank_of[stack->thread]];
		rank->major += stack->event == shown ? stack->weight : 0;
		rank->minor += stack->samples;
		rank->content += mix_text(hash_stack(profile, nodes, stack), profile,
					  profile->events.at[stack->event].name);
	}
	for (size_t i = 0; contents->locations && i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		if (rank_of[stack->thread] != PFZ_NONE)
			ranks[rank_of[stack->thread]].locations +=
				mix_text(hash_stack(profile, contents->locations, stack), profile,
					 profile->events.at[stack->event].name);
	}
}

// Renames in place, and so must intern the threads again. They stay distinct, under the same ids.
static void relabel_threads(struct pfz_profile *profile, const uint32_t *rank_of,
			    const struct rank *ranks)
{
	size_t count = profile->threads.len;
	pfz_intern_fini(&profile->thread_ids);
	profile->thread_ids = (struct pfz_intern){ 0 };
	profile->threads.len = 0;
	for (size_t i = 0; i < count; i++) {
		struct pfz_thread thread = profile->threads.at[i];
		thread.name = rank_of[i] == PFZ_NONE ? thread.name : ranks[rank_of[i]].label;
		pfz_profile_thread(profile, thread);
	}
}

static void renumber_threads(struct pfz_profile *profile, const struct contents *contents)
{
	AUTO_FREE uint32_t *rank_of = pfz_array(profile->threads.len, sizeof(*rank_of));
	AUTO_FREE struct rank *ranks = pfz_array(profile->threads.len, sizeof(*ranks));
	AUTO(pfz_map_fini) struct pfz_map known = { 0 };
	uint32_t count = 0;
	for (size_t i = 0; i < profile->threads.len; i++) {
		const struct pfz_thread *thread = &profile->threads.at[i];
		uint64_t key = pfz_pair(thread->program, thread->name);
		rank_of[i] = pfz_map_get(&known, key);
		if (rank_of[i] != PFZ_NONE || !is_numbered(profile, thread))
			continue;
		const char *digits = pfz_text(profile, thread->name) + strlen(PFZ_THREAD_NUMBER);
		ranks[count] = (struct rank){ thread->program, thread->name, count,
					      (uint32_t)strtoul(digits, NULL, 10) };
		rank_of[i] = count++;
		pfz_map_put(&known, key, rank_of[i]);
	}
	weigh_threads(profile, contents, rank_of, ranks);
	exchange_labels(ranks, count);
	relabel_threads(profile, rank_of, ranks);
}

static bool has_choice(const struct pfz_redactor *work)
{
	const char second[] = PFZ_THREAD_NUMBER "2";
	size_t renamed = 0;
	for (size_t i = 0; i < work->event_kinds.len; i++)
		renamed += work->event_kinds.at[i] != PFZ_NONE;
	return renamed > 1 ||
	       pfz_intern_find(&work->to->strings, second, strlen(second)) != PFZ_NONE;
}

// Each file of the draft has a number of its own so far, which is its position in `ranks`.
static void weigh_files(const struct pfz_redactor *work, struct rank *ranks)
{
	const struct pfz_profile *profile = work->to;
	AUTO_FREE uint64_t *nodes = hash_nodes(work, LOCATIONS);
	AUTO_FREE uint64_t *samples = pfz_array(profile->tree.nodes.len, sizeof(*samples));
	for (size_t i = 0; i < profile->stacks.len; i++)
		samples[profile->stacks.at[i].node] += profile->stacks.at[i].samples;
	for (size_t i = profile->tree.nodes.len - 1; i > PFZ_ROOT; i--) {
		const struct pfz_node *node = &profile->tree.nodes.at[i];
		const struct pfz_source_location *location =
			&profile->frames.at[node->key].location;
		samples[node->parent] += samples[i];
		if (location->file == PFZ_NO_TEXT)
			continue;
		struct rank *rank = &ranks[location->file_number];
		rank->group = location->file;
		rank->major += samples[i];
		rank->content += mix(nodes[i], samples[i]);
	}
}

// Renumbers in place, and so must intern the frames again. They stay distinct, under the same ids.
static void renumber_files(const struct pfz_redactor *work)
{
	struct pfz_profile *profile = work->to;
	size_t count = work->source_identities.items.len, frame_count = profile->frames.len;
	AUTO_FREE struct rank *ranks = pfz_array(count, sizeof(*ranks));
	AUTO_FREE uint32_t *numbers = pfz_array(count, sizeof(*numbers));
	weigh_files(work, ranks);
	for (uint32_t i = 0; i < count; i++)
		ranks[i].id = i;
	pfz_sort(ranks, count, sizeof(*ranks), compare_ranks);
	for (size_t i = 0; i < count; i++) {
		if (i && ranks[i - 1].group == ranks[i].group)
			numbers[ranks[i].id] = numbers[ranks[i - 1].id] + 1;
		else
			numbers[ranks[i].id] =
				i + 1 < count && ranks[i + 1].group == ranks[i].group;
	}
	pfz_intern_fini(&profile->frame_ids);
	profile->frame_ids = (struct pfz_intern){ 0 };
	profile->frames.len = 0;
	for (size_t i = 0; i < frame_count; i++) {
		struct pfz_frame frame = profile->frames.at[i];
		if (frame.location.file != PFZ_NO_TEXT)
			frame.location.file_number = numbers[frame.location.file_number];
		pfz_profile_frame(profile, frame);
	}
}

// Merges the stacks that differ only in their source locations.
static void join_stacks(const struct pfz_profile *profile, struct hashed *functions)
{
	AUTO(pfz_map_fini) struct pfz_map known = { 0 };
	AUTO_FREE uint32_t *twins = pfz_locations_twins(profile);
	for (size_t i = 0; i < profile->stacks.len; i++) {
		struct pfz_stack stack = profile->stacks.at[i];
		uint64_t key =
			pfz_pair(stack.event * PFZ_MAX_THREADS + stack.thread, twins[stack.node]);
		uint32_t id = pfz_map_get(&known, key);
		if (id < functions->stacks.len) {
			functions->stacks.at[id].samples += stack.samples;
			functions->stacks.at[id].weight += stack.weight;
		} else {
			pfz_map_put(&known, key, (uint32_t)functions->stacks.len);
			VEC_PUSH(&functions->stacks, stack);
		}
	}
}

static void hash_contents(const struct pfz_redactor *work, struct contents *contents)
{
	contents->functions.nodes = hash_nodes(work, FUNCTIONS);
	if (!pfz_profile_has_locations(work->to)) {
		contents->functions.stacks.at = work->to->stacks.at;
		contents->functions.stacks.len = work->to->stacks.len;
		return;
	}
	contents->locations = hash_nodes(work, NUMBERED_LOCATIONS);
	join_stacks(work->to, &contents->functions);
}

void pfz_renumber(struct pfz_redactor *work)
{
	if (work->source_identities.items.len)
		renumber_files(work);
	if (!has_choice(work))
		return;
	AUTO(contents_fini) struct contents contents = { 0 };
	hash_contents(work, &contents);
	renumber_events(work->to, work->event_kinds.at, &contents);
	renumber_threads(work->to, &contents);
}
