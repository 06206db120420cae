#include "query/builds.h"

#include "base/buf.h"
#include "profile/copy.h"

#define SHORT_ID 8

struct renaming {
	const struct pfz_builds *builds;
	int digits; // of a build-id that tell all of them apart
};

void pfz_builds_fini(struct pfz_builds *builds)
{
	pfz_intern_fini(&builds->modules);
	free(builds->several.at);
	pfz_intern_fini(&builds->ids);
	pfz_map_fini(&builds->first_id);
}

static bool add_build(struct pfz_builds *builds, const char *name, const char *build_id)
{
	uint32_t module = pfz_intern_add(&builds->modules, name, strlen(name));
	uint32_t id = pfz_intern_add(&builds->ids, build_id, strlen(build_id));
	if (module == PFZ_NONE || id == PFZ_NONE)
		return false;
	if (module == builds->several.len)
		return VEC_PUSH(&builds->several, false) &&
		       pfz_map_put(&builds->first_id, module, id);
	builds->several.at[module] |= pfz_map_get(&builds->first_id, module) != id;
	return true;
}

bool pfz_builds_add(struct pfz_builds *builds, const struct pfz_profile *profile,
		    struct pfz_error *err)
{
	builds->profiles++;
	for (uint32_t frame = 0; frame < profile->frames.len; frame++) {
		const struct pfz_module *module = pfz_frame_module(profile, frame);
		if (profile->frames.at[frame].start != PFZ_NO_START &&
		    module->build_id != PFZ_NO_TEXT &&
		    !add_build(builds, pfz_text(profile, module->name),
			       pfz_text(profile, module->build_id)))
			return pfz_fail_nomem(err);
	}
	return true;
}

static bool is_ambiguous(const struct pfz_builds *builds, const struct pfz_profile *profile,
			 uint32_t frame)
{
	const struct pfz_module *module = pfz_frame_module(profile, frame);
	if (profile->frames.at[frame].start == PFZ_NO_START)
		return false;
	if (module->build_id == PFZ_NO_TEXT)
		return builds->profiles > 1;
	const char *name = pfz_text(profile, module->name);
	return builds->several.at[pfz_intern_find(&builds->modules, name, strlen(name))];
}

static uint32_t copy_apart(struct pfz_profile *to, const struct pfz_profile *from, uint32_t id,
			   void *context)
{
	const struct renaming *renaming = context;
	if (!is_ambiguous(renaming->builds, from, id))
		return pfz_copy_frame(to, from, id);
	uint32_t module = pfz_copy_module(to, from, from->frames.at[id].module);
	struct pfz_frame frame = pfz_frame_copy(to, from, id, module);
	const char *build_id = pfz_text(from, pfz_frame_module(from, id)->build_id);
	if (!*build_id)
		return pfz_profile_unnamed(to, frame.module, PFZ_NO_START);
	AUTO_BUF struct pfz_buf name = { 0 };
	pfz_buf_printf(&name, "%s@%.*s", pfz_frame_name(from, id), renaming->digits, build_id);
	if (name.failed)
		pfz_profile_out_of_memory(to);
	frame.name = pfz_profile_string(to, pfz_buf_text(&name));
	return pfz_profile_frame(to, frame);
}

static bool short_ids_differ(const struct pfz_intern *ids)
{
	AUTO(pfz_intern_fini) struct pfz_intern starts = { 0 };
	for (uint32_t i = 0; i < ids->items.len; i++)
		if (pfz_intern_add(&starts, ids->items.at[i].data,
				   PFZ_MIN(ids->items.at[i].len, SHORT_ID)) != i)
			return false;
	return true;
}

bool pfz_builds_tell_apart(const struct pfz_builds *builds, struct pfz_profile **profile,
			   struct pfz_error *err)
{
	uint32_t frame = 0;
	while (frame < (*profile)->frames.len && !is_ambiguous(builds, *profile, frame))
		frame++;
	if (frame == (*profile)->frames.len)
		return true;
	struct renaming renaming = { builds, short_ids_differ(&builds->ids) ? SHORT_ID
									    : PFZ_MAX_NAME_LENGTH };
	struct pfz_profile *apart = pfz_profile_map(*profile, copy_apart, &renaming, err);
	if (!apart)
		return false;
	pfz_profile_free(*profile);
	*profile = apart;
	return true;
}
