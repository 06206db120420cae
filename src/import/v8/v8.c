// The table of steps is all that is read. The members of an object come in any order, so a node or
// an event is gathered first, and judged when it closes.
#include "import/v8/v8.h"

#include <inttypes.h>
#include <math.h>

#include "import/formats.h"
#include "import/imported.h"

#define MAX_TEXT 2048 // a longer name or URL is source text, and is left out
#define MAX_SAMPLES (64U << 20)
#define MAX_THREADS 65536U
#define UNLISTED_IDS (1U << 31) // from here up, for the nodes of a nested tree that have none

enum role {
	FILE_OBJECT = PFZ_JSON_TOP + 1,
	PROFILE,
	NODES,
	NODE,
	CALL_FRAME,
	CHILDREN,
	SAMPLES,
	SAMPLE_OBJECT, // an allocation, or a sample that refers to the stack frames of a trace
	DELTAS,
	OUTER_DELTAS,
	POSITIONS,
	POSITION,
	LINES,
	STACK_FRAMES,
	STACK_FRAME,
	EVENTS,
	EVENT,
	ARGUMENTS,
	DATA,
	WIDE_ID,
	// Numbers
	NODE_ID,
	PARENT,
	CHILD,
	HITS,
	BYTES,
	LINE,
	COLUMN,
	SAMPLE,
	DELTA,
	OUTER_DELTA,
	TICK_LINE,
	TICKS,
	SAMPLE_LINE,
	TIME,
	WEIGHT,
	CALL_LINE,
	FIRST_LINE,
	FIRST_COLUMN,
	// Texts
	FUNCTION,
	URL,
	FRAME_ID,
	CALLER_ID,
	LEAF_ID,
	EVENT_NAME,
	EVENT_ID,
	PID,
	TID,
	THREAD_NAME,
	ROLES,
};

static const struct pfz_json_step steps[] = {
	{ PFZ_JSON_TOP, NULL, PFZ_JSON_OBJECT, FILE_OBJECT },
	{ PFZ_JSON_TOP, NULL, PFZ_JSON_ARRAY, EVENTS },
	{ FILE_OBJECT, "traceEvents", PFZ_JSON_ARRAY, EVENTS },
	{ FILE_OBJECT, "profile", PFZ_JSON_OBJECT, FILE_OBJECT }, // as the inspector answers
	{ FILE_OBJECT, "head", PFZ_JSON_OBJECT, NODE },
	{ FILE_OBJECT, "nodes", PFZ_JSON_ARRAY, NODES },
	{ FILE_OBJECT, "samples", PFZ_JSON_ARRAY, SAMPLES },
	{ FILE_OBJECT, "timeDeltas", PFZ_JSON_ARRAY, DELTAS },
	{ FILE_OBJECT, "stackFrames", PFZ_JSON_OBJECT, STACK_FRAMES },
	{ PROFILE, "nodes", PFZ_JSON_ARRAY, NODES },
	{ PROFILE, "samples", PFZ_JSON_ARRAY, SAMPLES },
	{ PROFILE, "timeDeltas", PFZ_JSON_ARRAY, DELTAS },
	{ NODES, NULL, PFZ_JSON_OBJECT, NODE },
	{ NODE, "id", PFZ_JSON_SCALAR, NODE_ID },
	{ NODE, "callFrame", PFZ_JSON_OBJECT, CALL_FRAME },
	{ NODE, "hitCount", PFZ_JSON_SCALAR, HITS },
	{ NODE, "children", PFZ_JSON_ARRAY, CHILDREN },
	{ NODE, "parent", PFZ_JSON_SCALAR, PARENT },
	{ NODE, "selfSize", PFZ_JSON_SCALAR, BYTES },
	{ NODE, "positionTicks", PFZ_JSON_ARRAY, POSITIONS },
	{ NODE, "functionName", PFZ_JSON_SCALAR, FUNCTION }, // old files have no call frames
	{ NODE, "url", PFZ_JSON_SCALAR, URL },
	{ NODE, "lineNumber", PFZ_JSON_SCALAR, LINE },
	{ CALL_FRAME, "functionName", PFZ_JSON_SCALAR, FUNCTION },
	{ CALL_FRAME, "url", PFZ_JSON_SCALAR, URL },
	{ CALL_FRAME, "lineNumber", PFZ_JSON_SCALAR, LINE },
	{ CALL_FRAME, "columnNumber", PFZ_JSON_SCALAR, COLUMN },
	{ CHILDREN, NULL, PFZ_JSON_SCALAR, CHILD },
	{ CHILDREN, NULL, PFZ_JSON_OBJECT, NODE },
	{ SAMPLES, NULL, PFZ_JSON_SCALAR, SAMPLE },
	{ SAMPLES, NULL, PFZ_JSON_OBJECT, SAMPLE_OBJECT },
	{ SAMPLE_OBJECT, "nodeId", PFZ_JSON_SCALAR, SAMPLE },
	{ SAMPLE_OBJECT, "sf", PFZ_JSON_SCALAR, LEAF_ID },
	{ SAMPLE_OBJECT, "ts", PFZ_JSON_SCALAR, TIME },
	{ SAMPLE_OBJECT, "pid", PFZ_JSON_SCALAR, PID },
	{ SAMPLE_OBJECT, "tid", PFZ_JSON_SCALAR, TID },
	{ SAMPLE_OBJECT, "weight", PFZ_JSON_SCALAR, WEIGHT },
	{ DELTAS, NULL, PFZ_JSON_SCALAR, DELTA },
	{ OUTER_DELTAS, NULL, PFZ_JSON_SCALAR, OUTER_DELTA },
	{ POSITIONS, NULL, PFZ_JSON_OBJECT, POSITION },
	{ POSITION, "line", PFZ_JSON_SCALAR, TICK_LINE },
	{ POSITION, "ticks", PFZ_JSON_SCALAR, TICKS },
	{ LINES, NULL, PFZ_JSON_SCALAR, SAMPLE_LINE },
	{ STACK_FRAMES, "*", PFZ_JSON_OBJECT, STACK_FRAME },
	{ STACK_FRAME, "name", PFZ_JSON_SCALAR, FUNCTION },
	{ STACK_FRAME, "parent", PFZ_JSON_SCALAR, CALLER_ID },
	{ STACK_FRAME, "line", PFZ_JSON_SCALAR, CALL_LINE },
	{ STACK_FRAME, "funcLine", PFZ_JSON_SCALAR, FIRST_LINE },
	{ STACK_FRAME, "funcColumn", PFZ_JSON_SCALAR, FIRST_COLUMN },
	{ STACK_FRAME, "funcVirtAddr", PFZ_JSON_SCALAR, FIRST_COLUMN }, // where there are no lines
	{ EVENTS, NULL, PFZ_JSON_OBJECT, EVENT },
	{ EVENT, "args", PFZ_JSON_OBJECT, ARGUMENTS },
	{ EVENT, "name", PFZ_JSON_SCALAR, EVENT_NAME },
	{ EVENT, "id", PFZ_JSON_SCALAR, EVENT_ID },
	{ EVENT, "id2", PFZ_JSON_OBJECT, WIDE_ID },
	{ EVENT, "pid", PFZ_JSON_SCALAR, PID },
	{ EVENT, "tid", PFZ_JSON_SCALAR, TID },
	{ EVENT, "ts", PFZ_JSON_SCALAR, TIME },
	{ WIDE_ID, "local", PFZ_JSON_SCALAR, EVENT_ID },
	{ ARGUMENTS, "data", PFZ_JSON_OBJECT, DATA },
	{ ARGUMENTS, "name", PFZ_JSON_SCALAR, THREAD_NAME },
	{ DATA, "cpuProfile", PFZ_JSON_OBJECT, PROFILE },
	{ DATA, "timeDeltas", PFZ_JSON_ARRAY, OUTER_DELTAS },
	{ DATA, "lines", PFZ_JSON_ARRAY, LINES },
	{ 0 },
};

struct open_node {
	struct pfz_v8_node node;
	size_t children; // where its own start among the waiting ones
	size_t ticks;	 // where its own start among those of the part
	uint32_t parent;
};

struct v8 {
	struct pfz_profile *profile;
	bool with_lines;
	struct pfz_v8_trees trees;
	struct pfz_v8_part part;
	struct pfz_v8_part stack_frames;
	VEC(struct open_node) nodes;
	VEC(uint32_t) children; // that wait for their parent's id
	uint32_t unlisted;
	uint64_t line, column, call_line, weight;
	struct pfz_v8_ticks ticks;
	struct pfz_buf texts[ROLES], key;
	bool has_function; // which no node has taken yet

	struct pfz_intern tree_ids, task_ids; // by pid and id; by pid and tid
	struct pfz_intern frame_ids;	      // of the stack frames, which may be any text
	struct pfz_map tasks, names;	      // of a tree; of a task
};

static void v8_fini(struct v8 *v8)
{
	pfz_v8_trees_fini(&v8->trees);
	pfz_v8_part_fini(&v8->part);
	pfz_v8_part_fini(&v8->stack_frames);
	pfz_intern_fini(&v8->frame_ids);
	free(v8->nodes.at);
	free(v8->children.at);
	for (size_t i = 0; i < ROLES; i++)
		pfz_buf_fini(&v8->texts[i]);
	pfz_buf_fini(&v8->key);
	pfz_intern_fini(&v8->tree_ids);
	pfz_intern_fini(&v8->task_ids);
	pfz_map_fini(&v8->tasks);
	pfz_map_fini(&v8->names);
}

bool pfz_chrome_trace_sniff(struct cursor head)
{
	AUTO_BUF struct pfz_buf start = { 0 };
	pfz_json_squeeze(head, &start);
	struct span text = span_of_buf(&start);
	if (span_starts(text, "[{\""))
		return span_find(text, "\"ph\":");
	return span_starts(text, "{\"metadata\":{") || span_starts(text, "{\"stackFrames\":{") ||
	       (span_starts(text, "{\"") && span_find(text, "\"traceEvents\":["));
}

bool pfz_cpuprofile_sniff(struct cursor head)
{
	AUTO_BUF struct pfz_buf start = { 0 };
	pfz_json_squeeze(head, &start);
	struct span text = span_of_buf(&start);
	return span_starts(text, "{\"") &&
	       (span_find(text, "\"functionName\":\"(root)\"") ||
		span_find(text, "\"callFrame\":{") || span_find(text, "\"timeDeltas\":[") ||
		span_starts(text, "{\"samples\":[") || span_starts(text, "{\"nodes\":[") ||
		span_starts(text, "{\"startTime\":"));
}

static bool within_limit(size_t count, struct pfz_error *err)
{
	return count < MAX_SAMPLES ||
	       pfz_fail(err, PFZ_LIMIT, "a list is past the limit of %u items", MAX_SAMPLES);
}

// An id may be a number in one member and a string in another, so both become text.
static void take_text(struct pfz_buf *kept, struct pfz_json_scalar value)
{
	pfz_buf_cut(kept, 0);
	if (value.is_number) {
		pfz_buf_puts(kept, value.number < 0 ? "-" : "");
		pfz_buf_number(kept, pfz_import_round(fabs(value.number)));
	} else if (value.text.len <= MAX_TEXT) {
		pfz_buf_add(kept, value.text.at, value.text.len);
	}
}

// Takes a number on which no total depends. False if `role` is that of no such number.
static bool take_position(struct v8 *v8, unsigned role, double number)
{
	uint64_t whole = pfz_import_round(number);
	uint32_t small = (uint32_t)PFZ_MIN(whole, UINT32_MAX);
	if (role == TIME)
		v8->part.time = whole;
	else if (role == LINE || role == COLUMN) // these two count from 0
		*(role == LINE ? &v8->line : &v8->column) = pfz_import_round(number + 1);
	else if (role == FIRST_LINE || role == FIRST_COLUMN)
		*(role == FIRST_LINE ? &v8->line : &v8->column) = whole;
	else if (role == CALL_LINE)
		v8->call_line = small;
	else if (role == TICK_LINE)
		v8->ticks.line = small;
	else if (role == TICKS)
		v8->ticks.count = small;
	else if (role != SAMPLE_LINE)
		return false;
	else if (v8->with_lines && v8->part.lines.len < MAX_SAMPLES)
		VEC_PUSH(&v8->part.lines, small);
	return true;
}

static bool take_number(struct v8 *v8, unsigned role, double number, struct pfz_error *err)
{
	uint64_t size = pfz_import_round(fabs(number));
	if (role == DELTA || role == OUTER_DELTA) {
		pfz_v8_deltas *deltas = role == DELTA ? &v8->part.deltas : &v8->part.outer_deltas;
		int32_t delta = (int32_t)PFZ_MIN(size, INT32_MAX);
		VEC_PUSH(deltas, number < 0 ? -delta : delta);
		return within_limit(deltas->len, err);
	}
	if (number < 0 || (size >= UNLISTED_IDS && role != BYTES))
		return pfz_damaged(err, "an id, a count or a time is no number in its range");
	if (role == SAMPLE) {
		VEC_PUSH(&v8->part.samples, (uint32_t)size);
		return within_limit(v8->part.samples.len, err);
	}
	if (role == CHILD) {
		VEC_PUSH(&v8->children, (uint32_t)size);
		return within_limit(v8->children.len + v8->part.links.len, err);
	}
	if (role == WEIGHT) {
		v8->weight = size;
		return true;
	}
	struct open_node *open = &v8->nodes.at[v8->nodes.len - 1];
	if (role == HITS || role == BYTES)
		*(role == HITS ? &open->node.hits : &open->node.bytes) = size;
	else
		*(role == PARENT ? &open->parent : &open->node.id) = (uint32_t)size;
	v8->part.is_heap |= role == BYTES;
	return true;
}

static bool on_scalar(void *state, unsigned role, struct pfz_json_scalar value,
		      struct pfz_error *err)
{
	struct v8 *v8 = state;
	v8->has_function |= role == FUNCTION;
	role = role == STACK_FRAMES ? FRAME_ID : role;
	if (role >= FUNCTION && role < ROLES) {
		take_text(&v8->texts[role], value);
		return true;
	}
	if (role == PARENT && !value.is_number && !value.text.len)
		return true;
	// Hermes writes most numbers as strings.
	if (!value.is_number) {
		bool negative = span_take(&value.text, "-");
		value.is_number = span_real(value.text, &value.number);
		value.number = !value.is_number ? -1 : negative ? -value.number : value.number;
	}
	if (take_position(v8, role, value.number))
		return true;
	return value.is_number
		       ? take_number(v8, role, value.number, err)
		       : pfz_damaged(err, "an id, a count or a time is no number in its range");
}

static void clear_texts(struct v8 *v8, enum role first, enum role last)
{
	for (size_t i = first; i <= last; i++)
		pfz_buf_cut(&v8->texts[i], 0);
}

// The frame of the function whose members have been read.
static uint32_t take_function(struct v8 *v8)
{
	uint32_t frame = pfz_v8_frame(v8->profile, span_of_buf(&v8->texts[FUNCTION]),
				      span_of_buf(&v8->texts[URL]), v8->line, v8->column);
	clear_texts(v8, FUNCTION, URL);
	v8->line = v8->column = 0;
	v8->has_function = false;
	return frame;
}

// Gives the innermost node the function that has been read, before its children bring theirs.
static void settle_function(struct v8 *v8)
{
	if (v8->has_function)
		v8->nodes.at[v8->nodes.len - 1].node.frame = take_function(v8);
}

static bool on_open(void *state, unsigned role, struct pfz_error *err)
{
	struct v8 *v8 = state;
	if (role == NODE) {
		VEC_PUSH(&v8->nodes,
			 (struct open_node){ { UNLISTED_IDS + v8->unlisted++, PFZ_NONE },
					     v8->children.len,
					     v8->part.ticks.len,
					     PFZ_NONE });
		return within_limit(v8->part.nodes.len + v8->part.ticks.len, err);
	}
	if (role == CHILDREN)
		settle_function(v8);
	if (role == EVENT)
		pfz_v8_part_clear(&v8->part);
	if (role == EVENT || role == SAMPLE_OBJECT) {
		clear_texts(v8, LEAF_ID, THREAD_NAME);
		v8->weight = 1;
	}
	v8->has_function |= role == CALL_FRAME;
	v8->trees.is_trace |= role == EVENTS || role == STACK_FRAMES;
	return true;
}

static bool close_node(struct v8 *v8, struct pfz_error *err)
{
	settle_function(v8);
	struct open_node open = v8->nodes.at[--v8->nodes.len];
	uint32_t id = open.node.id;
	if (open.node.frame == PFZ_NONE)
		return pfz_damaged(err, "a node has no call frame");
	VEC_PUSH(&v8->part.nodes, open.node);
	if (open.parent != PFZ_NONE)
		VEC_PUSH(&v8->part.links, (struct pfz_v8_link){ open.parent, id });
	for (size_t i = open.children; i < v8->children.len; i++)
		VEC_PUSH(&v8->part.links, (struct pfz_v8_link){ id, v8->children.at[i] });
	for (size_t i = open.ticks; i < v8->part.ticks.len; i++)
		if (v8->part.ticks.at[i].node == PFZ_NONE)
			v8->part.ticks.at[i].node = id;
	v8->children.len = open.children;
	if (v8->nodes.len)
		VEC_PUSH(&v8->children, id);
	return true;
}

// The node is filled in when it closes, because its id may come after its ticks.
static void close_position(struct v8 *v8)
{
	v8->ticks.node = PFZ_NONE;
	if (v8->with_lines)
		VEC_PUSH(&v8->part.ticks, v8->ticks);
	v8->ticks = (struct pfz_v8_ticks){ 0 };
}

// The number in `ids` of the event's pid together with the text of `role`.
static bool identify(struct v8 *v8, struct pfz_intern *ids, enum role role, uint32_t *id,
		     struct pfz_error *err)
{
	pfz_buf_cut(&v8->key, 0);
	pfz_buf_printf(&v8->key, "%d %.24s %.24s", role, pfz_buf_text(&v8->texts[PID]),
		       pfz_buf_text(&v8->texts[role]));
	*id = pfz_intern_add(ids, v8->key.data, v8->key.len);
	return *id < MAX_THREADS ||
	       pfz_fail(err, PFZ_LIMIT, "the trace is past the limit of %u threads", MAX_THREADS);
}

// Notes that the thread of the current event is the one that `tree` samples.
static bool set_thread(struct v8 *v8, uint32_t tree, struct pfz_error *err)
{
	uint32_t task;
	if (!identify(v8, &v8->task_ids, TID, &task, err))
		return false;
	pfz_map_put(&v8->tasks, tree, task);
	return true;
}

static uint32_t frame_id(struct v8 *v8, enum role role)
{
	return pfz_intern_add(&v8->frame_ids, pfz_buf_text(&v8->texts[role]), v8->texts[role].len);
}

static bool close_stack_frame(struct v8 *v8, struct pfz_error *err)
{
	struct pfz_v8_node node = { frame_id(v8, FRAME_ID), take_function(v8) };
	if (v8->with_lines)
		node.frame = pfz_v8_frame_at(v8->profile, node.frame, (uint32_t)v8->call_line);
	pfz_v8_part_clear(&v8->stack_frames);
	VEC_PUSH(&v8->stack_frames.nodes, node);
	if (v8->texts[CALLER_ID].len)
		VEC_PUSH(&v8->stack_frames.links,
			 (struct pfz_v8_link){ frame_id(v8, CALLER_ID), node.id });
	clear_texts(v8, CALLER_ID, CALLER_ID);
	v8->call_line = 0;
	return pfz_v8_add(&v8->trees, PFZ_V8_SHARED_TREE, &v8->stack_frames, err);
}

static bool close_sample(struct v8 *v8, struct pfz_error *err)
{
	uint32_t tree;
	if (!v8->texts[LEAF_ID].len) // an allocation
		return true;
	return identify(v8, &v8->tree_ids, TID, &tree, err) && set_thread(v8, tree, err) &&
	       pfz_v8_add_sample(&v8->trees, tree, frame_id(v8, LEAF_ID), v8->part.time, v8->weight,
				 err);
}

static bool close_event(struct v8 *v8, struct pfz_error *err)
{
	struct span name = span_of_buf(&v8->texts[EVENT_NAME]);
	uint32_t task, tree;
	if (span_is(name, "thread_name")) {
		const char *thread = pfz_buf_text(&v8->texts[THREAD_NAME]);
		if (!identify(v8, &v8->task_ids, TID, &task, err))
			return false;
		pfz_map_put(&v8->names, task, pfz_profile_string(v8->profile, thread));
		return true;
	}
	bool is_whole = span_is(name, "CpuProfile"), is_chunk = span_is(name, "ProfileChunk");
	if (!is_whole && !is_chunk && !span_is(name, "Profile"))
		return true;
	if (is_whole) { // each is a profile of its own, with no id
		pfz_buf_cut(&v8->texts[EVENT_ID], 0);
		pfz_buf_printf(&v8->texts[EVENT_ID], "#%zu", v8->tree_ids.items.len);
	}
	if (!identify(v8, &v8->tree_ids, EVENT_ID, &tree, err) ||
	    !pfz_v8_add(&v8->trees, tree, &v8->part, err))
		return false;
	// Chunks are sent by the profiler's own thread.
	return is_chunk || set_thread(v8, tree, err);
}

static bool on_close(void *state, unsigned role, struct pfz_error *err)
{
	struct v8 *v8 = state;
	if (role == POSITION)
		close_position(v8);
	return pfz_profile_check(v8->profile, err) && (role != NODE || close_node(v8, err)) &&
	       (role != EVENT || close_event(v8, err)) &&
	       (role != STACK_FRAME || close_stack_frame(v8, err)) &&
	       (role != SAMPLE_OBJECT || close_sample(v8, err));
}

static bool count(struct v8 *v8, struct pfz_error *err)
{
	if (!v8->trees.is_trace && !pfz_v8_add(&v8->trees, 0, &v8->part, err))
		return false;
	AUTO_FREE uint32_t *threads = pfz_array(v8->trees.trees.len, sizeof(*threads));
	struct pfz_thread thread = { pfz_profile_string(v8->profile, PFZ_PROGRAM_UNKNOWN) };
	for (uint32_t tree = 0; tree < v8->trees.trees.len; tree++) {
		uint32_t name = pfz_map_get(&v8->names, pfz_map_get(&v8->tasks, tree));
		thread.name = name == PFZ_NONE ? PFZ_NO_TEXT : name;
		threads[tree] = pfz_profile_thread(v8->profile, thread);
	}
	return pfz_v8_count(&v8->trees, threads, err);
}

bool pfz_v8_read(struct pfz_source *source, const struct pfz_read_options *options,
		 struct pfz_profile *into, struct pfz_error *err)
{
	AUTO(v8_fini)
	struct v8 v8 = { .profile = into, .with_lines = options->lines, .trees.profile = into };
	struct pfz_json_reader reader = { steps, &v8, on_open, on_close, on_scalar };
	if (!pfz_json_read(source, options, &reader, err))
		return false;
	if (v8.trees.is_trace && !v8.trees.trees.len) {
		pfz_error_set(err, PFZ_EMPTY, "the trace holds no CPU profile, so no samples");
		return pfz_hint(err, "record it in the Performance panel, or with the category "
				     "disabled-by-default-v8.cpu_profiler");
	}
	if (!count(&v8, err))
		return pfz_within(err, "byte %" PRIu64, source->offset);
	if (v8.trees.lacks_nodes)
		pfz_profile_warn(
			into,
			"%s: parts of a profile are missing from the trace, so some stacks are truncated",
			source->name);
	return true;
}
