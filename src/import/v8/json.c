#include "import/v8/v8.h"

#include <inttypes.h>
#include <yajl/yajl_parse.h>

#include "base/lines.h"

#define MAX_TOKEN ((size_t)32 << 20)
#define MAX_NESTING (2 * PFZ_MAX_DEPTH + 16) // a frame of a tree is an object in an array

struct parse {
	const struct pfz_json_reader *reader;
	struct pfz_error *err;
	yajl_handle parser;
	struct pfz_lines text;
	const struct pfz_json_step *rows[UINT8_MAX + 1]; // the first of each place
	VEC(uint8_t) path;				 // the places that are open
	const struct pfz_json_step *next;		 // for the coming value, or NULL
	size_t unwanted;				 // how many are open below the path
	bool advanced;					 // the last piece completed a token
};

static void parse_fini(struct parse *parse)
{
	if (parse->parser)
		yajl_free(parse->parser);
	pfz_lines_fini(&parse->text);
	free(parse->path.at);
}

static unsigned place_of(const struct parse *parse)
{
	return parse->path.len ? parse->path.at[parse->path.len - 1] : PFZ_JSON_TOP;
}

static void expect_item(struct parse *parse)
{
	const struct pfz_json_step *row = parse->rows[place_of(parse)];
	parse->next = row && !row->key ? row : NULL;
}

static int on_key(void *context, const unsigned char *key, size_t len)
{
	struct parse *parse = context;
	parse->advanced = true;
	if (parse->unwanted)
		return true;
	unsigned place = place_of(parse);
	const struct pfz_json_step *row = parse->rows[place];
	for (parse->next = NULL; len && row && row->from == place; row++) {
		if (row->key[0] == (char)key[0] &&
		    span_is((struct span){ (const char *)key, len }, row->key)) {
			parse->next = row;
			break;
		}
	}
	return true;
}

static bool refuse_kind(const struct parse *parse)
{
	return pfz_damaged(parse->err, "a value is of the wrong kind");
}

// Sets `*step` to the row for an object or array that starts here, or to NULL if it is not wanted.
static bool choose(struct parse *parse, enum pfz_json_kind kind, const struct pfz_json_step **step)
{
	const struct pfz_json_step *row = parse->unwanted ? NULL : parse->next;
	parse->advanced = true;
	*step = row && row->kind == kind ? row : NULL;
	if (!row || *step || row->key)
		return true;
	*step = row[1].from == row->from && row[1].kind == kind ? row + 1 : NULL;
	return *step || refuse_kind(parse);
}

static int on_number(void *context, const char *text, size_t len)
{
	struct parse *parse = context;
	const struct pfz_json_step *step = parse->next;
	parse->advanced = true;
	if (parse->unwanted || !step)
		return true;
	if (step->kind != PFZ_JSON_SCALAR)
		return step->key || refuse_kind(parse);
	return parse->reader->scalar(parse->reader->state, step->to, (struct span){ text, len },
				     parse->err);
}

static int on_string(void *context, const unsigned char *text, size_t len)
{
	return on_number(context, (const char *)text, len);
}

static int on_null(void *context)
{
	return on_number(context, "", 0);
}

static int on_boolean(void *context, PFZ_UNUSED int value)
{
	return on_null(context);
}

static bool open_value(struct parse *parse, enum pfz_json_kind kind)
{
	const struct pfz_json_step *step;
	if (parse->path.len + parse->unwanted == MAX_NESTING)
		return pfz_fail(parse->err, PFZ_LIMIT, "the nesting is past the limit of %u levels",
				MAX_NESTING);
	if (!choose(parse, kind, &step))
		return false;
	if (!step) {
		parse->unwanted++;
		return true;
	}
	if (!VEC_PUSH(&parse->path, step->to))
		return pfz_fail_nomem(parse->err);
	expect_item(parse);
	return parse->reader->open(parse->reader->state, step->to, parse->err);
}

static int on_object(void *context)
{
	return open_value(context, PFZ_JSON_OBJECT);
}

static int on_array(void *context)
{
	return open_value(context, PFZ_JSON_ARRAY);
}

static int on_end(void *context)
{
	struct parse *parse = context;
	parse->advanced = true;
	if (parse->unwanted) {
		parse->unwanted--;
		return true;
	}
	unsigned place = parse->path.at[--parse->path.len];
	expect_item(parse);
	return parse->reader->close(parse->reader->state, place, parse->err);
}

static bool feed(struct parse *parse, struct span piece)
{
	parse->advanced = false;
	yajl_status status = yajl_parse(parse->parser, (const unsigned char *)piece.at, piece.len);
	if (status == yajl_status_ok)
		return true;
	if (status == yajl_status_error)
		pfz_damaged(parse->err, "this is not valid JSON");
	size_t unread = piece.len - PFZ_MIN(yajl_get_bytes_consumed(parse->parser), piece.len);
	uint64_t end = parse->text.source->offset;
	unread *= parse->text.encoding == PFZ_ENCODING_BYTES ? 1 : 2;
	return pfz_within(parse->err, "byte %" PRIu64, end - PFZ_MIN(unread + 1, end));
}

static bool finish(struct parse *parse)
{
	bool in_top_array =
		parse->path.len == 1 && !parse->unwanted && parse->next && !parse->next->key;
	if (in_top_array || (!parse->path.len && !parse->unwanted &&
			     yajl_complete_parse(parse->parser) == yajl_status_ok))
		return true;
	pfz_damaged(parse->err, "the JSON is cut short");
	return pfz_within(parse->err, "byte %" PRIu64, parse->text.source->offset);
}

bool pfz_json_read(struct pfz_source *source, const struct pfz_read_options *options,
		   const struct pfz_json_reader *reader, struct pfz_error *err)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = on_null,
		.yajl_boolean = on_boolean,
		.yajl_number = on_number,
		.yajl_string = on_string,
		.yajl_start_map = on_object,
		.yajl_map_key = on_key,
		.yajl_end_map = on_end,
		.yajl_start_array = on_array,
		.yajl_end_array = on_end,
	};
	AUTO(parse_fini) struct parse parse = { reader, err, .text.source = source };
	parse.parser = yajl_alloc(&callbacks, NULL, &parse);
	if (!parse.parser)
		return pfz_fail_nomem(err);
	yajl_config(parse.parser, yajl_dont_validate_strings, 1);
	for (const struct pfz_json_step *row = reader->steps; row->to; row++)
		if (!parse.rows[row->from])
			parse.rows[row->from] = row;
	expect_item(&parse);
	// The parser scans an unfinished token anew with each piece, so the pieces grow with it.
	for (size_t pending = 0; pfz_lines_next_piece(&parse.text, pending / 4, err);) {
		if (!feed(&parse, (struct span){ parse.text.text, parse.text.len }))
			return false;
		pending = parse.advanced ? 0 : pending + parse.text.len;
		if (pending > MAX_TOKEN)
			return pfz_fail(err, PFZ_LIMIT,
					"byte %" PRIu64 ": a string is past the limit of %zu MiB",
					source->offset, MAX_TOKEN >> 20);
		pfz_report_progress(source, options);
	}
	return !parse.text.failed && finish(&parse);
}

void pfz_json_squeeze(struct cursor head, struct pfz_buf *out)
{
	size_t kept = 0;
	pfz_text_decode_head(head, out);
	for (size_t i = 0; i < out->len; i++)
		if (!is_blank(out->data[i]) && out->data[i] != '\n' && out->data[i] != '\r')
			out->data[kept++] = out->data[i];
	pfz_buf_cut(out, kept);
}
