#include "import/folded/folded.h"

#include <inttypes.h>
#include <math.h>

#include "import/formats.h"
#include "import/frame_text.h"
#include "import/imported.h"
#include "import/stack_text.h"
#include "import/tasks.h"
#include "import/text.h"

// Fractional counts are scaled up until rounding them costs a typical stack only a few per cent.
#define MIN_MEAN_COUNT 10
#define MAX_SCALE 1000000000U
#define LONG_LINE 4096
#define MAX_NAME_FRAMES 8 // that the semicolons in a thread's name may have made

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
	const struct pfz_read_options *options;
	VEC(struct tally) tallies;
	struct pfz_map tally_ids;
	uint64_t rows, rows_with_two_counts;
	struct pfz_command_lines commands;

	// Sorted neighbours share most of their frames, which are then not looked up again.
	struct pfz_buf last_stack; // without its processes and thread
	VEC(struct step) last_steps;
	uint32_t last_root; // the node above those frames

	struct pfz_intern thread_names; // that some stack has shown to be a thread's
};

static void folded_fini(struct folded *folded)
{
	free(folded->tallies.at);
	free(folded->last_steps.at);
	pfz_buf_fini(&folded->commands.stack);
	pfz_map_fini(&folded->tally_ids);
	pfz_buf_fini(&folded->last_stack);
	pfz_intern_fini(&folded->thread_names);
}

static bool drop_count(struct span *line, struct count *count)
{
	struct span word = span_drop_word(line), before, after;
	double real;
	*count = (struct count){ 0 };
	if (span_decimal(word, &count->whole))
		return true;
	// Nobody can tell whether 1,234 is a little over one or over a thousand.
	if ((span_split(word, ",", &before, &after) && after.len == 3) || !span_real(word, &real))
		return false;
	count->whole = real < 0x1p63 ? (uint64_t)real : UINT64_MAX;
	count->fraction = real - floor(real);
	return true;
}

// In Ruby, a name may start as a comment does: "#<Class:Cart>".
static bool is_comment(struct span line)
{
	return pfz_text_is_comment(line) && !span_starts(line, "#<");
}

static bool is_stack(struct span line)
{
	struct count count;
	bool cut_short = line.len > LONG_LINE && span_find(line, ";");
	bool indented = span_starts(line, " ");
	return !is_comment(line) &&
	       ((drop_count(&line, &count) && (line.len || indented)) || cut_short);
}

static bool is_deep_stack(struct span line)
{
	return is_stack(line) && span_find(line, ";");
}

static bool has_frames(struct span line)
{
	return is_stack(line) && !span_all(span_trim(line), is_digit);
}

bool pfz_folded_sniff(struct cursor head)
{
	struct pfz_census stacks = pfz_text_census(head, is_stack);
	size_t others = stacks.failed - pfz_text_census(head, is_comment).passed;
	if (!pfz_text_census(head, has_frames).passed)
		return false;
	if (!others)
		return true;
	if (pfz_text_census(head, pfz_has_command_line).passed)
		return true;
	// Any prose has some lines that end in a number.
	size_t deep = pfz_text_census(head, is_deep_stack).passed;
	return deep ? others <= 3 * deep + 3 : others <= 3 && stacks.passed > 2 * others;
}

static uint32_t frame_of(const struct folded *folded, struct span text)
{
	struct pfz_frame_text frame = pfz_frame_text_parse(text);
	uint32_t module = !frame.module.len || frame.may_be_data
				  ? PFZ_NO_MODULE
				  : pfz_import_module(folded->profile, frame.module, 0);
	return pfz_frame_text_import(folded->profile, &frame, module, folded->options);
}

static uint32_t add_label(struct pfz_profile *profile, uint32_t node, const char *label)
{
	return pfz_profile_node(profile, node,
				pfz_import_frame(profile, span_of(label), PFZ_NO_MODULE, 0));
}

static uint32_t thread_named(struct pfz_profile *profile, struct span name)
{
	return pfz_profile_thread(
		profile,
		(struct pfz_thread){ .name = pfz_profile_bytes(profile, name.at, name.len) });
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

// Adds the frames of `stack` below the node `root`.
static uint32_t read_frames(struct folded *folded, uint32_t root, struct span stack)
{
	struct span rest = stack;
	uint32_t depth = root == folded->last_root ? take_shared_frames(folded, &rest) : 0;
	uint32_t node = depth ? folded->last_steps.at[depth - 1].node : root;
	folded->last_steps.len = depth;
	for (bool more = true; more;) {
		struct span text;
		more = pfz_stack_take_frame(&rest, &text);
		text = span_trim(text);
		if (text.len && !span_is(text, "-")) // bcc writes that before the kernel's frames
			node = pfz_profile_node(folded->profile, node, frame_of(folded, text));
		VEC_PUSH(&folded->last_steps, (struct step){ node, stack.len - rest.len });
	}
	folded->last_root = root;
	pfz_buf_cut(&folded->last_stack, 0);
	pfz_buf_add(&folded->last_stack, stack.at, stack.len);
	return node == PFZ_ROOT ? pfz_import_chain(folded->profile, NULL, 0) : node;
}

static void add_stack(struct folded *folded, struct span stack, struct count count)
{
	struct pfz_profile *profile = folded->profile;
	struct pfz_folded_root root = pfz_folded_take_root(&stack);
	struct tally tally = { thread_named(profile, root.thread), PFZ_ROOT, count };
	for (unsigned i = 0; i < root.processes; i++)
		tally.node = add_label(profile, tally.node, PFZ_LABEL_PROCESS);
	if (root.has_thread)
		tally.node = add_label(profile, tally.node, PFZ_LABEL_THREAD);
	if (root.thread.len)
		pfz_intern_add(&folded->thread_names, root.thread.at, root.thread.len);
	tally.node = read_frames(folded, tally.node, stack);
	uint64_t key = pfz_pair(tally.thread, tally.node);
	uint32_t id = pfz_map_get(&folded->tally_ids, key);
	if (id == PFZ_NONE) {
		pfz_map_put(&folded->tally_ids, key, (uint32_t)folded->tallies.len);
		VEC_PUSH(&folded->tallies, tally);
		return;
	}
	struct count *sum = &folded->tallies.at[id].count;
	sum->whole = pfz_add_saturating(sum->whole, count.whole);
	sum->fraction += count.fraction;
}

static bool is_count_byte(char c)
{
	return is_digit(c) || c == '-' || c == ',' || c == '.' || c == '\'';
}

static bool is_tool_message(struct span line)
{
	return (span_starts(line, "py-spy> ") || span_starts(line, "WARNING: ") ||
		span_starts(line, "WARN: ")) &&
	       !span_find(line, ";");
}

static bool read_uncounted(struct pfz_text_input *in, struct span line, struct pfz_error *err)
{
	struct span before = line, word = span_drop_word(&before);
	bool has_number = span_all(word, is_count_byte) && is_digit(span_end(word)[-1]);
	// Prose has a blank after each semicolon.
	const char *separator = span_find(line, ";");
	bool has_frames = separator && !span_starts(span_between(separator, span_end(line)), "; ");
	if (has_number && (separator || (before.len && !span_find(before, " ") && in->started)))
		return pfz_damaged(err, "a count must be a plain number, such as 1234 or 12.5");
	return has_frames ? pfz_text_refuse(in, in->lines.number, err) : pfz_text_skip(in);
}

static bool read_line(struct pfz_text_input *in, void *state, struct pfz_error *err)
{
	struct folded *folded = state;
	struct span line = span_trim(in->line), stack = line;
	struct count count, other;
	bool counted = drop_count(&stack, &count);
	if (!pfz_command_lines_remove(&folded->commands, &line, counted, err))
		return false;
	if (!line.len || is_tool_message(line))
		return true;
	if (is_comment(line))
		return !counted || (span_starts(line, "# ") && !span_find(line, ";")) ||
		       pfz_text_skip(in);
	stack = line;
	if (!drop_count(&stack, &count))
		return read_uncounted(in, line, err);
	// An empty stack has a blank before its count. Without one, the line above was wrapped.
	// A title such as "Profile of process 1234" ends in a number too.
	if ((!stack.len && !is_blank(in->line.at[0])) || pfz_text_is_prose(stack))
		return pfz_text_refuse(in, in->lines.number, err);
	if (span_find(stack, ";--;"))
		return pfz_refuse_wakers(err);
	in->started = true;
	folded->rows += stack.len > 0;
	line = stack;
	folded->rows_with_two_counts += drop_count(&line, &other) && line.len;
	if (count.whole > PFZ_MAX_TOTAL)
		return pfz_fail(err, PFZ_LIMIT, "the count is past the limit of %" PRIu64,
				PFZ_MAX_TOTAL);
	add_stack(folded, stack, count);
	return true;
}

// Whether the text's writer starts every stack with a thread: some stacks were shown to start with
// one, and none starts with the function in which a thread begins.
static bool all_roots_are_threads(const struct folded *folded)
{
	const struct pfz_profile *profile = folded->profile;
	for (size_t i = 1; i < profile->tree.nodes.len; i++) {
		const struct pfz_node *node = &profile->tree.nodes.at[i];
		if (node->depth == 1 && pfz_folded_is_outermost(pfz_frame_name(profile, node->key)))
			return false;
	}
	return folded->thread_names.items.len > 0;
}

static bool may_be_thread(const struct pfz_profile *profile, uint32_t frame)
{
	const struct pfz_frame *root = &profile->frames.at[frame];
	const char *name = pfz_text(profile, root->name);
	return root->origin == PFZ_ORIGIN_IMPORTED && root->module == PFZ_NO_MODULE &&
	       strcmp(name, PFZ_LABEL_THREAD) != 0 && strcmp(name, PFZ_LABEL_PROCESS) != 0 &&
	       strcmp(name, PFZ_PROGRAM_UNKNOWN) != 0 &&
	       pfz_classify(span_of(name)) != PFZ_NAME_SCRIPT;
}

static bool is_c_library(struct span module)
{
	return span_starts(module, "libc.so") || span_starts(module, "libc-2.") ||
	       span_starts(module, "libpthread") || span_starts(module, "ld-musl-");
}

// Finds the threads whose entry points have no names. A function enters the C library through an
// exported name, so a root that leads through its unnamed code to other code is a thread. So is one
// of the kernel's own threads, and each of several roots that lead straight to main.
static void find_more_threads(struct folded *folded, uint32_t *path)
{
	const struct pfz_profile *profile = folded->profile;
	struct span above_main = span_of("");
	for (size_t i = 0; i < folded->tallies.len; i++) {
		uint32_t depth = pfz_trie_path(&profile->tree, folded->tallies.at[i].node, path);
		struct span root = span_of(pfz_frame_name(profile, path[0]));
		if (depth < 2 || !may_be_thread(profile, path[0]) ||
		    pfz_folded_is_outermost(root.at))
			continue;
		uint32_t named = 1;
		while (named < depth &&
		       profile->frames.at[path[named]].origin <= PFZ_ORIGIN_UNNAMED)
			named++;
		bool is_thread = pfz_is_kernel_thread(root);
		if (named < depth && root.len <= PFZ_MAX_THREAD_NAME) {
			struct span callee = span_of(pfz_frame_name(profile, path[named]));
			uint32_t module = pfz_frame_module(profile, path[1])->name;
			is_thread |= named > 1 &&
				     is_c_library(span_of(pfz_text(profile, module))) &&
				     profile->frames.at[path[named]].module == PFZ_NO_MODULE &&
				     !pfz_enters_kernel(callee);
			if (span_is(callee, "main") && !above_main.len)
				above_main = root;
			if (span_is(callee, "main") && !span_equal(root, above_main)) {
				pfz_intern_add(&folded->thread_names, above_main.at,
					       above_main.len);
				is_thread = true;
			}
		}
		if (is_thread)
			pfz_intern_add(&folded->thread_names, root.at, root.len);
	}
}

// How many frames at the start of `path` spell the name of a thread that is known. Sets `name`.
static uint32_t known_thread(const struct folded *folded, const uint32_t *path, uint32_t depth,
			     struct pfz_buf *name)
{
	uint32_t found = 0;
	size_t len = 0;
	pfz_buf_cut(name, 0);
	for (uint32_t i = 0; i < PFZ_MIN(depth, MAX_NAME_FRAMES); i++) {
		pfz_buf_puts(name, i ? ";" : "");
		pfz_buf_puts(name, pfz_frame_name(folded->profile, path[i]));
		if (pfz_intern_find(&folded->thread_names, name->data, name->len) != PFZ_NONE) {
			found = i + 1;
			len = name->len;
		}
	}
	pfz_buf_cut(name, found ? len : strlen(pfz_frame_name(folded->profile, path[0])));
	return found;
}

// A stack that was cut short lacks the entry point which would show its root to be a thread. So
// what the other stacks have shown is applied to it, once all of them are read.
static void settle_threads(struct folded *folded)
{
	struct pfz_profile *profile = folded->profile;
	AUTO_FREE uint32_t *path = pfz_array(PFZ_MAX_DEPTH, sizeof(*path));
	AUTO_BUF struct pfz_buf name = { 0 };
	if (profile->fault.code == PFZ_OK)
		find_more_threads(folded, path);
	bool all = all_roots_are_threads(folded);
	for (size_t i = 0; i < folded->tallies.len && profile->fault.code == PFZ_OK; i++) {
		struct tally *tally = &folded->tallies.at[i];
		uint32_t depth = pfz_trie_path(&profile->tree, tally->node, path);
		if (!may_be_thread(profile, path[0]))
			continue;
		uint32_t first = known_thread(folded, path, depth, &name);
		// A root that is no identifier stays a frame, and the policy treats it as a thread.
		if (first || all || pfz_names_thread(pfz_buf_text(&name)))
			tally->thread = thread_named(profile, span_of_buf(&name));
		if (!first && !all)
			continue;
		tally->node = add_label(profile, PFZ_ROOT, PFZ_LABEL_THREAD);
		for (uint32_t at = PFZ_MAX(first, 1); at < depth; at++)
			tally->node = pfz_profile_node(profile, tally->node, path[at]);
	}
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
	AUTO(pfz_tasks_fini) struct pfz_tasks tasks = { .profile = profile, .is_folded = true };
	struct pfz_stack stack = { .event = pfz_import_plain_event(profile) };
	for (size_t i = 0; i < folded->tallies.len; i++) {
		const struct tally *tally = &folded->tallies.at[i];
		uint64_t part = (uint64_t)round(tally->count.fraction * (double)scale);
		stack.samples = pfz_add_saturating(tally->count.whole * scale, part);
		stack.samples += !stack.samples && tally->count.fraction > 0;
		stack.thread = pfz_tasks_add(
			&tasks, (struct pfz_task){ .name = profile->threads.at[tally->thread].name,
						   .pid = PFZ_NONE });
		stack.node = tally->node;
		pfz_tasks_count(&tasks, stack);
	}
	pfz_tasks_flush(&tasks);
	profile->about.figures[PFZ_FIGURE_GUESSED_COUNTS] += scale > 1;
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
	AUTO(folded_fini) struct folded folded = { .profile = into, .options = options };
	if (!pfz_text_read(source, options, into, "a folded stack", read_line, &folded, err))
		return false;
	if (folded.commands.open)
		return pfz_damaged(err, "the text ends inside a quoted command line");
	if (folded.rows && folded.rows_with_two_counts == folded.rows) {
		pfz_error_set(err, PFZ_UNSUPPORTED,
			      "every line has two counts, so this is a diff of two profiles");
		return pfz_hint(err, "bundle each of the two, and compare them with pfopen --diff");
	}
	settle_threads(&folded);
	count_stacks(&folded, source->name);
	return true;
}
