#include "engine/stacks/python.h"

#include "base/lock.h"
#include "profile/locations.h"
#include "profile/runtime.h"

// What a native frame is to the interpreter.
enum part {
	FOREIGN,
	MARKER,
	C_LIBRARY,
	INTERPRETER,
	EVAL, // a call of the interpreter's loop, which runs one or more Python frames
};

void perf_python_add_location(struct pfz_objects *objects, struct cursor body)
{
	struct pfz_profile *profile = objects->profile;
	uint32_t line = cursor_u32(&body), in_library = cursor_u32(&body);
	const char *name = cursor_string(&body), *path = cursor_string(&body);
	pfz_lock_soon(&objects->lock);
	struct pfz_module module = {
		.name = pfz_profile_string(profile,
					   in_library ? PFZ_PYTHON_LIBRARY : PFZ_PYTHON_CODE),
	};
	uint32_t frame = pfz_profile_named(profile, name, pfz_profile_module(profile, module),
					   PFZ_ORIGIN_IMPORTED);
	if (objects->lines)
		frame = pfz_frame_at(profile, frame,
				     pfz_location_in_file(profile, span_of(path), line), 0);
	VEC_PUSH(&objects->python_frames, frame);
	pthread_mutex_unlock(&objects->lock);
}

static enum part work_out_part(const struct pfz_profile *profile, uint32_t frame)
{
	const struct pfz_module *module = pfz_frame_module(profile, frame);
	const char *file = pfz_text(profile, module->name);
	enum pfz_runtime runtime = pfz_runtime_of_file(file);
	if (pfz_starts_with(pfz_frame_name(profile, frame), PFZ_PYTHON_EVAL))
		return EVAL;
	// With -X perf each Python function has a trampoline, which would show it twice.
	if (runtime == PFZ_RUNTIME_PYTHON || runtime == PFZ_RUNTIME_OLD_PYTHON ||
	    strstr(pfz_text(profile, module->path), "/lib-dynload/") ||
	    profile->frames.at[frame].origin == PFZ_ORIGIN_JIT || (module->flags & PFZ_MODULE_JIT))
		return INTERPRETER;
	if (profile->frames.at[frame].origin == PFZ_ORIGIN_MARKER)
		return MARKER;
	return pfz_is_c_library(file) ? C_LIBRARY : FOREIGN;
}

static enum part part_of(struct perf_walker *walker, uint32_t frame)
{
	uint32_t part = pfz_map_get(&walker->python_parts, frame);
	if (part == PFZ_NONE) {
		part = work_out_part(walker->sites.objects->profile, frame);
		pfz_map_put(&walker->python_parts, frame, part);
	}
	return (enum part)part;
}

// Adds the Python frames of one call of the interpreter's loop.
static void push_call(struct perf_walker *walker, struct cursor *frames)
{
	struct pfz_objects *objects = walker->sites.objects;
	for (uint32_t word = 0; !(word & 1) && cursor_left(frames) >= 4;) {
		word = cursor_u32(frames);
		uint32_t index = (word >> 1) - 1;
		VEC_PUSH(&walker->frames,
			 index < objects->python_frames.len
				 ? objects->python_frames.at[index]
				 : pfz_profile_marker(objects->profile, PFZ_MARK_PYTHON));
	}
}

static size_t count_calls(struct cursor frames)
{
	size_t calls = 0;
	while (cursor_left(&frames) >= 4)
		calls += cursor_u32(&frames) & 1;
	return calls;
}

// Merges the native frames, which start at the innermost, with the Python frames.
static void merge(struct perf_walker *walker, const uint32_t *native, size_t count,
		  struct cursor frames, bool is_whole)
{
	size_t evals = 0, calls = count_calls(frames), at = 0;
	for (size_t i = 0; i < count; i++)
		evals += part_of(walker, native[i]) == EVAL;
	// A stripped interpreter has parts of its loop that bear no name. Where one of those was
	// missed, the interpreter's frames below the Python function cannot be told from those
	// above.
	bool lines_up = is_whole ? evals == calls : evals <= calls;
	enum part last = lines_up ? EVAL : INTERPRETER;
	for (; at < count && part_of(walker, native[at]) < last; at++)
		// With calls to spare, the sample is of a function that this one has called.
		if (evals <= calls || perf_job_activity(walker->job) >= PFZ_ACTIVITY_BLOCKED)
			VEC_PUSH(&walker->frames, native[at]);
	for (; at < count && lines_up; at++) {
		enum part part = part_of(walker, native[at]);
		if (part == EVAL)
			push_call(walker, &frames);
		else if (part == FOREIGN)
			VEC_PUSH(&walker->frames, native[at]);
	}
	while (cursor_left(&frames) >= 4)
		push_call(walker, &frames);
}

bool perf_python_splice(struct perf_walker *walker, struct cursor python, bool is_whole)
{
	struct pfz_objects *objects = walker->sites.objects;
	uint32_t count = cursor_u32(&python), flags = cursor_u32(&python);
	struct cursor frames = cursor_split(&python, 4 * PFZ_MIN(count, cursor_left(&python) / 4));
	size_t start = walker->first + walker->markers, native_count = walker->frames.len - start;
	AUTO_FREE uint32_t *native = pfz_array(native_count, sizeof(*native));
	for (size_t i = 0; i < native_count; i++)
		native[i] = walker->frames.at[start + i];
	walker->frames.len = start;
	pfz_lock_soon(&objects->lock);
	// The native frames of a wait for the GIL show only what the thread had finished doing.
	if (flags & PFZ_PYTHON_AWAITS_GIL) {
		VEC_PUSH(&walker->frames, pfz_profile_marker(objects->profile, PFZ_MARK_GIL));
		size_t first = 0;
		while (first < native_count && part_of(walker, native[first]) != EVAL)
			first++;
		merge(walker, native + first, native_count - first, frames, is_whole);
	} else {
		merge(walker, native, native_count, frames, is_whole);
	}
	pthread_mutex_unlock(&objects->lock);
	return !(flags & PFZ_PYTHON_CUT);
}
