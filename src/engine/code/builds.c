#include "engine/code/builds.h"

#include "profile/copy.h"

#define BUILD_SHIFT 12 // a module's own flags are below this bit

static uint64_t key_of(const char *path)
{
	return pfz_hash_bytes(path, strlen(path));
}

struct pfz_object *pfz_builds_last(const struct pfz_objects *objects, const char *path)
{
	uint32_t id = pfz_map_get(&objects->last_of_path, key_of(path));
	return id == PFZ_NONE ? NULL : objects->all.at[id];
}

static bool is_other_inode(const struct pfz_wanted *a, const struct pfz_wanted *b)
{
	return a->inode && b->inode &&
	       (a->inode != b->inode ||
		(a->generation && b->generation && a->generation != b->generation));
}

void pfz_builds_note(struct pfz_objects *objects, struct pfz_object *object)
{
	const struct pfz_wanted *file = &object->facts.file;
	if (file->deleted)
		return;
	const struct pfz_object *last = pfz_builds_last(objects, file->path);
	if (!object->noted && last && (last->build_mark || is_other_inode(&last->facts.file, file)))
		object->build_mark = object->id << BUILD_SHIFT;
	object->noted = true;
	pfz_map_put(&objects->last_of_path, key_of(file->path), object->id);
}

static bool is_named_by_later_build(const struct pfz_objects *objects,
				    const struct pfz_object *object)
{
	const struct pfz_wanted *file = &object->facts.file;
	const struct pfz_object *last = pfz_builds_last(objects, file->path);
	return last && object->module != PFZ_NONE && object->facts.kind == PFZ_OBJECT_FILE &&
	       !(object->facts.module_flags & PFZ_MODULE_JIT) && !object->facts.embedded &&
	       !object->binary.search.own_file && file->device == last->facts.file.device &&
	       is_other_inode(file, &last->facts.file);
}

static uint32_t take_back(struct pfz_profile *to, const struct pfz_profile *from, uint32_t id,
			  void *context)
{
	const bool *doubted = context;
	const struct pfz_frame *frame = &from->frames.at[id];
	if (!doubted[frame->module])
		return pfz_copy_frame(to, from, id);
	if (frame->flags & PFZ_FRAME_INLINE)
		return PFZ_NONE;
	return pfz_profile_unnamed(to, pfz_copy_module(to, from, frame->module), PFZ_NO_START);
}

bool pfz_builds_settle(struct pfz_objects *objects, struct pfz_error *err)
{
	struct pfz_profile *profile = objects->profile;
	AUTO_FREE bool *doubted = pfz_array(profile->modules.len, sizeof(*doubted));
	bool any = false;
	for (size_t i = 0; i < objects->all.len; i++) {
		const struct pfz_object *object = objects->all.at[i];
		any |= object->build_mark != 0;
		if (object->module != PFZ_NO_MODULE && is_named_by_later_build(objects, object))
			doubted[object->module] = true;
	}
	if (!any)
		return true;
	// The copy that follows joins the modules that this makes alike.
	for (size_t i = 0; i < profile->modules.len; i++) {
		struct pfz_module *module = &profile->modules.at[i];
		module->flags &= (1U << BUILD_SHIFT) - 1;
		if (doubted[i]) {
			module->flags = (module->flags & ~(uint32_t)PFZ_MODULE_MISSING) |
					PFZ_MODULE_REPLACED;
			module->build_id = PFZ_NO_TEXT;
		}
	}
	return pfz_profile_check(profile, err) &&
	       pfz_profile_remap(profile, take_back, doubted, err);
}
