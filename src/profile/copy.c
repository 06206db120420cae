#include "profile/copy.h"

#define UNSEEN (PFZ_NONE - 1)

uint32_t pfz_copy_string(struct pfz_profile *to, const struct pfz_profile *from, uint32_t string)
{
	return string == PFZ_NO_TEXT ? PFZ_NO_TEXT : pfz_profile_string(to, pfz_text(from, string));
}

uint32_t pfz_copy_module(struct pfz_profile *to, const struct pfz_profile *from, uint32_t module)
{
	struct pfz_module copy = from->modules.at[module];
	copy.name = pfz_copy_string(to, from, copy.name);
	copy.path = pfz_copy_string(to, from, copy.path);
	copy.build_id = pfz_copy_string(to, from, copy.build_id);
	return pfz_profile_module(to, copy);
}

struct pfz_frame pfz_frame_copy(struct pfz_profile *to, const struct pfz_profile *from,
				uint32_t frame, uint32_t module)
{
	struct pfz_frame copy = from->frames.at[frame];
	copy.name = pfz_copy_string(to, from, copy.name);
	copy.alias = pfz_copy_string(to, from, copy.alias);
	copy.location.file = pfz_copy_string(to, from, copy.location.file);
	copy.module = module;
	return copy;
}

uint32_t pfz_copy_frame(struct pfz_profile *to, const struct pfz_profile *from, uint32_t frame)
{
	uint32_t module = pfz_copy_module(to, from, from->frames.at[frame].module);
	return pfz_profile_frame(to, pfz_frame_copy(to, from, frame, module));
}

uint32_t pfz_copy_thread(struct pfz_profile *to, const struct pfz_profile *from, uint32_t thread)
{
	struct pfz_thread copy = from->threads.at[thread];
	copy.program = pfz_copy_string(to, from, copy.program);
	copy.name = pfz_copy_string(to, from, copy.name);
	return pfz_profile_thread(to, copy);
}

uint32_t pfz_copy_event(struct pfz_profile *to, const struct pfz_profile *from, uint32_t event)
{
	struct pfz_event copy = from->events.at[event];
	copy.name = pfz_copy_string(to, from, copy.name);
	copy.generic = pfz_copy_string(to, from, copy.generic);
	return pfz_profile_event(to, copy);
}

void pfz_copy_remarks(struct pfz_profile *to, const struct pfz_profile *from)
{
	for (size_t i = 0; i < from->warnings.items.len; i++)
		pfz_profile_warn(to, "%s", from->warnings.items.at[i].data);
	for (size_t i = 0; i < from->merged_notes.items.len; i++) {
		const struct pfz_interned *line = &from->merged_notes.items.at[i];
		pfz_intern_add(&to->merged_notes, line->data, line->len);
	}
	for (size_t i = 0; i < from->private_words.items.len; i++) {
		const struct pfz_interned *word = &from->private_words.items.at[i];
		pfz_profile_private_word(to, word->data, word->len);
	}
}

struct pfz_profile *pfz_profile_new_like(const struct pfz_profile *from, struct pfz_error *err)
{
	AUTO_PROFILE struct pfz_profile *to = pfz_profile_new();
	for (uint32_t event = 0; event < from->events.len; event++)
		pfz_copy_event(to, from, event);
	struct pfz_about *about = &to->about;
	*about = from->about;
	uint32_t *strings[] = { &about->arch, &about->kernel_release, &about->cpu_model,
				&about->policy, &about->note };
	for (size_t i = 0; i < PFZ_COUNT(strings); i++)
		*strings[i] = pfz_copy_string(to, from, *strings[i]);
	pfz_copy_remarks(to, from);
	return pfz_profile_check(to, err) ? TAKE(to) : NULL;
}

static uint32_t *unseen_ids(size_t count)
{
	uint32_t *ids = pfz_array(count, sizeof(*ids));
	for (size_t i = 0; i < count; i++)
		ids[i] = UNSEEN;
	return ids;
}

bool pfz_copy_stacks(struct pfz_profile *to, const struct pfz_profile *from, pfz_frame_mapper *map,
		     void *context, struct pfz_error *err)
{
	AUTO_FREE uint32_t *frames = unseen_ids(from->frames.len);
	AUTO_FREE uint32_t *threads = unseen_ids(from->threads.len);
	AUTO_FREE uint32_t *events = unseen_ids(from->events.len);
	AUTO_FREE uint32_t *nodes = pfz_array(from->tree.nodes.len, sizeof(*nodes));
	for (size_t i = 1; i < from->tree.nodes.len; i++) {
		struct pfz_node node = from->tree.nodes.at[i];
		uint32_t *frame = &frames[node.key];
		if (*frame == UNSEEN)
			*frame = map ? map(to, from, node.key, context)
				     : pfz_copy_frame(to, from, node.key);
		nodes[i] = *frame == PFZ_NONE ? nodes[node.parent]
					      : pfz_profile_node(to, nodes[node.parent], *frame);
	}
	if (!to->stacks.len)
		pfz_profile_expect(to, from->stacks.len);
	for (size_t i = 0; i < from->stacks.len; i++) {
		struct pfz_stack stack = from->stacks.at[i];
		if (threads[stack.thread] == UNSEEN)
			threads[stack.thread] = pfz_copy_thread(to, from, stack.thread);
		if (events[stack.event] == UNSEEN)
			events[stack.event] = pfz_copy_event(to, from, stack.event);
		stack.thread = threads[stack.thread];
		stack.event = events[stack.event];
		stack.node = nodes[stack.node];
		pfz_profile_count(to, stack);
	}
	return pfz_profile_check(to, err);
}

struct pfz_profile *pfz_profile_map(const struct pfz_profile *from, pfz_frame_mapper *map,
				    void *context, struct pfz_error *err)
{
	AUTO_PROFILE struct pfz_profile *to = pfz_profile_new_like(from, err);
	return to && pfz_copy_stacks(to, from, map, context, err) ? TAKE(to) : NULL;
}

bool pfz_profile_remap(struct pfz_profile *profile, pfz_frame_mapper *map, void *context,
		       struct pfz_error *err)
{
	AUTO_PROFILE struct pfz_profile *other = pfz_profile_map(profile, map, context, err);
	if (!other)
		return false;
	struct pfz_profile old = *profile;
	*profile = *other;
	*other = old;
	return true;
}
