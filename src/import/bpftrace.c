// Stacks and counts as bpftrace prints a map, and as bcc's profile, offcputime and stackcount do.
//
// Both list frames from the leaf outwards, one on each indented line. bpftrace puts them between
// "@NAME[" and "]: COUNT", among whatever other keys the script chose, which never leave. bcc
// follows them with "- COMM (PID)" and a count.
#include <ctype.h>
#include <inttypes.h>

#include "import/formats.h"
#include "import/frame_text.h"
#include "import/imported.h"
#include "import/tasks.h"
#include "import/text.h"
#include "import/vetting.h"
#include "profile/locations.h"
#include "profile/module.h"

#define NS_PER_US 1000

struct map {
	uint64_t unstacked; // the sum of its entries that have no frames
	bool has_stacks;
};

// How well a key of a map tells programs apart: the path of a program or cgroup, a pid, or a
// program's name.
enum key_kind {
	KEY_NONE,
	KEY_PATH,
	KEY_NUMBER,
	KEY_NAME
};

struct stacks {
	struct pfz_profile *profile;
	const struct pfz_read_options *options;
	struct pfz_tasks tasks;
	struct pfz_intern map_names;
	VEC(struct map) maps;
	uint32_t map; // whose entry is open, or PFZ_NONE
	bool is_off_cpu, from_bcc;
	uint64_t rate;

	// Of the current entry:
	VEC(uint32_t) frames;
	size_t start;	// where its current stack starts among the frames
	size_t kernel;	// how many frames at the start are the kernel's
	size_t inlined; // how many frames at the end wait for the function that they are part of
	uint64_t first_line;
	uint64_t odd_line; // the first that bcc cannot have written as a frame, or 0
	size_t indent;	   // of bcc's first frame
	struct pfz_buf keys;
	enum key_kind key_kind;
	bool has_address; // some line is surely a frame
	bool in_key;	  // the last line ended in a string, which may go on in the next
	struct pfz_task task;
	uint32_t first_pid;
};

static void stacks_fini(struct stacks *stacks)
{
	pfz_tasks_fini(&stacks->tasks);
	pfz_intern_fini(&stacks->map_names);
	free(stacks->maps.at);
	free(stacks->frames.at);
	pfz_buf_fini(&stacks->keys);
}

static bool is_name_byte(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

// Removes "@NAME[".
static bool take_map(struct span *line, struct span *name)
{
	if (!span_take(line, "@"))
		return false;
	*name = (struct span){ line->at, span_leading(*line, is_name_byte) };
	*line = span_after(*line, name->len);
	return span_take(line, "[");
}

static bool opens_stack(struct span line)
{
	struct span name;
	return take_map(&line, &name) &&
	       (!line.len || span_ends(line, ",") || span_ends(line, "("));
}

// "-     COMM (PID)", or stackcount's "COMM [PID]".
static bool is_task(struct span line, struct span *name, uint64_t *pid)
{
	struct span digits;
	line = span_trim(line);
	bool dashed = span_take(&line, "- ");
	return span_drop(&line, dashed ? ")" : "]") &&
	       span_split_last(line, dashed ? " (" : " [", name, &digits) &&
	       span_decimal(digits, pid);
}

static bool is_waker(struct span line)
{
	line = span_trim(line);
	return span_starts(line, "waker:   ") || span_starts(line, "target:   ") ||
	       span_starts(line, "Tracing blocked time (us)");
}

static bool is_memleak(struct span line)
{
	return span_ends(line, " stacks with outstanding allocations:") ||
	       span_ends(line, " allocations from stack");
}

static bool is_bcc(struct span line)
{
	struct span name;
	uint64_t pid;
	return (span_starts(span_trim(line), "-     ") && is_task(line, &name, &pid)) ||
	       (span_starts(line, "Tracing ") && span_find(line, " functions for \"")) ||
	       is_waker(line) || is_memleak(line);
}

bool pfz_bpftrace_sniff(struct cursor head)
{
	return pfz_text_census(head, opens_stack).passed || pfz_text_census(head, is_bcc).passed;
}

// The frame for the same function, source location and inlining in another module.
static uint32_t move_frame(struct pfz_profile *profile, uint32_t id, uint32_t module)
{
	struct pfz_frame frame = profile->frames.at[id];
	if (frame.origin <= PFZ_ORIGIN_UNNAMED)
		return id;
	id = pfz_import_frame(profile, span_of(pfz_text(profile, frame.name)), module, frame.flags);
	return pfz_has_location(&frame) ? pfz_frame_at(profile, id, frame.location, 0) : id;
}

static bool is_in_kernel(const struct pfz_profile *profile, uint32_t frame)
{
	return (pfz_frame_module(profile, frame)->flags & PFZ_MODULE_KERNEL) ||
	       pfz_enters_kernel(span_of(pfz_frame_name(profile, frame)));
}

// Ends one stack of an entry. The kernel's frames are those up to the last that is known to be the
// kernel's, or all before bcc's "--". They go before any user frames, whatever the order of the
// keys.
static void end_stack(struct stacks *stacks, bool is_kernel)
{
	struct pfz_profile *profile = stacks->profile;
	uint32_t *frames = stacks->frames.at;
	size_t end = stacks->frames.len;
	while (!is_kernel && end > stacks->start && !is_in_kernel(profile, frames[end - 1]))
		end--;
	size_t count = end - stacks->start, users = stacks->start - stacks->kernel;
	if (count) {
		AUTO_FREE uint32_t *kernel = pfz_array(count, sizeof(*kernel));
		uint32_t module = pfz_profile_module_at(profile, PFZ_MARK_KERNEL, NULL, 0);
		for (size_t i = 0; i < count; i++) {
			uint32_t frame = frames[stacks->start + i];
			kernel[i] = profile->frames.at[frame].origin > PFZ_ORIGIN_UNNAMED
					    ? move_frame(profile, frame, module)
					    : pfz_profile_marker(profile, PFZ_MARK_KERNEL);
		}
		frames += stacks->kernel;
		memmove(frames + count, frames, users * sizeof(*frames));
		memcpy(frames, kernel, count * sizeof(*frames));
	}
	stacks->kernel += count;
	stacks->start = stacks->frames.len;
	stacks->inlined = 0;
}

static bool add_frame(struct stacks *stacks, const struct pfz_text_input *in,
		      const struct pfz_frame_text *text, struct pfz_error *err)
{
	struct pfz_profile *profile = stacks->profile;
	if (stacks->frames.len == PFZ_MAX_DEPTH)
		return pfz_fail(err, PFZ_LIMIT, "a stack is past the limit of %u frames",
				PFZ_MAX_DEPTH);
	stacks->first_line = stacks->frames.len ? stacks->first_line : in->lines.number;
	stacks->has_address |= text->has_address;
	if (text->is_inlined && stacks->options->no_inline)
		return true;
	uint32_t module = pfz_unvetted_module(profile, text->module, 0);
	// An inlined function has the module of the one that it is part of.
	for (; stacks->inlined && !text->is_inlined; stacks->inlined--) {
		uint32_t *frame = &stacks->frames.at[stacks->frames.len - stacks->inlined];
		*frame = move_frame(profile, *frame, module);
	}
	stacks->inlined += text->is_inlined;
	VEC_PUSH(&stacks->frames, pfz_frame_text_import(profile, text, module, stacks->options));
	return true;
}

static void clear_entry(struct stacks *stacks)
{
	stacks->frames.len = stacks->start = stacks->kernel = stacks->inlined = 0;
	stacks->has_address = stacks->in_key = false;
	stacks->odd_line = 0;
	stacks->key_kind = KEY_NONE;
	stacks->task = (struct pfz_task){ .pid = PFZ_NONE };
	stacks->map = PFZ_NONE;
}

static uint32_t event_of(const struct stacks *stacks)
{
	const char *name =
		stacks->map == PFZ_NONE ? "" : pfz_intern_text(&stacks->map_names, stacks->map);
	struct pfz_event waiting = { .unit = PFZ_UNIT_NANOSECONDS, .weighted = true };
	if (stacks->is_off_cpu)
		return pfz_import_event(stacks->profile, span_of("offcpu-time"), waiting);
	return pfz_import_event(stacks->profile, span_of(*name ? name : PFZ_PLAIN_EVENT),
				(struct pfz_event){ .rate = stacks->rate });
}

static void count_entry(struct stacks *stacks, uint64_t count)
{
	end_stack(stacks, false);
	struct pfz_stack stack = { .event = event_of(stacks),
				   .samples = stacks->is_off_cpu ? 1 : count };
	if (stacks->key_kind != KEY_NONE)
		stacks->task.name =
			pfz_profile_string(stacks->profile, pfz_buf_text(&stacks->keys));
	stack.thread = pfz_tasks_add(&stacks->tasks, stacks->task);
	stack.node = pfz_import_chain(stacks->profile, stacks->frames.at, stacks->frames.len);
	if (__builtin_mul_overflow(count, NS_PER_US, &stack.weight))
		stack.weight = UINT64_MAX;
	pfz_tasks_count(&stacks->tasks, stack);
	clear_entry(stacks);
}

static enum key_kind kind_of_key(struct span key)
{
	static const char *const probes[] = {
		"kprobe",   "kretprobe",  "uprobe",	   "uretprobe", "usdt",	    "fentry",
		"fexit",    "kfunc",	  "profile",	   "software",	"hardware", "kretfunc",
		"interval", "tracepoint", "rawtracepoint", NULL
	};
	struct span type, rest;
	if (!key.len || (span_split(key, ":", &type, &rest) && span_among(type, probes)))
		return KEY_NONE;
	if (key.len > PFZ_MAX_THREAD_NAME)
		return span_find(key, "/") ? KEY_PATH : KEY_NONE;
	return span_all(key, is_digit) ? KEY_NUMBER : KEY_NAME;
}

// Any key may stand for a program, so the stacks of different keys may be those of different
// programs. The entry goes by all its keys of the most telling kind.
static void note_keys(struct stacks *stacks, struct span keys)
{
	for (bool more = true; more;) {
		struct span key = keys;
		more = span_split(keys, ",", &key, &keys);
		key = span_trim(key);
		enum key_kind kind = kind_of_key(key);
		if (kind == KEY_NONE || kind < stacks->key_kind)
			continue;
		if (kind > stacks->key_kind)
			pfz_buf_cut(&stacks->keys, 0);
		pfz_buf_puts(&stacks->keys, stacks->keys.len ? ", " : "");
		pfz_buf_add(&stacks->keys, key.at, key.len);
		stacks->key_kind = kind;
	}
}

// The part of a line of an entry that holds no frame.
static bool read_keys(struct stacks *stacks, struct pfz_text_input *in, struct span keys,
		      struct pfz_error *err)
{
	struct span value = span_of("");
	bool closes = span_drop(&keys, "]:") || span_split_last(keys, "]: ", &keys, &value);
	struct map *map = &stacks->maps.at[stacks->map];
	uint64_t count;
	if (!closes || stacks->frames.len)
		note_keys(stacks, keys);
	stacks->tasks.names_are_keys = true;
	if (!closes) {
		stacks->in_key = keys.len && !span_ends(keys, ",") && !span_ends(keys, "(");
		end_stack(stacks, false);
		return true;
	}
	bool is_count = span_decimal(value, &count);
	if (!stacks->frames.len) {
		map->unstacked = pfz_add_saturating(map->unstacked, is_count ? count : 0);
		clear_entry(stacks);
		return true;
	}
	if (!is_count) {
		pfz_error_set(err, PFZ_UNSUPPORTED, "the value of a stack is not a plain count");
		return pfz_hint(err, "fill the map with count() or sum()");
	}
	in->started = map->has_stacks = true;
	count_entry(stacks, count);
	return true;
}

static bool open_entry(struct stacks *stacks, struct span name, struct pfz_error *err)
{
	if (stacks->map != PFZ_NONE)
		return pfz_damaged(err, "the stack above has no count");
	clear_entry(stacks);
	stacks->map = pfz_intern_add(&stacks->map_names, name.at, name.len);
	if (stacks->map == PFZ_MAX_EVENTS)
		return pfz_fail(err, PFZ_LIMIT, "the text is past the limit of %u maps",
				PFZ_MAX_EVENTS);
	if (stacks->map == stacks->maps.len)
		VEC_PUSH(&stacks->maps, (struct map){ 0 });
	return true;
}

static bool is_clock_byte(char c)
{
	return is_digit(c) || c == ':';
}

// Whether bcc's first line says "of PID 812" or "of PID [812]". The tools print the ids of threads
// below their stacks, and those differ within one process.
static bool is_about_one_process(struct span line)
{
	struct span before;
	if (!span_split(line, " of PID", &before, &line))
		return false;
	span_take(&line, "s");
	line = span_trim(line);
	span_take(&line, "[");
	size_t digits = span_leading(line, is_digit);
	return digits && !span_starts(span_after(line, digits), ",");
}

// Reads what the tools print around their stacks. False for any other line.
static bool read_message(struct stacks *stacks, struct span line)
{
	static const char *const starts[] = {
		"Attach", "Tracing ", "Detaching",	   "WARNING: ",
		"WARN: ", "libbpf: ", "failed to get syms"
	};
	stacks->is_off_cpu |= span_starts(line, "Tracing off-CPU time (us)");
	stacks->from_bcc |= is_bcc(line) || stacks->is_off_cpu;
	if (span_starts(line, "Tracing ") || span_starts(line, "Sampling "))
		stacks->tasks.attached = is_about_one_process(line);
	if (span_take(&line, "Sampling at "))
		return span_decimal(span_take_word(&line), &stacks->rate);
	for (size_t i = 0; i < PFZ_COUNT(starts); i++)
		if (span_starts(line, starts[i]))
			return true;
	if (span_take(&line, "Lost "))
		return span_ends(line, " events");
	// A map with no keys, a row of a histogram, or the time of stackcount's next report.
	if (span_starts(line, "@"))
		return span_starts(
			span_after(line, 1 + span_leading(span_after(line, 1), is_name_byte)), ":");
	return (is_one_of(line.at[0], "[(") && span_ends(line, "|")) ||
	       (span_all(line, is_clock_byte) && span_find(line, ":"));
}

// A name may be plain words too, such as "TLS init function for cache", but has no full stop.
static bool is_sentence(struct span text)
{
	return pfz_text_is_prose(text) && is_one_of(span_end(text)[-1], ".!?");
}

static bool read_bcc(struct stacks *stacks, struct pfz_text_input *in, struct pfz_error *err)
{
	struct span line = span_trim(in->line), name;
	bool has_task = stacks->task.pid != PFZ_NONE;
	uint64_t number;

	if ((has_task || stacks->frames.len) && span_decimal(line, &number) && !stacks->maps.len) {
		if (stacks->odd_line)
			return pfz_text_refuse(in, stacks->odd_line, err);
		in->started = stacks->from_bcc = true;
		count_entry(stacks, number);
		return true;
	}
	if (has_task)
		return pfz_damaged(err, "the stack above has no count");
	// A line that was skipped just above a stack may have been its first frame.
	if ((stacks->from_bcc || stacks->rate) && in->run_end + 1 == in->lines.number &&
	    in->run_end)
		return pfz_text_refuse(in, in->lines.number, err);
	if (span_is(line, "--")) {
		end_stack(stacks, true);
		return true;
	}
	if (!is_task(line, &name, &number) || number >= PFZ_NONE) {
		struct pfz_frame_text frame = pfz_frame_text_parse(line);
		// A count without its stack, or the damaged line of a thread, which holds the
		// thread's name.
		if ((span_all(line, is_digit) && !stacks->frames.len && stacks->from_bcc) ||
		    span_starts(line, "- "))
			return pfz_text_refuse(in, in->lines.number, err);
		size_t indent = span_leading(in->line, is_blank);
		stacks->indent = stacks->frames.len ? stacks->indent : indent;
		if (!stacks->odd_line && (indent != stacks->indent || is_sentence(frame.name)))
			stacks->odd_line = in->lines.number;
		return add_frame(stacks, in, &frame, err);
	}
	name = pfz_without_bytes_quotes(span_trim(name));
	stacks->task.name = pfz_profile_bytes(stacks->profile, name.at, name.len);
	stacks->task.pid = (uint32_t)number;
	stacks->first_pid = in->started ? stacks->first_pid : stacks->task.pid;
	stacks->tasks.system_wide |=
		!stacks->tasks.attached && stacks->task.pid != stacks->first_pid;
	return true;
}

static bool ends_in_value(struct span line)
{
	return span_all(span_drop_word(&line), is_digit) && span_ends(line, "]:");
}

// A line between "@NAME[" and "]: COUNT". bpftrace never prints a frame without an address or an
// offset, unless the frame is inlined.
static bool read_entry_line(struct stacks *stacks, struct pfz_text_input *in, struct pfz_error *err)
{
	struct span line = in->line;
	if (!line.len)
		return true;
	if (is_one_of(line.at[0], ",])") || ends_in_value(line))
		return read_keys(stacks, in, line, err);
	if (stacks->in_key) {
		pfz_text_skip(in);
		return read_keys(stacks, in, line, err);
	}
	struct pfz_frame_text frame = pfz_frame_text_parse(line);
	if (frame.has_address || frame.is_inlined || !frame.name.len)
		return add_frame(stacks, in, &frame, err);
	return read_message(stacks, line) || pfz_text_refuse(in, in->lines.number, err);
}

// Indented lines have ended with no count. They are other text only if nothing shows them to be
// frames.
static bool abandon_frames(struct stacks *stacks, struct pfz_text_input *in, struct pfz_error *err)
{
	if (stacks->frames.len && (stacks->from_bcc || stacks->has_address || stacks->rate))
		return pfz_text_refuse(in, stacks->first_line, err);
	pfz_text_skip_lines(in, stacks->first_line, stacks->frames.len);
	clear_entry(stacks);
	return true;
}

static bool read_other_line(struct stacks *stacks, struct pfz_text_input *in, struct pfz_error *err)
{
	struct span name;
	uint64_t pid;
	if (read_message(stacks, in->line))
		return true;
	if (stacks->frames.len && span_starts(in->line, "]"))
		return pfz_text_refuse(in, stacks->first_line, err);
	bool in_stack = stacks->task.pid != PFZ_NONE || (stacks->frames.len && !stacks->maps.len &&
							 (stacks->from_bcc || stacks->rate));
	if (in_stack || ends_in_value(in->line) || is_task(in->line, &name, &pid) ||
	    pfz_frame_text_parse(in->line).has_address)
		return pfz_text_refuse(in, in->lines.number, err);
	return abandon_frames(stacks, in, err) && pfz_text_skip(in);
}

static bool read_line(struct pfz_text_input *in, void *state, struct pfz_error *err)
{
	struct stacks *stacks = state;
	struct span keys = in->line, name;
	if (take_map(&keys, &name))
		return (stacks->map != PFZ_NONE || abandon_frames(stacks, in, err)) &&
		       open_entry(stacks, name, err) && read_keys(stacks, in, keys, err);
	if (stacks->map != PFZ_NONE)
		return read_entry_line(stacks, in, err);
	if (!in->line.len)
		return stacks->task.pid != PFZ_NONE || abandon_frames(stacks, in, err);
	if (is_waker(in->line))
		return pfz_refuse_wakers(err);
	if (is_memleak(in->line)) {
		pfz_error_set(
			err, PFZ_UNSUPPORTED,
			"the reports of memleak are not read, because they list only the largest stacks");
		return pfz_hint(err, "take a heap profile with jemalloc or tcmalloc instead");
	}
	return is_blank(in->line.at[0]) ? read_bcc(stacks, in, err)
					: read_other_line(stacks, in, err);
}

bool pfz_bpftrace_read(struct pfz_source *source, const struct pfz_read_options *options,
		       struct pfz_profile *into, struct pfz_error *err)
{
	AUTO(stacks_fini)
	struct stacks stacks = { .profile = into, .options = options, .tasks.profile = into };
	clear_entry(&stacks);
	if (!pfz_text_read(source, options, into, "a stack of bpftrace or bcc", read_line, &stacks,
			   err))
		return false;
	if (stacks.map != PFZ_NONE || stacks.task.pid != PFZ_NONE ||
	    (stacks.frames.len && (stacks.from_bcc || stacks.has_address))) {
		pfz_damaged(err, "the text ends inside a stack");
		return pfz_within(err, "byte %" PRIu64, source->offset);
	}
	for (uint32_t i = 0; i < stacks.maps.len; i++) {
		clear_entry(&stacks);
		stacks.map = i;
		if (stacks.maps.at[i].has_stacks)
			count_entry(&stacks, stacks.maps.at[i].unstacked);
	}
	pfz_tasks_flush(&stacks.tasks);
	return pfz_vet_modules(into, err);
}
