// pprof's protobuf. Labels, comments, source paths and times are private, and are never read.
#include "import/pprof/pprof.h"
#include "import/formats.h"
#include "import/imported.h"

#define SNIFFED_FIELDS 16
#define TAG_OF_FIRST_NUMBER 8

enum {
	SAMPLE_TYPE = 1,
	SAMPLE = 2,
	MAPPING = 3,
	LOCATION = 4,
	FUNCTION = 5,
	STRING = 6,
	DURATION = 10,
	PERIOD_TYPE = 11,
	PERIOD = 12,
	DEFAULT_TYPE = 14,
	LAST_FIELD = 15,
	TYPE_NAME = 1,
	TYPE_UNIT = 2,
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
};

// A sample type.
struct column {
	struct span name, unit;
	uint32_t event;	  // or PFZ_NONE for a type that is left out
	uint64_t scale;	  // from its unit to the event's
	uint32_t counter; // the column that counts its samples, or PFZ_NONE
	uint64_t period;  // else the value that makes one sample, or 0 where each entry is one
};

struct pprof {
	struct pfz_pprof_code code;
	struct cursor all;
	VEC(struct column) columns;
	struct column period_type;
	uint64_t period;
	struct span default_type;
	bool in_use_falls; // this is the change in a heap over some time
	uint32_t thread;
	struct pfz_proto_list locations, values;
};

static void pprof_fini(struct pprof *pprof)
{
	pfz_pprof_code_fini(&pprof->code);
	free(pprof->columns.at);
	free(pprof->locations.at);
	free(pprof->values.at);
}

// There is no magic number. Text can pass for a row of fields, but lacks their control bytes.
bool pfz_pprof_sniff(struct cursor head)
{
	struct pfz_proto_field field;
	struct pfz_proto_numbers numbers;
	size_t sound = 0;
	bool binary = false;
	for (; sound < SNIFFED_FIELDS && pfz_proto_next(&head, &field); sound++) {
		bool nested = field.number < STRING || field.number == PERIOD_TYPE;
		if (field.number > LAST_FIELD ||
		    ((nested || field.number == STRING) && !field.has_bytes) ||
		    (nested && !pfz_proto_read_numbers(field.bytes, &numbers)))
			return false;
		// The first string is empty, and a nested message starts with the tag of an id.
		binary |= field.number == STRING
				  ? !field.bytes.len
				  : nested && cursor_u8(&field.bytes) == TAG_OF_FIRST_NUMBER;
		binary |= field.number == SAMPLE;
	}
	return sound >= 2 && binary;
}

typedef bool field_reader(struct pprof *pprof, const struct pfz_proto_field *field,
			  struct pfz_error *err);

// Fields come in any order, so each kind has a pass of its own.
static bool for_each(struct pprof *pprof, uint64_t number, field_reader *read,
		     struct pfz_error *err)
{
	struct cursor message = pprof->all;
	struct pfz_proto_field field;
	size_t start = 0;
	for (; pfz_proto_next(&message, &field); start = message.pos)
		if (field.number == number &&
		    !(read(pprof, &field, err) && pfz_profile_check(pprof->code.profile, err)))
			return pfz_within(err, "byte %zu", start);
	if (!message.bad)
		return true;
	pfz_damaged(err, "a field is broken or cut short");
	return pfz_within(err, "byte %zu", start);
}

static bool read_code(struct pprof *pprof, const struct pfz_proto_field *field,
		      struct pfz_error *err)
{
	static pfz_pprof_adder *const adders[] = { [MAPPING] = pfz_pprof_add_mapping,
						   [LOCATION] = pfz_pprof_add_location,
						   [FUNCTION] = pfz_pprof_add_function,
						   [STRING] = pfz_pprof_add_string };
	return adders[field->number](&pprof->code, field->bytes, err);
}

static bool read_number(struct pprof *pprof, const struct pfz_proto_field *field,
			struct pfz_error *err PFZ_UNUSED)
{
	uint64_t *number =
		field->number == PERIOD ? &pprof->period : &pprof->code.profile->about.duration_ns;
	*number = field->value <= PFZ_MAX_TOTAL ? field->value : 0;
	return true;
}

static bool read_default_type(struct pprof *pprof, const struct pfz_proto_field *field,
			      struct pfz_error *err)
{
	return pfz_pprof_string(&pprof->code, field->value, &pprof->default_type, err);
}

static bool read_type(struct pprof *pprof, const struct pfz_proto_field *field,
		      struct pfz_error *err)
{
	struct pfz_proto_numbers type;
	struct column column = { .counter = PFZ_NONE };
	if (!pfz_proto_read_numbers(field->bytes, &type))
		return pfz_damaged(err, "a field is broken");
	if (!pfz_pprof_string(&pprof->code, type.of[TYPE_NAME], &column.name, err) ||
	    !pfz_pprof_string(&pprof->code, type.of[TYPE_UNIT], &column.unit, err))
		return false;
	if (field->number == PERIOD_TYPE) {
		pprof->period_type = column;
		return true;
	}
	if (pprof->columns.len == PFZ_MAX_EVENTS)
		return pfz_fail(err, PFZ_LIMIT, "there are more sample types than the limit of %u",
				PFZ_MAX_EVENTS);
	VEC_PUSH(&pprof->columns, column);
	return true;
}

static enum pfz_unit unit_of(struct span name, uint64_t *scale)
{
	static const struct {
		const char *name;
		enum pfz_unit unit;
		uint64_t scale;
	} units[] = {
		{ "nanoseconds", PFZ_UNIT_NANOSECONDS, 1 },
		{ "microseconds", PFZ_UNIT_NANOSECONDS, 1000 },
		{ "milliseconds", PFZ_UNIT_NANOSECONDS, 1000000 },
		{ "seconds", PFZ_UNIT_NANOSECONDS, 1000000000 },
		{ "bytes", PFZ_UNIT_BYTES, 1 },
		{ "kilobytes", PFZ_UNIT_BYTES, 1024 },
	};
	*scale = 1;
	for (size_t i = 0; i < PFZ_COUNT(units); i++) {
		if (span_is(name, units[i].name)) {
			*scale = units[i].scale;
			return units[i].unit;
		}
	}
	return PFZ_UNIT_COUNT;
}

// Events with one name would be summed, so a second type of that name gets its number added.
static uint32_t add_event(struct pfz_profile *profile, struct span name, struct pfz_event event)
{
	size_t known = profile->events.len;
	AUTO_BUF struct pfz_buf unique = { 0 };
	pfz_buf_add(&unique, name.at, name.len);
	pfz_buf_puts(&unique, name.len ? "" : PFZ_PLAIN_EVENT);
	uint32_t id = pfz_import_event(profile, span_of_buf(&unique), event);
	pfz_buf_printf(&unique, "-%zu", known + 1);
	return id < known ? pfz_import_event(profile, span_of_buf(&unique), event) : id;
}

static bool is_in_use(const struct column *column)
{
	return span_starts(column->name, "inuse_");
}

static bool is_kept(const struct pprof *pprof, const struct column *column)
{
	return !pprof->in_use_falls || !is_in_use(column);
}

// The column that pprof opens on: the one that the file names, or else the last. Or PFZ_NONE.
static uint32_t default_column(const struct pprof *pprof)
{
	uint32_t last = PFZ_NONE;
	for (uint32_t i = 0; i < pprof->columns.len; i++) {
		if (!is_kept(pprof, &pprof->columns.at[i]))
			continue;
		if (pprof->default_type.len &&
		    span_equal(pprof->columns.at[i].name, pprof->default_type))
			return i;
		last = i;
	}
	return last;
}

static bool refuse_diff(struct pfz_error *err)
{
	pfz_error_set(err, PFZ_UNSUPPORTED,
		      "a value is negative, so this is a diff of two profiles");
	return pfz_hint(err, "bundle each of the two, and compare them with pfopen --diff");
}

// Over time the memory in use may fall, but nothing else can.
static bool check_values(struct pprof *pprof, const struct pfz_proto_field *field,
			 struct pfz_error *err)
{
	if (!pfz_proto_read_list(field->bytes, SAMPLE_VALUES, &pprof->values, err))
		return false;
	if (pprof->values.len != pprof->columns.len)
		return pfz_damaged(err, "a sample does not have one value for each sample type");
	for (size_t i = 0; i < pprof->values.len; i++) {
		if (pprof->values.at[i] <= PFZ_MAX_TOTAL)
			continue;
		pprof->in_use_falls = true;
		if (!is_in_use(&pprof->columns.at[i]) || default_column(pprof) == PFZ_NONE)
			return refuse_diff(err);
	}
	return true;
}

// The "samples" column counts for all. Without one, as in a heap profile, a count goes with the
// columns that follow it.
static void make_events(struct pprof *pprof)
{
	uint32_t samples = PFZ_NONE, counter = PFZ_NONE, first = default_column(pprof);
	uint64_t scale, rate = 0;
	if (pprof->period && unit_of(pprof->period_type.unit, &scale) == PFZ_UNIT_NANOSECONDS)
		rate = pfz_import_round(1e9 / (double)scale / (double)pprof->period);
	for (uint32_t i = (uint32_t)pprof->columns.len; i--;)
		if (span_is(pprof->columns.at[i].name, "samples") &&
		    span_is(pprof->columns.at[i].unit, "count"))
			samples = i;
	for (uint32_t i = 0; i < pprof->columns.len; i++) {
		struct column *column = &pprof->columns.at[i];
		column->event = PFZ_NONE;
		if (!is_kept(pprof, column))
			continue;
		counter = span_is(column->unit, "count") ? i : counter;
		column->counter = samples != PFZ_NONE ? samples : counter;
		if (rate && span_equal(column->unit, pprof->period_type.unit))
			column->period = pprof->period;
		struct pfz_event event = { .unit = unit_of(column->unit, &column->scale),
					   .weighted = column->counter != i,
					   .preferred = i == first && pprof->columns.len > 1,
					   .rate = rate };
		column->event = add_event(pprof->code.profile, column->name, event);
	}
}

static uint64_t samples_of(const struct column *column, const uint64_t *values, uint64_t value)
{
	if (column->counter != PFZ_NONE)
		return values[column->counter];
	uint64_t periods = column->period ? (value + column->period / 2) / column->period : 0;
	return PFZ_MAX(periods, value > 0);
}

static bool read_sample(struct pprof *pprof, const struct pfz_proto_field *field,
			struct pfz_error *err)
{
	struct pfz_profile *profile = pprof->code.profile;
	struct pfz_stack stack = { .thread = pprof->thread };
	if (!pfz_proto_read_list(field->bytes, SAMPLE_LOCATIONS, &pprof->locations, err) ||
	    !pfz_proto_read_list(field->bytes, SAMPLE_VALUES, &pprof->values, err))
		return false;
	for (size_t i = pprof->locations.len; i--;)
		if (!pfz_pprof_call(&pprof->code, pprof->locations.at[i], &stack.node, err))
			return false;
	if (!pprof->locations.len)
		stack.node = pfz_import_chain(profile, NULL, 0);
	for (size_t i = 0; i < pprof->columns.len; i++) {
		const struct column *column = &pprof->columns.at[i];
		if (column->event == PFZ_NONE)
			continue;
		stack.event = column->event;
		stack.samples = samples_of(column, pprof->values.at, pprof->values.at[i]);
		if (__builtin_mul_overflow(pprof->values.at[i], column->scale, &stack.weight))
			stack.weight = UINT64_MAX;
		pfz_profile_count(profile, stack);
	}
	return true;
}

bool pfz_pprof_read(struct pfz_source *source, const struct pfz_read_options *options,
		    struct pfz_profile *into, struct pfz_error *err)
{
	static const struct {
		uint64_t number;
		field_reader *read;
	} passes[] = {
		{ STRING, read_code },
		{ MAPPING, read_code },
		{ FUNCTION, read_code },
		{ LOCATION, read_code },
		{ SAMPLE_TYPE, read_type },
		{ PERIOD_TYPE, read_type },
		{ PERIOD, read_number },
		{ DURATION, read_number },
		{ DEFAULT_TYPE, read_default_type },
		{ SAMPLE, check_values },
	};
	AUTO_BUF struct pfz_buf bytes = { 0 };
	AUTO(pprof_fini) struct pprof pprof = { .code = { .profile = into, .options = options } };
	if (!pfz_source_read_all(source, PFZ_MAX_INFLATED, &bytes, err))
		return false;
	pprof.all = cursor_of(bytes.data, bytes.len, false);
	for (size_t i = 0; i < PFZ_COUNT(passes); i++)
		if (!for_each(&pprof, passes[i].number, passes[i].read, err))
			return false;
	if (pprof.in_use_falls)
		pfz_profile_warn(
			into,
			"%s: the inuse types were left out: they are changes over time, and some are negative",
			source->name);
	make_events(&pprof);
	pprof.thread = pfz_import_process(into, pprof.code.program);
	return pfz_profile_check(into, err) && for_each(&pprof, SAMPLE, read_sample, err);
}
