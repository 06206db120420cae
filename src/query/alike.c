#include "query/alike.h"

#include "profile/copy.h"

// A module with few samples may lack inline frames by chance.
#define LEAST_INLINED_SAMPLES 5

void pfz_alike_fini(struct pfz_alike *alike)
{
	pfz_intern_fini(&alike->names);
	pfz_map_fini(&alike->hosts);
	pfz_map_fini(&alike->flat);
	pfz_map_fini(&alike->flattened);
}

static bool is_inline(const struct pfz_profile *profile, uint32_t frame)
{
	return profile->frames.at[frame].flags & PFZ_FRAME_INLINE;
}

static void note(struct pfz_alike *alike, struct pfz_map *map, const char *function,
		 const char *module)
{
	uint32_t key = pfz_intern_add(&alike->names, function, strlen(function));
	pfz_map_put(map, key, pfz_intern_add(&alike->names, module, strlen(module)));
}

static void note_hosts(struct pfz_alike *alike, const struct pfz_profile *profile)
{
	const struct pfz_node *nodes = profile->tree.nodes.at;
	AUTO_FREE uint64_t *totals = pfz_array(profile->tree.nodes.len, sizeof(*totals));
	AUTO_FREE uint64_t *inlined = pfz_array(profile->frames.len, sizeof(*inlined));
	for (size_t i = 0; i < profile->stacks.len; i++)
		totals[profile->stacks.at[i].node] += profile->stacks.at[i].samples;
	for (size_t i = profile->tree.nodes.len - 1; i > 0; i--) {
		totals[nodes[i].parent] += totals[i];
		if (nodes[i].parent != PFZ_ROOT && is_inline(profile, nodes[i].key))
			inlined[nodes[nodes[i].parent].key] += totals[i];
	}
	for (uint32_t frame = 0; frame < profile->frames.len; frame++)
		if (inlined[frame] >= LEAST_INLINED_SAMPLES && !is_inline(profile, frame))
			note(alike, &alike->hosts, pfz_frame_name(profile, frame),
			     pfz_text(profile, pfz_frame_module(profile, frame)->name));
}

// Profiles are paired by their functions, since a stripped copy of a module may bear another name.
void pfz_alike_survey(struct pfz_alike *alike, const struct pfz_profile *profile)
{
	const struct pfz_frame *frames = profile->frames.at;
	AUTO_FREE bool *deep_modules = pfz_array(profile->modules.len, sizeof(*deep_modules));
	AUTO_FREE bool *deep_names = pfz_array(profile->strings.items.len, sizeof(*deep_names));
	bool any = false;
	for (uint32_t i = 0; i < profile->frames.len; i++)
		if (is_inline(profile, i))
			any = deep_modules[frames[i].module] = true;
	for (uint32_t i = 0; i < profile->frames.len; i++)
		deep_names[frames[i].name] |= deep_modules[frames[i].module];
	for (uint32_t i = 0; i < profile->frames.len; i++)
		if (!deep_names[frames[i].name])
			note(alike, &alike->flat, pfz_frame_name(profile, i), "");
	if (any)
		note_hosts(alike, profile);
}

void pfz_alike_settle(struct pfz_alike *alike)
{
	for (uint32_t name = 0; name < alike->names.items.len; name++) {
		uint32_t module = pfz_map_get(&alike->hosts, name);
		if (module == PFZ_NONE || pfz_map_get(&alike->flat, name) == PFZ_NONE)
			continue;
		alike->no_inlines = true;
		pfz_map_put(&alike->flattened, module, 0);
	}
}

bool pfz_alike_flattens(const struct pfz_alike *alike, const struct pfz_profile *profile,
			uint32_t frame)
{
	const char *module = pfz_text(profile, pfz_frame_module(profile, frame)->name);
	return pfz_map_get(&alike->flattened,
			   pfz_intern_find(&alike->names, module, strlen(module))) != PFZ_NONE;
}

static uint32_t reduce_frame(struct pfz_profile *to, const struct pfz_profile *from, uint32_t frame,
			     void *context)
{
	const struct pfz_alike *alike = context;
	if (alike->no_kernel_names && pfz_frame_in_kernel(from, frame))
		return pfz_profile_marker(to, PFZ_MARK_KERNEL);
	return is_inline(from, frame) && pfz_alike_flattens(alike, from, frame)
		       ? PFZ_NONE
		       : pfz_copy_frame(to, from, frame);
}

bool pfz_alike_reduce(const struct pfz_alike *alike, struct pfz_profile *profile, uint32_t event,
		      struct pfz_error *err)
{
	if (!alike->no_kernel && !alike->no_kernel_names && !alike->no_inlines)
		return true;
	// By node: where its stack entered the kernel, or PFZ_ROOT.
	AUTO_FREE uint32_t *entries = pfz_array(profile->tree.nodes.len, sizeof(*entries));
	for (uint32_t i = 1; i < profile->tree.nodes.len; i++) {
		const struct pfz_node *node = &profile->tree.nodes.at[i];
		if (pfz_frame_in_kernel(profile, node->key))
			entries[i] = entries[node->parent] ? entries[node->parent] : i;
	}
	for (size_t i = 0; i < profile->stacks.len; i++) {
		struct pfz_stack *stack = &profile->stacks.at[i];
		if (entries[stack->node] && alike->no_kernel && stack->event == event)
			stack->samples = stack->weight = 0;
		if (entries[stack->node] && alike->no_kernel_names)
			stack->node = entries[stack->node];
	}
	return pfz_profile_remap(profile, reduce_frame, (void *)alike, err);
}

bool pfz_thread_is_numbered(const struct pfz_profile *profile, const struct pfz_thread *thread)
{
	return (thread->flags & PFZ_THREAD_LABELLED) &&
	       pfz_starts_with(pfz_text(profile, thread->name), PFZ_THREAD_NUMBER);
}

static bool has_ranked_threads(const struct pfz_profile *profile)
{
	for (size_t i = 0; i < profile->threads.len; i++)
		if (pfz_thread_is_numbered(profile, &profile->threads.at[i]) &&
		    strcmp(pfz_text(profile, profile->threads.at[i].name), PFZ_THREAD_NUMBER "1") !=
			    0)
			return true;
	return false;
}

static bool pool_threads(struct pfz_profile *profile, struct pfz_error *err)
{
	uint32_t name = pfz_profile_string(profile, PFZ_THREAD_NUMBER "*");
	for (size_t i = 0; i < profile->threads.len; i++)
		if (pfz_thread_is_numbered(profile, &profile->threads.at[i]))
			profile->threads.at[i].name = name;
	return pfz_profile_check(profile, err) && pfz_profile_remap(profile, NULL, NULL, err);
}

bool pfz_pool_numbered_threads(struct pfz_profile *after, struct pfz_profile *before, bool *pooled,
			       struct pfz_error *err)
{
	*pooled = has_ranked_threads(after) || has_ranked_threads(before);
	return !*pooled || (pool_threads(after, err) && pool_threads(before, err));
}
