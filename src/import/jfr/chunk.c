#include "import/jfr/jfr.h"

#include "base/escape.h"

#define METADATA 0
#define CONSTANTS 1
#define MAX_NESTING 16
#define MAX_ID_DIGITS 20
#define MAX_WORDS (1U << 20) // in the metadata; also of types, and of fields
// Values can be asked for again and again, so the work is limited by the size of the chunk.
#define STEPS_PER_BYTE 256

// The first three are also sizes.
enum encoding {
	BYTE = 1,
	FLOAT = 4,
	DOUBLE = 8,
	INTEGER,
	STRING,
	OBJECT,
};

enum string_tag {
	STRING_NULL,
	STRING_EMPTY,
	STRING_CONSTANT,
	STRING_UTF8,
	STRING_UTF16,
	STRING_LATIN1,
};

struct pfz_jfr_field {
	struct span name;
	uint64_t type_id;
	const struct pfz_jfr_type *type; // or NULL
	bool is_constant, is_array;
	bool is_number; // it is stored as an integer, as the key of a constant is
};

void pfz_jfr_chunk_fini(struct pfz_jfr_chunk *chunk)
{
	for (size_t i = 0; i < chunk->types.len; i++)
		pfz_map_fini(&chunk->types.at[i].constants);
	pfz_intern_fini(&chunk->words);
	free(chunk->word_ids.at);
	free(chunk->types.at);
	free(chunk->fields.at);
	pfz_map_fini(&chunk->type_ids);
}

static bool damage(struct pfz_jfr_chunk *chunk, size_t at, const char *problem)
{
	if (!chunk->problem) {
		chunk->problem = problem;
		chunk->problem_at = at;
	}
	return false;
}

static bool may_work(struct pfz_jfr_chunk *chunk, size_t at, uint64_t steps)
{
	chunk->steps += steps;
	if (chunk->steps / STEPS_PER_BYTE > chunk->bytes.len)
		damage(chunk, at, "values refer to each other without end");
	return !chunk->problem;
}

// As LEB128, but a ninth byte gives all of its bits.
static inline uint64_t read_integer(struct cursor *in)
{
	uint64_t value = 0;
	for (size_t at = in->pos, shift = 0; at < in->len; shift += 7) {
		uint64_t byte = in->base[at++];
		if (byte < 0x80 || shift == 56) {
			in->pos = at;
			return value | byte << shift;
		}
		value |= (byte & 0x7f) << shift;
	}
	cursor_spoil(in);
	return 0;
}

// Passes a string, and appends it to `out` unless that is NULL or the string is a constant.
static void read_string(struct cursor *in, struct pfz_buf *out)
{
	uint8_t tag = cursor_u8(in);
	uint64_t len = tag > STRING_EMPTY ? read_integer(in) : 0;
	if (tag > STRING_LATIN1) {
		cursor_spoil(in);
	} else if (tag == STRING_UTF8) {
		const uint8_t *bytes = cursor_take(in, len);
		if (out && bytes)
			pfz_buf_add(out, bytes, len);
	} else if (tag > STRING_UTF8) {
		for (; len && !in->bad; len--) {
			uint16_t unit =
				tag == STRING_UTF16 ? (uint16_t)read_integer(in) : cursor_u8(in);
			if (out)
				pfz_utf8_encode(out, (unit & 0xf800) == 0xd800 ? 0xfffd : unit);
		}
	}
}

static void skip_value(struct pfz_jfr_chunk *chunk, struct cursor *in,
		       const struct pfz_jfr_type *type, unsigned depth);

// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING limits the depth
static inline void skip_field(struct pfz_jfr_chunk *chunk, struct cursor *in,
			      const struct pfz_jfr_field *field, unsigned depth)
{
	for (uint64_t left = field->is_array ? read_integer(in) : 1; left && !in->bad; left--) {
		if (field->is_number)
			read_integer(in);
		else
			skip_value(chunk, in, field->type, depth + 1);
	}
}

// NOLINTNEXTLINE(misc-no-recursion)
static void skip_value(struct pfz_jfr_chunk *chunk, struct cursor *in,
		       const struct pfz_jfr_type *type, unsigned depth)
{
	if (!type || depth > MAX_NESTING || !may_work(chunk, in->pos, 1 + type->fields))
		cursor_spoil(in);
	else if (type->encoding == INTEGER)
		read_integer(in);
	else if (type->encoding == STRING)
		read_string(in, NULL);
	else if (type->encoding != OBJECT)
		cursor_take(in, type->encoding);
	else
		for (size_t i = 0; i < type->fields; i++)
			skip_field(chunk, in, &chunk->fields.at[type->first + i], depth);
}

// Sets `body` to what follows the type of the entry at `*at`. Its offsets are the chunk's.
static bool next_entry(struct pfz_jfr_chunk *chunk, size_t *at, uint64_t *type, struct cursor *body)
{
	size_t start = PFZ_MAX(*at, PFZ_JFR_HEADER);
	if (start >= chunk->bytes.len || chunk->problem)
		return false;
	*body = chunk->bytes;
	cursor_seek(body, start);
	uint64_t size = read_integer(body);
	*type = read_integer(body);
	if (body->bad || size > body->len - start)
		return !chunk->is_cut && damage(chunk, start, "an entry runs past its chunk");
	if (size < body->pos - start)
		return damage(chunk, start, "an entry is too small");
	*at = body->len = start + size;
	return true;
}

static struct span read_word(const struct pfz_jfr_chunk *chunk, struct cursor *in)
{
	uint64_t index = read_integer(in);
	if (index >= chunk->word_ids.len) {
		cursor_spoil(in);
		return span_of("");
	}
	const struct pfz_interned *word = &chunk->words.items.at[chunk->word_ids.at[index]];
	return (struct span){ word->data, word->len };
}

static enum encoding encoding_of(struct span type)
{
	static const char *const integers[] = { "char", "short", "int", "long", NULL };
	return span_among(type, integers)			   ? INTEGER
	       : span_is(type, "boolean") || span_is(type, "byte") ? BYTE
	       : span_is(type, "float")				   ? FLOAT
	       : span_is(type, "double")			   ? DOUBLE
	       : span_is(type, "java.lang.String")		   ? STRING
								   : OBJECT;
}

// Of a class, `type_id` is its own.
static struct pfz_jfr_field read_attributes(const struct pfz_jfr_chunk *chunk, struct cursor *in)
{
	struct pfz_jfr_field field = { .name = span_of("") };
	for (uint64_t left = read_integer(in); left && !in->bad; left--) {
		struct span key = read_word(chunk, in), value = read_word(chunk, in);
		if (span_is(key, "name"))
			field.name = value;
		else if ((span_is(key, "id") || span_is(key, "class")) &&
			 value.len <= MAX_ID_DIGITS)
			span_decimal(value, &field.type_id);
		field.is_constant |= span_is(key, "constantPool") && span_is(value, "true");
		field.is_array |= span_is(key, "dimension") && !span_is(value, "0");
	}
	return field;
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING limits the depth
static void read_element(struct pfz_jfr_chunk *chunk, struct cursor *in, unsigned depth)
{
	struct span kind = read_word(chunk, in);
	struct pfz_jfr_field field = read_attributes(chunk, in);
	if (depth > MAX_NESTING || chunk->types.len + chunk->fields.len > MAX_WORDS) {
		cursor_spoil(in);
	} else if (span_is(kind, "class")) {
		struct pfz_jfr_type type = { field.name, encoding_of(field.name),
					     chunk->fields.len };
		pfz_map_put(&chunk->type_ids, field.type_id, (uint32_t)chunk->types.len);
		VEC_PUSH(&chunk->types, type);
	} else if (span_is(kind, "field") && chunk->types.len) {
		VEC_PUSH(&chunk->fields, field);
		chunk->types.at[chunk->types.len - 1].fields++;
	}
	for (uint64_t left = read_integer(in); left && !in->bad; left--)
		read_element(chunk, in, depth + 1);
}

static struct pfz_jfr_type *type_of(const struct pfz_jfr_chunk *chunk, uint64_t id)
{
	uint32_t index = pfz_map_get(&chunk->type_ids, id);
	return index == PFZ_NONE ? NULL : &chunk->types.at[index];
}

// Both kinds of entry that are no event start with a time, a duration and one more number.
static void skip_preamble(struct cursor *in)
{
	for (int i = 0; i < 3; i++)
		read_integer(in);
}

static void read_metadata(struct pfz_jfr_chunk *chunk, struct cursor in)
{
	AUTO_BUF struct pfz_buf word = { 0 };
	size_t start = in.pos;
	skip_preamble(&in);
	uint64_t words = read_integer(&in);
	if (words > MAX_WORDS)
		cursor_spoil(&in);
	for (; words && !in.bad; words--) {
		pfz_buf_cut(&word, 0);
		read_string(&in, &word);
		VEC_PUSH(&chunk->word_ids,
			 pfz_intern_add(&chunk->words, pfz_buf_text(&word), word.len));
	}
	read_element(chunk, &in, 0);
	if (in.bad)
		damage(chunk, start, "the description of the types is damaged");
	for (size_t i = 0; i < chunk->fields.len; i++) {
		struct pfz_jfr_field *field = &chunk->fields.at[i];
		field->type = type_of(chunk, field->type_id);
		field->is_number =
			field->is_constant || (field->type && field->type->encoding == INTEGER);
	}
}

// Constants have no lengths, so each must be decoded to reach the next.
static void index_constants(struct pfz_jfr_chunk *chunk, struct cursor in)
{
	size_t start = in.pos;
	skip_preamble(&in);
	cursor_u8(&in);
	for (uint64_t pools = read_integer(&in); pools && !in.bad; pools--) {
		struct pfz_jfr_type *type = type_of(chunk, read_integer(&in));
		for (uint64_t left = read_integer(&in); left && !in.bad; left--) {
			uint64_t key = read_integer(&in);
			if (type)
				pfz_map_put(&type->constants, key, (uint32_t)in.pos);
			skip_value(chunk, &in, type, 0);
		}
	}
	if (in.bad || cursor_left(&in))
		damage(chunk, start, "a pool of constants is damaged");
}

// The header's offsets point to the end of a chunk, so the entries are walked from its start.
void pfz_jfr_chunk_index(struct pfz_jfr_chunk *chunk)
{
	struct cursor body, metadata = { 0 };
	uint64_t type;
	for (size_t at = 0; next_entry(chunk, &at, &type, &body);)
		if (type == METADATA)
			metadata = body; // a later one repeats the earlier
	if (!metadata.len) {
		if (!chunk->is_cut)
			damage(chunk, 0, "the chunk does not describe its types");
		return;
	}
	read_metadata(chunk, metadata);
	for (size_t at = 0; next_entry(chunk, &at, &type, &body);)
		if (type == CONSTANTS)
			index_constants(chunk, body);
}

const struct pfz_jfr_type *pfz_jfr_type_named(const struct pfz_jfr_chunk *chunk, const char *name)
{
	for (size_t i = 0; i < chunk->types.len; i++)
		if (span_is(chunk->types.at[i].name, name))
			return &chunk->types.at[i];
	return NULL;
}

bool pfz_jfr_next_event(struct pfz_jfr_chunk *chunk, size_t *at, struct pfz_jfr_value *event)
{
	struct cursor body;
	for (uint64_t type; next_entry(chunk, at, &type, &body);) {
		if (type <= CONSTANTS)
			continue;
		*event = (struct pfz_jfr_value){ type_of(chunk, type), body.pos };
		if (event->type)
			return true;
		if (!chunk->is_cut)
			damage(chunk, body.pos, "an event is of no type that the chunk describes");
	}
	return false;
}

static struct cursor cursor_at(const struct pfz_jfr_chunk *chunk, struct pfz_jfr_value value)
{
	struct cursor in = chunk->bytes;
	cursor_seek(&in, value.at);
	return in;
}

static struct pfz_jfr_value constant(const struct pfz_jfr_type *type, uint64_t key)
{
	uint32_t at = type ? pfz_map_get(&type->constants, key) : PFZ_NONE;
	return (struct pfz_jfr_value){ at == PFZ_NONE ? NULL : type, at };
}

static struct pfz_jfr_value field_at(const struct pfz_jfr_field *field, struct cursor in)
{
	if (field->is_constant)
		return constant(field->is_array ? NULL : field->type, read_integer(&in));
	return (struct pfz_jfr_value){ field->type, in.pos, field->is_array };
}

struct pfz_jfr_value pfz_jfr_get(struct pfz_jfr_chunk *chunk, struct pfz_jfr_value object,
				 const char *field)
{
	struct cursor in = cursor_at(chunk, object);
	struct span name = span_of(field);
	size_t count = object.type && !object.is_array ? object.type->fields : 0;
	for (size_t i = 0; i < count && !in.bad; i++) {
		const struct pfz_jfr_field *known = &chunk->fields.at[object.type->first + i];
		size_t start = in.pos;
		if (span_equal(known->name, name))
			return field_at(known, in);
		skip_field(chunk, &in, known, 0);
		if (!may_work(chunk, start, 1 + in.pos - start) || in.bad)
			damage(chunk, start, "a value is damaged");
	}
	return (struct pfz_jfr_value){ 0 };
}

uint64_t pfz_jfr_number(struct pfz_jfr_chunk *chunk, struct pfz_jfr_value object, const char *field)
{
	struct pfz_jfr_value value = pfz_jfr_get(chunk, object, field);
	struct cursor in = cursor_at(chunk, value);
	unsigned encoding = value.type && !value.is_array ? value.type->encoding : OBJECT;
	uint64_t number = encoding == INTEGER ? read_integer(&in)
			  : encoding == BYTE  ? cursor_u8(&in)
					      : 0;
	return number <= INT64_MAX ? number : 0;
}

struct span pfz_jfr_text(struct pfz_jfr_chunk *chunk, struct pfz_jfr_value object,
			 const char *field, struct pfz_buf *out)
{
	struct pfz_jfr_value value = pfz_jfr_get(chunk, object, field);
	pfz_buf_cut(out, 0);
	for (int hops = 0; hops < MAX_NESTING && value.type && !value.is_array; hops++) {
		struct cursor in = cursor_at(chunk, value), tag = in;
		if (value.type->encoding != STRING) {
			if (value.type->fields != 1)
				break;
			value = field_at(&chunk->fields.at[value.type->first], in);
		} else if (cursor_u8(&tag) == STRING_CONSTANT) {
			value = constant(value.type, read_integer(&tag));
		} else {
			read_string(&in, out);
			if (!may_work(chunk, value.at, out->len) || in.bad)
				damage(chunk, value.at, "a string is damaged");
			break;
		}
	}
	return span_of_buf(out);
}

uint64_t pfz_jfr_first(struct pfz_jfr_chunk *chunk, struct pfz_jfr_value *array)
{
	struct cursor in = cursor_at(chunk, *array);
	uint64_t count = array->type && array->is_array ? read_integer(&in) : 0;
	*array = (struct pfz_jfr_value){ array->type, in.pos };
	return count;
}

void pfz_jfr_advance(struct pfz_jfr_chunk *chunk, struct pfz_jfr_value *item)
{
	struct cursor in = cursor_at(chunk, *item);
	skip_value(chunk, &in, item->type, 0);
	if (!may_work(chunk, item->at, in.pos - item->at) || in.bad)
		damage(chunk, item->at, "a value is damaged");
	item->at = in.pos;
}
