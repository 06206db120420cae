// The text of `perf report`: for each event a heading and a table, perhaps with a tree under each
// row. Rows that were copied from the interactive view are read too.
#include "import/formats.h"
#include "import/imported.h"
#include "import/perf_text.h"
#include "import/report/table.h"
#include "import/text.h"
#include "import/vetting.h"

// Self shares may add up to this much over 100%, besides each row's rounding.
#define SLACK 1.0
#define TREE_INDENT 8	// perf indents the lines of a tree by at least this much
#define RANDOM_DIGITS 6 // so many in a row mark the name of a file that was unpacked at run time

struct report {
	struct pfz_tasks tasks;
	struct pfz_columns columns;
	struct pfz_report_table table;
	struct pfz_report_tree tree;
	struct pfz_buf command, module; // from the levels above, with --hierarchy
	bool in_row;			// tree lines belong to the last row
	bool in_payload;		// that row's may have more lines, which can pass for a tree
	bool interrupted;		// other text has come since that row
	unsigned untitled;		// tables with no heading
	bool refreshed;			// `perf top` has begun its screen again since the last row
	unsigned stale;			// screens that a later one replaced
};

static void clear_table(struct pfz_report_table *table)
{
	free(table->rows.at);
	free(table->branches.at);
	pfz_intern_fini(&table->keys);
	pfz_buf_fini(&table->event);
	*table = (struct pfz_report_table){ .tasks = table->tasks, .no_inline = table->no_inline };
}

static void report_fini(struct report *report)
{
	pfz_tasks_fini(&report->tasks);
	clear_table(&report->table);
	free(report->tree.open.at);
	pfz_buf_fini(&report->command);
	pfz_buf_fini(&report->module);
}

// The interactive view has one at the right edge.
static struct span without_scroll_bar(struct span line)
{
	if (!span_drop(&line, "\xe2\x96\x92"))
		span_drop(&line, "\xe2\x97\x86");
	line.len -= span_trailing(line, is_blank);
	return line;
}

static bool is_report_line(struct span line)
{
	struct pfz_columns columns = { 0 };
	struct pfz_report_cells row;
	line = without_scroll_bar(line);
	return span_starts(line, "# Total Lost Samples:") ||
	       pfz_columns_read_row(&columns, line, &row) ||
	       pfz_columns_read_titles(&columns, line) || pfz_columns_are_diff(line);
}

bool pfz_perf_report_sniff(struct cursor head)
{
	return pfz_text_census(head, is_report_line).passed > 0;
}

static bool finish_table(struct report *report, struct pfz_error *err)
{
	struct pfz_report_table *table = &report->table;
	if (table->rows.len && !table->event.len && report->untitled++)
		pfz_buf_printf(&table->event, PFZ_PLAIN_EVENT "-%u", report->untitled);
	if (table->rows.len)
		pfz_report_count(table);
	clear_table(table);
	report->in_row = false;
	return pfz_profile_check(report->tasks.profile, err);
}

// "404", or "23K" for anything from 23,000 up to 24,000.
static void read_sample_count(struct pfz_report_table *table, struct span word)
{
	double unit = span_drop(&word, "K")   ? 1e3
		      : span_drop(&word, "M") ? 1e6
		      : span_drop(&word, "G") ? 1e9
					      : 1;
	double count;
	if (!span_real(word, &count))
		return;
	table->samples_exact = unit == 1;
	table->samples = pfz_import_round(table->samples_exact ? count : (count + 0.5) * unit);
}

// "23K of event 'cycles:P'", or as perf 2.6 and 3.0 have it, "23K cycles".
static void read_heading(struct report *report, struct span text)
{
	struct pfz_report_table *table = &report->table;
	struct span before, others;
	read_sample_count(table, span_take_word(&text));
	bool group = span_starts(text, "of events");
	if (span_split(text, "'", &before, &text))
		span_split(text, "'", &text, &others);
	if (group || span_find(text, "group { ")) {
		span_split(text, "{ ", &before, &text);
		span_drop(&text, " }");
		if (span_split(text, ", ", &text, &others))
			pfz_profile_warn(
				report->tasks.profile,
				"only the first event of a group was read; perf report --no-group prints each apart");
	}
	pfz_buf_add(&table->event, text.at, text.len);
}

static bool read_comment(struct pfz_text_input *in, struct report *report, struct span line,
			 bool *taken, struct pfz_error *err)
{
	struct span text = line, before, count;
	uint64_t lost, *all_lost = &in->profile->about.figures[PFZ_FIGURE_LOST];
	*taken = span_take(&text, "#");
	text = span_trim(text);
	if (span_take(&text, "Samples: ") || span_take(&text, "Events: ")) {
		if (!finish_table(report, err))
			return false;
		read_heading(report, text);
		*taken = in->started = true;
	}
	if (span_split(text, "Event count (approx.): ", &before, &count))
		span_decimal(span_take_word(&count), &report->table.weight);
	else if (span_take(&text, "Total Lost Samples: ") && span_decimal(text, &lost))
		*all_lost = pfz_add_saturating(*all_lost, lost);
	else if (pfz_columns_read_titles(&report->columns, line))
		*taken = in->started = report->interrupted = true;
	else if (span_starts(text, "PerfTop:"))
		*taken = in->started = report->refreshed = true;
	else if (report->refreshed && span_starts(text, "--------"))
		*taken = true;
	else if (*taken && !pfz_columns_read_rule(&report->columns, line))
		pfz_perf_text_header(&report->tasks, text);
	return true;
}

static void inherit(struct span *cell, struct pfz_buf *above)
{
	if (cell->len) {
		pfz_buf_cut(above, 0);
		pfz_buf_add(above, cell->at, cell->len);
	}
	*cell = span_of_buf(above);
}

// A row shows no directory, but a name may show that its file was a temporary one.
static bool looks_temporary(struct span name)
{
	if (span_find(name, "/"))
		return false;
	for (size_t i = 0; i + RANDOM_DIGITS <= name.len; i++)
		if (span_all((struct span){ name.at + i, RANDOM_DIGITS }, is_digit))
			return true;
	return span_ends(name, ".tmp") || pfz_is_deleted(name);
}

static uint32_t module_of(struct pfz_profile *profile, const struct pfz_report_cells *cells)
{
	if (!cells->in_kernel)
		return pfz_unvetted_module(profile, cells->module,
					   looks_temporary(cells->module) ? PFZ_MODULE_TEMPORARY
									  : 0);
	bool named = cells->module.len && !span_is(cells->module, PFZ_MARK_UNKNOWN);
	return pfz_import_module(profile, named ? cells->module : span_of(PFZ_MARK_KERNEL),
				 PFZ_MODULE_KERNEL);
}

static double rank_of(const struct pfz_report_cells *cells)
{
	return cells->has_children ? cells->children : cells->self;
}

// Ends the table if the row cannot be part of it.
static bool make_room(struct report *report, const struct pfz_report_cells *cells,
		      struct pfz_error *err)
{
	struct pfz_report_table *table = &report->table;
	if (report->refreshed && table->rows.len) {
		clear_table(table);
		report->stale++;
	}
	report->refreshed = false;
	bool full =
		table->self + cells->self > 100 + SLACK + PFZ_ROUNDING * (double)table->rows.len;
	// Rows come largest first, unless the report was sorted by another column.
	bool rises = table->rows.len && !report->columns.levels &&
		     rank_of(cells) > rank_of(&table->rows.at[table->rows.len - 1].cells);
	table->is_unsorted |= rises && !report->interrupted;
	if (!report->interrupted)
		return !full || pfz_damaged(err, "the rows add up to more than 100%");
	if (!full && (!rises || table->is_unsorted))
		return true;
	pfz_profile_warn(report->tasks.profile,
			 "the text holds several reports; each became an event");
	return finish_table(report, err);
}

static void name_row(struct report *report, struct pfz_report_row *row)
{
	struct pfz_profile *profile = report->tasks.profile;
	struct span symbol = row->cells.symbol;
	uint32_t module = module_of(profile, &row->cells);
	if (pfz_report_cut_before_name(symbol, profile->modules.at[module].flags & PFZ_MODULE_JIT))
		symbol.len = 0;
	row->key = pfz_report_key(&report->table, &symbol, &row->inlined);
	// perf adds an offset to the name of a variable, and to no other.
	row->variable = row->cells.self == 0 && !row->cells.in_kernel &&
			pfz_without_offset(symbol).len < symbol.len;
	row->frame = row->variable ? pfz_profile_marker(profile, PFZ_MARK_UNKNOWN)
				   : pfz_import_frame(profile, symbol, module, 0);
}

static bool add_row(struct report *report, struct pfz_report_cells cells, struct pfz_error *err)
{
	struct pfz_report_table *table = &report->table;
	if (!make_room(report, &cells, err))
		return false;
	if (table->rows.len == PFZ_MAX_NAMES)
		return pfz_fail(err, PFZ_LIMIT, "the table is past the limit of %u rows",
				PFZ_MAX_NAMES);
	struct pfz_report_row row = { .cells = cells,
				      .first = table->branches.len,
				      .end = table->branches.len };
	name_row(report, &row);
	row.task = pfz_perf_text_task(&report->tasks, cells.command, PFZ_NONE);
	table->self += cells.self;
	report->in_row = true;
	report->in_payload = pfz_columns_have(&report->columns, PFZ_COLUMN_PAYLOAD);
	report->interrupted = false;
	VEC_PUSH(&table->rows, row);
	return true;
}

static bool read_row(struct report *report, struct pfz_report_cells cells, struct pfz_error *err)
{
	report->in_row = false;
	report->tree.open.len = 0;
	if (!report->columns.levels)
		return add_row(report, cells, err);
	inherit(&cells.command, &report->command);
	inherit(&cells.module, &report->module);
	return (cells.level + 1 < report->columns.levels || add_row(report, cells, err));
}

// Whether a line that was not understood looks like a row, or like a line of a tree.
static bool resembles_data(const struct report *report, struct span line)
{
	if (!report->table.rows.len)
		return pfz_text_has_fraction(line, "%") &&
		       (span_find(line, "[.] ") || span_find(line, "[k] "));
	size_t indent = span_leading(line, is_blank);
	return pfz_text_has_fraction(line, "%") || indent >= TREE_INDENT ||
	       (indent && is_one_of(line.at[indent], "|-+"));
}

static bool read_line(struct pfz_text_input *in, void *state, struct pfz_error *err)
{
	struct report *report = state;
	struct span line = without_scroll_bar(in->line);
	struct pfz_report_cells cells;
	bool taken = false;
	if (!line.len) {
		report->tree.open.len = 0;
		return true;
	}
	if (pfz_columns_are_diff(line)) {
		pfz_error_set(err, PFZ_UNSUPPORTED,
			      "this is perf diff's comparison of two profiles");
		return pfz_hint(err, "bundle each of the two, and compare them with pfopen --diff");
	}
	if (line.at[0] != '#' && pfz_columns_read_row(&report->columns, line, &cells)) {
		in->started = true;
		return read_row(report, cells, err);
	}
	report->in_payload &= !span_is(span_trim(line), "|"); // the first line of a drawn tree
	if (report->in_row && report->in_payload && !span_starts(line, "#"))
		return pfz_text_skip(in);
	if (report->in_row &&
	    !pfz_report_tree_read(&report->tree, &report->table, line, &taken, err))
		return false;
	if (!taken && !read_comment(in, report, line, &taken, err))
		return false;
	if (taken || span_starts(span_trim(line), "no entry >="))
		return true;
	if (resembles_data(report, line))
		return pfz_text_refuse(in, in->lines.number, err);
	report->in_row = false;
	report->interrupted = true;
	return pfz_text_skip(in);
}

static bool shows_code(const struct pfz_tasks *tasks)
{
	const struct pfz_profile *profile = tasks->profile;
	const struct pfz_node *nodes = profile->tree.nodes.at;
	for (size_t i = 0; i < tasks->stacks.len; i++) {
		if (!tasks->stacks.at[i].samples && !tasks->stacks.at[i].weight)
			continue;
		for (uint32_t at = tasks->stacks.at[i].node; at != PFZ_ROOT;
		     at = nodes[at].parent) {
			const char *name = pfz_frame_name(profile, nodes[at].key);
			if (strcmp(name, PFZ_MARK_OTHER) != 0 &&
			    strcmp(name, PFZ_MARK_UNKNOWN) != 0 &&
			    strcmp(name, PFZ_MARK_TRUNCATED) != 0)
				return true;
		}
	}
	return false;
}

bool pfz_perf_report_read(struct pfz_source *source, const struct pfz_read_options *options,
			  struct pfz_profile *into, struct pfz_error *err)
{
	AUTO(report_fini)
	struct report report = { .tasks.profile = into, .table.no_inline = options->no_inline };
	report.table.tasks = &report.tasks;
	into->about.approximate = true;
	if (!pfz_text_read(source, options, into, "perf report text", read_line, &report, err) ||
	    !finish_table(&report, err))
		return false;
	if (report.tasks.stacks.len && !shows_code(&report.tasks)) {
		pfz_error_set(err, PFZ_EMPTY, "no row gives a function any samples of its own");
		return pfz_hint(
			err,
			"save the whole output of perf report --stdio, with its Symbol column");
	}
	if (report.stale)
		pfz_profile_warn(into,
				 "%s: perf top printed its table %u times; only the last was read",
				 source->name, report.stale + 1);
	pfz_tasks_flush(&report.tasks);
	return pfz_vet_modules(into, err) &&
	       (!report.tasks.data_mapped || pfz_vet_callers(into, source->name, err));
}
