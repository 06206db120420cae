// The symbol table of OProfile's `opreport -l`.
#include "import/formats.h"
#include "import/imported.h"
#include "import/tasks.h"
#include "import/text.h"
#include "import/vetting.h"

#define MAX_COLUMNS 128

enum column {
	COLUMN_SAMPLES,
	COLUMN_NUMBER, // an address, a share or a running total
	COLUMN_SOURCE,
	COLUMN_IMAGE,
	COLUMN_APP,
	COLUMN_SYMBOL,
};

struct layout {
	enum column columns[MAX_COLUMNS];
	size_t count, counters;
};

struct table {
	struct pfz_tasks tasks;
	struct layout layout;
	VEC(uint32_t) events; // one for each "Counted" line above the table
	bool events_used, addresses;
	size_t margin;
};

struct row {
	uint64_t samples[MAX_COLUMNS];
	struct span image, app, symbol;
};

static void table_fini(struct table *table)
{
	pfz_tasks_fini(&table->tasks);
	free(table->events.at);
}

static bool parse_titles(struct span line, struct layout *layout)
{
	static const struct {
		const char *title;
		enum column column;
	} known[] = {
		{ "samples", COLUMN_SAMPLES },	  { "%", COLUMN_NUMBER },
		{ "vma", COLUMN_NUMBER },	  { "cum. samples", COLUMN_NUMBER },
		{ "cum. %", COLUMN_NUMBER },	  { "diff %", COLUMN_NUMBER },
		{ "linenr info", COLUMN_SOURCE }, { "image name", COLUMN_IMAGE },
		{ "app name", COLUMN_APP },	  { "symbol name", COLUMN_SYMBOL },
	};
	layout->count = layout->counters = 0;
	if (!span_ends(line, "symbol name"))
		return false;
	for (line = span_trim(line); line.len; line = span_trim(line)) {
		size_t i = 0;
		while (i < PFZ_COUNT(known) && !span_take(&line, known[i].title))
			i++;
		if (i == PFZ_COUNT(known) || layout->count == MAX_COLUMNS)
			return false;
		layout->columns[layout->count++] = known[i].column;
		layout->counters += known[i].column == COLUMN_SAMPLES;
	}
	return layout->counters > 0;
}

static bool is_titles(struct span line)
{
	struct layout layout;
	return parse_titles(line, &layout);
}

bool pfz_oprofile_sniff(struct cursor head)
{
	return pfz_text_census(head, is_titles).passed > 0;
}

// A word, and any remark such as "(tgid:12 range:0x1000-0x2000)" or "(deleted)" that follows it.
static struct span take_file(struct span *line)
{
	struct span file = span_take_word(line), remark;
	if (span_starts(*line, "(tgid:") && span_split(*line, ")", &remark, line) &&
	    span_is(file, "anon"))
		file = span_of("//anon");
	span_take(line, "(deleted)");
	*line = span_trim(*line);
	return span_ends(file, ".jo") ? span_of(PFZ_MARK_JIT) : file; // named after a pid
}

static bool parse_row(const struct layout *layout, struct span line, struct row *row)
{
	size_t counter = 0;
	row->image = row->app = row->symbol = span_of("");
	for (size_t i = 0; i < layout->count; i++) {
		if (!line.len)
			return false;
		switch (layout->columns[i]) {
		case COLUMN_SAMPLES:
			if (!span_decimal(span_take_word(&line), &row->samples[counter++]))
				return false;
			break;
		case COLUMN_NUMBER: {
			struct span word = span_take_word(&line);
			if (!span_leading(word, is_hex) && !is_one_of(word.at[0], "+-"))
				return false;
			break;
		}
		case COLUMN_SOURCE:
			if (!span_take(&line, "(no location information)"))
				span_take_word(&line);
			line = span_trim(line);
			break;
		case COLUMN_IMAGE:
			row->image = take_file(&line);
			break;
		case COLUMN_APP:
			row->app = take_file(&line);
			break;
		case COLUMN_SYMBOL:
			row->symbol = line;
			break;
		}
	}
	return true;
}

static uint32_t frame_of(struct pfz_profile *profile, const struct row *row)
{
	struct span image = row->image.len ? row->image : row->app, symbol = row->symbol;
	// Code without a name shows its file instead, with more of the path than the image
	// column has.
	if (span_starts(symbol, "/") || span_find(symbol, "(tgid:")) {
		if (!image.len || span_equal(span_base_name(symbol), image))
			image = span_starts(symbol, "/") ? symbol : take_file(&symbol);
		symbol.len = 0;
	}
	if (span_ends(symbol, "(no symbols)"))
		symbol.len = 0;
	return pfz_import_frame(profile, symbol, pfz_import_unix_module(profile, image), 0);
}

// On its own, the column of applications holds libraries too, and so names no program.
static uint32_t task_of(struct table *table, const struct row *row)
{
	struct pfz_profile *profile = table->tasks.profile;
	struct pfz_task task = { .pid = PFZ_NONE };
	if (row->image.len && row->app.len) {
		uint32_t id = pfz_import_unix_module(profile, row->app);
		struct pfz_module app = profile->modules.at[id];
		// A kernel module is its own application, under its name less ".ko".
		struct span driver = row->image;
		if ((app.flags & PFZ_MODULE_KERNEL) ||
		    (span_drop(&driver, ".ko") && span_equal(driver, row->app)))
			task.program = pfz_profile_string(profile, PFZ_PROGRAM_KERNEL);
		else if (app.flags & PFZ_MODULE_PROGRAM)
			task.program = app.name;
	}
	return pfz_tasks_add(&table->tasks, task);
}

// Several counters of one event are that event by CPU or by thread.
static uint32_t event_of(struct table *table, size_t counter)
{
	if (!table->events.len)
		return pfz_import_plain_event(table->tasks.profile);
	return table->events.at[counter % table->events.len];
}

static void count_row(struct table *table, const struct row *row)
{
	struct pfz_profile *profile = table->tasks.profile;
	struct pfz_stack stack = { .thread = task_of(table, row),
				   .node = pfz_profile_node(profile, PFZ_ROOT,
							    frame_of(profile, row)) };
	for (size_t i = 0; i < table->layout.counters; i++) {
		stack.event = event_of(table, i);
		stack.samples = row->samples[i];
		pfz_tasks_count(&table->tasks, stack);
	}
}

static void add_event(struct table *table, struct span name)
{
	if (table->events_used)
		table->events.len = 0;
	table->events_used = false;
	VEC_PUSH(&table->events,
		 pfz_import_event(table->tasks.profile, name, (struct pfz_event){ 0 }));
}

static bool read_line(struct pfz_text_input *in, void *state, struct pfz_error *err)
{
	static const char *const remarks[] = { "CPU:",	  "Using",    "Profiling", "Processes",
					       "Samples", "warning:", "WARNING:",  NULL };
	struct table *table = state;
	struct span line = span_trim(in->line), rest = line, word = span_take_word(&rest);
	struct layout layout;
	struct row row = { 0 };
	if (!line.len || span_among(word, remarks))
		return true;
	if (span_is(word, "Counted")) {
		add_event(table, span_take_word(&rest));
		return true;
	}
	if (parse_titles(line, &layout)) {
		table->layout = layout;
		table->margin = span_leading(in->line, is_blank);
		table->addresses = span_is(word, "vma");
		table->events_used = in->started = true;
		return true;
	}
	if (in->started && span_ends(line, "[self]")) {
		pfz_error_set(err, PFZ_UNSUPPORTED, "this is a call graph, whose rows overlap");
		return pfz_hint(err, "run opreport -l without --callgraph");
	}
	// --details divides a symbol's samples among indented rows, one for each address.
	if (in->started && table->addresses && span_leading(in->line, is_blank) > table->margin)
		return true;
	if (!in->started || !parse_row(&table->layout, line, &row)) {
		if (in->started && span_all(word, is_digit))
			return pfz_damaged(err, "a row does not have the table's columns");
		bool has_share =
			pfz_text_has_fraction(line, " ") && (in->started || span_all(word, is_hex));
		return has_share ? pfz_text_refuse(in, in->lines.number, err) : pfz_text_skip(in);
	}
	count_row(table, &row);
	return true;
}

bool pfz_oprofile_read(struct pfz_source *source, const struct pfz_read_options *options,
		       struct pfz_profile *into, struct pfz_error *err)
{
	AUTO(table_fini) struct table table = { .tasks.profile = into };
	if (!pfz_text_read(source, options, into, "an opreport table", read_line, &table, err))
		return false;
	pfz_tasks_flush(&table.tasks);
	return pfz_vet_modules(into, err);
}
