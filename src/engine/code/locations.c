#include "engine/code/locations.h"

#include "base/lock.h"
#include "profile/locations.h"

void pfz_locations_find(const struct pfz_objects *objects, struct pfz_object *object,
			uint64_t address, struct pfz_inline_stack *found)
{
	pfz_inlines_at(object->inlines, address, found);
	if (objects->no_inline) {
		found->lines[0] = found->lines[found->count];
		found->count = 0;
	}
	if (!found->count && !found->lines[0].path)
		found->lines[0] = pfz_golang_line(&object->go, address, &found->may_lack_calls);
}

void pfz_locations_give(struct pfz_objects *objects, const struct pfz_object *object,
			uint64_t address, const struct pfz_inline_stack *found, uint32_t *frames)
{
	struct pfz_profile *profile = objects->profile;
	const struct pfz_elf *elf = pfz_binary_any(&object->binary);
	pfz_lock_soon(&objects->lock);
	for (size_t i = 0; i <= found->count; i++) {
		const struct pfz_source_line *line = &found->lines[i];
		struct pfz_source_location place = { 0 };
		if (line->path)
			place = pfz_location_in_file(profile, span_of(line->path), line->line);
		else if (!found->count && elf->build_id[0] && address - elf->base <= UINT32_MAX)
			place.offset = (uint32_t)(address - elf->base);
		frames[i] = pfz_frame_at(profile, frames[i], place,
					 found->may_lack_calls ? PFZ_FRAME_MAYBE_INLINED : 0);
	}
	pthread_mutex_unlock(&objects->lock);
}
