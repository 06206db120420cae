#include "profile/profile.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define MAX_WARNINGS 200

struct pfz_profile *pfz_profile_new(void)
{
	struct pfz_profile *profile = pfz_array(1, sizeof(*profile));
	pfz_trie_init(&profile->tree);
	pfz_intern_add(&profile->strings, "", 0);
	// An addition past a limit returns id 0, so every table needs room for an entry there.
	VEC_PUSH(&profile->frames, (struct pfz_frame){ 0 });
	VEC_PUSH(&profile->threads, (struct pfz_thread){ 0 });
	VEC_PUSH(&profile->events, (struct pfz_event){ 0 });
	profile->frames.len = profile->threads.len = profile->events.len = 0;
	pfz_profile_module(profile, (struct pfz_module){ 0 });
	return profile;
}

void pfz_profile_free(struct pfz_profile *profile)
{
	if (!profile)
		return;
	struct pfz_intern *sets[] = { &profile->strings,   &profile->private_words,
				      &profile->warnings,  &profile->module_ids,
				      &profile->frame_ids, &profile->thread_ids };
	for (size_t i = 0; i < PFZ_COUNT(sets); i++)
		pfz_intern_fini(sets[i]);
	pfz_intern_fini(&profile->merged_notes);
	free(profile->modules.at);
	free(profile->frames.at);
	free(profile->threads.at);
	free(profile->events.at);
	free(profile->stacks.at);
	pfz_trie_fini(&profile->tree);
	pfz_map_fini(&profile->event_ids);
	pfz_map_fini(&profile->stack_ids);
	free(profile);
}

bool pfz_profile_check(const struct pfz_profile *profile, struct pfz_error *err)
{
	if (profile->fault.code == PFZ_OK)
		return true;
	*err = profile->fault;
	return false;
}

// Whether work may go on with `count` of `what`.
static bool within(struct pfz_profile *profile, uint64_t count, uint64_t limit, const char *what)
{
	if (profile->fault.code == PFZ_OK && count > limit)
		pfz_error_set(&profile->fault, PFZ_LIMIT,
			      "the profile is past the limit of %" PRIu64 " %s", limit, what);
	return profile->fault.code == PFZ_OK;
}

static uint32_t intern(struct pfz_profile *profile, struct pfz_intern *set, const void *data,
		       size_t len, uint32_t limit, const char *what)
{
	if (profile->fault.code != PFZ_OK)
		return 0;
	uint32_t id = pfz_intern_add(set, data, len);
	return within(profile, set->items.len, limit, what) ? id : 0;
}

// Whether `id`, just interned, is the next for a table of `len` entries.
static bool is_new(const struct pfz_profile *profile, uint32_t id, size_t len)
{
	return id == len && profile->fault.code == PFZ_OK;
}

uint32_t pfz_profile_bytes(struct pfz_profile *profile, const char *text, size_t len)
{
	len = len ? strnlen(text, len) : 0;
	if (!within(profile, len, PFZ_MAX_NAME_LENGTH, "bytes in one name") ||
	    !within(profile, profile->strings.bytes, PFZ_MAX_NAME_BYTES, "bytes of names"))
		return PFZ_NO_TEXT;
	return intern(profile, &profile->strings, text, len, PFZ_MAX_NAMES, "names");
}

uint32_t pfz_profile_string(struct pfz_profile *profile, const char *text)
{
	return pfz_profile_bytes(profile, text, strlen(text));
}

// These three are interned by their bytes.
_Static_assert(sizeof(struct pfz_module) == 16, "no padding");
_Static_assert(sizeof(struct pfz_thread) == 12, "no padding");

uint32_t pfz_profile_module(struct pfz_profile *profile, struct pfz_module module)
{
	uint32_t id = intern(profile, &profile->module_ids, &module, sizeof(module), PFZ_MAX_NAMES,
			     "modules");
	if (is_new(profile, id, profile->modules.len))
		VEC_PUSH(&profile->modules, module);
	return id;
}

uint32_t pfz_profile_frame(struct pfz_profile *profile, struct pfz_frame frame)
{
	if (frame.origin != PFZ_ORIGIN_UNNAMED)
		frame.start = PFZ_NO_START;
	// The struct itself has padding, which is no part of a key.
	const uint64_t key[] = { pfz_pair(frame.name, frame.alias),
				 frame.module,
				 pfz_pair(frame.origin, frame.flags),
				 frame.start,
				 pfz_pair(frame.location.file, frame.location.file_number),
				 pfz_pair(frame.location.line, frame.location.offset) };
	size_t len = (key[4] | key[5] ? 6 : 4) * sizeof(*key);
	uint32_t id = intern(profile, &profile->frame_ids, key, len, PFZ_MAX_NAMES, "functions");
	if (is_new(profile, id, profile->frames.len))
		VEC_PUSH(&profile->frames, frame);
	return id;
}

uint32_t pfz_profile_thread(struct pfz_profile *profile, struct pfz_thread thread)
{
	uint32_t id = intern(profile, &profile->thread_ids, &thread, sizeof(thread),
			     PFZ_MAX_THREADS, "threads");
	if (is_new(profile, id, profile->threads.len))
		VEC_PUSH(&profile->threads, thread);
	return id;
}

uint32_t pfz_profile_event(struct pfz_profile *profile, struct pfz_event event)
{
	uint32_t id = pfz_map_get(&profile->event_ids, event.name);
	if (id != PFZ_NONE) {
		struct pfz_event *known = &profile->events.at[id];
		known->rate = known->rate == event.rate ? event.rate : 0;
		known->preferred |= event.preferred;
		return id;
	}
	id = (uint32_t)profile->events.len;
	event.samples = event.weight = 0;
	pfz_event_classify(&event, pfz_text(profile, event.name));
	if (!within(profile, id + 1, PFZ_MAX_EVENTS, "events"))
		return 0;
	VEC_PUSH(&profile->events, event);
	pfz_map_put(&profile->event_ids, event.name, id);
	return id;
}

uint32_t pfz_profile_node(struct pfz_profile *profile, uint32_t parent, uint32_t frame)
{
	struct pfz_trie *tree = &profile->tree;
	uint32_t node = pfz_trie_find(tree, parent, frame);
	if (node != PFZ_NONE)
		return node;
	if (!within(profile, tree->nodes.len, PFZ_MAX_NODES, "call-tree nodes") ||
	    !within(profile, tree->nodes.at[parent].depth + 1, PFZ_MAX_DEPTH,
		    "frames in one stack"))
		return PFZ_ROOT;
	return pfz_trie_append(tree, parent, frame);
}

void pfz_profile_expect(struct pfz_profile *profile, size_t stacks)
{
	size_t count = PFZ_MIN(profile->stacks.len + stacks, PFZ_MAX_STACKS / 8);
	VEC_RESERVE(&profile->stacks, count);
	pfz_map_reserve(&profile->stack_ids, count);
}

void pfz_profile_count(struct pfz_profile *profile, struct pfz_stack stack)
{
	struct pfz_event *event = &profile->events.at[stack.event];
	if (!event->weighted)
		stack.weight = stack.samples;
	uint64_t samples = pfz_add_saturating(event->samples, stack.samples);
	uint64_t weight = pfz_add_saturating(event->weight, stack.weight);
	if (!(stack.samples | stack.weight) ||
	    !within(profile, PFZ_MAX(samples, weight), PFZ_MAX_TOTAL, "for an event's total"))
		return;
	event->samples = samples;
	event->weight = weight;

	uint64_t key = pfz_pair(stack.event * PFZ_MAX_THREADS + stack.thread, stack.node);
	uint32_t id = pfz_map_get(&profile->stack_ids, key);
	if (id != PFZ_NONE) {
		profile->stacks.at[id].samples += stack.samples;
		profile->stacks.at[id].weight += stack.weight;
		return;
	}
	id = (uint32_t)profile->stacks.len;
	if (!within(profile, id + 1, PFZ_MAX_STACKS, "distinct stacks"))
		return;
	VEC_PUSH(&profile->stacks, stack);
	pfz_map_put(&profile->stack_ids, key, id);
}

uint64_t pfz_profile_samples(const struct pfz_profile *profile)
{
	uint64_t total = 0;
	for (size_t i = 0; i < profile->events.len; i++)
		total = pfz_add_saturating(total, profile->events.at[i].samples);
	return total;
}

uint32_t pfz_profile_named(struct pfz_profile *profile, const char *name, uint32_t module,
			   enum pfz_origin origin)
{
	struct pfz_frame frame = { .name = pfz_profile_string(profile, name),
				   .module = module,
				   .origin = origin };
	return pfz_profile_frame(profile, frame);
}

static const char *const wait_markers[] = { PFZ_MARK_RUNNABLE, PFZ_MARK_BLOCKED,   PFZ_MARK_ON_LOCK,
					    PFZ_MARK_ON_IO,    PFZ_MARK_ON_SLEEP,  PFZ_MARK_ON_POLL,
					    PFZ_MARK_ON_CHILD, PFZ_MARK_LONG_WAIT, NULL };

static bool is_among(const char *name, const char *const *marks)
{
	for (; name[0] == '[' && *marks; marks++)
		if (strcmp(name, *marks) == 0)
			return true;
	return false;
}

bool pfz_is_wait_marker(const char *name)
{
	return is_among(name, wait_markers);
}

bool pfz_is_holder_marker(const char *name)
{
	return strcmp(name, PFZ_MARK_HELD_BY) == 0 || strcmp(name, PFZ_MARK_LIKELY_HELD_BY) == 0;
}

bool pfz_is_marker(const char *name)
{
	static const char *const marks[] = {
		PFZ_MARK_UNKNOWN,	 PFZ_MARK_TRUNCATED,   PFZ_MARK_JIT,
		PFZ_MARK_KERNEL,	 PFZ_MARK_BPF,	       PFZ_MARK_REDACTED,
		PFZ_MARK_OTHER,		 PFZ_MARK_UNSAMPLED,   PFZ_MARK_HELD_BY,
		PFZ_MARK_LIKELY_HELD_BY, PFZ_MARK_DEADLOCKED,  PFZ_MARK_BEHIND_DEADLOCK,
		PFZ_MARK_NEW_THREAD,	 PFZ_MARK_NEW_PROCESS, PFZ_MARK_GROWING,
		PFZ_MARK_PYTHON,	 PFZ_MARK_GIL,	       NULL
	};
	return is_among(name, marks) || pfz_is_wait_marker(name);
}

void pfz_profile_warn(struct pfz_profile *profile, const char *fmt, ...)
{
	char text[2048];
	va_list args;
	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	if (profile->warnings.items.len < MAX_WARNINGS)
		pfz_intern_add(&profile->warnings, text, strlen(text));
}

const char *pfz_profile_warning(const struct pfz_profile *profile, size_t index)
{
	return index < profile->warnings.items.len ? profile->warnings.items.at[index].data : NULL;
}

void pfz_profile_private_word(struct pfz_profile *profile, const char *word, size_t len)
{
	len = strnlen(word, len);
	if (len)
		intern(profile, &profile->private_words, word, len, PFZ_MAX_NAMES,
		       "host and user names");
}
