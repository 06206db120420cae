// Folded stacks: "root;caller;leaf COUNT", as many profilers and scripts write them.
#include <inttypes.h>
#include <math.h>

#include "import/formats.h"
#include "import/imported.h"
#include "import/stack_text.h"
#include "import/text.h"
#include "profile/module.h"

// Fractional counts are scaled up until rounding them costs a typical stack only a few per cent.
#define MIN_MEAN_COUNT 10
#define MAX_SCALE 1000000000U
#define LONG_LINE 4096
#define MIN_PID_DIGITS 3

struct count {
	uint64_t whole;
	double fraction;
};

struct tally {
	uint32_t thread, node;
	struct count count;
};

// A frame of the last stack.
struct step {
	uint32_t node;
	size_t end; // past its separator
};

struct folded {
	struct pfz_profile *profile;
	VEC(struct tally) tallies;
	struct pfz_map tally_ids;
	uint64_t rows, rows_with_two_counts;
	struct pfz_command_lines commands;

	// Sorted neighbours share most of their frames, which are then not looked up again.
	struct pfz_buf last_stack;
	VEC(struct step) last_steps;
	uint32_t thread, thread_depth; // a frame at this depth of the last stack named the thread
	uint32_t no_thread;
};

static void folded_fini(struct folded *folded)
{
	free(folded->tallies.at);
	free(folded->last_steps.at);
	pfz_buf_fini(&folded->commands.stack);
	pfz_map_fini(&folded->tally_ids);
	pfz_buf_fini(&folded->last_stack);
}

static bool drop_count(struct span *line, struct count *count)
{
	struct span word = span_drop_word(line), before, after;
	double real;
	*count = (struct count){ 0 };
	if (!line->len)
		return false;
	if (span_decimal(word, &count->whole))
		return true;
	// Nobody can tell whether 1,234 is a little over one or over a thousand.
	if ((span_split(word, ",", &before, &after) && after.len == 3) || !span_real(word, &real))
		return false;
	count->whole = real < 0x1p63 ? (uint64_t)real : UINT64_MAX;
	count->fraction = real - floor(real);
	return true;
}

static bool is_stack(struct span line)
{
	struct count count;
	bool cut_short = line.len > LONG_LINE && span_find(line, ";");
	return !pfz_text_is_comment(line) && (drop_count(&line, &count) || cut_short);
}

static bool is_deep_stack(struct span line)
{
	return is_stack(line) && span_find(line, ";");
}

bool pfz_folded_sniff(struct cursor head)
{
	struct pfz_census stacks = pfz_text_census(head, is_stack);
	size_t others = stacks.failed - pfz_text_census(head, pfz_text_is_comment).passed;
	if (!stacks.passed || !others)
		return stacks.passed > 0;
	if (pfz_text_census(head, pfz_has_command_line).passed)
		return true;
	// Any prose has some lines that end in a number.
	size_t deep = pfz_text_census(head, is_deep_stack).passed;
	return deep ? others <= 3 * deep + 3 : others <= 3 && stacks.passed > 2 * others;
}

// What stands for a frame that holds a pid, a tid or a command line; or NULL. Austin writes "P12"
// and "T12", py-spy 'process 12:"command"' and "thread (12): name", async-profiler "[name tid=12]".
static const char *process_label(struct span text, struct span *thread)
{
	struct span rest = text, id, name;
	if ((span_take(&rest, "P") && rest.len > 2 && span_all(rest, is_digit)) ||
	    (span_take(&rest, "process ") && span_split(rest, ":", &id, &name) &&
	     span_all(id, is_digit)))
		return "[process]";
	rest = text;
	if (span_take(&rest, "T")) {
		if (span_split(rest, ":", &id, &name) && span_all(id, is_digit))
			rest = name;
		return rest.len > 2 && span_all(rest, is_hex) && is_digit(rest.at[0]) ? "[thread]"
										      : NULL;
	}
	if (span_take(&rest, "thread (") && span_leading(rest, is_digit)) {
		span_split(rest, "): ", &id, thread);
		return "[thread]";
	}
	if (span_take(&rest, "[") && span_drop(&rest, "]") &&
	    span_split_last(rest, "tid=", &name, &id) && span_all(id, is_digit)) {
		*thread = span_trim(name);
		return "[thread]";
	}
	return NULL;
}

// FlameGraph's scripts can put "-PID" or "-PID/TID" after the root frame.
static struct span without_ids(struct span root)
{
	struct span name, pid, tid;
	if (!span_split_last(root, "-", &name, &pid) || !name.len)
		return root;
	bool paired = span_split(pid, "/", &pid, &tid) && span_all(tid, is_digit);
	bool numbered = span_all(pid, is_digit) && (paired || pid.len >= MIN_PID_DIGITS);
	return numbered || span_is(pid, "?") ? name : root;
}

static bool is_binary_name(struct span name)
{
	return !span_find(name, " ") && !span_find(name, "`") &&
	       (pfz_is_library(name) || span_ends(name, ".exe"));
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

static uint32_t code_frame(struct pfz_profile *profile, struct span text)
{
	static const struct {
		const char *suffix, *module;
		uint32_t flags;
	} notes[] = {
		{ "_[k]", PFZ_MARK_KERNEL },	  { "_[j]", PFZ_MARK_JIT },
		{ "_[0]", PFZ_MARK_JIT },	  { "_[1]", PFZ_MARK_JIT },
		{ "_[i]", "", PFZ_FRAME_INLINE },
	};
	uint32_t module = PFZ_NO_MODULE, flags = 0;
	for (size_t i = 0; i < PFZ_COUNT(notes); i++) {
		if (span_drop(&text, notes[i].suffix)) {
			module = pfz_profile_module_at(profile, notes[i].module, NULL, 0);
			flags = notes[i].flags;
			break;
		}
	}
	struct span file, name;
	if (names_only_module(text, &file))
		name = span_of("");
	else if (pfz_is_address(text) || !span_split(text, "`", &file, &name) || !file.len ||
		 span_find(file, " ")) // DTrace writes module`function
		return pfz_import_frame(profile, text, module, flags);
	module = module == PFZ_NO_MODULE ? pfz_import_module(profile, file, 0) : module;
	return pfz_import_frame(profile, name, module, flags);
}

static uint32_t frame_at(struct folded *folded, struct span text, uint32_t depth)
{
	struct pfz_profile *profile = folded->profile;
	struct span name = span_of("");
	const char *label = process_label(text, &name);
	uint32_t frame = label ? pfz_import_frame(profile, span_of(label), PFZ_NO_MODULE, 0)
			       : code_frame(profile, depth ? text : without_ids(text));
	if (!depth && profile->frames.at[frame].origin == PFZ_ORIGIN_IMPORTED &&
	    pfz_names_thread(pfz_frame_name(profile, frame)))
		name = span_of(pfz_frame_name(profile, frame));
	if (name.len) {
		struct pfz_thread thread = { .name = pfz_profile_bytes(profile, name.at,
								       name.len) };
		folded->thread = pfz_profile_thread(profile, thread);
		folded->thread_depth = depth;
	}
	return frame;
}

// Passes the frames that `stack` shares with the last one, and returns how many there are.
static uint32_t take_shared_frames(const struct folded *folded, struct span *stack)
{
	const char *last = folded->last_stack.data;
	size_t limit = PFZ_MIN(stack->len, folded->last_stack.len), same = 0;
	while (same < limit && stack->at[same] == last[same])
		same++;
	const struct step *steps = folded->last_steps.at;
	uint32_t depth = 0;
	while (depth < folded->last_steps.len && steps[depth].end + PFZ_STACK_LOOKAHEAD <= same)
		depth++;
	*stack = span_after(*stack, depth ? steps[depth - 1].end : 0);
	return depth;
}

static uint32_t read_stack(struct folded *folded, struct span stack)
{
	struct pfz_profile *profile = folded->profile;
	struct span rest = stack;
	uint32_t depth = take_shared_frames(folded, &rest);
	uint32_t node = depth ? folded->last_steps.at[depth - 1].node : PFZ_ROOT;
	if (folded->thread_depth >= depth)
		folded->thread = folded->no_thread;
	folded->last_steps.len = depth;
	for (bool more = true; more; depth++) {
		struct span text;
		more = pfz_stack_take_frame(&rest, &text);
		text = span_trim(text);
		if (text.len)
			node = pfz_profile_node(profile, node, frame_at(folded, text, depth));
		if (!VEC_PUSH(&folded->last_steps, (struct step){ node, stack.len - rest.len }))
			pfz_profile_out_of_memory(profile);
	}
	pfz_buf_cut(&folded->last_stack, 0);
	pfz_buf_add(&folded->last_stack, stack.at, stack.len);
	return node;
}

static bool add_count(struct folded *folded, uint32_t node, struct count count)
{
	uint64_t key = pfz_pair(folded->thread, node);
	uint32_t id = pfz_map_get(&folded->tally_ids, key);
	if (id == PFZ_NONE)
		return pfz_map_put(&folded->tally_ids, key, (uint32_t)folded->tallies.len) &&
		       VEC_PUSH(&folded->tallies, (struct tally){ folded->thread, node, count });
	struct count *sum = &folded->tallies.at[id].count;
	sum->whole = pfz_add_saturating(sum->whole, count.whole);
	sum->fraction += count.fraction;
	return true;
}

static bool is_count_byte(char c)
{
	return is_digit(c) || c == '-' || c == ',' || c == '.' || c == '\'';
}

static bool read_line(struct pfz_text_input *in, void *state, struct pfz_error *err)
{
	struct folded *folded = state;
	struct span stack = span_trim(in->line);
	struct count count, other;
	bool counted = drop_count(&(struct span){ stack.at, stack.len }, &count);
	if (!pfz_command_lines_remove(&folded->commands, &stack, counted, err))
		return false;
	if (!stack.len)
		return true;
	// Some languages have names that start as a comment does.
	if (pfz_text_is_comment(stack))
		return !counted || (span_starts(stack, "# ") && !span_find(stack, ";")) ||
		       pfz_text_skip(in);
	if (!drop_count(&stack, &count)) {
		struct span word = span_drop_word(&(struct span){ in->line.at, in->line.len });
		if (span_find(stack, ";") && span_all(word, is_count_byte))
			return pfz_damaged(err,
					   "a count must be a plain number, such as 1234 or 12.5");
		return pfz_text_skip(in);
	}
	in->started = true;
	folded->rows++;
	folded->rows_with_two_counts += drop_count(&(struct span){ stack.at, stack.len }, &other);
	if (count.whole > PFZ_MAX_TOTAL)
		return pfz_fail(err, PFZ_LIMIT, "the count is past the limit of %" PRIu64,
				PFZ_MAX_TOTAL);
	return add_count(folded, read_stack(folded, stack), count) || pfz_fail_nomem(err);
}

// The power of ten by which to multiply the counts before they are rounded.
static uint64_t choose_scale(const struct folded *folded, bool *exact)
{
	for (uint64_t scale = 1;; scale *= 10) {
		double total = 0;
		*exact = true;
		for (size_t i = 0; i < folded->tallies.len; i++) {
			struct count count = folded->tallies.at[i].count;
			double part = count.fraction * (double)scale;
			*exact &= fabs(part - round(part)) <= part * 1e-9;
			total += (double)count.whole * (double)scale + part;
		}
		if (*exact || scale == MAX_SCALE ||
		    total >= MIN_MEAN_COUNT * (double)folded->tallies.len)
			return scale;
	}
}

static void count_stacks(const struct folded *folded, const char *name)
{
	struct pfz_profile *profile = folded->profile;
	bool exact;
	uint64_t scale = choose_scale(folded, &exact);
	struct pfz_stack stack = { .event = pfz_import_plain_event(profile) };
	for (size_t i = 0; i < folded->tallies.len; i++) {
		const struct tally *tally = &folded->tallies.at[i];
		uint64_t part = (uint64_t)round(tally->count.fraction * (double)scale);
		stack.samples = pfz_add_saturating(tally->count.whole * scale, part);
		stack.samples += !stack.samples && tally->count.fraction > 0;
		stack.thread = tally->thread;
		stack.node = tally->node;
		pfz_profile_count(profile, stack);
	}
	if (scale > 1)
		pfz_profile_warn(profile,
				 "%s: the counts are fractional, and were multiplied by %" PRIu64,
				 name, scale);
	else if (!exact)
		pfz_profile_warn(profile, "%s: the counts are fractional, and were rounded", name);
}

bool pfz_folded_read(struct pfz_source *source, const struct pfz_read_options *options,
		     struct pfz_profile *into, struct pfz_error *err)
{
	AUTO(folded_fini) struct folded folded = { .profile = into };
	folded.no_thread = pfz_profile_thread(into, (struct pfz_thread){ 0 });
	if (!pfz_text_read(source, options, into, "a folded stack", read_line, &folded, err))
		return false;
	if (folded.commands.open)
		return pfz_damaged(err, "the text ends inside a quoted command line");
	if (folded.rows && folded.rows_with_two_counts == folded.rows) {
		pfz_error_set(err, PFZ_UNSUPPORTED,
			      "every line has two counts, so this is a diff of two profiles");
		return pfz_hint(err, "bundle each of the two, and compare them with pfopen --diff");
	}
	count_stacks(&folded, source->name);
	return true;
}
