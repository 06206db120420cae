#include "engine/code/frames.h"

#include <stdio.h>

#include "base/lock.h"
#include "engine/code/jit_files.h"
#include "profile/copy.h"
#include "profile/entry.h"
#include "profile/module.h"
#include "symbols/alias.h"
#include "symbols/demangle.h"

#define UNNAMED_KEY ((uint64_t)1 << 63) // no pointer has this bit
#define ENTRY_POINT (1U << 31)		// in a value of an object's `frames`
#define PENDING (1U << 31) // among a frame's flags; its name is an index into `pending`
// The samples at one address share a pending name for an interval of time. Intervals start at a
// millisecond and grow to two seconds, so that memory does not follow the samples.
#define SHORTEST_INTERVAL_BITS 20
#define LONGEST_INTERVAL_BITS 31
#define NAMES_FOR_EACH_INTERVAL 4096

static uint32_t file_module(const struct pfz_objects *objects, const struct pfz_object *object)
{
	const struct pfz_object_facts *facts = &object->facts;
	const struct pfz_elf *elf = pfz_binary_any(&object->binary);
	const char *build_id = elf ? elf->build_id : facts->file.build_id;
	// A deleted file that is neither the program nor a library is scratch space with any name.
	if (facts->file.deleted && !elf && !build_id[0] &&
	    !(facts->module_flags & PFZ_MODULE_PROGRAM) && !pfz_path_is_library(facts->file.path))
		return PFZ_NO_MODULE;
	uint32_t flags = facts->module_flags | object->build_mark;
	bool listed = facts->kind == PFZ_OBJECT_KERNEL_MODULE &&
		      pfz_kernel_module_symbol(&objects->kernel, facts->map_offset);
	if (!elf && !facts->embedded && !listed)
		flags |= object->binary.search.replaced ? PFZ_MODULE_REPLACED : PFZ_MODULE_MISSING;
	return pfz_profile_module_at(objects->profile, facts->file.path, build_id, flags);
}

static uint32_t module_of(struct pfz_objects *objects, struct pfz_object *object)
{
	if (object->module != PFZ_NONE)
		return object->module;
	bool named = object->facts.embedded || (object->facts.kind == PFZ_OBJECT_KERNEL &&
						pfz_kernel_has_names(&objects->kernel));
	switch (object->facts.kind) {
	case PFZ_OBJECT_JIT:
		return object->module =
			       pfz_profile_module_at(objects->profile, PFZ_MARK_JIT, NULL, 0);
	case PFZ_OBJECT_BPF:
		return object->module =
			       pfz_profile_module_at(objects->profile, PFZ_MARK_BPF, NULL, 0);
	case PFZ_OBJECT_KERNEL:
		return object->module = pfz_profile_module_at(objects->profile, PFZ_MARK_KERNEL,
							      objects->kernel_facts.build_id,
							      named ? 0 : PFZ_MODULE_MISSING);
	default:
		return object->module = file_module(objects, object);
	}
}

static uint32_t remember(struct pfz_object *object, uint64_t key, uint32_t value)
{
	pfz_map_put(&object->frames, key, value);
	return value;
}

static uint32_t add_name(struct pfz_objects *objects, const struct pfz_buf *name)
{
	return pfz_profile_bytes(objects->profile, pfz_buf_text(name),
				 PFZ_MIN(name->len, PFZ_MAX_NAME_LENGTH));
}

static uint32_t add_named(struct pfz_objects *objects, struct pfz_object *object,
			  const struct pfz_code_name *name)
{
	// Demangling is the slow part, and needs no lock.
	AUTO_BUF struct pfz_buf shown = { 0 };
	AUTO_BUF struct pfz_buf plain = { 0 };
	pfz_demangle(&shown, name->text);
	if (name->symbol && name->origin == PFZ_ORIGIN_SYMBOL)
		pfz_put_plain_name(&plain, &object->binary, name->symbol);
	bool has_alias = plain.len && strcmp(pfz_buf_text(&plain), pfz_buf_text(&shown)) != 0;
	uint32_t entry = name->origin == PFZ_ORIGIN_SYMBOL && pfz_starts_thread(name->text)
				 ? ENTRY_POINT
				 : 0;
	pfz_lock_soon(&objects->lock);
	struct pfz_frame frame = {
		.name = add_name(objects, &shown),
		.alias = has_alias ? add_name(objects, &plain) : PFZ_NO_TEXT,
		.module = module_of(objects, object),
		.origin = name->origin,
		.flags = name->flags,
	};
	uint32_t known = remember(object, pfz_code_name_key(name),
				  pfz_profile_frame(objects->profile, frame) | entry);
	pthread_mutex_unlock(&objects->lock);
	return known;
}

struct pfz_function pfz_frame_named(struct pfz_objects *objects, struct pfz_object *object,
				    const struct pfz_code_name *name)
{
	pfz_lock_soon(&objects->lock);
	uint32_t known = pfz_map_get(&object->frames, pfz_code_name_key(name));
	pthread_mutex_unlock(&objects->lock);
	if (known == PFZ_NONE)
		known = add_named(objects, object, name);
	return (struct pfz_function){ .frame = known & ~ENTRY_POINT,
				      .is_entry_point = known & ENTRY_POINT };
}

uint32_t pfz_frame_unnamed(struct pfz_objects *objects, struct pfz_object *object, uint64_t start)
{
	pfz_lock_soon(&objects->lock);
	uint32_t frame = pfz_map_get(&object->frames, start | UNNAMED_KEY);
	if (frame == PFZ_NONE)
		frame = remember(
			object, start | UNNAMED_KEY,
			pfz_profile_unnamed(objects->profile, module_of(objects, object), start));
	pthread_mutex_unlock(&objects->lock);
	return frame;
}

// Widens the interval of `name` to `time`, unless that would make it too long.
static bool take_in(const struct pfz_objects *objects, struct pfz_pending_name *name, uint64_t time)
{
	uint64_t first = PFZ_MIN(name->first, time), last = PFZ_MAX(name->last, time);
	size_t bits = SHORTEST_INTERVAL_BITS + objects->pending.len / NAMES_FOR_EACH_INTERVAL;
	if ((last - first) >> PFZ_MIN(bits, LONGEST_INTERVAL_BITS))
		return false;
	name->first = first;
	name->last = last;
	return true;
}

static uint32_t add_pending(struct pfz_objects *objects, struct pfz_object *object,
			    uint64_t address, uint64_t time)
{
	char index[24];
	snprintf(index, sizeof(index), "%zu", objects->pending.len);
	struct pfz_frame frame = { .name = pfz_profile_string(objects->profile, index),
				   .origin = PFZ_ORIGIN_JIT,
				   .flags = PENDING };
	struct pfz_pending_name name = { object, address, time, time,
					 pfz_profile_frame(objects->profile, frame) };
	VEC_PUSH(&objects->pending, name);
	remember(object, address, (uint32_t)objects->pending.len - 1);
	return name.frame;
}

uint32_t pfz_frame_pending(struct pfz_objects *objects, struct pfz_object *object, uint64_t address,
			   uint64_t time)
{
	pfz_lock_soon(&objects->lock);
	uint32_t newest = pfz_map_get(&object->frames, address);
	uint32_t frame = newest < objects->pending.len &&
					 take_in(objects, &objects->pending.at[newest], time)
				 ? objects->pending.at[newest].frame
				 : add_pending(objects, object, address, time);
	pthread_mutex_unlock(&objects->lock);
	return frame;
}

static const struct pfz_jit_code *code_at(const struct pfz_pending_name *pending, uint64_t time)
{
	return pfz_jit_find(pfz_jit_names(pending->object), pending->address, time,
			    &(bool){ false });
}

static uint32_t settle(struct pfz_profile *to, const struct pfz_profile *from, uint32_t frame,
		       void *context)
{
	const struct pfz_objects *objects = context;
	if (!(from->frames.at[frame].flags & PENDING))
		return pfz_copy_frame(to, from, frame);
	const struct pfz_pending_name *pending =
		&objects->pending.at[strtoul(pfz_frame_name(from, frame), NULL, 10)];
	const struct pfz_jit_code *code = code_at(pending, pending->first);
	// Where the code was replaced within the interval, its samples cannot be told apart.
	if (!code || strcmp(code->name, code_at(pending, pending->last)->name) != 0)
		return pfz_profile_marker(to, PFZ_MARK_JIT);
	AUTO_BUF struct pfz_buf name = { 0 };
	pfz_demangle(&name, code->name);
	return pfz_profile_named(to, pfz_buf_text(&name),
				 pfz_profile_module_at(to, PFZ_MARK_JIT, NULL, 0), PFZ_ORIGIN_JIT);
}

static void warn_of_missing_inlines(const struct pfz_objects *objects)
{
	size_t counts[PFZ_DWARF_GAP_COUNT] = { 0 };
	for (size_t i = 0; i < objects->all.len; i++)
		counts[pfz_inlines_gap(objects->all.at[i]->inlines)]++;
	for (enum pfz_dwarf_gap gap = PFZ_DWARF_WHOLE + 1; gap < PFZ_DWARF_GAP_COUNT; gap++)
		if (counts[gap])
			pfz_profile_warn(objects->profile,
					 "inline frames are missing in %zu %s: %s", counts[gap],
					 counts[gap] == 1 ? "binary" : "binaries",
					 pfz_dwarf_gap_text(gap));
}

bool pfz_frames_settle(struct pfz_objects *objects, struct pfz_error *err)
{
	warn_of_missing_inlines(objects);
	for (size_t i = 0; i < objects->all.len; i++)
		if (objects->all.at[i]->live && objects->all.at[i]->open)
			pfz_jit_files_read(objects, objects->all.at[i]);
	return pfz_objects_check(objects, err) && pfz_profile_check(objects->profile, err) &&
	       (!objects->pending.len || pfz_profile_remap(objects->profile, settle, objects, err));
}
