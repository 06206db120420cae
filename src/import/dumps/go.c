// Go's goroutine dumps. A panic, SIGQUIT and debug=2 list each goroutine:
//
//   goroutine 7 [chan receive, 12 minutes]:
//   main.drain(0xc000016020)
//           /src/main.go:21 +0x1b
//
// debug=1 lists each stack once, with the number of goroutines, and without their state:
//
//   3 @ 0x437556 0x4b4c3b 0x461121
//   #       0x4b4c3a        main.drain+0x1a /src/main.go:21
#include "import/dumps/dumps.h"

#include "import/imported.h"

#define PROFILE_HEADER "goroutine profile: total "

struct go {
	struct pfz_buf function; // from a frame's first line. Only a location shows that it is one.
	bool is_creator;	 // that function started the goroutine, and is not in its stack
	bool is_sealed;		 // the goroutine has all its frames
	bool all_asleep;	 // the runtime has found a deadlock

	// For debug=1:
	uint64_t unlisted; // how many goroutines are yet to come
	uint64_t parking;  // the address at which every waiting goroutine stands, or 0
};

static bool is_header(struct span text, uint64_t *id, struct span *status)
{
	struct span before;
	return span_take(&text, "goroutine ") && pfz_dump_take_number(&text, id) &&
	       span_ends(text, ":") && span_split(text, " [", &before, status) &&
	       (!before.len || span_starts(before, " gp=")) && span_find(*status, "]");
}

static bool is_deadlock_message(struct span text)
{
	return span_is(text, "fatal error: all goroutines are asleep - deadlock!");
}

static bool opens(struct span text)
{
	struct span status;
	uint64_t number;
	return is_header(text, &number, &status) || is_deadlock_message(text) ||
	       (span_take(&text, PROFILE_HEADER) && span_decimal(text, &number));
}

static bool resembles(struct span text)
{
	struct span count, addresses;
	return (span_find(text, ".go:") && span_find(text, "+0x")) ||
	       (span_split(text, " @ 0x", &count, &addresses) && span_trailing(count, is_digit) &&
		span_find(addresses, " 0x")) ||
	       (span_find(text, "goroutine ") && span_find(text, " [") && span_find(text, "]:"));
}

static void start_goroutine(struct pfz_dumps *dumps, struct go *state, uint64_t id,
			    struct span status)
{
	static const struct {
		const char *status, *marker;
	} markers[] = {
		// Taking the dump stops all goroutines, so those that ran are listed as runnable.
		{ "runn", "" },
		{ "preempted", "" },
		{ "copystack", "" },
		{ "GC assist", "" },
		{ "syscall", NULL },
		{ "sync.", PFZ_MARK_ON_LOCK },
		{ "semacquire", PFZ_MARK_ON_LOCK },
		{ "sleep", PFZ_MARK_ON_SLEEP },
		{ "IO wait", PFZ_MARK_ON_IO },
		{ "chan send", PFZ_MARK_BLOCKED },
		{ "chan receive (nil", PFZ_MARK_BLOCKED },
		// A receive, a select, and the many ways in which the runtime's own goroutines
		// rest.
		{ "", PFZ_MARK_ON_POLL },
	};
	size_t row = 0;
	while (!span_starts(status, markers[row].status))
		row++;
	pfz_dump_start_thread(dumps, NULL, span_of(""), id);
	dumps->current->marker = markers[row].marker;
	dumps->current->otherwise = PFZ_MARK_BLOCKED;
	if (state->all_asleep &&
	    (*markers[row].status || span_starts(status, "chan ") || span_starts(status, "select")))
		dumps->current->deadlock = PFZ_MARK_DEADLOCKED;
	state->is_sealed = false;
}

static bool is_argument_byte(char c)
{
	return is_hex(c) || is_one_of(c, "x, {}?._");
}

static bool is_call(struct span text, struct span *function)
{
	struct span arguments;
	return span_drop(&text, ")") && span_split_last(text, "(", function, &arguments) &&
	       span_leading(arguments, is_argument_byte) == arguments.len && function->len &&
	       !span_find(*function, " ") && !span_find(*function, "\"");
}

static bool is_location(struct span text, struct span *location)
{
	static const char *const extras[] = { " +0x", " fp=0x", " pc=0x" };
	struct span file, rest;
	for (size_t i = 0; i < PFZ_COUNT(extras); i++)
		if (span_split(text, extras[i], &text, &rest) && !span_trailing(rest, is_hex))
			return false;
	*location = text;
	return span_split_last(text, ":", &file, &rest) && span_all(rest, is_digit) &&
	       (span_ends(file, ".go") || span_ends(file, ".s") || span_ends(file, ".c") ||
		span_ends(file, ">") || span_starts(file, "?") || span_starts(file, "_cgo") ||
		(!span_find(file, " ") && span_find(file, "/") && !span_find(file, ":")));
}

static void add_frame(struct pfz_dumps *dumps, struct span function, struct span location)
{
	pfz_dump_add_frame(dumps, pfz_import_frame(dumps->profile, function, PFZ_NO_MODULE, 0),
			   location);
}

static enum pfz_dump_verdict read_location(struct pfz_dumps *dumps, struct go *state,
					   struct span location)
{
	bool is_open = dumps->current && !state->is_sealed;
	if (!state->function.len) // a logger's own stack traces have no brackets after a function
		return is_open ? PFZ_DUMP_BROKEN : PFZ_DUMP_FOREIGN;
	if (!dumps->current && !state->is_creator)
		return PFZ_DUMP_BROKEN;
	if (!state->is_creator && dumps->current->count)
		add_frame(dumps, span_of_buf(&state->function), location);
	pfz_buf_cut(&state->function, 0);
	state->is_sealed = false;
	if (state->is_creator)
		pfz_dump_end_thread(dumps);
	return PFZ_DUMP_READ;
}

static bool is_remark(struct span text)
{
	static const char *const remarks[] = {
		"# labels: ", "exit status ",  "goroutine running on other thread",
		"panic: ",    "fatal error: ", "SIGQUIT: ",
		"PC=0x",      "[signal ",      NULL
	};
	uint64_t value;
	struct span rest = text, name = span_take_word(&rest);
	return pfz_dump_starts_with_any(text, remarks) ||
	       (name.len <= strlen("rflags") && span_starts(rest, "0x") &&
		span_hexadecimal(rest, &value)); // a register
}

static enum pfz_dump_verdict read_listed(struct pfz_dumps *dumps, struct go *state,
					 struct span text)
{
	struct span function, status;
	uint64_t id;
	// The last function that was read has yet to get its location.
	bool is_half_read = state->function.len && dumps->current && !state->is_sealed;
	bool is_creator = span_starts(text, "created by ");
	if (is_header(text, &id, &status)) {
		start_goroutine(dumps, state, id, status);
		pfz_buf_cut(&state->function, 0);
	} else if (span_is(text, "runtime stack:") || span_starts(text, "[originating from ")) {
		pfz_dump_start_thread(dumps, NULL, span_of(""), 0);
		dumps->current->count = 0; // the stack that follows is not a goroutine's
	} else if (is_creator || is_call(text, &function)) {
		pfz_buf_cut(&state->function, 0);
		pfz_buf_add(&state->function, text.at, is_creator ? text.len : function.len);
		state->is_creator = is_creator;
	} else if (is_location(text, &function)) {
		return read_location(dumps, state, function);
	} else if (dumps->current && span_starts(text, "...") && span_ends(text, " elided...")) {
		pfz_dump_add_gap(dumps);
	} else if (!text.len) {
		state->is_sealed |= !state->function.len && dumps->frames.len;
		return PFZ_DUMP_READ;
	} else {
		if (state->is_sealed)
			pfz_dump_end_thread(dumps);
		if (!dumps->current)
			pfz_buf_cut(&state->function, 0);
		else if (span_find(text, ".go:") && is_half_read && !span_find(text, ": "))
			return PFZ_DUMP_BROKEN;
		return is_remark(text) ? PFZ_DUMP_READ : PFZ_DUMP_FOREIGN;
	}
	return is_half_read ? PFZ_DUMP_BROKEN : PFZ_DUMP_READ;
}

// debug=1 hides the runtime's frames, so a goroutine that waits on a channel seems to stand in its
// own code. But its first address is that of the goroutines which are seen to wait. Until the end
// of the dump, `awaited` holds that address.
static void find_parked(struct pfz_dumps *dumps, struct go *state)
{
	for (size_t i = dumps->first; state->parking && i < dumps->threads.len; i++)
		if (dumps->threads.at[i].awaited == state->parking)
			dumps->threads.at[i].otherwise = PFZ_MARK_BLOCKED;
	state->parking = 0;
}

static bool read_counted_frame(struct pfz_dumps *dumps, struct go *state, struct span text)
{
	static const char *const parkers[] = { ".runtime_Semacquire", ".runtime_pollWait",
					       ".runtime_notifyListWait", NULL };
	uint64_t address;
	if (!dumps->current || !span_hexadecimal(span_take_word(&text), &address))
		return false;
	struct span function = span_take_word(&text);
	if (!dumps->frames.len &&
	    (pfz_dump_holds_any(function, parkers) || span_starts(function, "time.Sleep+")))
		state->parking = dumps->current->awaited;
	dumps->current->marker = NULL;
	add_frame(dumps, function, text);
	return !function.len || span_find(function, "+0x");
}

static enum pfz_dump_verdict read_line(struct pfz_dumps *dumps, void *context,
				       struct pfz_dump_line line)
{
	struct go *state = context;
	struct span text = line.text, rest = text;
	uint64_t count;
	bool ok = true;
	if (span_take(&text, PROFILE_HEADER) || is_deadlock_message(text)) {
		find_parked(dumps, state);
		pfz_dump_end(dumps);
		state->all_asleep = is_deadlock_message(text);
		ok = !state->unlisted &&
		     (state->all_asleep || span_decimal(text, &state->unlisted));
	} else if (pfz_dump_take_number(&rest, &count) && span_take(&rest, " @")) {
		ok = count <= state->unlisted;
		state->unlisted -= ok ? count : 0;
		pfz_dump_start_thread(dumps, NULL, span_of(""), 0);
		dumps->current->count = count;
		state->is_sealed = false;
		// A goroutine that has yet to start is listed without frames.
		dumps->current->node = pfz_import_chain(dumps->profile, NULL, 0);
		dumps->current->marker = PFZ_MARK_BLOCKED;
		span_hexadecimal(span_take_word(&rest), &dumps->current->awaited);
	} else if (span_take(&text, "#") && span_starts(span_trim(text), "0x")) {
		ok = read_counted_frame(dumps, state, span_trim(text));
	} else {
		// What a later run of the program prints is no part of the deadlock.
		if (span_starts(text, "panic: ") || span_starts(text, "SIGQUIT: "))
			state->all_asleep = false;
		return read_listed(dumps, state, line.text);
	}
	return ok ? PFZ_DUMP_READ : PFZ_DUMP_BROKEN;
}

static bool finish(struct pfz_dumps *dumps, void *context)
{
	struct go *state = context;
	bool whole = !state->unlisted && (!state->function.len || !dumps->current ||
					  state->is_sealed || state->is_creator);
	find_parked(dumps, state);
	pfz_buf_fini(&state->function);
	return whole;
}

const struct pfz_dialect pfz_go_dumps = { opens,     is_remark, resembles,
					  read_line, finish,	sizeof(struct go) };
