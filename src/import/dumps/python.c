// The text of `py-spy dump`, with or without --locals, --native and --subprocesses.
//
//   Process 4101: COMMAND LINE
//   Python v3.11.2 (/usr/bin/python3.11)
//
//   Thread 4102 (idle): "NAME"
//       post_entry (bank.py:12)
#include "import/dumps/dumps.h"

#include "import/frame_text.h"
#include "import/imported.h"
#include "profile/module.h"

struct python {
	bool in_command_line; // which may have several lines
	bool in_string;	      // older versions print the line breaks of a local's value
	bool in_name;	      // of the thread, which may have several lines too
	bool in_locals;
	bool is_sealed;	     // other text has come, so a frame must show a script's file
	bool had_script;     // one of the thread's frames is a Python function
	size_t frame_indent; // that of the thread's first frame
};

static bool is_header(struct span text, bool *is_idle, struct span *name)
{
	struct span status;
	uint64_t id;
	if (!span_take(&text, "Thread ") || !span_hexadecimal(span_take_word(&text), &id) ||
	    !span_take(&text, "(") || !span_split(text, ")", &status, name))
		return false;
	*is_idle = span_is(status, "idle");
	if (span_take(name, ": \""))
		span_drop(name, "\"");
	else if (name->len)
		return false;
	return *is_idle || span_is(status, "active") || span_is(status, "active+gil") ||
	       span_is(status, "gil");
}

static bool is_version(struct span text)
{
	return span_take(&text, "Python v") && span_leading(text, is_digit) &&
	       span_find(text, " (");
}

static bool opens(struct span text)
{
	struct span name;
	bool is_idle;
	return is_header(text, &is_idle, &name) || is_version(text);
}

static bool resembles(struct span text)
{
	return span_find(text, "Thread ") &&
	       (span_find(text, " (idle)") || span_find(text, " (active"));
}

// py-spy says only that a thread is idle. Where it waits inside the standard library, the function
// tells what for. Anywhere else it may be in any call of C code, such as a lock or a sleep.
static const char *marker_in(struct span file, struct span function)
{
	static const struct {
		const char *file, *marker;
	} files[] = {
		{ "threading.py", PFZ_MARK_ON_POLL },	{ "queue.py", PFZ_MARK_ON_POLL },
		{ "thread.py", PFZ_MARK_ON_POLL },	{ "selectors.py", PFZ_MARK_ON_POLL },
		{ "synchronize.py", PFZ_MARK_ON_POLL }, { "socket.py", PFZ_MARK_ON_IO },
		{ "ssl.py", PFZ_MARK_ON_IO },		{ "subprocess.py", PFZ_MARK_ON_CHILD },
		{ "popen_fork.py", PFZ_MARK_ON_CHILD },
	};
	struct span line;
	span_split_last(file, ":", &file, &line);
	for (size_t i = 0; i < PFZ_COUNT(files); i++)
		if (span_is(span_base_name(file), files[i].file))
			return span_is(function, "accept") ? PFZ_MARK_ON_POLL : files[i].marker;
	return PFZ_MARK_BLOCKED;
}

static bool add_frame(struct pfz_dumps *dumps, struct python *state, struct span text)
{
	struct pfz_profile *profile = dumps->profile;
	struct span name = text, file;
	if (!span_drop_group(&name, &file) || !name.len)
		return false;
	bool is_script = span_find(file, ".py") || span_starts(file, "<") ||
			 (!span_find(file, ".") && span_find(file, ":"));
	if (!is_script || pfz_is_library(file)) {
		struct pfz_frame_text frame = pfz_frame_text_parse(text);
		uint32_t module = pfz_import_unix_module(profile, frame.module);
		pfz_dump_add_frame(dumps, pfz_import_frame(profile, name, module, 0), file);
		return true;
	}
	if (!state->had_script && !dumps->current->marker) {
		const char *marker = marker_in(file, name);
		// With --native, the calls below say more, unless they are all alike to a futex.
		dumps->current->otherwise = marker;
		if (!dumps->frames.len || strcmp(marker, PFZ_MARK_BLOCKED) != 0)
			dumps->current->marker = marker;
	}
	state->had_script = true;
	uint32_t module = pfz_profile_module_at(profile, PFZ_MARK_JIT, NULL, 0);
	pfz_dump_add_frame(dumps, pfz_import_frame(profile, name, module, 0), file);
	return true;
}

static void follow_quotes(struct python *state, struct span text)
{
	for (size_t i = 0; i < text.len; i++) {
		state->in_string ^= text.at[i] == '"';
		i += text.at[i] == '\\';
	}
}

static bool is_process(struct span text)
{
	uint64_t pid;
	span_take(&text, "Parent ");
	return span_take(&text, "Process ") && pfz_dump_take_number(&text, &pid) &&
	       span_starts(text, ":");
}

static enum pfz_dump_verdict read_line(struct pfz_dumps *dumps, void *context,
				       struct pfz_dump_line line)
{
	struct python *state = context;
	struct span text = line.text, name;
	bool is_idle, has_frames = dumps->frames.len;
	if (is_header(text, &is_idle, &name)) {
		if (state->in_string || state->in_name)
			return PFZ_DUMP_BROKEN;
		*state = (struct python){ 0 };
		pfz_dump_start_thread(dumps, "python", name, 0);
		dumps->current->marker = is_idle ? NULL : "";
		dumps->current->otherwise = PFZ_MARK_BLOCKED;
		state->in_name = span_find(text, "\"") && !span_ends(text, "\"");
	} else if (state->in_name) {
		state->in_name = !span_ends(text, "\"");
	} else if (state->in_string || (state->in_locals && line.indent > state->frame_indent)) {
		follow_quotes(state, text);
	} else if (has_frames && (span_is(text, "Arguments:") || span_is(text, "Locals:"))) {
		state->in_locals = true;
	} else if (is_process(text) || is_version(text)) {
		pfz_dump_end_thread(dumps);
		state->in_command_line = is_process(text);
	} else if (!text.len || state->in_command_line) {
		return PFZ_DUMP_READ;
	} else if (dumps->current && line.indent && span_ends(text, ")") &&
		   (!has_frames || line.indent == state->frame_indent) &&
		   !(state->is_sealed && !span_find(text, ".py"))) {
		state->frame_indent = line.indent;
		state->in_locals = false;
		if (!add_frame(dumps, state, text))
			return PFZ_DUMP_BROKEN;
	} else {
		state->is_sealed = true;
		return span_find(text, ".py:") && span_find(text, " (") && span_find(text, ")") &&
				       !span_find(text, ": ")
			       ? PFZ_DUMP_BROKEN
			       : PFZ_DUMP_FOREIGN;
	}
	return PFZ_DUMP_READ;
}

static bool finish(struct pfz_dumps *dumps PFZ_UNUSED, void *context)
{
	const struct python *state = context;
	return !state->in_string && !state->in_name;
}

const struct pfz_dialect pfz_python_dumps = { opens,	 is_process, resembles,
					      read_line, finish,     sizeof(struct python) };
