// Stacks and counts as bpftrace prints a map, and as bcc's profile, offcputime and stackcount do.
//
// Both list frames from the leaf outwards, one on each indented line. bpftrace puts them between
// "@NAME[" and "]: COUNT", among whatever other keys the script chose, which never leave. bcc
// follows them with "- COMM (PID)" and a count.
#include <ctype.h>
#include <inttypes.h>

#include "import/formats.h"
#include "import/imported.h"
#include "import/tasks.h"
#include "import/text.h"
#include "import/vetting.h"
#include "profile/module.h"

#define NS_PER_US 1000
#define MIN_ADDRESS_DIGITS 4

struct map {
	uint64_t unstacked; // the sum of its entries that have no frames
	bool has_stacks;
};

struct stacks {
	struct pfz_profile *profile;
	struct pfz_tasks tasks;
	struct pfz_intern map_names;
	VEC(struct map) maps;
	uint32_t map; // whose entry is open, or PFZ_NONE
	bool is_off_cpu, from_bcc;
	uint64_t rate;

	// Of the current entry:
	VEC(uint32_t) frames;
	size_t start,
		kernel; // of the current stack among the frames; how many lead as the kernel's
	uint64_t first_line;
	struct pfz_task task;
	uint32_t first_pid;
};

static void stacks_fini(struct stacks *stacks)
{
	pfz_tasks_fini(&stacks->tasks);
	pfz_intern_fini(&stacks->map_names);
	free(stacks->maps.at);
	free(stacks->frames.at);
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
	return take_map(&line, &name) && (!line.len || span_ends(line, ","));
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

static bool is_bcc(struct span line)
{
	struct span name;
	uint64_t pid;
	return (span_starts(span_trim(line), "-     ") && is_task(line, &name, &pid)) ||
	       (span_starts(line, "Tracing ") && span_find(line, " functions for \""));
}

bool pfz_bpftrace_sniff(struct cursor head)
{
	return pfz_text_census(head, opens_stack).passed || pfz_text_census(head, is_bcc).passed;
}

static bool enters_kernel(const char *name)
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
		if (pfz_starts_with(name, starts[i]))
			return true;
	return false;
}

// The text does not say which frames are the kernel's. They are those up to an entry point, or
// all before bcc's "--". They go before any user frames, whatever the order of the keys.
static bool end_stack(struct stacks *stacks, bool is_kernel, struct pfz_error *err)
{
	struct pfz_profile *profile = stacks->profile;
	uint32_t *frames = stacks->frames.at;
	size_t end = stacks->frames.len;
	while (!is_kernel && end > stacks->start &&
	       !enters_kernel(pfz_frame_name(profile, frames[end - 1])))
		end--;
	size_t count = end - stacks->start, users = stacks->start - stacks->kernel;
	AUTO_FREE uint32_t *kernel = pfz_array(count, sizeof(*kernel));
	if (!kernel)
		return pfz_fail_nomem(err);
	for (size_t i = 0; i < count; i++) {
		uint32_t frame = frames[stacks->start + i];
		bool named = profile->frames.at[frame].origin > PFZ_ORIGIN_UNNAMED;
		kernel[i] = pfz_import_frame(
			profile, span_of(named ? pfz_frame_name(profile, frame) : PFZ_MARK_KERNEL),
			pfz_profile_module_at(profile, PFZ_MARK_KERNEL, NULL, 0), 0);
	}
	if (count) {
		frames += stacks->kernel;
		memmove(frames + count, frames, users * sizeof(*frames));
		memcpy(frames, kernel, count * sizeof(*frames));
	}
	stacks->kernel += count;
	stacks->start = stacks->frames.len;
	return true;
}

// "NAME+OFFSET", perhaps after an address and before "(MODULE)". bpftrace never leaves out the
// offset, so other text between its brackets is a later line of some key.
static uint32_t frame_of(const struct stacks *stacks, struct span text)
{
	struct pfz_profile *profile = stacks->profile;
	struct span rest = text, address = span_take_word(&rest), name, offset, file = span_of("");
	if (rest.len && address.len >= MIN_ADDRESS_DIGITS && span_all(address, is_hex) &&
	    (stacks->map != PFZ_NONE || pfz_is_address(address)))
		text = rest;
	rest = text;
	if (span_drop_group(&rest, &file) && (span_starts(file, "/") || span_starts(file, "[")))
		text = span_trim(rest);
	else
		file = span_of("");
	if (span_starts(text, "b'") && span_drop(&text, "'")) // as Python prints bytes
		text = span_after(text, PFZ_MIN(text.len, 2));
	if (span_split_last(text, "+", &name, &offset) && span_all(offset, is_digit))
		text = name;
	else if (span_starts(text, "[Missed "))
		text = span_of("");
	else if (stacks->map != PFZ_NONE && !pfz_is_address(text) &&
		 pfz_without_offset(text).len == text.len)
		return PFZ_NONE;
	return pfz_import_frame(profile, text, pfz_unvetted_module(profile, file, 0), 0);
}

static bool add_frame(struct stacks *stacks, struct pfz_text_input *in, struct pfz_error *err)
{
	uint32_t frame = frame_of(stacks, span_trim(in->line));
	if (frame == PFZ_NONE)
		return pfz_text_skip(in);
	if (stacks->frames.len == PFZ_MAX_DEPTH)
		return pfz_fail(err, PFZ_LIMIT, "a stack is past the limit of %u frames",
				PFZ_MAX_DEPTH);
	stacks->first_line = stacks->frames.len ? stacks->first_line : in->lines.number;
	return VEC_PUSH(&stacks->frames, frame) || pfz_fail_nomem(err);
}

static void clear_entry(struct stacks *stacks)
{
	stacks->frames.len = stacks->start = stacks->kernel = 0;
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

static bool count_entry(struct stacks *stacks, uint64_t count, struct pfz_error *err)
{
	if (!end_stack(stacks, false, err))
		return false;
	struct pfz_stack stack = { .event = event_of(stacks),
				   .samples = stacks->is_off_cpu ? 1 : count };
	stack.thread = pfz_tasks_add(&stacks->tasks, stacks->task);
	stack.node = pfz_import_chain(stacks->profile, stacks->frames.at, stacks->frames.len);
	if (__builtin_mul_overflow(count, NS_PER_US, &stack.weight))
		stack.weight = UINT64_MAX;
	pfz_tasks_count(&stacks->tasks, stack);
	clear_entry(stacks);
	return true;
}

// A key that is short enough may be a program's name or a pid, so the stacks of different keys may
// be those of different programs. A name says more than a number, and so takes its place.
static void note_keys(struct stacks *stacks, struct span keys)
{
	for (bool more = true; more;) {
		struct span key = keys,
			    known = span_of(pfz_text(stacks->profile, stacks->task.name));
		more = span_split(keys, ",", &key, &keys);
		key = span_trim(key);
		if (key.len && key.len <= PFZ_MAX_THREAD_NAME &&
		    (!known.len || (span_all(known, is_digit) && !span_all(key, is_digit))))
			stacks->task.name = pfz_profile_bytes(stacks->profile, key.at, key.len);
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
	if (!closes)
		return end_stack(stacks, false, err);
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
	return count_entry(stacks, count, err);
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
	return (stacks->map != PFZ_NONE &&
		(stacks->map < stacks->maps.len || VEC_PUSH(&stacks->maps, (struct map){ 0 }))) ||
	       pfz_fail_nomem(err);
}

// What the tools print before their stacks.
static bool read_banner(struct stacks *stacks, struct span line)
{
	span_take(&line, "^C");
	stacks->is_off_cpu |= span_starts(line, "Tracing off-CPU time (us)");
	if (span_take(&line, "Sampling at "))
		return span_decimal(span_take_word(&line), &stacks->rate);
	return !line.len || span_starts(line, "Attach") || span_starts(line, "Tracing ") ||
	       span_starts(line, "Detaching") || span_starts(line, "@");
}

static bool read_bcc(struct stacks *stacks, struct pfz_text_input *in, struct pfz_error *err)
{
	struct span line = span_trim(in->line), name;
	bool has_task = stacks->task.pid != PFZ_NONE;
	uint64_t number;
	if (span_starts(line, "waker:"))
		return pfz_fail(err, PFZ_UNSUPPORTED, "stacks with their wakers are not read");
	if ((has_task || stacks->frames.len) && span_decimal(line, &number) && !stacks->maps.len) {
		in->started = stacks->from_bcc = true;
		return count_entry(stacks, number, err);
	}
	if (has_task)
		return pfz_damaged(err, "the stack above has no count");
	if (span_is(line, "--"))
		return end_stack(stacks, true, err);
	if (!is_task(line, &name, &number) || number >= PFZ_NONE)
		return add_frame(stacks, in, err);
	name = span_trim(name);
	stacks->task.name = pfz_profile_bytes(stacks->profile, name.at, name.len);
	stacks->task.pid = (uint32_t)number;
	stacks->first_pid = in->started ? stacks->first_pid : stacks->task.pid;
	stacks->tasks.system_wide |= stacks->task.pid != stacks->first_pid;
	return true;
}

static bool ends_in_value(struct span line)
{
	return span_all(span_drop_word(&line), is_digit) && span_ends(line, "]:");
}

static bool read_line(struct pfz_text_input *in, void *state, struct pfz_error *err)
{
	struct stacks *stacks = state;
	struct span keys = in->line, name;
	bool indented = keys.len && is_blank(keys.at[0]);
	span_take(&keys, "^C");
	if (take_map(&keys, &name))
		return open_entry(stacks, name, err) && read_keys(stacks, in, keys, err);
	if (stacks->map != PFZ_NONE)
		return indented && !ends_in_value(keys)
			       ? add_frame(stacks, in, err)
			       : !in->line.len || read_keys(stacks, in, in->line, err);
	if (indented)
		return read_bcc(stacks, in, err);
	if (!in->line.len && stacks->task.pid != PFZ_NONE)
		return true;
	pfz_text_skip_lines(in, stacks->first_line, stacks->frames.len);
	clear_entry(stacks);
	return read_banner(stacks, in->line) || pfz_text_skip(in);
}

bool pfz_bpftrace_read(struct pfz_source *source, const struct pfz_read_options *options,
		       struct pfz_profile *into, struct pfz_error *err)
{
	AUTO(stacks_fini) struct stacks stacks = { .profile = into, .tasks.profile = into };
	clear_entry(&stacks);
	if (!pfz_text_read(source, options, into, "a stack of bpftrace or bcc", read_line, &stacks,
			   err))
		return false;
	if (stacks.map != PFZ_NONE || stacks.task.pid != PFZ_NONE ||
	    (stacks.from_bcc && stacks.frames.len)) {
		pfz_damaged(err, "the text ends inside a stack");
		return pfz_within(err, "byte %" PRIu64, source->offset);
	}
	for (uint32_t i = 0; i < stacks.maps.len; i++) {
		clear_entry(&stacks);
		stacks.map = i;
		if (stacks.maps.at[i].has_stacks &&
		    !count_entry(&stacks, stacks.maps.at[i].unstacked, err))
			return false;
	}
	pfz_tasks_flush(&stacks.tasks, source->name);
	return pfz_vet_modules(into, err);
}
