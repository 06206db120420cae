#include "query/spellings.h"

#include "base/buf.h"
#include "profile/anonymous.h"
#include "profile/shorten.h"

#define SHORT_ID 8
#define SEVERAL (PFZ_NONE - 1)
// Beside enum pfz_frame_flag: which of its two spellings is a frame's name, and not its alias.
#define NAMED_AS_WRITTEN (1U << 28)
#define NAMED_AS_RECORDED (1U << 29)
#define SHARED 0 // by more than one profile

void pfz_spellings_fini(struct pfz_spellings *spellings)
{
	pfz_intern_fini(&spellings->texts);
	pfz_map_fini(&spellings->builds);
	pfz_map_fini(&spellings->names);
	pfz_map_fini(&spellings->ids);
	pfz_map_fini(&spellings->tags);
}

// Notes that `key`, within `scope`, stands for `value`. Returns all that it stands for: the id
// of one text, or SEVERAL. Saying it again changes nothing.
static uint32_t meaning(struct pfz_spellings *spellings, struct pfz_map *map, const char *scope,
			const char *key, const char *value)
{
	uint32_t high = pfz_intern_add(&spellings->texts, scope, strlen(scope));
	uint32_t low = pfz_intern_add(&spellings->texts, key, strlen(key));
	uint32_t id = pfz_intern_add(&spellings->texts, value, strlen(value));
	uint32_t known = pfz_map_get(map, pfz_pair(high, low));
	id = known == PFZ_NONE || known == id ? id : SEVERAL;
	pfz_map_put(map, pfz_pair(high, low), id);
	return id;
}

// The tags of anonymous functions can be compared only if one key made them all. Even then, an edit
// changes a function's tag, and that must not look as if one function went and another came. With
// `adding`, it notes which profile has the tag.
static uint32_t note_tag(struct pfz_spellings *spellings, const char *name, const char *alias,
			 bool adding)
{
	char mark[sizeof(PFZ_TAG_START) + PFZ_TAG_KEY_DIGITS] = "";
	memcpy(mark, pfz_anonymous_tag(name), sizeof(mark) - 1);
	uint32_t keys = meaning(spellings, &spellings->names,
				spellings->several_inputs ? "" : PFZ_TAG_START, alias, mark);
	uint32_t id = pfz_intern_add(&spellings->texts, name, strlen(name));
	if (keys == SEVERAL)
		return keys;
	uint32_t last = pfz_map_get(&spellings->tags, id), now = (uint32_t)spellings->profiles;
	if (adding)
		pfz_map_put(&spellings->tags, id, last == PFZ_NONE || last == now ? now : SHARED);
	return spellings->profiles > 1 && last != SHARED ? SEVERAL : 0;
}

// SEVERAL if the frame's name does not pair it with the right frames of the others.
static uint32_t note_frame(struct pfz_spellings *spellings, const struct pfz_profile *profile,
			   uint32_t id, bool adding)
{
	const struct pfz_frame *frame = &profile->frames.at[id];
	const char *module = pfz_text(profile, pfz_frame_module(profile, id)->name);
	const char *build_id = pfz_text(profile, pfz_frame_module(profile, id)->build_id);
	const char *name = pfz_text(profile, frame->name), *alias = pfz_text(profile, frame->alias);
	if (*alias && pfz_anonymous_tag(name))
		return note_tag(spellings, name, alias, adding);
	if (frame->start == PFZ_NO_START) {
		uint32_t spelled = meaning(spellings, &spellings->names,
					   spellings->several_inputs ? "" : module,
					   *alias ? alias : name, name);
		return spelled == SEVERAL && !*alias ? 0 : spelled;
	}
	if (!*build_id)
		return spellings->profiles > 1 ? SEVERAL : 0;
	char short_id[SHORT_ID + 1] = "";
	memcpy(short_id, build_id, strnlen(build_id, SHORT_ID));
	uint32_t whole_id = meaning(spellings, &spellings->ids, "", short_id, build_id);
	spellings->short_ids_clash |= whole_id == SEVERAL;
	return meaning(spellings, &spellings->builds, "", module, build_id);
}

void pfz_spellings_add(struct pfz_spellings *spellings, const struct pfz_profile *profile)
{
	spellings->profiles++;
	for (uint32_t frame = 0; frame < profile->frames.len; frame++)
		note_frame(spellings, profile, frame, true);
}

uint32_t pfz_respell_frame(struct pfz_profile *to, const struct pfz_profile *from, uint32_t id,
			   void *context)
{
	struct pfz_spellings *spellings = context;
	if (note_frame(spellings, from, id, false) != SEVERAL)
		return pfz_copy_frame(to, from, id);
	uint32_t module = pfz_copy_module(to, from, from->frames.at[id].module);
	struct pfz_frame frame = pfz_frame_copy(to, from, id, module);
	const char *build_id = pfz_text(from, pfz_frame_module(from, id)->build_id);
	AUTO_BUF struct pfz_buf name = { 0 };
	if (frame.start == PFZ_NO_START) {
		pfz_buf_puts(&name, pfz_text(to, frame.alias));
		// Matchers and rules still see both, but for a tag, which would keep the frames
		// apart.
		frame.alias =
			pfz_anonymous_tag(pfz_frame_name(from, id)) ? PFZ_NO_TEXT : frame.name;
	} else if (*build_id) {
		pfz_buf_printf(&name, "%s@%.*s", pfz_frame_name(from, id),
			       spellings->short_ids_clash ? (int)strlen(build_id) : SHORT_ID,
			       build_id);
	} else {
		return pfz_profile_unnamed(to, module, PFZ_NO_START);
	}
	frame.name = pfz_profile_string(to, pfz_buf_text(&name));
	return pfz_profile_frame(to, frame);
}

bool pfz_respell(struct pfz_spellings *spellings, struct pfz_profile *profile,
		 struct pfz_error *err)
{
	for (uint32_t frame = 0; frame < profile->frames.len; frame++)
		if (note_frame(spellings, profile, frame, false) == SEVERAL)
			return pfz_profile_remap(profile, pfz_respell_frame, spellings, err);
	return true;
}

bool pfz_alias_builds(struct pfz_profile *profile, struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf name = { 0 };
	for (uint32_t id = 0; id < profile->frames.len; id++) {
		const char *build_id = pfz_text(profile, pfz_frame_module(profile, id)->build_id);
		if (profile->frames.at[id].start == PFZ_NO_START || !*build_id)
			continue;
		pfz_buf_cut(&name, 0);
		pfz_buf_printf(&name, "%s@%.*s", pfz_frame_name(profile, id), SHORT_ID, build_id);
		profile->frames.at[id].alias = pfz_profile_string(profile, pfz_buf_text(&name));
	}
	return pfz_profile_check(profile, err);
}

// A library's inner names and versions of a function are not what its callers wrote.
static bool goes_by_alias(const struct pfz_profile *profile, uint32_t id)
{
	const char *name = pfz_frame_name(profile, id),
		   *alias = pfz_text(profile, profile->frames.at[id].alias);
	bool of_system = pfz_frame_module(profile, id)->flags & PFZ_MODULE_SYSTEM;
	return *alias &&
	       (strchr(name, '@') || (of_system && (*name == '_' || pfz_ends_with(name, alias))));
}

void pfz_use_written_names(struct pfz_profile *profile)
{
	// An inline frame has no alias, and takes that of the function with its name.
	AUTO(pfz_map_fini) struct pfz_map aliases = { 0 };
	for (uint32_t id = 0; id < profile->frames.len; id++)
		if (goes_by_alias(profile, id))
			pfz_map_put(&aliases,
				    pfz_pair(profile->frames.at[id].module,
					     profile->frames.at[id].name),
				    profile->frames.at[id].alias);
	for (uint32_t id = 0; id < profile->frames.len; id++) {
		struct pfz_frame *frame = &profile->frames.at[id];
		if (frame->origin != PFZ_ORIGIN_SYMBOL && frame->origin != PFZ_ORIGIN_KERNEL &&
		    frame->origin != PFZ_ORIGIN_IMPORTED)
			continue;
		uint32_t alias = pfz_map_get(&aliases, pfz_pair(frame->module, frame->name));
		struct span written = pfz_symbol_as_written(
			span_of(pfz_text(profile, alias == PFZ_NONE ? frame->name : alias)));
		if (span_is(written, pfz_text(profile, frame->name)))
			continue;
		if (alias != PFZ_NONE || frame->alias == PFZ_NO_TEXT) {
			frame->alias = frame->name;
			frame->flags |= NAMED_AS_WRITTEN;
		}
		frame->name = pfz_profile_bytes(profile, written.at, written.len);
	}
}

void pfz_choose_spelling(struct pfz_profile *profile, bool as_recorded)
{
	for (size_t id = 0; id < profile->frames.len; id++) {
		struct pfz_frame *frame = &profile->frames.at[id];
		if (!(frame->flags & (as_recorded ? NAMED_AS_WRITTEN : NAMED_AS_RECORDED)))
			continue;
		uint32_t name = frame->name;
		frame->name = frame->alias;
		frame->alias = name;
		frame->flags ^= NAMED_AS_WRITTEN | NAMED_AS_RECORDED;
	}
}
