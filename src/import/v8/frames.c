#include "import/imported.h"
#include "import/locations.h"
#include "import/v8/v8.h"
#include "profile/locations.h"
#include "profile/module.h"

// What V8 does when it runs no script. These are the engine's words, so every policy keeps them.
static uint32_t state_frame(struct pfz_profile *profile, struct span name)
{
	static const char *const states[] = { "(program)",
					      "(idle)",
					      "(garbage collector)",
					      "(GC)",
					      "(JS)",
					      "(PARSER)",
					      "(BYTECODE_COMPILER)",
					      "(COMPILER)",
					      "(IDLE)",
					      "(EXTERNAL)",
					      "(deopt)",
					      NULL };
	if (span_is(name, "(V8 API)"))
		name = span_of("(V8_API)"); // as an identifier
	else if (!span_among(name, states))
		return PFZ_NONE;
	struct pfz_module engine = { .name = pfz_profile_string(profile, "v8"),
				     .flags = PFZ_MODULE_SYSTEM };
	return pfz_import_frame(profile, name, pfz_profile_module(profile, engine), 0);
}

// A space would make the start of the URL a part of the name.
static void put_url(struct pfz_buf *out, struct span url)
{
	for (struct span word; span_split(url, " ", &word, &url); pfz_buf_puts(out, "%20"))
		pfz_buf_add(out, word.at, word.len);
	pfz_buf_add(out, url.at, url.len);
}

// Hermes writes "NAME(FILE:LINE:COLUMN)", with the position of the call, and has words of its own.
static void undo_hermes(struct span *name, struct span *url, uint64_t *line, uint64_t *column)
{
	struct span rest = *name, function, file, digits[2];
	uint64_t position[2];
	if (span_drop(&rest, ")") && span_split(rest, "(", &function, &file) &&
	    span_split_last(file, ":", &file, &digits[1]) &&
	    span_decimal(digits[1], &position[1]) &&
	    span_split_last(file, ":", &file, &digits[0]) &&
	    span_decimal(digits[0], &position[0])) {
		*name = function;
		*url = file;
		*column = *line ? *column : position[1];
		*line = *line ? *line : position[0];
	} else if (span_starts(*name, "[")) {
		if (span_is(*name, "[root]"))
			*name = span_of("(root)");
		else if (span_starts(*name, "[GC"))
			*name = span_of("(garbage collector)");
		else if (span_starts(*name, "[Host") && span_ends(*name, "Function]"))
			*name = span_of("HostFunction");
		else if (!span_take(name, "[Native] "))
			return;
		url->len = 0;
	}
}

uint32_t pfz_v8_frame(struct pfz_profile *profile, struct span name, struct span url, uint64_t line,
		      uint64_t column)
{
	if (span_starts(name, "RegExp:"))
		name.len = strlen("RegExp:");
	undo_hermes(&name, &url, &line, &column);
	if (!url.len && span_starts(name, "(")) {
		uint32_t state = span_is(name, "(root)") ? PFZ_V8_ROOT : state_frame(profile, name);
		if (state != PFZ_NONE)
			return state;
	}
	AUTO_BUF struct pfz_buf text = { 0 };
	if (span_starts(name, "RegExp:")) {
		pfz_buf_puts(&text, "RegExp:");
	} else {
		pfz_buf_puts(&text, "JS:~");
		pfz_buf_add(&text, name.at, span_starts(name, "(anonymous") ? 0 : name.len);
		pfz_buf_putc(&text, ' ');
		put_url(&text, url);
		pfz_buf_putc(&text, ':');
		pfz_buf_number(&text, line);
		pfz_buf_putc(&text, ':');
		pfz_buf_number(&text, column);
	}
	size_t known = profile->strings.items.len;
	struct pfz_module jit = { .name = pfz_profile_string(profile, PFZ_MARK_JIT),
				  .flags = PFZ_MODULE_JIT };
	uint32_t frame = pfz_profile_named(profile, pfz_buf_text(&text),
					   pfz_profile_module(profile, jit), PFZ_ORIGIN_JIT);
	if (profile->strings.items.len > known)
		pfz_profile_user_of_path(profile, pfz_buf_text(&text));
	return frame;
}

uint32_t pfz_v8_frame_at(struct pfz_profile *profile, uint32_t frame, uint32_t line)
{
	if (frame >= PFZ_V8_ROOT || !line || line > PFZ_MAX_SOURCE_LINE)
		return frame;
	struct pfz_source_location location =
		pfz_import_location_in_name(profile, span_of(pfz_frame_name(profile, frame)));
	location.line = line;
	return location.file == PFZ_NO_TEXT ? frame : pfz_frame_at(profile, frame, location, 0);
}

bool pfz_v8_runs_no_script(const struct pfz_profile *profile, uint32_t frame)
{
	if (frame >= PFZ_V8_ROOT)
		return false;
	const char *name = pfz_frame_name(profile, frame);
	return strcmp(name, "(program)") == 0 || strcmp(name, "(idle)") == 0;
}
