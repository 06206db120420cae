// V8's profiles as JSON: a .cpuprofile, a .heapprofile, or the CPU profiles in a Chrome trace.
//
// The table of steps is all that is read. The members of an object come in any order, so a node or
// an event is gathered first, and judged when it closes.
#include <inttypes.h>

#include "import/formats.h"
#include "import/imported.h"
#include "import/v8/v8.h"

#define MAX_TEXT 2048 // a longer name or URL is source text, and is left out
#define SMALL_DIGITS 9
#define MAX_SAMPLES (64U << 20)
#define UNLISTED_IDS (1U << 31) // from here up, for the nodes of a nested tree that have none

enum place {
	FILE_OBJECT = PFZ_JSON_TOP + 1,
	PROFILE,
	NODES,
	NODE,
	CALL_FRAME,
	CHILDREN,
	SAMPLES,
	ALLOCATION,
	DELTAS,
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
	TIME,
	// Texts
	FUNCTION,
	URL,
	EVENT_NAME,
	EVENT_ID,
	PID,
	TID,
	THREAD_NAME,
	PLACES,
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
	{ SAMPLES, NULL, PFZ_JSON_OBJECT, ALLOCATION },
	{ ALLOCATION, "nodeId", PFZ_JSON_SCALAR, SAMPLE },
	{ DELTAS, NULL, PFZ_JSON_SCALAR, DELTA },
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
	{ DATA, "timeDeltas", PFZ_JSON_ARRAY, DELTAS },
	{ 0 },
};

struct open_node {
	struct pfz_v8_node node;
	size_t children; // where its own start among the waiting ones
	uint32_t parent;
};

struct v8 {
	struct pfz_profile *profile;
	struct pfz_v8_trees trees;
	struct pfz_v8_part part;
	VEC(struct open_node) nodes;
	VEC(uint32_t) children; // that wait for their parent's id
	uint32_t unlisted;
	uint64_t line, column;
	struct pfz_buf texts[PLACES], key;
	bool has_function; // which no node has taken yet

	struct pfz_intern tree_ids, task_ids; // by pid and id; by pid and tid
	struct pfz_map tasks, names;	      // of a tree; of a task
};

static void v8_fini(struct v8 *v8)
{
	pfz_v8_trees_fini(&v8->trees);
	pfz_v8_part_fini(&v8->part);
	free(v8->nodes.at);
	free(v8->children.at);
	for (size_t i = 0; i < PLACES; i++)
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
	return span_starts(text, "{\"metadata\":{") ||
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

// The size of a number, rounded, whatever its sign.
static bool magnitude(struct span text, uint64_t *value)
{
	double real;
	span_take(&text, "-");
	if (span_decimal(text, value))
		return true;
	if (!span_real(text, &real))
		return false;
	*value = pfz_import_round(real);
	return true;
}

static bool within_limit(size_t count, struct pfz_error *err)
{
	return count < MAX_SAMPLES ||
	       pfz_fail(err, PFZ_LIMIT, "a list is past the limit of %u items", MAX_SAMPLES);
}

static bool take_id(struct v8 *v8, unsigned place, uint32_t id, struct pfz_error *err)
{
	if (place == SAMPLE)
		return within_limit(v8->part.samples.len, err) &&
		       (VEC_PUSH(&v8->part.samples, id) || pfz_fail_nomem(err));
	if (place == CHILD)
		return within_limit(v8->children.len + v8->part.links.len, err) &&
		       (VEC_PUSH(&v8->children, id) || pfz_fail_nomem(err));
	struct open_node *open = &v8->nodes.at[v8->nodes.len - 1];
	*(place == PARENT ? &open->parent : &open->node.id) = id;
	return true;
}

static bool take_text(struct pfz_buf *kept, struct span text, struct pfz_error *err)
{
	pfz_buf_cut(kept, 0);
	pfz_buf_add(kept, text.at, text.len <= MAX_TEXT ? text.len : 0);
	return pfz_buf_check(kept, err);
}

static __attribute__((noinline)) bool take_scalar(struct v8 *v8, unsigned place, struct span text,
						  struct pfz_error *err)
{
	v8->has_function |= place == FUNCTION;
	if (place >= FUNCTION && place < PLACES)
		return take_text(v8->texts + place, text, err);
	uint64_t value = 0;
	bool is_number = magnitude(text, &value), negative = span_starts(text, "-");
	if (place == TIME) {
		v8->part.time = value;
	} else if (place == LINE || place == COLUMN) {
		*(place == LINE ? &v8->line : &v8->column) = negative ? 0 : value + 1;
	} else if (place == PARENT && !text.len) {
		return true;
	} else if (!is_number || (negative && place != DELTA) ||
		   (value >= UNLISTED_IDS && place != BYTES)) {
		return pfz_damaged(err, "an id, a count or a time is no number in its range");
	} else if (place == DELTA) {
		return within_limit(v8->part.deltas.len, err) &&
		       (VEC_PUSH(&v8->part.deltas, negative ? -(int32_t)value : (int32_t)value) ||
			pfz_fail_nomem(err));
	} else if (place == HITS) {
		v8->nodes.at[v8->nodes.len - 1].node.hits = value;
	} else if (place == BYTES) {
		v8->nodes.at[v8->nodes.len - 1].node.bytes = value;
		v8->part.is_heap = true;
	} else {
		return take_id(v8, place, (uint32_t)value, err);
	}
	return true;
}

// Most of a file is two lists of small whole numbers, which take a short way while there is room.
static bool on_scalar(void *state, unsigned place, struct span text, struct pfz_error *err)
{
	struct pfz_v8_part *part = &((struct v8 *)state)->part;
	uint32_t value = 0;
	size_t digits = 0;
	for (; digits < PFZ_MIN(text.len, SMALL_DIGITS) && is_digit(text.at[digits]); digits++)
		value = value * 10 + (uint32_t)(text.at[digits] - '0');
	bool is_small = digits && digits == text.len;
	if (is_small && place == SAMPLE && part->samples.len < part->samples.cap)
		part->samples.at[part->samples.len++] = value;
	else if (is_small && place == DELTA && part->deltas.len < part->deltas.cap)
		part->deltas.at[part->deltas.len++] = (int32_t)value;
	else
		return take_scalar(state, place, text, err);
	return true;
}

static void clear_texts(struct v8 *v8, enum place first, enum place last)
{
	for (size_t i = first; i <= last; i++)
		pfz_buf_cut(&v8->texts[i], 0);
}

// Gives the innermost node the function that has been read, before its children bring theirs.
static void settle_function(struct v8 *v8)
{
	if (!v8->has_function)
		return;
	v8->nodes.at[v8->nodes.len - 1].node.frame =
		pfz_v8_frame(v8->profile, span_of_buf(&v8->texts[FUNCTION]),
			     span_of_buf(&v8->texts[URL]), v8->line, v8->column);
	clear_texts(v8, FUNCTION, URL);
	v8->line = v8->column = 0;
	v8->has_function = false;
}

static bool on_open(void *state, unsigned place, struct pfz_error *err)
{
	struct v8 *v8 = state;
	if (place == NODE) {
		struct open_node open = { { UNLISTED_IDS + v8->unlisted++, PFZ_NONE },
					  v8->children.len,
					  PFZ_NONE };
		return within_limit(v8->part.nodes.len, err) &&
		       (VEC_PUSH(&v8->nodes, open) || pfz_fail_nomem(err));
	}
	if (place == CHILDREN)
		settle_function(v8);
	if (place == EVENT) {
		clear_texts(v8, EVENT_NAME, THREAD_NAME);
		pfz_v8_part_clear(&v8->part);
	}
	v8->has_function |= place == CALL_FRAME;
	v8->trees.is_trace |= place == EVENTS;
	return true;
}

static bool close_node(struct v8 *v8, struct pfz_error *err)
{
	settle_function(v8);
	struct open_node open = v8->nodes.at[--v8->nodes.len];
	uint32_t id = open.node.id;
	if (open.node.frame == PFZ_NONE)
		return pfz_damaged(err, "a node has no call frame");
	bool ok = VEC_PUSH(&v8->part.nodes, open.node) &&
		  (open.parent == PFZ_NONE ||
		   VEC_PUSH(&v8->part.links, (struct pfz_v8_link){ open.parent, id }));
	for (size_t i = open.children; ok && i < v8->children.len; i++)
		ok = VEC_PUSH(&v8->part.links, (struct pfz_v8_link){ id, v8->children.at[i] });
	v8->children.len = open.children;
	return (ok && (!v8->nodes.len || VEC_PUSH(&v8->children, id))) || pfz_fail_nomem(err);
}

// The number in `ids` of the event's pid together with the text at `place`.
static bool identify(struct v8 *v8, struct pfz_intern *ids, enum place place, uint32_t *id,
		     struct pfz_error *err)
{
	pfz_buf_cut(&v8->key, 0);
	pfz_buf_printf(&v8->key, "%d %.24s %.24s", place, pfz_buf_text(&v8->texts[PID]),
		       pfz_buf_text(&v8->texts[place]));
	*id = v8->key.failed ? PFZ_NONE : pfz_intern_add(ids, v8->key.data, v8->key.len);
	if (*id == PFZ_NONE)
		return pfz_fail_nomem(err);
	return *id < PFZ_MAX_THREADS ||
	       pfz_fail(err, PFZ_LIMIT, "the trace is past the limit of %u threads",
			PFZ_MAX_THREADS);
}

static bool close_event(struct v8 *v8, struct pfz_error *err)
{
	struct span name = span_of_buf(&v8->texts[EVENT_NAME]);
	uint32_t task, tree;
	if (span_is(name, "thread_name")) {
		const char *thread = pfz_buf_text(&v8->texts[THREAD_NAME]);
		return identify(v8, &v8->task_ids, TID, &task, err) &&
		       (pfz_map_put(&v8->names, task, pfz_profile_string(v8->profile, thread)) ||
			pfz_fail_nomem(err));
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
	return is_chunk || (identify(v8, &v8->task_ids, TID, &task, err) &&
			    (pfz_map_put(&v8->tasks, tree, task) || pfz_fail_nomem(err)));
}

static bool on_close(void *state, unsigned place, struct pfz_error *err)
{
	struct v8 *v8 = state;
	return pfz_profile_check(v8->profile, err) && (place != NODE || close_node(v8, err)) &&
	       (place != EVENT || close_event(v8, err));
}

static bool count(struct v8 *v8, struct pfz_error *err)
{
	if (!v8->trees.is_trace && !pfz_v8_add(&v8->trees, 0, &v8->part, err))
		return false;
	AUTO_FREE uint32_t *threads = pfz_array(v8->trees.trees.len, sizeof(*threads));
	if (!threads)
		return pfz_fail_nomem(err);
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
	AUTO(v8_fini) struct v8 v8 = { .profile = into, .trees.profile = into };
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
