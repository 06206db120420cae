#include "import/folded/folded.h"

#include "base/ascii.h"
#include "import/frame_text.h"
#include "import/imported.h"
#include "import/stack_text.h"
#include "profile/entry.h"

#define MIN_PID_DIGITS 3
#define MAX_NAME_PIECES 8 // as many as semicolons can make of a name that the kernel keeps

// Austin writes "P12", and py-spy 'process 12:"command"'.
static bool is_process(struct span text)
{
	struct span id, command;
	if (span_is(text, PFZ_LABEL_PROCESS))
		return true;
	if (span_take(&text, "P"))
		return text.len > 2 && span_all(text, is_digit);
	return span_take(&text, "process ") && span_split(text, ":", &id, &command) &&
	       span_all(id, is_digit);
}

// Austin writes "T12" or "T0:7f12".
static bool is_thread_without_name(struct span text)
{
	struct span interpreter, id;
	if (span_is(text, PFZ_LABEL_THREAD))
		return true;
	if (!span_take(&text, "T"))
		return false;
	if (span_split(text, ":", &interpreter, &id) && span_all(interpreter, is_digit))
		text = id;
	return text.len > 2 && span_all(text, is_hex) && is_digit(text.at[0]);
}

// Removes the text up to the next semicolon, and that semicolon.
static struct span take_piece(struct span *stack)
{
	struct span piece = *stack;
	if (!span_split(*stack, ";", &piece, stack))
		*stack = span_after(*stack, stack->len);
	return piece;
}

// py-spy ends each frame with its file in parentheses.
static bool is_python_frame(struct span text)
{
	struct span name = text, file;
	if (span_drop_group(&name, &file) && (span_find(file, ".") || span_find(file, "<")))
		return true;
	return pfz_classify(text) == PFZ_NAME_SCRIPT || pfz_frame_text_parse(text).module.len ||
	       (pfz_is_address(text) && span_starts(text, "0x"));
}

// py-spy writes "thread (12): NAME". The name goes on up to the first frame.
static bool take_python_thread(struct span *stack, struct span *name)
{
	struct span rest = *stack, id, frame;
	if (!span_take(&rest, "thread (") || !span_leading(rest, is_digit))
		return false;
	if (span_split(take_piece(&rest), "): ", &id, name)) {
		for (struct span next = rest; next.len; rest = next) {
			pfz_stack_take_frame(&next, &frame);
			if (is_python_frame(span_trim(frame)))
				break;
			*name = span_between(name->at, span_end(frame));
		}
	}
	*stack = rest;
	return true;
}

// async-profiler writes "[NAME tid=12]".
static bool take_java_thread(struct span *stack, struct span *name)
{
	struct span before = *stack, rest;
	if (!span_take(&before, "["))
		return false;
	while (span_split_last(before, "tid=", &before, &rest)) {
		rest = span_between(rest.at, span_end(*stack));
		size_t digits = span_leading(rest, is_digit);
		rest = span_after(rest, digits);
		if (digits && span_take(&rest, "]") && (!rest.len || span_take(&rest, ";"))) {
			*name = before;
			*stack = rest;
			return true;
		}
	}
	return false;
}

// FlameGraph's scripts write "NAME-PID" or "NAME-PID/TID", with "?" for an unknown pid.
static bool take_numbered_thread(struct span *stack, struct span *name)
{
	struct span rest = *stack, before, pid, tid;
	for (int i = 0; i < MAX_NAME_PIECES && rest.len; i++) {
		if (!span_split_last(take_piece(&rest), "-", &before, &pid))
			continue;
		before = span_between(stack->at, span_end(before));
		bool paired = span_split(pid, "/", &pid, &tid) && span_all(tid, is_digit);
		bool numbered = span_all(pid, is_digit) && (paired || pid.len >= MIN_PID_DIGITS);
		if ((numbered || span_is(pid, "?")) && before.len &&
		    (!i || paired || before.len <= PFZ_MAX_THREAD_NAME)) {
			*name = before;
			*stack = rest;
			return true;
		}
	}
	return false;
}

// Whether no function calls `name`, because the system starts a thread in it.
static bool is_native_entry(struct span name, struct span callees)
{
	static const char *const entries[] = { "_start",
					       "__libc_start_main",
					       "__libc_start_main_impl",
					       "__libc_init",
					       "_dl_start_user",
					       "__libc_start_call_main",
					       "start_thread",
					       "__start_thread",
					       "thread_start",
					       "_pthread_start",
					       "__start_context",
					       "RtlUserThreadStart",
					       "runtime.goexit",
					       "runtime.main",
					       "BaseThreadInitThunk",
					       "runtime.mstart",
					       "runtime.rt0_go",
					       "common_startup_64",
					       "kthread",
					       "execute_native_thread_routine",
					       "thread_native_entry",
					       NULL };
	struct span version;
	span_split(name, "@", &name, &version);
	span_drop(&name, ".abi0");
	struct span callee = take_piece(&callees);
	if (span_among(name, entries) || span_starts(name, "secondary_startup_") ||
	    (span_starts(name, "std::sys::") && span_ends(name, "::thread_start")))
		return !span_find(
			callee, "pthread_create"); // a program's own function may have such a name
	// The rest are also called to make a thread, and then the new thread's code does not
	// follow.
	if (span_starts(name, "ret_from_fork"))
		return span_starts(callee, "kthread") || span_starts(callee, "ret_from_fork");
	if (span_is(name, "clone")) // a common name
		return span_find(callee, "start_thread") || span_find(callee, "libc.so") ||
		       span_find(callee, "libpthread");
	return (span_is(name, "clone3") ||
		(span_starts(name, "__") &&
		 (span_ends(name, "_clone") || span_ends(name, "_clone3")))) &&
	       callee.len && !span_ends(callee, "_[k]") && !pfz_enters_kernel(callee);
}

// The method run of java.lang.Thread, or of a class whose name says that it extends Thread.
static bool is_java_entry(struct span name)
{
	struct span package, method;
	if (!span_split_last(name, "Thread", &package, &method) || span_ends(package, "Virtual"))
		return false;
	bool is_qualified = span_find(package, "/") || span_find(package, ".");
	return (span_take(&method, ".run") ||
		(is_qualified && (span_take(&method, "::run") || span_take(&method, ":::run") ||
				  span_take(&method, ";::run")))) &&
	       (!method.len || span_starts(method, "(") || span_starts(method, ":"));
}

// "Class.method". Java code can call a thread's run() like any other method.
static bool is_java_method(struct span name)
{
	struct span class_name, method, package;
	span_split(name, "(", &name, &method);
	if (!span_split_last(name, ".", &class_name, &method) || !span_all(method, pfz_is_word))
		return false;
	class_name = span_base_name(class_name);
	span_split_last(class_name, ".", &package, &class_name);
	return class_name.len && pfz_is_upper(class_name.at[0]) && !pfz_is_upper(method.at[0]);
}

bool pfz_folded_is_outermost(const char *name)
{
	return pfz_starts_thread(name) || is_native_entry(span_of(name), span_of("")) ||
	       is_java_entry(span_of(name));
}

// Whether the text of a frame shows it to be code, or to be a frame that pfopen writes.
static bool is_code(struct span text, const struct pfz_frame_text *frame)
{
	static const char *const words[] = { "main",
					     "call_stub",
					     "Interpreter",
					     PFZ_PROGRAM_UNKNOWN,
					     PFZ_MARK_TRUNCATED,
					     PFZ_MARK_UNKNOWN,
					     PFZ_MARK_OTHER,
					     PFZ_MARK_REDACTED,
					     PFZ_MARK_JIT,
					     PFZ_MARK_KERNEL,
					     PFZ_PROGRAM_IDLE,
					     NULL };
	return frame->module.len || frame->is_inlined || span_starts(text, "0x") ||
	       span_among(text, words) || pfz_enters_kernel(frame->name);
}

// Whatever stands above a thread's entry point, and shows no sign of being code, is its name.
static bool take_thread_above_entry(struct span *stack, struct span *name)
{
	struct span rest = *stack, text, frames = *stack, found = { stack->at, 0 };
	bool in_name = true, after_method = false;
	for (int i = 0; i <= MAX_NAME_PIECES && rest.len; i++) {
		pfz_stack_take_frame(&rest, &text);
		text = span_trim(text);
		struct pfz_frame_text frame = pfz_frame_text_parse(text);
		if (is_native_entry(frame.name, rest) ||
		    (!after_method && is_java_entry(frame.name))) {
			// A stack that is written from the leaf outwards ends in its entry point.
			if (!found.len || (i > 1 && (!rest.len || (!span_find(rest, ";") &&
								   span_find(rest, "clone")))))
				return false;
			*name = found;
			*stack = frames;
			return true;
		}
		after_method = is_java_method(frame.name);
		in_name &= !is_code(text, &frame);
		if (in_name) {
			found = span_between(stack->at, span_end(text));
			frames = rest;
		} else if (frame.name.len && !span_starts(text, "[")) {
			// The kernel has a start_thread too, and the JVM's own functions call Java.
			return false;
		}
	}
	return false;
}

// No function is called "[NAME]". async-profiler has such words for a Java stack that it lacks.
static bool take_bracketed_thread(struct span *stack, struct span *name)
{
	struct span inside, rest, text;
	if (!span_starts(*stack, "[") || !span_split(span_after(*stack, 1), "];", &inside, &rest) ||
	    span_find(inside, "]") || span_ends(inside, "_Java") || span_find(inside, "_Java_"))
		return false;
	text = (struct span){ stack->at, inside.len + 2 };
	struct pfz_frame_text frame = pfz_frame_text_parse(text);
	if (is_code(text, &frame) || !frame.name.len)
		return false;
	*name = inside;
	*stack = rest;
	return true;
}

// bcc starts every stack with a thread, and only bcc writes these frames.
static bool take_thread_of_bcc(struct span *stack, struct span *name)
{
	if (span_starts(*stack, "main;"))
		return false;
	const char *missed = span_find(*stack, ";[Missed User Stack]");
	if (missed && missed - stack->at <= PFZ_MAX_THREAD_NAME) {
		*name = span_between(stack->at, missed);
		*stack = span_between(missed + 1, span_end(*stack));
		return true;
	}
	if (!span_find(*stack, ";-;") && !span_find(*stack, ";[Missed "))
		return false;
	*name = take_piece(stack);
	return true;
}

struct pfz_folded_root pfz_folded_take_root(struct span *stack)
{
	struct pfz_folded_root root = { .thread = span_of("") };
	struct span rest = *stack, first;
	for (; is_process(first = span_trim(take_piece(&rest))); *stack = rest)
		root.processes++;
	root.has_thread = is_thread_without_name(first);
	if (root.has_thread)
		*stack = rest;
	else
		root.has_thread = take_python_thread(stack, &root.thread) ||
				  take_java_thread(stack, &root.thread) ||
				  take_numbered_thread(stack, &root.thread) ||
				  take_bracketed_thread(stack, &root.thread) ||
				  take_thread_above_entry(stack, &root.thread) ||
				  take_thread_of_bcc(stack, &root.thread);
	root.thread = span_trim(root.thread);
	return root;
}
