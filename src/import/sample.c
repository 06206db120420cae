// The report of macOS `sample`: a tree with inclusive counts, then the paths of the binaries.
#include <inttypes.h>

#include "import/formats.h"
#include "import/imported.h"
#include "import/tasks.h"
#include "import/text.h"

#define INDENT_STEP 2

enum part {
	PART_HEADER,
	PART_TREE,
	PART_SUMMARIES,
	PART_IMAGES,
};

// A thread, or a call below one. Both strings are in `texts`.
struct row {
	uint32_t parent; // PFZ_NONE for a thread
	uint32_t name, image;
	uint64_t self;
};

struct report {
	struct pfz_tasks tasks;
	enum part part;
	uint64_t last_line;
	uint32_t program;
	struct pfz_event event;

	// A row gives a binary's base name, and its path comes last, so frames have to wait.
	VEC(struct row) rows;
	struct pfz_intern texts;
	struct pfz_map modules; // by base name
	size_t margin, depth;	// the indentation of threads; the depth of the last row
};

static void report_fini(struct report *report)
{
	pfz_tasks_fini(&report->tasks);
	free(report->rows.at);
	pfz_intern_fini(&report->texts);
	pfz_map_fini(&report->modules);
}

static bool is_landmark(struct span line)
{
	line = span_trim(line);
	return span_is(line, "Call graph:") || span_starts(line, "Analysis of sampling ");
}

bool pfz_sample_sniff(struct cursor head)
{
	return pfz_text_census(head, is_landmark).passed > 0;
}

static uint32_t keep(struct report *report, struct span text)
{
	return pfz_intern_add(&report->texts, text.at, text.len);
}

// Returns the module. The first path with a base name decides it.
static uint32_t add_image(struct report *report, struct span path, uint32_t flags)
{
	struct pfz_profile *profile = report->tasks.profile;
	uint32_t name = keep(report, span_base_name(path));
	if (pfz_map_get(&report->modules, name) == PFZ_NONE)
		pfz_map_put(&report->modules, name, pfz_import_module(profile, path, flags));
	return pfz_map_get(&report->modules, name);
}

static void read_header(struct report *report, struct span line)
{
	struct pfz_profile *profile = report->tasks.profile;
	struct span before, interval;
	double length;
	if (span_take(&line, "Path:")) {
		struct span name = span_base_name(span_trim(line));
		report->program = pfz_profile_bytes(profile, name.at, name.len);
		add_image(report, span_trim(line), PFZ_MODULE_PROGRAM);
	} else if (span_take(&line, "Code Type:")) {
		line = span_trim(line);
		if (span_starts(line, "X86-64") || span_starts(line, "ARM64"))
			profile->about.arch = pfz_profile_string(
				profile, line.at[0] == 'X' ? "x86_64" : "aarch64");
	} else if (span_starts(line, "Analysis of ") &&
		   span_split_last(line, " every ", &before, &interval) &&
		   span_real(span_take_word(&interval), &length) && length > 0) {
		report->event.rate =
			pfz_import_round((span_starts(interval, "micro") ? 1e6 : 1e3) / length);
	}
}

// The header has lines of "Key: value", and a few sentences of its own.
static bool is_header_line(struct span line)
{
	return !line.len || span_find(line, ": ") || span_starts(line, "----") ||
	       span_starts(line, "Analysis of ") || span_starts(line, "Sampl");
}

// "Thread_12: name   DispatchQueue_1: queue  (serial)" gives the name alone.
static struct span thread_name(struct span label)
{
	struct span id, name = { label.at, 0 }, queue;
	span_split(label, "DispatchQueue_", &label, &queue);
	span_split(label, ": ", &id, &name);
	return span_trim(name);
}

// "name  (in image) + offset  [address]  file:line"
static void split_call(struct span text, struct span *name, struct span *image)
{
	struct span rest;
	*image = (struct span){ text.at, 0 };
	if (span_split(text, " (in ", name, image)) {
		if (!span_split(*image, ") ", image, &rest))
			span_drop(image, ")");
		if (span_starts(*image, "<")) // <unknown binary>
			image->len = 0;
	} else if (!span_split(text, " [0x", name, &rest)) {
		*name = text;
	}
}

static bool is_drawing(char c)
{
	return is_one_of(c, " \t+!:|");
}

// The row that the one at `indent` belongs to, or PFZ_NONE for a thread.
static bool find_parent(struct report *report, size_t indent, uint32_t *parent)
{
	*parent = PFZ_NONE;
	if (!report->rows.len)
		report->margin = indent;
	if (indent < report->margin || (indent - report->margin) % INDENT_STEP)
		return false;
	size_t depth = (indent - report->margin) / INDENT_STEP;
	if (depth > report->depth + 1)
		return false;
	if (depth) {
		*parent = (uint32_t)report->rows.len - 1;
		for (size_t at = report->depth; at >= depth; at--)
			*parent = report->rows.at[*parent].parent;
	}
	report->depth = depth;
	return true;
}

static bool read_row(struct report *report, struct span line, struct pfz_error *err)
{
	size_t indent = span_leading(line, is_drawing);
	struct span text = span_after(line, indent), name, image;
	struct row row;
	if (!span_decimal(span_take_word(&text), &row.self) || !text.len)
		return pfz_damaged(err, "a row of the call graph has no count and name");
	if (!find_parent(report, indent, &row.parent))
		return pfz_damaged(err, "a row of the call graph is indented wrongly");
	if (report->rows.len == PFZ_MAX_NODES)
		return pfz_fail(err, PFZ_LIMIT, "the call graph is past the limit of %u rows",
				PFZ_MAX_NODES);
	if (row.parent == PFZ_NONE) {
		name = thread_name(text);
		image = span_of("");
	} else {
		uint64_t *left = &report->rows.at[row.parent].self;
		if (row.self > *left)
			return pfz_damaged(err, "a row's callees have more samples than it has");
		*left -= row.self;
		split_call(text, &name, &image);
	}
	row.name = keep(report, pfz_is_address(name) ? span_of("") : name);
	row.image = keep(report, image);
	VEC_PUSH(&report->rows, row);
	return true;
}

static bool read_line(struct pfz_text_input *in, void *state, struct pfz_error *err)
{
	struct report *report = state;
	struct span line = span_trim(in->line), before, path;
	report->last_line = in->lines.number;
	if (span_is(line, "Call graph:")) {
		if (report->part == PART_TREE)
			return pfz_damaged(err, "a second call graph starts inside the first");
		report->part = PART_TREE;
		in->started = true;
	} else if (report->part == PART_HEADER) {
		read_header(report, line);
		return is_header_line(line) || pfz_text_skip(in);
	} else if (span_starts(line, "Total number in stack") ||
		   span_starts(line, "Sort by top of stack")) {
		report->part = PART_SUMMARIES;
	} else if (span_is(line, "Binary Images:")) {
		report->part = PART_IMAGES;
	} else if (report->part == PART_TREE) {
		return !line.len || read_row(report, in->line, err);
	} else if (report->part == PART_IMAGES && span_split(line, "> /", &before, &path)) {
		add_image(report, span_between(path.at - 1, span_end(path)), 0);
	} else if (line.len && !is_blank(in->line.at[0]) && !span_starts(line, "0x") &&
		   !span_starts(line, "Sample analysis of ")) {
		return pfz_text_skip(in);
	}
	return true;
}

static uint32_t frame_of(struct report *report, const struct row *row)
{
	struct span image = span_of(pfz_intern_text(&report->texts, row->image));
	uint32_t module = add_image(report, image, 0);
	return pfz_import_frame(report->tasks.profile,
				span_of(pfz_intern_text(&report->texts, row->name)), module, 0);
}

static void count_rows(struct report *report)
{
	struct pfz_profile *profile = report->tasks.profile;
	AUTO_FREE uint32_t *nodes = pfz_array(report->rows.len, sizeof(*nodes));
	struct pfz_stack stack = { .event = pfz_import_event(profile, span_of(PFZ_PLAIN_EVENT),
							     report->event) };
	for (size_t i = 0; i < report->rows.len; i++) {
		const struct row *row = &report->rows.at[i];
		if (row->parent == PFZ_NONE) {
			const char *name = pfz_intern_text(&report->texts, row->name);
			struct pfz_task task = { report->program, pfz_profile_string(profile, name),
						 PFZ_NONE };
			stack.thread = pfz_tasks_add(&report->tasks, task);
		} else {
			nodes[i] = pfz_profile_node(profile, nodes[row->parent],
						    frame_of(report, row));
		}
		if (!row->self)
			continue;
		stack.node = nodes[i] == PFZ_ROOT ? pfz_import_chain(profile, NULL, 0) : nodes[i];
		stack.samples = row->self;
		pfz_tasks_count(&report->tasks, stack);
	}
}

bool pfz_sample_read(struct pfz_source *source, const struct pfz_read_options *options,
		     struct pfz_profile *into, struct pfz_error *err)
{
	AUTO(report_fini) struct report report = { .tasks.profile = into };
	if (!pfz_text_read(source, options, into, "a sample report", read_line, &report, err))
		return false;
	if (report.part == PART_HEADER || report.part == PART_TREE) {
		pfz_damaged(err,
			    report.part == PART_TREE
				    ? "the report ends inside its call graph"
				    : "the report ends before its call graph, with no samples");
		return pfz_within(err, "line %" PRIu64, report.last_line);
	}
	count_rows(&report);
	pfz_tasks_flush(&report.tasks);
	return true;
}
