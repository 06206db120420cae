#include "import/locations.h"

#include "profile/classify.h"
#include "profile/copy.h"
#include "profile/locations.h"

static bool drop_number(struct span *text, uint64_t *number)
{
	struct span before, digits;
	if (!span_split_last(*text, ":", &before, &digits) || !span_decimal(digits, number))
		return false;
	*text = before;
	return true;
}

// The address of a page may end in anything, such as /users/bob.jones.
static bool is_page(struct span url)
{
	static const char *const scripts[] = { "js",  "mjs", "cjs",  "jsx", "ts",
					       "tsx", "vue", "wasm", NULL };
	struct span stem, ending;
	return (span_find(url, "http://") || span_find(url, "https://")) &&
	       !(span_split_last(url, ".", &stem, &ending) && span_among(ending, scripts));
}

struct span pfz_import_source_path(struct span text)
{
	// What follows these in a URL is data, and may look like a file's name. With a blank after
	// them, what precedes them may be the rest of a function's name.
	for (size_t i = 0; i < text.len; i++)
		if (is_one_of(text.at[i], "?#"))
			text.len = span_find(span_after(text, i), " ") ? 0 : i;
	return span_find(text, "data:") || is_page(text) ? span_of("") : text;
}

struct pfz_source_location pfz_import_location(struct pfz_profile *profile, struct span text)
{
	uint64_t line, before_column;
	if (!drop_number(&text, &line) || span_starts(text, "??"))
		return (struct pfz_source_location){ 0 };
	if (drop_number(&text, &before_column))
		line = before_column;
	return pfz_location_in_file(profile, pfz_import_source_path(text), line);
}

// The part of a name that says where its function is; or an empty one.
static struct span location_in(struct span name)
{
	static const char *const kinds[] = { "JS",	 "LazyCompile", "InterpretedFunction",
					     "Function", "Script",	NULL };
	struct span before, after;
	if (span_split(name, ":", &before, &after) && span_among(before, kinds)) {
		if (span_split(after, " ", &before, &after))
			return span_starts(after, "node:") ? span_of("") : after;
	} else if (pfz_classify(name) == PFZ_NAME_SCRIPT && span_drop(&name, ")") &&
		   span_split(name, " (", &before, &after)) {
		return after;
	}
	return span_of("");
}

struct pfz_source_location pfz_import_location_in_name(struct pfz_profile *profile,
						       struct span name)
{
	return pfz_import_location(profile, location_in(name));
}

static uint32_t copy_with_location(struct pfz_profile *to, const struct pfz_profile *from,
				   uint32_t id, void *context PFZ_UNUSED)
{
	const struct pfz_frame *frame = &from->frames.at[id];
	struct pfz_frame copy =
		pfz_frame_copy(to, from, id, pfz_copy_module(to, from, frame->module));
	if (frame->origin >= PFZ_ORIGIN_JIT && !pfz_has_location(frame))
		copy.location = pfz_import_location_in_name(to, span_of(pfz_frame_name(from, id)));
	return pfz_profile_frame(to, copy);
}

bool pfz_import_locations_from_names(struct pfz_profile *profile, struct pfz_error *err)
{
	for (uint32_t id = 0; id < profile->frames.len; id++)
		if (profile->frames.at[id].origin >= PFZ_ORIGIN_JIT &&
		    location_in(span_of(pfz_frame_name(profile, id))).len)
			return pfz_profile_remap(profile, copy_with_location, NULL, err);
	return true;
}
