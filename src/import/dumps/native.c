// The backtraces of gdb, of pstack and gstack, which run gdb, and of eu-stack.
//
//   Thread 2 (Thread 0x7f31a3c5e6c0 (LWP 41) "NAME"):
//   #4  0x0000555555555217 in NAME (ARGUMENTS) at FILE:LINE
//
//   TID 41:
//   #4  0x0000555555555217 NAME - MODULE
#include "import/dumps/dumps.h"

#include "import/imported.h"

#define LOCALS_INDENT 6 // gdb indents a local by more than this, and a wrapped line by less
#define CALL_DEPTH 4	// libc makes a system call within this many frames of the leaf

struct native {
	bool is_eu_stack;
	bool lacks_header;	 // the current thread comes from a plain `bt`
	bool is_selecting;	 // the user has typed a command that may print any one frame
	bool has_locals;	 // the last frame has had its first local
	uint64_t next;		 // the number that the next frame must have
	uint64_t line;		 // of the last frame
	size_t indent;		 // of the last frame
	struct pfz_buf frame;	 // its text, which waits here because more lines may belong to it
	struct pfz_buf location; // which eu-stack gives on a line of its own
};

// Removes "#4 " and any address.
static bool take_frame_number(struct span *text, uint64_t *number, bool *has_address)
{
	uint64_t address;
	if (!span_take(text, "#") || !pfz_dump_take_number(text, number) ||
	    !span_leading(*text, is_blank))
		return false;
	*text = span_trim(*text);
	*has_address = span_starts(*text, "0x");
	return !*has_address || span_hexadecimal(span_take_word(text), &address);
}

static bool is_argument_byte(char c)
{
	return !is_one_of(c, " ()=\"");
}

// Divides "NAME (ARGUMENTS)..." before the bracket. A name can hold " (" too, but never " (x=".
// Nothing that the program chose comes before the first "=", so a value cannot mislead this.
static bool split_call(struct span text, struct span *name, struct span *rest)
{
	struct span before, after = text;
	while (span_split(after, " (", &before, &after)) {
		struct span word_end = span_after(after, span_leading(after, is_argument_byte));
		if (span_starts(word_end, "=") || span_is(after, ")") ||
		    span_starts(after, ") at ") || span_starts(after, ") from ") ||
		    (span_starts(after, "...)") && !span_starts(after, "...)>"))) {
			*name = span_between(text.at, span_end(before));
			*rest = after;
			return !span_find(*name, "\"") || span_find(*name, "operator\"\"");
		}
	}
	return false;
}

// What follows the bracket that closes the arguments. It is empty if they were cut short.
static struct span after_arguments(struct span text)
{
	char quote = 0;
	for (size_t i = 0, depth = 1; i < text.len; i++) {
		char c = text.at[i];
		if (quote && c == '\\')
			i++;
		else if (quote ? c == quote : is_one_of(c, "\"'"))
			quote = (char)(quote ? 0 : c);
		else if (!quote && c == '(')
			depth++;
		else if (!quote && c == ')' && !--depth)
			return span_find(span_after(text, i), "\"") ? span_of("")
								    : span_after(text, i + 1);
	}
	return span_of("");
}

// The thread's name runs to the last quote, because gdb does not escape it.
static bool is_header(struct span text, struct span *name)
{
	struct span before;
	uint64_t number;
	*name = span_of("");
	if (span_take(&text, "TID "))
		return pfz_dump_take_number(&text, &number) && span_is(text, ":");
	if (!span_take(&text, "Thread ") || !pfz_dump_take_number(&text, &number) ||
	    (span_take(&text, ".") && !pfz_dump_take_number(&text, &number)) ||
	    !span_take(&text, " (") || !span_drop(&text, "):"))
		return false;
	if (span_split(text, "\"", &before, &text))
		span_split_last(text, "\"", name, &text);
	return !span_among(text, (const char *const[]){ "idle", "active", "active+gil", NULL });
}

static bool is_process_header(struct span text)
{
	uint64_t pid;
	return span_take(&text, "PID ") && pfz_dump_take_number(&text, &pid) &&
	       (span_is(text, " - process") || span_is(text, " - core"));
}

static bool opens(struct span text)
{
	struct span name, rest;
	uint64_t number;
	bool has_address;
	if (is_header(text, &name) || is_process_header(text))
		return true;
	if (!take_frame_number(&text, &number, &has_address) || number)
		return false;
	return (!has_address || span_take(&text, "in ")) &&
	       (split_call(text, &name, &rest) || (has_address && span_ends(text, " (")));
}

static bool resembles(struct span text)
{
	struct span before, rest = text;
	uint64_t number;
	while (span_split(rest, "#", &before, &rest))
		if (pfz_dump_take_number(&rest, &number) && span_leading(rest, is_blank) &&
		    (span_starts(span_trim(rest), "0x") || span_find(rest, ") at ")))
			return true;
	return (span_find(text, "Thread ") && span_find(text, "LWP ") && span_find(text, "):")) ||
	       (span_split(text, "TID ", &before, &rest) && pfz_dump_take_number(&rest, &number) &&
		span_starts(rest, ":"));
}

static void add_frame(struct pfz_dumps *dumps, struct span name, struct span module,
		      struct span location)
{
	static const char *const on_child[] = { "wait4", "waitpid", "waitid", NULL };
	static const char *const in_glibc[] = { "../sysdeps/", "../nptl/", "./nptl/", "./libio/",
						NULL };
	struct pfz_profile *profile = dumps->profile;
	struct span version;
	span_split(name, "@", &name, &version);
	// Where gdb knows a frame's source, it omits the module. The findings must not take glibc's
	// inner functions for the program's own.
	if (!module.len && pfz_dump_starts_with_any(location, in_glibc))
		module = span_of("libc.so.6");
	// The table of well-known calls has no need for these, since a recording has their markers.
	bool is_libc = span_starts(name, "__") || span_starts(span_base_name(module), "libc.");
	if (dumps->frames.len < CALL_DEPTH && (is_libc || span_among(name, on_child)) &&
	    pfz_dump_holds_any(name, on_child))
		dumps->current->otherwise = PFZ_MARK_ON_CHILD;
	else if (!dumps->frames.len &&
		 (span_is(name, "syscall") || span_starts(name, "futex_wait")))
		dumps->current->otherwise = PFZ_MARK_BLOCKED;
	uint32_t home = module.len ? pfz_import_unix_module(profile, module) : PFZ_NO_MODULE;
	pfz_dump_add_frame(dumps, pfz_import_frame(profile, name, home, 0), location);
}

static bool add_gdb_frame(struct pfz_dumps *dumps, struct span text)
{
	struct span name, rest, none = span_of("");
	if (span_starts(text, "<") && span_ends(text, ">") && !span_find(text, "("))
		return true; // such as <signal handler called>
	if (!split_call(text, &name, &rest))
		return false;
	rest = after_arguments(rest);
	if (span_take(&rest, " from "))
		add_frame(dumps, name, pfz_is_library(rest) ? rest : none, none);
	else
		add_frame(dumps, name, none, span_take(&rest, " at ") ? rest : none);
	return true;
}

static bool add_eu_stack_frame(struct pfz_dumps *dumps, struct span text, struct span location)
{
	struct span module = span_of("");
	if (span_take(&text, "- 1")) // with -a, the mark of a return address
		text = span_trim(text);
	struct span name = text;
	if (span_take(&text, "- ")) {
		module = text;
		name.len = 0;
	} else {
		span_split(text, " - ", &name, &module);
	}
	add_frame(dumps, name, module, location);
	return !span_find(name, " /");
}

// Adds the frame whose text has been waiting.
static bool flush(struct pfz_dumps *dumps, struct native *state)
{
	struct span text = span_of_buf(&state->frame);
	uint64_t number;
	bool has_address, ok = true;
	if (!take_frame_number(&text, &number, &has_address))
		return true;
	if (state->is_eu_stack)
		ok = add_eu_stack_frame(dumps, text, span_of_buf(&state->location));
	else
		ok = (!has_address || span_take(&text, "in ")) && add_gdb_frame(dumps, text);
	if (!ok)
		dumps->broken_line = state->line;
	pfz_buf_cut(&state->frame, 0);
	pfz_buf_cut(&state->location, 0);
	return ok;
}

// gdb prints frame 0 by itself when it loads a core file, and that is no backtrace.
static bool end_thread(struct pfz_dumps *dumps, struct native *state)
{
	bool ok = flush(dumps, state);
	if (state->lacks_header && dumps->frames.len == 1 &&
	    strcmp(pfz_frame_name(dumps->profile, dumps->frames.at[0]), "main") != 0)
		dumps->frames.len = 0;
	pfz_dump_end_thread(dumps);
	state->next = 0;
	return ok;
}

static bool start_thread(struct pfz_dumps *dumps, struct native *state, struct span name,
			 bool lacks_header)
{
	bool ok = end_thread(dumps, state);
	pfz_dump_start_thread(dumps, NULL, name, 0);
	state->lacks_header = lacks_header;
	return ok;
}

static bool read_frame(struct pfz_dumps *dumps, struct native *state, struct pfz_dump_line line,
		       uint64_t number)
{
	bool was_selecting = state->is_selecting;
	state->is_selecting = false;
	if (!number && (state->next || !dumps->current) &&
	    !start_thread(dumps, state, span_of(""), true))
		return false;
	if (number != state->next)
		return was_selecting;
	bool ok = flush(dumps, state);
	pfz_buf_add(&state->frame, line.text.at, line.text.len);
	state->next++;
	state->indent = line.indent;
	state->line = line.number;
	state->has_locals = false;
	return ok;
}

// An indented line below a frame: more of that frame, or a local.
static void read_detail(struct native *state, struct pfz_dump_line line)
{
	if (state->is_eu_stack) {
		if (!state->location.len && !span_starts(line.text, "[")) // which is a build-id
			pfz_buf_add(&state->location, line.text.at, line.text.len);
		return;
	}
	state->has_locals |= line.indent > state->indent + LOCALS_INDENT;
	if (state->has_locals || !state->frame.len)
		return;
	if (!span_ends(span_of_buf(&state->frame), "("))
		pfz_buf_putc(&state->frame, ' ');
	pfz_buf_add(&state->frame, line.text.at, line.text.len);
}

static bool is_remark(struct span text)
{
	static const char *const remarks[] = {
		"No locals.",	      "No symbol table",    "[New ",
		"[Thread ",	      "[Inferior ",	    "[Current thread",
		"[Switching ",	      "Using host ",	    "warning: ",
		"--Type <RET>",	      "---Type <ret",	    "Python Exception",
		"Reading symbols",    "Detaching from",	    "eu-stack: ",
		"Core was generated", "Program terminated", NULL
	};
	// When the program stops, gdb says why, and shows one frame and its line of source.
	struct span name, rest, source = span_after(text, span_leading(text, is_digit));
	return pfz_dump_starts_with_any(text, remarks) || span_find(text, " received signal SIG") ||
	       (source.len < text.len && span_starts(source, "\t")) ||
	       (!span_find(text, "#") && !span_starts(text, "Thread") &&
		split_call(text, &name, &rest) && span_starts(after_arguments(rest), " "));
}

static enum pfz_dump_verdict read_line(struct pfz_dumps *dumps, void *context,
				       struct pfz_dump_line line)
{
	struct native *state = context;
	struct span name, rest = line.text;
	uint64_t number;
	bool has_address, ok = true;
	if (take_frame_number(&rest, &number, &has_address)) {
		ok = read_frame(dumps, state, line, number);
	} else if (state->next && line.indent > state->indent) {
		read_detail(state, line);
	} else if (is_header(line.text, &name) || is_process_header(line.text)) {
		ok = start_thread(dumps, state, name, false);
		state->is_eu_stack = !span_starts(line.text, "Thread");
	} else if (span_starts(line.text, "(gdb)")) {
		ok = end_thread(dumps, state);
		state->is_selecting = true;
	} else if (state->next && (span_starts(line.text, "Backtrace stopped") ||
				   span_starts(line.text, "(More stack frames"))) {
		ok = flush(dumps, state);
		pfz_dump_add_gap(dumps);
	} else if (line.text.len && !is_remark(line.text)) {
		// No indented line of a log may join a frame whose name is whole.
		state->has_locals |= split_call(span_of_buf(&state->frame), &name, &rest);
		return PFZ_DUMP_FOREIGN;
	}
	return ok ? PFZ_DUMP_READ : PFZ_DUMP_BROKEN;
}

static bool finish(struct pfz_dumps *dumps, void *context)
{
	struct native *state = context;
	bool ok = end_thread(dumps, state);
	pfz_buf_fini(&state->frame);
	pfz_buf_fini(&state->location);
	return ok;
}

const struct pfz_dialect pfz_native_dumps = { opens,	 is_remark, resembles,
					      read_line, finish,    sizeof(struct native) };
