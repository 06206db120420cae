// jansson parses a whole value into memory, and a trace may be larger than memory. So a value is
// given to jansson whole only if it is small. A larger array or object is entered by stepping over
// its bracket, and its members are treated in the same way, one by one.
#include <inttypes.h>

#include "base/escape.h"
#include "base/json_load.h"
#include "base/lines.h"
#include "import/v8/v8.h"

#define MAX_WHOLE ((size_t)256 << 10) // bytes of an array or object that is parsed in one piece
#define MAX_STRING ((size_t)32 << 20)
#define MAX_NESTING (2 * PFZ_MAX_DEPTH + 16) // a frame of a tree is an object in an array
#define ESCAPE_BYTES ((size_t)6)	     // of \u0000

struct parse {
	const struct pfz_json_reader *reader;
	const struct pfz_read_options *options;
	struct pfz_error *err;

	struct pfz_lines text;
	struct pfz_buf window;
	size_t pos, mended;  // in the window; jansson sees only the bytes between the two
	uint64_t passed;     // bytes before the window
	uint64_t whole_from; // a value that starts before this byte is not tried whole
	bool drained;
	struct pfz_buf closers; // a bracket for each array or object that was entered

	const struct pfz_json_step *rows[UINT8_MAX + 1]; // the first of each role
	VEC(uint8_t) path;				 // the roles that are open
	const struct pfz_json_step *next;		 // for the coming value, or NULL
	size_t unwanted;				 // how many values are open below the path
};

static void parse_fini(struct parse *parse)
{
	pfz_lines_fini(&parse->text);
	pfz_buf_fini(&parse->window);
	pfz_buf_fini(&parse->closers);
	free(parse->path.at);
}

static unsigned open_role(const struct parse *parse)
{
	return parse->path.len ? parse->path.at[parse->path.len - 1] : PFZ_JSON_TOP;
}

static void expect_item(struct parse *parse)
{
	const struct pfz_json_step *row = parse->rows[open_role(parse)];
	parse->next = row && !row->key ? row : NULL;
}

static bool expect_member(struct parse *parse, const char *key)
{
	if (parse->unwanted)
		return true;
	unsigned role = open_role(parse);
	parse->next = NULL;
	for (const struct pfz_json_step *row = parse->rows[role]; row && row->from == role; row++) {
		bool takes_any = row->key[0] == '*';
		if (!takes_any && (row->key[0] != key[0] || strcmp(row->key, key) != 0))
			continue;
		parse->next = row;
		struct pfz_json_scalar name = { .text = span_of(key) };
		return !takes_any ||
		       parse->reader->scalar(parse->reader->state, role, name, parse->err);
	}
	return true;
}

static bool refuse_kind(const struct parse *parse)
{
	return pfz_damaged(parse->err, "a value is of the wrong kind");
}

static bool give_scalar(struct parse *parse, const json_t *value)
{
	const struct pfz_json_step *step = parse->next;
	if (parse->unwanted || !step)
		return true;
	if (step->kind != PFZ_JSON_SCALAR)
		return step->key || refuse_kind(parse);
	struct pfz_json_scalar scalar = { span_of(""), json_is_number(value),
					  json_number_value(value) };
	if (json_is_string(value))
		scalar.text = (struct span){ json_string_value(value), json_string_length(value) };
	return parse->reader->scalar(parse->reader->state, step->to, scalar, parse->err);
}

static bool open_value(struct parse *parse, enum pfz_json_kind kind)
{
	if (parse->path.len + parse->unwanted == MAX_NESTING)
		return pfz_fail(parse->err, PFZ_LIMIT, "the nesting is past the limit of %u levels",
				MAX_NESTING);
	const struct pfz_json_step *step = parse->unwanted ? NULL : parse->next;
	if (!step || (step->kind != kind && step->key)) {
		parse->unwanted++;
		return true;
	}
	step += step->kind != kind && step[1].from == step->from && step[1].to;
	if (step->kind != kind)
		return refuse_kind(parse);
	VEC_PUSH(&parse->path, step->to);
	expect_item(parse);
	return parse->reader->open(parse->reader->state, step->to, parse->err);
}

static bool close_value(struct parse *parse)
{
	if (parse->unwanted) {
		parse->unwanted--;
		return true;
	}
	unsigned role = parse->path.at[--parse->path.len];
	expect_item(parse);
	return parse->reader->close(parse->reader->state, role, parse->err);
}

// NOLINTNEXTLINE(misc-no-recursion): jansson limits the depth of what it parses
static bool give_value(struct parse *parse, json_t *value)
{
	if (!json_is_object(value) && !json_is_array(value))
		return give_scalar(parse, value);
	bool ok = open_value(parse, json_is_object(value) ? PFZ_JSON_OBJECT : PFZ_JSON_ARRAY);
	for (size_t i = 0; ok && !parse->unwanted && i < json_array_size(value); i++)
		ok = give_value(parse, json_array_get(value, i));
	for (void *at = json_object_iter(value); ok && !parse->unwanted && at;
	     at = json_object_iter_next(value, at))
		ok = expect_member(parse, json_object_iter_key(at)) &&
		     give_value(parse, json_object_iter_value(at));
	return ok && close_value(parse);
}

// The UTF-16 unit that `text` starts with as "\uXXXX", or UINT64_MAX.
static uint64_t escaped_unit(struct span text)
{
	uint64_t unit;
	text.len = PFZ_MIN(text.len, ESCAPE_BYTES);
	return text.len == ESCAPE_BYTES && span_take(&text, "\\u") && span_hexadecimal(text, &unit)
		       ? unit
		       : UINT64_MAX;
}

// Browsers write any bytes, and any JavaScript string, into a trace. jansson refuses what is not
// Unicode, so a stray byte, half a surrogate pair or a NUL becomes "?". Returns the bytes to pass.
static size_t mend_character(char *at, size_t left)
{
	struct span text = { at, left };
	if (*at != '\\') {
		uint32_t point;
		size_t size = pfz_utf8_decode(at, left, &point);
		if (!size)
			*at = '?';
		return PFZ_MAX(size, 1);
	}
	uint64_t unit = escaped_unit(text);
	if (unit >> 10 == 0xd800 >> 10 &&
	    escaped_unit(span_after(text, ESCAPE_BYTES)) >> 10 == 0xdc00 >> 10)
		return 2 * ESCAPE_BYTES;
	if (!unit || unit >> 11 == 0xd800 >> 11)
		memcpy(at, "\\u003f", ESCAPE_BYTES); // NOLINT(bugprone-not-null-terminated-result)
	return PFZ_MIN(left, 2);
}

// Makes `want` bytes ready after the position, unless the text ends first.
static bool fill(struct parse *parse, size_t want)
{
	struct pfz_buf *window = &parse->window;
	while (parse->mended - parse->pos < want && !parse->drained) {
		if (parse->pos) {
			memmove(window->data, window->data + parse->pos, window->len - parse->pos);
			pfz_buf_cut(window, window->len - parse->pos);
			parse->passed += parse->pos;
			parse->mended -= parse->pos;
			parse->pos = 0;
		}
		parse->drained = !pfz_lines_next_piece(&parse->text, parse->err);
		if (parse->text.failed)
			return false;
		pfz_buf_add(window, parse->text.text, parse->text.len);
		size_t at = parse->mended, margin = parse->drained ? 0 : 2 * ESCAPE_BYTES;
		for (char *data = window->data; at + margin < window->len;)
			at += data[at] == '\\' || (data[at] & 0x80)
				      ? mend_character(data + at, window->len - at)
				      : 1;
		parse->mended = at;
		pfz_report_progress(parse->text.source, parse->options);
	}
	return true;
}

static bool is_space(char c)
{
	return is_blank(c) || c == '\n' || c == '\r';
}

// Passes white space, and gives the next byte, or EOF.
static bool peek(struct parse *parse, int *next)
{
	for (; fill(parse, 1); parse->pos++) {
		*next = parse->pos < parse->mended ? (uint8_t)parse->window.data[parse->pos] : EOF;
		if (*next == EOF || !is_space((char)*next))
			return true;
	}
	return false;
}

static bool refuse_syntax(const struct parse *parse, bool at_end)
{
	return pfz_damaged(parse->err, at_end ? "the JSON is cut short" : "this is not valid JSON");
}

// The value that lies within the next `len` bytes, or NULL. `*used` says how far jansson came.
static json_t *load(const struct parse *parse, size_t len, size_t flags, size_t *used)
{
	json_error_t fault;
	json_t *value = pfz_json_load(parse->window.data + parse->pos,
				      PFZ_MIN(len, parse->mended - parse->pos),
				      JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | flags, &fault);
	*used = (size_t)fault.position;
	return value;
}

// Reads a string, a number or a constant. NULL is an error.
static json_t *take_scalar(struct parse *parse)
{
	for (size_t want = MAX_WHOLE, used; fill(parse, want); want *= 2) {
		// A trace has integers that do not fit in 64 signed bits.
		json_t *value = load(parse, want, JSON_DECODE_INT_AS_REAL, &used);
		if (value) {
			parse->pos += used;
			return value;
		}
		size_t ready = parse->mended - parse->pos;
		bool at_end = used + ESCAPE_BYTES >= PFZ_MIN(want, ready);
		if (!at_end || (parse->drained && ready <= want)) {
			refuse_syntax(parse, used == ready);
			break;
		}
		if (want >= MAX_STRING) {
			pfz_error_set(parse->err, PFZ_LIMIT,
				      "a string is past the limit of %zu MiB", MAX_STRING >> 20);
			break;
		}
	}
	return NULL;
}

// Reads the value that starts with the byte `first`, or else enters it.
static bool take_value(struct parse *parse, int first, bool *entered)
{
	*entered = false;
	if (first != '[' && first != '{') {
		json_auto_t *scalar = take_scalar(parse);
		return scalar && give_scalar(parse, scalar);
	}
	if (parse->passed + parse->pos >= parse->whole_from) {
		size_t used;
		if (!fill(parse, MAX_WHOLE))
			return false;
		json_auto_t *value = load(parse, MAX_WHOLE, 0, &used);
		if (value) {
			parse->pos += used;
			return give_value(parse, value);
		}
		// It is too large, has a huge integer, or is damaged. No byte is tried twice, which
		// keeps the work linear.
		parse->whole_from = parse->passed + parse->pos + used;
	}
	*entered = true;
	parse->pos++;
	pfz_buf_putc(&parse->closers, first == '[' ? ']' : '}');
	return open_value(parse, first == '[' ? PFZ_JSON_ARRAY : PFZ_JSON_OBJECT);
}

// Passes `sign`, which must be the byte `*next`, and peeks at what follows.
static bool take_sign(struct parse *parse, int sign, int *next)
{
	if (*next != sign)
		return refuse_syntax(parse, *next == EOF);
	parse->pos++;
	return peek(parse, next);
}

static bool take_key(struct parse *parse, int *next)
{
	if (*next != '"')
		return refuse_syntax(parse, *next == EOF);
	json_auto_t *key = take_scalar(parse);
	return key && expect_member(parse, json_string_value(key)) && peek(parse, next) &&
	       take_sign(parse, ':', next);
}

static bool take_document(struct parse *parse)
{
	struct pfz_buf *closers = &parse->closers;
	int next;
	bool entered;
	if (!peek(parse, &next) || !take_value(parse, next, &entered))
		return false;
	while (peek(parse, &next)) {
		if (!closers->len)
			return next == EOF || refuse_syntax(parse, false);
		char closer = closers->data[closers->len - 1];
		if (next == closer) {
			parse->pos++;
			pfz_buf_cut(closers, closers->len - 1);
			entered = false;
			if (!close_value(parse))
				return false;
			continue;
		}
		if (!entered && next != EOF && !take_sign(parse, ',', &next))
			return false;
		if (next == EOF)
			return (closers->len == 1 && closer == ']') || refuse_syntax(parse, true);
		if ((closer == '}' && !take_key(parse, &next)) ||
		    !take_value(parse, next, &entered))
			return false;
	}
	return false;
}

bool pfz_json_read(struct pfz_source *source, const struct pfz_read_options *options,
		   const struct pfz_json_reader *reader, struct pfz_error *err)
{
	AUTO(parse_fini) struct parse parse = { reader, options, err, .text.source = source };
	for (const struct pfz_json_step *row = reader->steps; row->to; row++)
		if (!parse.rows[row->from])
			parse.rows[row->from] = row;
	expect_item(&parse);
	if (take_document(&parse))
		return true;
	uint64_t width = parse.text.encoding == PFZ_ENCODING_BYTES ? 1 : 2;
	return !parse.text.failed &&
	       pfz_within(err, "byte %" PRIu64, (parse.passed + parse.pos) * width);
}

void pfz_json_squeeze(struct cursor head, struct pfz_buf *out)
{
	size_t kept = 0;
	pfz_text_decode_head(head, out, &(struct pfz_error){ 0 });
	for (size_t i = 0; i < out->len; i++)
		if (!is_space(out->data[i]))
			out->data[kept++] = out->data[i];
	pfz_buf_cut(out, kept);
}
