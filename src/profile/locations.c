#include "profile/locations.h"

#include "base/escape.h"
#include "profile/copy.h"

bool pfz_profile_has_locations(const struct pfz_profile *profile)
{
	for (size_t i = 0; i < profile->frames.len; i++)
		if (pfz_has_location(&profile->frames.at[i]))
			return true;
	return false;
}

struct pfz_source_location pfz_location_in_file(struct pfz_profile *profile, struct span path,
						uint64_t line)
{
	uint32_t file = pfz_profile_bytes(profile, path.at, path.len);
	return (struct pfz_source_location){
		.file = file,
		.line = file != PFZ_NO_TEXT && line <= PFZ_MAX_SOURCE_LINE ? (uint32_t)line : 0,
	};
}

static struct pfz_frame function_of(struct pfz_frame frame)
{
	frame.location = (struct pfz_source_location){ 0 };
	frame.flags &= ~PFZ_LOCATION_FLAGS;
	return frame;
}

uint32_t pfz_frame_at(struct pfz_profile *profile, uint32_t frame,
		      struct pfz_source_location location, uint32_t flags)
{
	struct pfz_frame located = function_of(profile->frames.at[frame]);
	if (located.origin == PFZ_ORIGIN_MARKER)
		return frame;
	located.location = location;
	located.flags |= location.file != PFZ_NO_TEXT ? flags : 0;
	return pfz_profile_frame(profile, located);
}

void pfz_put_location(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t frame,
		      uint32_t file_number)
{
	const struct pfz_source_location *location = &profile->frames.at[frame].location;
	uint32_t file = location->offset ? pfz_frame_module(profile, frame)->name : location->file;
	pfz_escape_visible(out, pfz_base_name(pfz_text(profile, file)));
	if (file_number)
		pfz_buf_printf(out, "#%u", file_number);
	if (location->offset)
		pfz_buf_printf(out, "+0x%x", location->offset);
	else if (location->line)
		pfz_buf_printf(out, ":%u", location->line);
	else
		pfz_buf_puts(out, file != PFZ_NO_TEXT ? ":?" : "?");
}

static uint32_t copy_function(struct pfz_profile *to, const struct pfz_profile *from,
			      uint32_t frame, void *context PFZ_UNUSED)
{
	uint32_t module = pfz_copy_module(to, from, from->frames.at[frame].module);
	return pfz_profile_frame(to, function_of(pfz_frame_copy(to, from, frame, module)));
}

struct pfz_profile *pfz_profile_without_locations(const struct pfz_profile *profile,
						  struct pfz_error *err)
{
	return pfz_profile_map(profile, copy_function, NULL, err);
}

// A number for each frame's function. For free().
static uint32_t *number_functions(const struct pfz_profile *profile)
{
	AUTO(pfz_intern_fini) struct pfz_intern functions = { 0 };
	AUTO_FREE uint32_t *numbers = pfz_array(profile->frames.len, sizeof(*numbers));
	for (size_t i = 0; i < profile->frames.len; i++) {
		struct pfz_frame frame = function_of(profile->frames.at[i]);
		const uint64_t key[] = { pfz_pair(frame.name, frame.alias), frame.module,
					 pfz_pair(frame.origin, frame.flags), frame.start };
		numbers[i] = pfz_intern_add(&functions, key, sizeof(key));
	}
	return TAKE(numbers);
}

uint32_t *pfz_locations_twins(const struct pfz_profile *profile)
{
	AUTO(pfz_map_fini) struct pfz_map firsts = { 0 };
	AUTO_FREE uint32_t *functions = number_functions(profile);
	AUTO_FREE uint32_t *twins = pfz_array(profile->tree.nodes.len, sizeof(*twins));
	for (uint32_t i = 1; i < profile->tree.nodes.len; i++) {
		const struct pfz_node *node = &profile->tree.nodes.at[i];
		uint64_t key = pfz_pair(twins[node->parent], functions[node->key]);
		twins[i] = PFZ_MIN(pfz_map_get(&firsts, key), i);
		if (twins[i] == i)
			pfz_map_put(&firsts, key, i);
	}
	return TAKE(twins);
}
