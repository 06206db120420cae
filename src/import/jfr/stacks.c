#include "import/jfr/jfr.h"

#include "import/imported.h"
#include "profile/module.h"

void pfz_jfr_stacks_fini(struct pfz_jfr_stacks *stacks)
{
	pfz_map_fini(&stacks->nodes);
	pfz_map_fini(&stacks->frames);
	pfz_map_fini(&stacks->threads);
	free(stacks->chain.at);
	pfz_buf_fini(&stacks->holder);
	pfz_buf_fini(&stacks->name);
	pfz_buf_fini(&stacks->word);
}

static uint64_t key_of(struct pfz_jfr_value value)
{
	return value.type ? value.at : 0;
}

static uint32_t remember(struct pfz_map *known, struct pfz_jfr_value value, uint32_t id)
{
	pfz_map_put(known, key_of(value), id);
	return id;
}

// async-profiler gives native code its library for a class, and a signature that no method has.
static uint32_t new_frame(struct pfz_jfr_stacks *stacks, struct pfz_jfr_value frame,
			  struct pfz_jfr_value method)
{
	struct pfz_profile *profile = stacks->profile;
	struct pfz_jfr_chunk *chunk = stacks->chunk;
	struct span name = pfz_jfr_text(chunk, method, "name", &stacks->name);
	struct span holder =
		pfz_jfr_text(chunk, pfz_jfr_get(chunk, method, "type"), "name", &stacks->holder);
	struct span kind = pfz_jfr_text(chunk, frame, "type", &stacks->word);
	if (span_is(kind, "Kernel")) {
		span_drop(&name, "_[k]");
		return pfz_import_frame(
			profile, name, pfz_profile_module_at(profile, PFZ_MARK_KERNEL, NULL, 0), 0);
	}
	if (holder.len && name.len && !span_is(kind, "C++") &&
	    !span_ends(pfz_jfr_text(chunk, method, "descriptor", &stacks->word), ")L;"))
		return pfz_import_java_frame(profile, holder, name);
	if (span_starts(name, "/")) // the library's path stands for a function with no name
		return pfz_import_frame(profile, span_of(""),
					pfz_is_library(name) ? pfz_import_module(profile, name, 0)
							     : PFZ_NO_MODULE,
					0);
	return pfz_import_frame(
		profile, name,
		pfz_is_library(holder) ? pfz_import_module(profile, holder, 0) : PFZ_NO_MODULE, 0);
}

static uint32_t frame_of(struct pfz_jfr_stacks *stacks, struct pfz_jfr_value frame)
{
	struct pfz_jfr_value method = pfz_jfr_get(stacks->chunk, frame, "method");
	uint32_t id = pfz_map_get(&stacks->frames, key_of(method));
	return id != PFZ_NONE ? id
			      : remember(&stacks->frames, method, new_frame(stacks, frame, method));
}

uint32_t pfz_jfr_stack(struct pfz_jfr_stacks *stacks, struct pfz_jfr_value event)
{
	struct pfz_profile *profile = stacks->profile;
	struct pfz_jfr_chunk *chunk = stacks->chunk;
	struct pfz_jfr_value trace = pfz_jfr_get(chunk, event, "stackTrace");
	uint32_t node = pfz_map_get(&stacks->nodes, key_of(trace));
	if (node != PFZ_NONE)
		return node;
	struct pfz_jfr_value frame = pfz_jfr_get(chunk, trace, "frames");
	uint64_t depth = pfz_jfr_first(chunk, &frame);
	depth = PFZ_MIN(depth, PFZ_MAX_DEPTH + 1); // which the profile refuses
	VEC_RESERVE(&stacks->chain, depth + 1);
	for (size_t i = 0; i < depth; i++, pfz_jfr_advance(chunk, &frame))
		stacks->chain.at[i] = frame_of(stacks, frame);
	if (pfz_jfr_number(chunk, trace, "truncated"))
		stacks->chain.at[depth++] = pfz_profile_marker(profile, PFZ_MARK_TRUNCATED);
	return remember(&stacks->nodes, trace, pfz_import_chain(profile, stacks->chain.at, depth));
}

uint32_t pfz_jfr_thread(struct pfz_jfr_stacks *stacks, struct pfz_jfr_value event)
{
	struct pfz_jfr_chunk *chunk = stacks->chunk;
	struct pfz_jfr_value thread = pfz_jfr_get(chunk, event, "sampledThread");
	thread = thread.type ? thread : pfz_jfr_get(chunk, event, "eventThread");
	uint32_t id = pfz_map_get(&stacks->threads, key_of(thread));
	if (id != PFZ_NONE)
		return id;
	struct span name = pfz_jfr_text(chunk, thread, "javaName", &stacks->name);
	name = name.len ? name : pfz_jfr_text(chunk, thread, "osName", &stacks->name);
	struct pfz_thread named = { .program = pfz_profile_string(stacks->profile, "java") };
	named.name = pfz_profile_bytes(stacks->profile, name.at, name.len);
	return remember(&stacks->threads, thread, pfz_profile_thread(stacks->profile, named));
}
