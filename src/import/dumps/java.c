// The JVM's text: from jstack, `jcmd Thread.print`, SIGQUIT and `jcmd Thread.dump_to_file`.
//
//   "NAME" #12 prio=5 tid=0x00007f77c40c5920 nid=0x4d4f waiting for monitor entry
//      java.lang.Thread.State: BLOCKED (on object monitor)
//           at Bank.writeAudit(Bank.java:26)
//           - waiting to lock <0x000000068768fb08> (a java.lang.Object)
#include "import/dumps/dumps.h"

#include "import/imported.h"

struct java {
	bool in_dump;	// its last line has not been seen
	bool in_report; // of deadlocks, which repeats some threads
	bool in_trace;	// the frames that follow are those of an exception in a log
	bool had_blank; // since the current thread's last frame
	bool is_sealed; // other text has followed that blank line, so the thread has all its frames
	bool gave_up_next; // the thread is in Object.wait() on the next monitor that it lists
	uint64_t given_up; // or on this one

	// Threads may share a name, so the report's entries are matched by all of their stack.
	uint64_t fingerprint;	// of the current thread, or of the report's current entry
	struct pfz_map waiters; // from a fingerprint to the index of a thread
	uint64_t last_owner;	// the name that the report gives for the last lock of a cycle
	VEC(struct entry {
		uint64_t name;
		uint32_t thread;
	})
	cycle;
};

void pfz_java_set_state(struct pfz_dumps *dumps, struct span state)
{
	bool waits = span_starts(state, "BLOCKED") || span_find(state, "WAITING");
	dumps->current->marker = waits ? PFZ_MARK_ON_LOCK : NULL;
	dumps->current->has_time_limit = span_starts(state, "TIMED_");
}

static bool split_frame(struct span text, struct span *holder, struct span *method,
			struct span *location)
{
	struct span call, before, after;
	if (!span_split(text, "(", &call, location) || !span_drop(location, ")") ||
	    !span_split_last(call, ".", holder, method) || !method->len ||
	    span_find(*holder, " ") || span_find(text, "\""))
		return false;
	// A hidden class has an address after a slash. A loader and a module come before one.
	if (span_split_last(*holder, "/", &before, &after) && span_leading(after, is_digit))
		*holder = before;
	*holder = span_base_name(*holder);
	*location = span_base_name(*location);
	return holder->len;
}

bool pfz_java_add_frame(struct pfz_dumps *dumps, struct span text)
{
	// As in the native methods of Netty, of older JDKs and of the JVM's own threads.
	static const char *const native_waits[] = { "poll", "Poll",	 "wait",
						    "Wait", "ToUnblock", NULL };
	struct span holder, method, location;
	if (!split_frame(text, &holder, &method, &location))
		return false;
	// A thread that waits in native code has the state RUNNABLE too.
	if (!dumps->frames.len && !dumps->current->marker && !span_is(location, "Native Method"))
		dumps->current->marker = "";
	if (!dumps->frames.len && pfz_dump_holds_any(method, native_waits))
		dumps->current->otherwise = PFZ_MARK_ON_POLL;
	if (span_is(holder, "java.lang.Thread") && span_starts(method, "sleep") &&
	    dumps->current->has_time_limit)
		dumps->current->marker = PFZ_MARK_ON_SLEEP;
	pfz_dump_add_frame(dumps, pfz_import_java_frame(dumps->profile, holder, method), location);
	return true;
}

// The name runs to the last quote, because the JVM does not escape it. If a name has a line break,
// only its end is on the header's line. `rest` is what follows the name.
static bool is_header(struct span text, struct span *name, struct span *id, struct span *rest)
{
	static const char *const states[] = { " RUNNABLE ", " BLOCKED ", "WAITING ", NULL };
	struct span start;
	uint64_t number;
	if (!span_split_last(text, "\"", &start, rest))
		return false;
	*name = start;
	if (span_take(name, "#") && pfz_dump_take_number(name, &number) && span_take(name, " \"")) {
		*id = span_between(start.at, name->at);
		return !rest->len || span_starts(*rest, " virtual") ||
		       pfz_dump_holds_any(*rest, states);
	}
	*name = start;
	if (!span_take(name, "\""))
		name->len = 0;
	*id = text;
	if (!span_split(*rest, " tid=0x", &start, id))
		return !name->len && pfz_dump_holds_any(*rest, states) && span_ends(*rest, "Z") &&
		       span_find(*rest, " 20");
	*id = span_take_word(id);
	return span_starts(*rest, " ");
}

static bool opens(struct span text)
{
	struct span name, id, rest;
	return span_starts(text, "Full thread dump ") || is_header(text, &name, &id, &rest);
}

// jcmd starts with the process's id, and dump_to_file with that and the JVM's version.
static bool precedes(struct span text)
{
	uint64_t number;
	return pfz_dump_take_number(&text, &number) &&
	       (!text.len || span_is(text, ":") || (span_find(text, "+") && !span_find(text, " ")));
}

static bool resembles(struct span text)
{
	static const char *const parts[] = { "java.lang.Thread.State:",
					     " nid=",
					     "\" RUNNABLE 20",
					     "\" BLOCKED 20",
					     "\" WAITING 20",
					     "\" TIMED_WAITING 20",
					     NULL };
	return pfz_dump_holds_any(text, parts);
}

static void add_to_fingerprint(struct java *state, struct span text)
{
	state->fingerprint = pfz_hash_u64(state->fingerprint) + pfz_dump_key(text);
}

static void start_thread(struct pfz_dumps *dumps, struct java *state, struct span name,
			 struct span id, struct span rest)
{
	state->fingerprint = pfz_dump_key(name);
	pfz_dump_start_thread(dumps, "java", name, pfz_dump_key(id));
	span_take(&rest, " virtual");
	if (!span_find(rest, " tid=0x")) // dump_to_file has the state here
		pfz_java_set_state(dumps, span_trim(rest));
	state->in_dump = true;
	state->in_report = state->in_trace = state->had_blank = state->is_sealed = false;
	state->gave_up_next = false;
	state->given_up = 0;
}

// A line such as "locked <0x000000068768fb08> (a java.lang.Object)", without its dash.
static bool read_lock(struct pfz_dumps *dumps, struct java *state, struct span text)
{
	static const char *const waits[] = { "waiting to lock", "waiting to re-lock",
					     "parking to wait for", NULL };
	static const char *const remarks[] = { "None", "eliminated", "lock is eliminated", NULL };
	struct span verb, object, rest;
	if (span_starts(text, "waiting on the Class init")) {
		dumps->current->marker = PFZ_MARK_ON_LOCK;
		return true;
	}
	if (pfz_dump_starts_with_any(text, remarks))
		return true;
	if (!span_split(text, "<", &verb, &rest) || !span_split(rest, ">", &object, &rest))
		return false;
	uint64_t lock = span_find(object, " ") ? 0 : pfz_dump_key(object);
	// A thread in Object.wait() still lists as locked the monitor that it has given up.
	if (span_starts(verb, "waiting on") || span_find(verb, "in wait()")) {
		state->given_up = lock;
		state->gave_up_next = !lock;
	}
	if (pfz_dump_starts_with_any(verb, waits)) {
		dumps->current->awaited = lock;
	} else if (!verb.len || span_starts(verb, "locked")) {
		state->given_up = state->gave_up_next && verb.len ? lock : state->given_up;
		state->gave_up_next = false;
		if (lock && lock != state->given_up)
			pfz_dump_add_lock(dumps, lock);
	} else {
		return span_starts(verb, "waiting on");
	}
	return true;
}

// Without -l, only the report says who owns a ReentrantLock. It lists a cycle in order, so the
// owner is the next entry, or for the last entry an earlier one.
static void end_cycle(struct pfz_dumps *dumps, struct java *state)
{
	const struct entry *cycle = state->cycle.at;
	size_t count = state->cycle.len, start = 0;
	while (start < count && cycle[start].name != state->last_owner)
		start++;
	for (size_t i = 0; start < count && i < count; i++) {
		uint32_t owner = cycle[i + 1 < count ? i + 1 : start].thread;
		if (cycle[i].thread == PFZ_NONE || owner == PFZ_NONE || owner < dumps->first)
			continue;
		uint64_t lock = dumps->threads.at[cycle[i].thread].awaited;
		if (pfz_map_get(&dumps->owners, lock) == PFZ_NONE)
			pfz_map_put(&dumps->owners, lock, owner);
	}
	state->cycle.len = 0;
}

static void read_report(struct pfz_dumps *dumps, struct java *state, struct span text)
{
	if (span_starts(text, "Found ")) {
		end_cycle(dumps, state);
	} else if (span_starts(text, "Java stack inf")) {
		state->cycle.len = 0; // the entries come again, now with their stacks
	} else if (span_take(&text, "which is held by \"") && span_drop(&text, "\"")) {
		state->last_owner = pfz_dump_key(text);
	} else if (span_take(&text, "\"") && span_drop(&text, "\":")) {
		state->fingerprint = pfz_dump_key(text);
		VEC_PUSH(&state->cycle, (struct entry){ state->fingerprint, PFZ_NONE });
	} else if (state->cycle.len) {
		add_to_fingerprint(state, text);
		state->cycle.at[state->cycle.len - 1].thread =
			pfz_map_get(&state->waiters, state->fingerprint);
	}
}

static bool is_of_report(struct span text)
{
	static const char *const starts[] = { "Found ", "\"", "waiting ", "which is held",
					      "at ",	"- ", "in JNI",	  "Java stack inf",
					      NULL };
	return pfz_dump_starts_with_any(text, starts);
}

static bool is_remark(struct span text)
{
	static const char *const remarks[] = { "Threads class SMR",
					       "_java_thread_list=",
					       "_to_delete_list=",
					       "0x0",
					       "No compile task",
					       "Compiling:",
					       "Locked ownable",
					       "Carrying virtual thread",
					       NULL };
	return pfz_dump_starts_with_any(text, remarks) || span_is(text, "}");
}

static enum pfz_dump_verdict read_other(struct java *state, struct span text)
{
	static const char *const throwables[] = { "Exception", "Error", "Throwable", NULL };
	static const char *const parts[] = { ".java:",		"(Native Method)",
					     "/Native Method)", "(Unknown Source)",
					     "> (a ",		NULL };
	bool is_throwable = pfz_dump_holds_any(text, throwables) && !span_find(text, ".java:");
	bool is_open = state->in_dump && !state->in_trace && !state->is_sealed;
	if (is_open && pfz_dump_holds_any(text, parts) &&
	    (span_find(text, "at ") || span_find(text, "- ")) &&
	    (span_find(text, "(") && !state->had_blank))
		return PFZ_DUMP_BROKEN;
	state->in_trace |= is_throwable;
	state->is_sealed |= state->had_blank;
	return PFZ_DUMP_FOREIGN;
}

static enum pfz_dump_verdict read_stack_line(struct pfz_dumps *dumps, struct java *state,
					     struct span text)
{
	struct span holder, method, location;
	bool has_thread = dumps->current, ok = true;
	if (has_thread && dumps->current->marker && *dumps->current->marker &&
	    (span_starts(text, "at ") || span_starts(text, "- "))) {
		add_to_fingerprint(state, text);
		if (dumps->current->awaited || span_starts(text, "- "))
			pfz_map_put(&state->waiters, state->fingerprint,
				    (uint32_t)dumps->threads.len - 1);
	}
	if (span_take(&text, "java.lang.Thread.State: ")) {
		ok = has_thread && !dumps->frames.len;
		if (ok)
			pfz_java_set_state(dumps, text);
	} else if (span_take(&text, "at ") ||
		   (has_thread && !state->had_blank &&
		    split_frame(text, &holder, &method, &location) && !span_find(method, " ") &&
		    !span_find(method, ":"))) {
		if (state->in_trace || !state->in_dump)
			return PFZ_DUMP_READ;
		ok = has_thread && !state->is_sealed && pfz_java_add_frame(dumps, text);
		state->had_blank = false;
	} else if (has_thread && span_starts(text, "- ") &&
		   read_lock(dumps, state, span_trim(span_after(text, 2)))) {
		return PFZ_DUMP_READ;
	} else if (has_thread && span_starts(text, "Mounted virtual thread")) {
		dumps->frames.len = 0; // those of its carrier, which say nothing
		dumps->current->marker = NULL;
	} else if (!is_remark(text)) {
		return read_other(state, text);
	}
	return ok ? PFZ_DUMP_READ : PFZ_DUMP_BROKEN;
}

static enum pfz_dump_verdict read_line(struct pfz_dumps *dumps, void *context,
				       struct pfz_dump_line line)
{
	struct java *state = context;
	struct span text = line.text, name, id, rest;
	if (!text.len) {
		state->had_blank = dumps->frames.len;
	} else if (span_starts(text, "Full thread dump ")) {
		pfz_dump_end(dumps);
		state->in_dump = true;
		state->in_report = state->in_trace = false;
	} else if (is_header(text, &name, &id, &rest)) {
		start_thread(dumps, state, name, id, rest);
	} else if (span_starts(text, "JNI global ref")) {
		pfz_dump_end_thread(dumps);
		state->in_dump = false;
	} else if (span_starts(text, "Found one Java-level deadlock") ||
		   (state->in_report && is_of_report(text))) {
		state->in_report = true;
		read_report(dumps, state, text);
	} else {
		return read_stack_line(dumps, state, text);
	}
	return PFZ_DUMP_READ;
}

static bool finish(struct pfz_dumps *dumps PFZ_UNUSED, void *context)
{
	struct java *state = context;
	pfz_map_fini(&state->waiters);
	free(state->cycle.at);
	return true;
}

const struct pfz_dialect pfz_java_dumps = { opens,     precedes, resembles,
					    read_line, finish,	 sizeof(struct java) };
