// Which source locations may leave. A file and line identify a function to whoever has the source
// or the debug file. So they leave only if the function's name does, and if they can identify no
// other.
#include "redact/modules.h"

#include "base/ascii.h"
#include "profile/locations.h"

#define LONGEST_FILE_NAME 255

// Compilers read files with no ending, such as <vector>. Elsewhere only an ending shows that the
// text is a file's name, and no part of a URL or of evaluated code.
static bool is_file_name(const char *name, enum pfz_origin origin)
{
	size_t len = 0;
	while (pfz_is_word(name[len]) || (uint8_t)name[len] >= 0x80 ||
	       (name[len] && strchr(origin == PFZ_ORIGIN_SYMBOL ? ".+-@ " : ".+-", name[len])))
		len++;
	const char *ending = strrchr(name, '.');
	return !name[len] && len <= LONGEST_FILE_NAME &&
	       (ending ? pfz_is_letter(ending[1]) : len && origin <= PFZ_ORIGIN_SYMBOL);
}

// The draft's string for the base name of the file, or the empty one. Each path is judged once.
static uint32_t copy_file(struct pfz_redactor *work, uint32_t path, enum pfz_origin origin)
{
	uint32_t file = pfz_map_get(&work->source_files, pfz_pair(path, origin));
	if (file != PFZ_NONE)
		return file;
	const char *base = pfz_base_name(pfz_text(work->raw, path)), *windows = strrchr(base, '\\');
	struct pfz_name name = { PFZ_KIND_SOURCE, windows ? windows + 1 : base };
	pfz_gate_judge(work, &name);
	file = !name.removed && is_file_name(name.clean, origin) ? pfz_gate_pass(work, &name)
								 : PFZ_NO_TEXT;
	pfz_map_put(&work->source_files, pfz_pair(path, origin), file);
	return file;
}

// A provisional number that keeps files of the same base name apart, until numbering.c hands out
// the numbers that leave.
static uint32_t number_for_now(struct pfz_redactor *work, const struct pfz_source_location *raw)
{
	const uint32_t key[] = { raw->file, raw->file_number };
	return pfz_intern_add(&work->source_identities, key, sizeof(key));
}

static bool has_own_name(const struct pfz_redactor *work, const struct pfz_frame *frame)
{
	return !(work->to->modules.at[frame->module].flags & PFZ_MODULE_PSEUDONYM) &&
	       !strstr(pfz_text(work->to, frame->name), PFZ_REMOVED_TEXT);
}

// A list of public names admits every anonymous function, so its source location leaves only if the
// list names its script.
static bool is_vouched_for(const struct pfz_redactor *work, const struct pfz_frame *raw,
			   const struct pfz_frame *frame)
{
	const char *name = pfz_text(work->to, frame->name);
	return !(pfz_anonymous_tag(name) || (*name == '(' && pfz_is_own_word(name))) ||
	       pfz_gate_is_public(work, pfz_base_name(pfz_text(work->raw, raw->location.file)),
				  false);
}

static struct pfz_source_location copy_location(struct pfz_redactor *work,
						const struct pfz_module_plan *home,
						const struct pfz_frame *raw,
						const struct pfz_frame *frame)
{
	struct pfz_source_location location = { 0 };
	if (!pfz_policy_keeps(work->policy, PFZ_SET_DETAIL) || !has_own_name(work, frame))
		return location;
	if (raw->location.file == PFZ_NO_TEXT) {
		if (home->shows_offsets && work->to->modules.at[frame->module].build_id)
			location.offset = raw->location.offset;
		return location;
	}
	// No rule has seen the name of the code at such a line.
	bool is_unseen =
		(raw->flags & PFZ_FRAME_MAYBE_INLINED) || frame->origin == PFZ_ORIGIN_UNNAMED;
	if ((is_unseen && !home->shows_unseen) || !is_vouched_for(work, raw, frame))
		return location;
	location.file = copy_file(work, raw->location.file, frame->origin);
	if (location.file != PFZ_NO_TEXT) {
		location.file_number = number_for_now(work, &raw->location);
		location.line = raw->location.line;
	}
	return location;
}

void pfz_redact_location(struct pfz_redactor *work, const struct pfz_module_plan *home,
			 const struct pfz_frame *raw, bool is_renamed, struct pfz_frame *frame)
{
	if (!pfz_has_location(raw))
		return;
	if (!is_renamed)
		frame->location = copy_location(work, home, raw, frame);
	frame->flags |= frame->location.file != PFZ_NO_TEXT ? raw->flags & PFZ_LOCATION_FLAGS : 0;
	if (!pfz_has_location(frame))
		work->log->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_LOCATIONS);
}
