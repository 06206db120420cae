// The XML of `xctrace export`. Any element may be given once with an id, and later by reference.
#include "import/xctrace/xctrace.h"
#include "import/formats.h"
#include "import/imported.h"
#include "import/tasks.h"
#include "import/text.h"

#define MAX_NESTING 64
#define MAX_IDS PFZ_MAX_NODES
#define MAX_NUMBER_TEXT 64

enum kind {
	KIND_OTHER,
	KIND_ROW,
	KIND_THREAD,
	KIND_PROCESS,
	KIND_WEIGHT,
	KIND_CYCLES,
	KIND_STACK,
	KIND_FRAME,
	KIND_BINARY,
	KIND_COUNT,
};

// What an element stands for once it has ended.
struct value {
	enum kind kind;
	uint32_t id;	  // a thread's name, a program, a node, a frame or a module
	uint32_t program; // of a thread
	uint64_t number;  // a weight
};

struct element {
	struct value value;
	uint32_t label; // its index in `values`, or PFZ_NONE
	bool referred;	// the value came whole, by reference
	bool wraps;	// a stack that has another inside it
};

struct trace {
	struct pfz_tasks tasks;
	struct element open[MAX_NESTING];
	size_t depth;
	struct pfz_intern labels;
	VEC(struct value) values;
	struct value row[KIND_COUNT]; // what the current row has given, by kind
	VEC(uint32_t) frames;	      // of the current stack, leaf first
	struct pfz_buf text;	      // a frame's name, or the digits of a weight
};

static void trace_fini(struct trace *trace)
{
	pfz_tasks_fini(&trace->tasks);
	pfz_intern_fini(&trace->labels);
	free(trace->values.at);
	free(trace->frames.at);
	pfz_buf_fini(&trace->text);
}

static bool is_root(struct span line)
{
	line = span_trim(line);
	return span_starts(line, "<") &&
	       (span_find(line, "<trace-query-result") || span_find(line, "<trace-toc"));
}

bool pfz_xctrace_sniff(struct cursor head)
{
	return pfz_text_census(head, is_root).passed > 0;
}

static enum kind kind_of(const char *tag)
{
	static const struct {
		const char *tag;
		enum kind kind;
	} known[] = {
		{ "frame", KIND_FRAME },
		{ "binary", KIND_BINARY },
		{ "row", KIND_ROW },
		{ "thread", KIND_THREAD },
		{ "process", KIND_PROCESS },
		{ "weight", KIND_WEIGHT },
		{ "cycle-weight", KIND_CYCLES },
		{ "backtrace", KIND_STACK },
		{ "tagged-backtrace", KIND_STACK },
	};
	for (size_t i = 0; i < PFZ_COUNT(known); i++)
		if (strcmp(tag, known[i].tag) == 0)
			return known[i].kind;
	return KIND_OTHER;
}

static struct span attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (strcmp(attributes[0], name) == 0)
			return span_of(attributes[1]);
	return span_of("");
}

// "name  0x1f03 (program, pid: 12)" or "name (0x1f03) (program, pid: 12)".
static struct span thread_name(struct span label)
{
	struct span inside, rest;
	span_drop_group(&label, &inside);
	if (!span_split_last(label, "0x", &label, &rest))
		return span_find(label, "pid") ? span_of("") : label;
	span_drop(&label, "(");
	return span_trim(label);
}

static uint32_t module_of(struct trace *trace, const char **attributes)
{
	struct pfz_profile *profile = trace->tasks.profile;
	struct span path = attribute(attributes, "path"), name = attribute(attributes, "name");
	uint32_t program = trace->row[KIND_PROCESS].id ? trace->row[KIND_PROCESS].id
						       : trace->row[KIND_THREAD].program;
	uint32_t flags = span_is(name, pfz_text(profile, program)) ? PFZ_MODULE_PROGRAM : 0;
	if (span_starts(path, "/System/Library/Kernels/") || span_ends(path, ".kext"))
		flags = PFZ_MODULE_KERNEL;
	return pfz_import_module(profile, path.len ? path : name, flags);
}

static void begin_value(struct trace *trace, struct value *value, const char **attributes)
{
	struct pfz_profile *profile = trace->tasks.profile;
	struct span text, pid;
	switch (value->kind) {
	case KIND_ROW:
		memset(trace->row, 0, sizeof(trace->row));
		break;
	case KIND_THREAD:
		text = thread_name(attribute(attributes, "fmt"));
		value->id = pfz_profile_bytes(profile, text.at, text.len);
		break;
	case KIND_PROCESS:
		text = attribute(attributes, "fmt");
		span_drop_group(&text, &pid);
		value->id = span_all(text, is_digit)
				    ? PFZ_NO_TEXT
				    : pfz_profile_bytes(profile, text.at, text.len);
		break;
	case KIND_BINARY:
		value->id = module_of(trace, attributes);
		break;
	case KIND_STACK:
		trace->frames.len = 0;
		break;
	case KIND_FRAME:
	case KIND_WEIGHT:
	case KIND_CYCLES:
		text = attribute(attributes, "name");
		pfz_buf_cut(&trace->text, 0);
		pfz_buf_add(&trace->text, text.at, text.len);
		break;
	default:
		break;
	}
}

static bool begin_element(void *state, const char *tag, const char **attributes,
			  struct pfz_error *err)
{
	struct trace *trace = state;
	if (trace->depth == MAX_NESTING)
		return pfz_fail(err, PFZ_LIMIT, "elements are nested past the limit of %d",
				MAX_NESTING);
	struct element *element = &trace->open[trace->depth++];
	*element = (struct element){ .value.kind = kind_of(tag), .label = PFZ_NONE };
	if (element->value.kind == KIND_OTHER)
		return true;
	struct span ref = attribute(attributes, "ref"), id = attribute(attributes, "id");
	if (ref.len) {
		uint32_t label = pfz_intern_find(&trace->labels, ref.at, ref.len);
		if (label == PFZ_NONE || trace->values.at[label].kind != element->value.kind)
			return pfz_damaged(err, "an element refers to one that was never given");
		element->value = trace->values.at[label];
		element->referred = true;
		return true;
	}
	begin_value(trace, &element->value, attributes);
	if (!id.len)
		return true;
	if (trace->values.len == MAX_IDS)
		return pfz_fail(err, PFZ_LIMIT, "the trace is past the limit of %u ids", MAX_IDS);
	element->label = pfz_intern_add(&trace->labels, id.at, id.len);
	if (element->label == trace->values.len)
		VEC_PUSH(&trace->values, (struct value){ 0 });
	return true;
}

static void count_row(struct trace *trace)
{
	struct pfz_profile *profile = trace->tasks.profile;
	const struct value *row = trace->row;
	bool timed = row[KIND_WEIGHT].kind, cycles = !timed && row[KIND_CYCLES].kind;
	if (!timed && !cycles && !row[KIND_STACK].kind)
		return; // a row of some other table
	struct pfz_event event = { .unit = timed ? PFZ_UNIT_NANOSECONDS : PFZ_UNIT_COUNT,
				   .weighted = timed || cycles };
	struct pfz_task task = { .program = row[KIND_PROCESS].kind ? row[KIND_PROCESS].id
								   : row[KIND_THREAD].program,
				 .name = row[KIND_THREAD].id,
				 .pid = PFZ_NONE };
	struct pfz_stack stack = {
		.event = pfz_import_event(profile,
					  span_of(timed	   ? "cpu"
						  : cycles ? "cycles"
							   : PFZ_PLAIN_EVENT),
					  event),
		.thread = pfz_tasks_add(&trace->tasks, task),
		.node = row[KIND_STACK].id, // without one, the root: a stack with no frames
		.samples = 1,
		.weight = row[timed ? KIND_WEIGHT : KIND_CYCLES].number,
	};
	profile->about.figures[PFZ_FIGURE_NO_CHAIN] += !row[KIND_STACK].kind;
	pfz_tasks_count(&trace->tasks, stack);
}

static bool finish_value(struct trace *trace, struct element *element, struct pfz_error *err)
{
	struct pfz_profile *profile = trace->tasks.profile;
	struct value *value = &element->value;
	struct span text = span_of_buf(&trace->text);
	if (value->kind == KIND_ROW)
		count_row(trace);
	else if (value->kind == KIND_FRAME && pfz_is_address(text))
		value->id = pfz_profile_marker(profile, PFZ_MARK_UNKNOWN);
	else if (value->kind == KIND_FRAME)
		value->id = pfz_import_frame(profile, text, value->id, 0);
	else if (value->kind == KIND_STACK && !element->wraps)
		value->id = pfz_import_chain(profile, trace->frames.at, trace->frames.len);
	else if ((value->kind == KIND_WEIGHT || value->kind == KIND_CYCLES) &&
		 !span_decimal(span_trim(text), &value->number))
		return pfz_damaged(err, "a weight is not a whole number");
	if (element->label != PFZ_NONE)
		trace->values.at[element->label] = *value;
	return pfz_profile_check(profile, err);
}

static void hand_to_parent(struct trace *trace, struct value value, struct element *parent)
{
	enum kind kind = parent->referred ? KIND_OTHER : parent->value.kind;
	if (kind == KIND_ROW) {
		trace->row[value.kind] = value;
	} else if (kind == KIND_THREAD && value.kind == KIND_PROCESS) {
		parent->value.program = value.id;
	} else if (kind == KIND_FRAME && value.kind == KIND_BINARY) {
		parent->value.id = value.id;
	} else if (kind == KIND_STACK && value.kind == KIND_STACK) {
		parent->value.id = value.id;
		parent->wraps = true;
	} else if (kind == KIND_STACK && value.kind == KIND_FRAME) {
		VEC_PUSH(&trace->frames, value.id);
	}
}

static bool end_element(void *state, struct pfz_error *err)
{
	struct trace *trace = state;
	struct element *element = &trace->open[--trace->depth];
	if (element->value.kind == KIND_OTHER)
		return true;
	if (!element->referred && !finish_value(trace, element, err))
		return false;
	if (trace->depth)
		hand_to_parent(trace, element->value, element - 1);
	return true;
}

static void read_text(void *state, struct span text)
{
	struct trace *trace = state;
	enum kind kind = trace->depth ? trace->open[trace->depth - 1].value.kind : KIND_OTHER;
	if (kind != KIND_WEIGHT && kind != KIND_CYCLES)
		return;
	for (size_t i = 0; i < text.len && trace->text.len < MAX_NUMBER_TEXT; i++)
		if (!is_one_of(text.at[i], " \t\n"))
			pfz_buf_putc(&trace->text, text.at[i]);
}

bool pfz_xctrace_read(struct pfz_source *source, const struct pfz_read_options *options,
		      struct pfz_profile *into, struct pfz_error *err)
{
	static const struct pfz_xml_handlers handlers = { begin_element, end_element, read_text };
	AUTO(trace_fini) struct trace trace = { .tasks.profile = into };
	if (!pfz_xml_read(source, options, into, &handlers, &trace, err))
		return false;
	if (!trace.tasks.stacks.len) {
		pfz_error_set(err, PFZ_EMPTY, "there are no samples");
		return pfz_hint(
			err,
			"export the samples of a run: xctrace export --input FILE.trace --xpath '//table[@schema=\"time-profile\"]'");
	}
	pfz_tasks_flush(&trace.tasks);
	return true;
}
