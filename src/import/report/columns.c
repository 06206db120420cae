#include "import/report/columns.h"

#define LEVEL_INDENT 3
#define FIRST_PERCENT_SIGN 9 // the column of a top row's "%" with --hierarchy

bool pfz_percentage(struct span word, double *value)
{
	return span_drop(&word, "%") && span_real(word, value) && *value <= 1e4;
}

static enum pfz_column kind_of(struct span title)
{
	static const struct {
		const char *title;
		enum pfz_column kind;
	} known[] = {
		{ "Overhead", PFZ_COLUMN_SELF },
		{ "Self", PFZ_COLUMN_SELF },
		{ "Children", PFZ_COLUMN_CHILDREN },
		{ "Samples", PFZ_COLUMN_SAMPLES },
		{ "Period", PFZ_COLUMN_PERIOD },
		{ "Command", PFZ_COLUMN_COMMAND },
		{ "Pid:Command", PFZ_COLUMN_TASK },
		{ "Tgid:Command", PFZ_COLUMN_TASK },
		{ "Shared Object", PFZ_COLUMN_MODULE },
		{ "Source Shared Object", PFZ_COLUMN_MODULE },
		{ "Symbol", PFZ_COLUMN_SYMBOL },
		{ "Source Symbol", PFZ_COLUMN_SYMBOL },
		{ "Trace output", PFZ_COLUMN_PAYLOAD },
	};
	for (size_t i = 0; i < PFZ_COUNT(known); i++)
		if (span_is(title, known[i].title))
			return known[i].kind;
	return PFZ_COLUMN_OTHER;
}

// Without a separator, two blanks end a cell.
static struct span take_cell(struct span *line, char separator)
{
	const char text[] = { separator, '\0' };
	struct span cell = span_trim(*line);
	if (!span_split(cell, separator ? text : "  ", &cell, line))
		*line = span_after(*line, line->len);
	return span_trim(cell);
}

bool pfz_columns_have(const struct pfz_columns *columns, enum pfz_column kind)
{
	for (size_t i = 0; i < columns->count; i++)
		if (columns->kinds[i] == kind)
			return true;
	return false;
}

bool pfz_columns_read_titles(struct pfz_columns *columns, struct span line)
{
	struct pfz_columns found = { 0 };
	span_take(&line, "#");
	struct span rest = line = span_trim(line);
	if ((span_take(&rest, "Overhead") || span_take(&rest, "Children")) && rest.len &&
	    rest.at[0] != ' ')
		found.separator = rest.at[0];
	while (line.len && found.count < PFZ_MAX_COLUMNS) {
		struct span title = take_cell(&line, found.separator), level;
		while (found.count + 1 < PFZ_MAX_COLUMNS &&
		       span_split(title, " / ", &level, &title)) {
			found.kinds[found.count++] = kind_of(level);
			found.levels++;
		}
		found.kinds[found.count++] = kind_of(title);
	}
	found.levels += found.levels > 0;
	if (found.count < 2 || !pfz_columns_have(&found, PFZ_COLUMN_SELF))
		return false;
	*columns = found;
	return true;
}

static bool is_dot(char c)
{
	return c == '.';
}

bool pfz_columns_read_rule(struct pfz_columns *columns, struct span line)
{
	struct span rest = line;
	size_t count = 0;
	if (!span_take(&rest, "# ") || !span_starts(rest, "..."))
		return false;
	for (; rest.len && count < PFZ_MAX_COLUMNS; count++) {
		struct span dots = span_take_word(&rest);
		if (!span_all(dots, is_dot))
			return false;
		columns->starts[count] = count ? (size_t)(dots.at - line.at) : 0;
	}
	columns->ruled = count == columns->count && !columns->levels;
	return true;
}

// Where "[.] " or "[k] " stands before a symbol, or NULL.
static const char *find_mode(struct span text)
{
	for (size_t i = 0; i + 3 <= text.len; i++) {
		const char *at = text.at + i;
		if (at[0] == '[' && at[2] == ']' && is_one_of(at[1], ".kguH") &&
		    (!i || is_blank(at[-1])) && (i + 3 == text.len || at[3] == ' '))
			return at;
	}
	return NULL;
}

static bool is_change(struct span word)
{
	double value;
	return (span_take(&word, "+") || span_take(&word, "-")) && pfz_percentage(word, &value);
}

bool pfz_columns_are_diff(struct span line)
{
	static const char *const methods[] = { "Delta", "Ratio", "Weighted", "[Program", NULL };
	span_take(&line, "#");
	struct span first = span_take_word(&line), second = span_take_word(&line), number;
	span_split(second, "/", &second, &number);
	if (span_starts(first, "Baseline") &&
	    (span_among(second, methods) || span_find(line, "Symbol")))
		return true;
	return (is_change(first) || is_change(second)) && find_mode(line);
}

static bool read_symbol(struct span cell, struct pfz_report_cells *row)
{
	const char *mode = find_mode(cell);
	if (!mode)
		return false;
	row->has_symbol = true;
	row->in_kernel = mode[1] == 'k' || mode[1] == 'g';
	struct span rest = span_between(mode + 3, span_end(cell));
	row->symbol = take_cell(&rest, '\0');
	return true;
}

// In a group of events a cell has a number for each, and the first is the leader's.
static bool read_cell(enum pfz_column kind, struct span cell, struct pfz_report_cells *row)
{
	struct span tid;
	switch (kind) {
	case PFZ_COLUMN_SELF:
		return pfz_percentage(span_take_word(&cell), &row->self);
	case PFZ_COLUMN_CHILDREN:
		return row->has_children = pfz_percentage(span_take_word(&cell), &row->children);
	case PFZ_COLUMN_SAMPLES:
		return row->has_samples = span_decimal(span_take_word(&cell), &row->samples);
	case PFZ_COLUMN_PERIOD:
		return row->has_period = span_decimal(span_take_word(&cell), &row->period);
	case PFZ_COLUMN_TASK:
		return span_split(cell, ":", &tid, &row->command);
	case PFZ_COLUMN_COMMAND:
		row->command = cell;
		return true;
	case PFZ_COLUMN_MODULE:
		row->module = cell;
		return !find_mode(cell);
	case PFZ_COLUMN_SYMBOL:
		return read_symbol(cell, row);
	default:
		return true;
	}
}

static bool read_ruled(const struct pfz_columns *columns, struct span line,
		       struct pfz_report_cells *row)
{
	for (size_t i = 0; i < columns->count; i++) {
		size_t start = PFZ_MIN(columns->starts[i], line.len);
		size_t end = i + 1 < columns->count ? PFZ_MIN(columns->starts[i + 1], line.len)
						    : line.len;
		struct span cell = span_between(line.at + start, line.at + end);
		if ((end < line.len && !span_ends(cell, " ")) ||
		    !read_cell(columns->kinds[i], span_trim(cell), row))
			return false;
	}
	return true;
}

static bool read_separated(const struct pfz_columns *columns, struct span line,
			   struct pfz_report_cells *row)
{
	size_t plain = columns->count - columns->levels;
	const char *sign = span_find(line, "%");
	for (size_t i = 0; i < plain; i++)
		if (!line.len ||
		    !read_cell(columns->kinds[i], take_cell(&line, columns->separator), row))
			return false;
	if (!columns->levels)
		return true;
	return sign && line.len && row->level < columns->levels &&
	       read_cell(columns->kinds[plain + row->level], span_trim(line), row);
}

// Removes what -v puts before a symbol: its address, and a letter for the kind of symbol table.
static struct span without_address(struct span text)
{
	struct span rest = text;
	uint64_t address;
	if (span_drop_word(&rest).len != 1)
		return text;
	struct span word = span_drop_word(&rest);
	bool plain = span_is(word, "0") || span_starts(word, "0x");
	return plain && span_hexadecimal(word, &address) ? rest : text;
}

// Divides "command module". Both may hold blanks, and no part of a module may pass for a thread.
static void split_command(struct span text, struct pfz_report_cells *row)
{
	static const char *const starts[] = { "[JIT] tid ", "/memfd:", "memfd:", "[anon", " /" };
	struct span before = text, module;
	bool found = false;
	for (size_t i = 0; i < PFZ_COUNT(starts) && !found; i++)
		found = span_split(text, starts[i], &before, &module);
	if (!found && !span_split_last(text, "  ", &before, &module)) {
		span_drop(&before, " (deleted)");
		span_drop_word(&before);
	}
	row->command = span_trim(before);
	row->module = span_trim(span_after(text, before.len));
}

// "12.5% [1.5%] [samples] [command] [module] [.] symbol [module]", however it is spaced.
static bool read_untitled(struct span line, struct pfz_report_cells *row)
{
	struct span rest = line;
	if (!pfz_percentage(span_take_word(&line), &row->self))
		return false;
	row->children = row->self;
	rest = line;
	row->has_children = pfz_percentage(span_take_word(&rest), &row->self);
	if (!row->has_children)
		row->self = row->children;
	line = rest = row->has_children ? rest : line;
	if (span_decimal(span_take_word(&rest), &row->samples)) {
		row->has_samples = true;
		line = rest;
	}
	const char *mode = find_mode(line);
	if (!mode || !read_symbol(line, row))
		return false;
	split_command(without_address(span_trim(span_between(line.at, mode))), row);
	return true;
}

// The interactive view puts "+" or "-" before a row that unfolds.
static struct span without_fold_mark(struct span line)
{
	struct span rest = line, mark = span_take_word(&rest);
	return span_is(mark, "+") || span_is(mark, "-") ? rest : line;
}

bool pfz_columns_read_row(const struct pfz_columns *columns, struct span line,
			  struct pfz_report_cells *row)
{
	const struct span none = span_of("");
	struct pfz_report_cells blank = { .command = none, .module = none, .symbol = none };
	const char *sign = span_find(line, "%");
	if (!sign)
		return false;
	if (columns->levels && sign - line.at > FIRST_PERCENT_SIGN)
		blank.level = (size_t)(sign - line.at - FIRST_PERCENT_SIGN + 1) / LEVEL_INDENT;
	*row = blank;
	// Titles that miss the symbols are not those of this row.
	bool titled = columns->count &&
		      (pfz_columns_have(columns, PFZ_COLUMN_SYMBOL) || !find_mode(line));
	if (titled && columns->ruled && read_ruled(columns, line, row))
		return true;
	line = without_fold_mark(line);
	*row = blank;
	if (titled && read_separated(columns, line, row))
		return true;
	*row = blank;
	if (columns->levels || !read_untitled(line, row))
		return false;
	// One word alone is a module, unless the titles say that there is none.
	if (titled && !pfz_columns_have(columns, PFZ_COLUMN_MODULE)) {
		row->command = row->command.len
				       ? span_between(row->command.at, span_end(row->module))
				       : row->module;
		row->module = none;
	}
	return true;
}
