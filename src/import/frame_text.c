#include "import/frame_text.h"

#include "import/imported.h"
#include "import/locations.h"
#include "profile/locations.h"

#define MIN_ADDRESS_DIGITS 4
#define KERNEL_ADDRESS_DIGITS 16

// Removes "+13", "+0xd" or "+0xd/0x80".
static bool drop_offset(struct span *name)
{
	struct span bare = pfz_without_offset(*name), digits;
	if (bare.len == name->len && !(span_split_last(*name, "+", &bare, &digits) && bare.len &&
				       span_all(digits, is_digit)))
		return false;
	*name = bare;
	return true;
}

static bool has_offset(struct span name)
{
	return drop_offset(&name);
}

static void drop_annotation(struct span *text, struct pfz_frame_text *frame)
{
	if (!span_ends(*text, "]"))
		return;
	if (span_drop(text, "_[k]"))
		frame->module = span_of(PFZ_MARK_KERNEL);
	else if (span_drop(text, "_[j]") || span_drop(text, "_[0]") || span_drop(text, "_[1]"))
		frame->module = span_of(PFZ_MARK_JIT);
	else
		frame->is_inlined = span_drop(text, "_[i]");
}

static void set_module(struct pfz_frame_text *frame, struct span module)
{
	if (!frame->module.len)
		frame->module = span_is(module, "kernel") ? span_of(PFZ_MARK_KERNEL) : module;
}

// Removes the frame's number and its address, if more follows them.
static void take_address(struct span *text, struct pfz_frame_text *frame)
{
	struct span rest = *text, word = span_take_word(&rest);
	if (span_take(&word, "#") && span_all(word, is_digit) && span_starts(rest, "0x")) {
		*text = rest;
		word = span_take_word(&rest);
	}
	bool prefixed = span_take(&word, "0x");
	if (!rest.len || !span_all(word, is_hex))
		return;
	// A short address could be a word of the name, unless the rest is as bpftrace prints it.
	if (!prefixed && !pfz_is_address(word) &&
	    !(word.len >= MIN_ADDRESS_DIGITS &&
	      (span_find(rest, " (/") || span_find(rest, " ([") || span_ends(rest, " (inlined)"))))
		return;
	if (word.len == KERNEL_ADDRESS_DIGITS && span_starts(word, "ffff") && word.at[4] >= '8' &&
	    !pfz_is_address(rest) && !span_starts(rest, PFZ_MARK_UNKNOWN))
		set_module(frame, span_of(PFZ_MARK_KERNEL));
	frame->has_address = true;
	*text = rest;
}

// Removes "@FILE:LINE". A symbol's version and a directory may hold "@" too.
static bool drop_location(struct span *text, struct pfz_frame_text *frame)
{
	struct span name, location = *text, line;
	if (!span_find(*text, "@") || !span_split_last(*text, ":", &name, &line) ||
	    !span_all(line, is_digit))
		return false;
	while (span_split(location, "@", &name, &location)) {
		name = span_between(text->at, span_end(name));
		if (has_offset(name) || frame->is_inlined ||
		    (span_starts(location, "/") && !span_find(name, " ") &&
		     !span_find(name, "/"))) {
			frame->location = location;
			*text = name;
			return true;
		}
	}
	return false;
}

static bool is_binary_name(struct span name)
{
	return !span_find(name, " ") && !span_find(name, "`") &&
	       (pfz_is_library(name) || span_ends(name, ".exe"));
}

static bool is_version_byte(char c)
{
	return is_digit(c) || c == '.';
}

// "python3.11", which py-spy gives as the module of the interpreter's own functions.
static bool is_interpreter(struct span path)
{
	struct span name = span_base_name(path);
	if (!span_take(&name, "python"))
		return span_is(name, "uwsgi");
	return span_leading(name, is_version_byte) + 1 >= name.len;
}

// Removes " (MODULE)". Other words in parentheses, such as a script's file, stay in the name.
static bool drop_parenthesized_module(struct span *text, struct pfz_frame_text *frame)
{
	struct span name = *text, module;
	if (!span_drop_group(&name, &module))
		return false;
	if (span_is(module, "inlined")) {
		frame->is_inlined = true;
	} else {
		bool is_path = span_starts(module, "/") || span_starts(module, "[");
		bool has_file_offset = pfz_without_offset(module).len < module.len;
		module = pfz_without_offset(module);
		span_drop(&module, ":0");
		if (!has_file_offset && !is_binary_name(module) && !is_interpreter(module) &&
		    !(is_path && (frame->has_address || has_offset(name))))
			return false;
		set_module(frame, module);
	}
	*text = name;
	return true;
}

// Removes " [MODULE]". Other words in brackets, such as "[clone .cold]", stay in the name.
static bool drop_bracketed_module(struct span *text, struct pfz_frame_text *frame)
{
	struct span name, module = *text;
	if (!span_drop(&module, "]"))
		return false;
	while (span_split(module, " [", &name, &module)) {
		name = span_between(text->at, span_end(name));
		if (has_offset(name) || span_is(name, PFZ_MARK_UNKNOWN) ||
		    span_is(module, "kernel") || is_binary_name(module)) {
			set_module(frame, module);
			*text = name;
			return true;
		}
	}
	return false;
}

// Whether `text` is code without a name: "[libc.so.6]", "[app <7f12>]" or "libc.so.6+0x1a2b".
static bool names_only_module(struct span text, struct span *module)
{
	struct span address;
	if (span_split_last(text, "+0x", module, &address))
		return is_binary_name(*module);
	if (!span_take(&text, "[") || !span_drop(&text, "]"))
		return false;
	*module = text;
	return (span_split_last(text, " <", module, &address) && span_drop(&address, ">") &&
		span_all(address, is_hex)) ||
	       is_binary_name(text);
}

static void take_leading_module(struct span *text, struct pfz_frame_text *frame)
{
	struct span module, name = span_of("");
	if (names_only_module(*text, &module) ||
	    (!pfz_is_address(*text) && span_split(*text, "`", &module, &name) && module.len &&
	     !span_find(module, " "))) {
		set_module(frame, module);
		*text = name;
	}
}

struct span pfz_without_bytes_quotes(struct span text)
{
	if (span_starts(text, "b'") && span_drop(&text, "'"))
		text = span_after(text, PFZ_MIN(text.len, 2));
	return text;
}

struct pfz_frame_text pfz_frame_text_parse(struct span text)
{
	const struct span none = span_of("");
	struct pfz_frame_text frame = { .name = none, .module = none, .location = none };
	text = span_trim(text);
	drop_annotation(&text, &frame);
	take_address(&text, &frame);
	text = pfz_without_bytes_quotes(text);
	frame.is_inlined |= span_take(&text, "[inlined] ");
	if (!drop_location(&text, &frame) &&
	    (drop_parenthesized_module(&text, &frame) || drop_bracketed_module(&text, &frame)))
		frame.may_be_data = !is_binary_name(frame.module);
	else
		take_leading_module(&text, &frame);
	frame.has_address |= drop_offset(&text);
	if (pfz_is_address(text))
		frame.has_address = true;
	else if (!span_starts(text, "[Missed ") && !span_is(text, PFZ_MARK_UNKNOWN))
		frame.name = text;
	frame.may_be_data &= !frame.name.len && !span_starts(frame.module, "[");
	if (span_is(text, "[Missed Kernel Stack]"))
		set_module(&frame, span_of(PFZ_MARK_KERNEL));
	return frame;
}

uint32_t pfz_frame_text_import(struct pfz_profile *profile, const struct pfz_frame_text *text,
			       uint32_t module, const struct pfz_read_options *options)
{
	uint32_t frame = pfz_import_frame(profile, text->name, module,
					  text->is_inlined ? PFZ_FRAME_INLINE : 0);
	if (!text->location.len)
		return frame;
	pfz_import_note_paths(profile, text->location);
	if (!options->lines || profile->frames.at[frame].origin <= PFZ_ORIGIN_UNNAMED)
		return frame;
	return pfz_frame_at(profile, frame, pfz_import_location(profile, text->location), 0);
}

bool pfz_enters_kernel(struct span name)
{
	static const char *const starts[] = {
		"entry_SYSCALL_",     "entry_SYSENTER_",
		"entry_INT80_",	      "asm_exc_",
		"asm_sysvec_",	      "asm_common_interrupt",
		"ret_from_fork",      "secondary_startup_",
		"common_startup_64",  "el0t_64_",
		"el0_sync",	      "__secondary_switched",
		"__primary_switched", "system_call_fastpath",
	};
	for (size_t i = 0; i < PFZ_COUNT(starts); i++)
		if (span_starts(name, starts[i]))
			return true;
	return false;
}

bool pfz_refuse_wakers(struct pfz_error *err)
{
	pfz_error_set(err, PFZ_UNSUPPORTED, "stacks with their wakers are not read");
	return pfz_hint(err, "use bcc's offcputime to see where threads wait");
}
