#include "base/escape.h"
#include "bundle/members.h"

#define MOST_COLUMNS (6 + PFZ_MAX_OPTIONAL)
#define MOST_HEADINGS 64 // columns after these are not looked at

struct field {
	const char *at;
	size_t len;
};

// The profile's id for each row of a table.
typedef VEC(uint32_t) row_ids;

struct reader {
	struct pfz_profile *into;
	const struct pfz_bundle_events *events;
	struct pfz_strays *strays;
	const char *table; // its name
	row_ids threads, modules, frames;
	uint32_t node; // the stack of the row before
	struct pfz_buf text;
	const char *fault; // what is wrong with the current row. It stays set, as a cursor's does.
};

static void reader_fini(struct reader *reader)
{
	free(reader->threads.at);
	free(reader->modules.at);
	free(reader->frames.at);
	pfz_buf_fini(&reader->text);
}

static uint32_t refuse(struct reader *reader, const char *fault)
{
	if (!reader->fault)
		reader->fault = fault;
	return 0;
}

// Cuts `rest` at the first `separator`, and returns what came before it.
static struct field split(struct field *rest, char separator)
{
	struct field first = { rest->at, 0 };
	while (first.len < rest->len && rest->at[first.len] != separator)
		first.len++;
	size_t passed = PFZ_MIN(first.len + 1, rest->len);
	*rest = (struct field){ rest->at + passed, rest->len - passed };
	return first;
}

static inline uint64_t get_number(struct reader *reader, struct field field)
{
	uint64_t value = 0;
	if (!field.len || field.len > 19)
		return refuse(reader, "a number is missing or too long");
	for (size_t i = 0; i < field.len; i++) {
		unsigned digit = (unsigned char)field.at[i] - (unsigned)'0';
		if (digit > 9)
			return refuse(reader, "a number holds something other than digits");
		value = value * 10 + digit;
	}
	return value;
}

static uint64_t get_start(struct reader *reader, struct field field)
{
	if (!field.len)
		return PFZ_NO_START;
	uint64_t value = 0;
	bool good = field.len > 2 && field.len <= 18 && memcmp(field.at, "0x", 2) == 0;
	for (size_t i = 2; good && i < field.len; i++) {
		int digit = pfz_hex_digit(field.at[i]);
		good = digit >= 0;
		value = value << 4 | (digit & 15U);
	}
	return good ? value : refuse(reader, "a function's start is not hexadecimal");
}

static inline uint32_t get_id(struct reader *reader, struct field field, const row_ids *rows)
{
	uint64_t row = get_number(reader, field) - 1;
	return row < rows->len ? rows->at[row]
			       : refuse(reader, "it refers to a row that does not exist");
}

static uint32_t get_text(struct reader *reader, struct field field)
{
	if (!field.len)
		return PFZ_NO_TEXT;
	pfz_buf_cut(&reader->text, 0);
	// No byte takes more than four, so the profile will refuse this one, and name its limit.
	if (field.len > (size_t)4 * PFZ_MAX_NAME_LENGTH && !memchr(field.at, '\0', field.len))
		return pfz_profile_bytes(reader->into, field.at, field.len);
	if (!pfz_unescape(&reader->text, field.at, field.len))
		return refuse(reader, "a name holds a NUL or a stray backslash");
	return pfz_profile_bytes(reader->into, reader->text.data, reader->text.len);
}

static void note_unknown(const struct reader *reader, enum pfz_stray_kind kind, const char *what,
			 struct field field)
{
	pfz_stray(reader->strays, kind, "%s has the unknown %s '%.*s'", reader->table, what,
		  (int)PFZ_MIN(field.len, 200), field.at);
}

static uint32_t get_flags(const struct reader *reader, struct field field, const char *const *words)
{
	uint32_t flags = 0;
	while (field.len) {
		struct field word = split(&field, ',');
		uint32_t bit = pfz_word_index(words, word.at, word.len);
		if (bit == PFZ_NONE)
			note_unknown(reader, PFZ_STRAY_FLAG, "flag", word);
		else
			flags |= 1U << bit;
	}
	return flags;
}

static void get_thread(struct reader *reader, const struct field *row)
{
	struct pfz_thread thread = { .flags = get_flags(reader, row[2], pfz_thread_flag_words) };
	thread.program = get_text(reader, row[0]);
	thread.name = get_text(reader, row[1]);
	VEC_PUSH(&reader->threads, pfz_profile_thread(reader->into, thread));
}

static void get_module(struct reader *reader, const struct field *row)
{
	struct pfz_module module = { .flags = get_flags(reader, row[2], pfz_module_flag_words) };
	module.name = get_text(reader, row[0]);
	module.build_id = get_text(reader, row[1]);
	if (!pfz_is_build_id(pfz_text(reader->into, module.build_id)))
		refuse(reader, "a build-id is not hexadecimal");
	VEC_PUSH(&reader->modules, pfz_profile_module(reader->into, module));
}

static struct pfz_source_location get_place(struct reader *reader, const struct field *optional)
{
	struct field number = optional[PFZ_COLUMN_FILE_NUMBER], line = optional[PFZ_COLUMN_LINE];
	uint32_t file = get_text(reader, optional[PFZ_COLUMN_FILE]);
	uint64_t file_number = number.len ? get_number(reader, number) : 0;
	uint64_t line_number = line.len ? get_number(reader, line) : 0;
	uint64_t offset = optional[PFZ_COLUMN_OFFSET].len
				  ? get_start(reader, optional[PFZ_COLUMN_OFFSET])
				  : 0;
	if (file_number > PFZ_MAX_NAMES || line_number > PFZ_MAX_SOURCE_LINE || offset > UINT32_MAX)
		refuse(reader, "a source location is out of range");
	if (file == PFZ_NO_TEXT)
		return (struct pfz_source_location){ .offset = (uint32_t)offset };
	return (struct pfz_source_location){ file, (uint32_t)file_number, (uint32_t)line_number };
}

static void get_frame(struct reader *reader, const struct field *row)
{
	struct pfz_frame frame = {
		.name = get_text(reader, row[0]),
		.flags = get_flags(reader, row[3], pfz_frame_flag_words),
	};
	frame.alias = get_text(reader, row[5 + PFZ_COLUMN_ALIAS]);
	frame.location = get_place(reader, &row[5]);
	if (get_number(reader, row[1]))
		frame.module = get_id(reader, row[1], &reader->modules);
	frame.start = get_start(reader, row[4]);
	// A policy trusts markers, so a name that this version cannot vouch for is imported text.
	uint32_t origin = pfz_word_index(pfz_origin_words, row[2].at, row[2].len);
	if (origin == PFZ_NONE)
		note_unknown(reader, PFZ_STRAY_FLAG, "origin", row[2]);
	if (origin == PFZ_NONE ||
	    (origin == PFZ_ORIGIN_MARKER && !pfz_is_marker(pfz_text(reader->into, frame.name))))
		origin = PFZ_ORIGIN_IMPORTED;
	frame.origin = (enum pfz_origin)origin;
	VEC_PUSH(&reader->frames, pfz_profile_frame(reader->into, frame));
}

static uint32_t get_step(struct reader *reader, struct field pop, struct field push)
{
	struct pfz_profile *into = reader->into;
	uint32_t node = reader->node;
	uint64_t count = get_number(reader, pop);
	if (count > into->tree.nodes.at[node].depth)
		return refuse(reader, "it pops more frames than the stack has");
	while (count--)
		node = into->tree.nodes.at[node].parent;
	while (push.len && !reader->fault && into->fault.code == PFZ_OK)
		node = pfz_profile_node(into, node,
					get_id(reader, split(&push, ' '), &reader->frames));
	return node;
}

static void get_stack(struct reader *reader, const struct field *row)
{
	uint64_t event = get_number(reader, row[0]) - 1;
	if (event >= reader->events->len) {
		refuse(reader, "it refers to an event that does not exist");
		return;
	}
	struct pfz_stack stack = { .event = reader->events->at[event].id };
	stack.thread = get_id(reader, row[1], &reader->threads);
	stack.node = reader->node = get_step(reader, row[2], row[3]);
	stack.samples = get_number(reader, row[4]);
	if (row[5].len)
		stack.weight = get_number(reader, row[5]);
	else if (__builtin_mul_overflow(stack.samples, reader->events->at[event].period,
					&stack.weight))
		stack.weight = UINT64_MAX;
	if (!reader->fault)
		pfz_profile_count(reader->into, stack);
}

static const struct table {
	void (*get)(struct reader *reader, const struct field *row);
	size_t columns;
	size_t most_rows;
} tables[PFZ_MEMBER_COUNT] = {
	[PFZ_MEMBER_THREADS] = { get_thread, 3, PFZ_MAX_THREADS },
	[PFZ_MEMBER_MODULES] = { get_module, 3, PFZ_MAX_NAMES },
	[PFZ_MEMBER_FRAMES] = { get_frame, 5, PFZ_MAX_NAMES },
	[PFZ_MEMBER_STACKS] = { get_stack, 6, PFZ_MAX_STACKS },
};

// Where in a row each column of the file goes: the fixed ones first, then the optional ones.
struct layout {
	size_t fixed, count;
	uint32_t slots[MOST_HEADINGS]; // PFZ_NONE for a column that this version does not know
};

static struct field next_line(struct reader *reader, struct cursor *text)
{
	const char *start = (const char *)text->base + text->pos;
	const char *end = memchr(start, '\n', cursor_left(text));
	if (!end) {
		refuse(reader, "the line is cut short");
		return (struct field){ start, 0 };
	}
	cursor_take(text, (size_t)(end - start) + 1);
	return (struct field){ start, (size_t)(end - start) };
}

static struct layout read_heading(struct reader *reader, enum pfz_member member, struct field line)
{
	const struct pfz_member_format *format = &pfz_members[member];
	struct layout layout = { .fixed = tables[member].columns };
	size_t len = strlen(format->columns);
	if (line.len < len || memcmp(line.at, format->columns, len) != 0 ||
	    (line.len > len && line.at[len] != '\t'))
		refuse(reader, "the columns are not those of format 1");
	for (; line.len && layout.count < MOST_HEADINGS; layout.count++) {
		struct field name = split(&line, '\t');
		uint32_t optional = pfz_word_index(format->optional, name.at, name.len);
		layout.slots[layout.count] = layout.count < layout.fixed ? (uint32_t)layout.count
					     : optional == PFZ_NONE
						     ? PFZ_NONE
						     : (uint32_t)layout.fixed + optional;
		if (layout.slots[layout.count] == PFZ_NONE)
			note_unknown(reader, PFZ_STRAY_COLUMN, "column", name);
	}
	return layout;
}

static void read_row(struct reader *reader, const struct layout *layout, struct field line,
		     struct field *row)
{
	const char *at = line.at, *end = line.at + line.len;
	for (size_t i = 0; i < layout->count; i++) {
		const char *tab = at < end ? memchr(at, '\t', (size_t)(end - at)) : NULL;
		if (at > end && i < layout->fixed)
			refuse(reader, "a column is missing");
		at = PFZ_MIN(at, end);
		struct field field = { at, (size_t)((tab ? tab : end) - at) };
		if (layout->slots[i] != PFZ_NONE)
			row[layout->slots[i]] = field;
		at += field.len + 1;
	}
	if (at <= end)
		pfz_stray(reader->strays, PFZ_STRAY_COLUMN,
			  "%s has a row with more columns than its heading", reader->table);
}

static bool read_table(struct reader *reader, enum pfz_member member, struct cursor text,
		       struct pfz_error *err)
{
	const struct table *table = &tables[member];
	struct field row[MOST_COLUMNS] = { 0 };
	reader->table = pfz_members[member].name;
	struct layout layout = read_heading(reader, member, next_line(reader, &text));
	size_t line = 1;
	while (cursor_left(&text) && !reader->fault && reader->into->fault.code == PFZ_OK) {
		if (line++ > table->most_rows)
			return pfz_fail(err, PFZ_LIMIT, "the table is past the limit of %zu rows",
					table->most_rows);
		read_row(reader, &layout, next_line(reader, &text), row);
		if (!reader->fault)
			table->get(reader, row);
	}
	return pfz_profile_check(reader->into, err) &&
	       (!reader->fault || pfz_fail(err, PFZ_CORRUPT, "line %zu: %s", line, reader->fault));
}

bool pfz_tables_read(const struct cursor members[PFZ_MEMBER_COUNT],
		     const struct pfz_bundle_events *events, struct pfz_profile *into,
		     struct pfz_strays *strays, struct pfz_error *err)
{
	AUTO(reader_fini)
	struct reader reader = { .into = into, .events = events, .strays = strays };
	for (enum pfz_member member = PFZ_MEMBER_THREADS; member <= PFZ_MEMBER_STACKS; member++) {
		if (members[member].bad)
			return pfz_fail(err, PFZ_CORRUPT, "%s is missing",
					pfz_members[member].name);
		if (!read_table(&reader, member, members[member], err))
			return pfz_within(err, "%s", pfz_members[member].name);
	}
	for (size_t i = 0; i < events->len; i++) {
		const struct pfz_event *sums = &into->events.at[events->at[i].id];
		if (sums->samples != events->at[i].samples || sums->weight != events->at[i].weight)
			return pfz_fail(err, PFZ_CORRUPT,
					"the stacks of event %zu do not add up to its totals",
					i + 1);
	}
	return true;
}
