// pprof's gzipped protocol buffer. A frame is one location, and a name in a file is one function.
#include "view/exports.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/escape.h"

#define MAX_VARINT 10
#define GZIP_WINDOW (MAX_WBITS + 16)

// Field numbers in profile.proto.
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	ANY_ID = 1,
	PAIR_KEY = 1, // a ValueType's type and unit; a Label's key and text
	PAIR_VALUE = 2,
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
};

struct writer {
	const struct pfz_view_input *in;
	const struct pfz_profile *profile;
	const struct pfz_event *event;
	struct pfz_buf file, message, inner, text;
	uint32_t string_count;
	// Ids in the file, by id in the profile; 0 until written. Only what the stacks use goes
	// out.
	uint32_t *strings, *mappings, *locations;
	struct pfz_map functions; // by name and file
	uint32_t mapping_count, function_count, location_count;
	uint32_t program_key, thread_key;
};

static void writer_fini(struct writer *w)
{
	pfz_buf_fini(&w->file);
	pfz_buf_fini(&w->message);
	pfz_buf_fini(&w->inner);
	pfz_buf_fini(&w->text);
	free(w->strings);
	pfz_map_fini(&w->functions);
	free(w->mappings);
	free(w->locations);
}

// Returns the end.
static inline char *encode_varint(char *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	return at;
}

static void put_varint(struct pfz_buf *out, uint64_t value)
{
	char *room = pfz_buf_room(out, MAX_VARINT);
	pfz_buf_cut(out, (size_t)(encode_varint(room, value) - out->data));
}

static void put_number(struct pfz_buf *out, unsigned field, uint64_t value)
{
	put_varint(out, field << 3);
	put_varint(out, value);
}

// Moves `part` into `out`, and leaves it empty for the next one.
static void put_part(struct pfz_buf *out, unsigned field, struct pfz_buf *part)
{
	put_varint(out, field << 3 | 2);
	put_varint(out, part->len);
	pfz_buf_add(out, part->data, part->len);
	pfz_buf_cut(part, 0);
}

static void put_pair(struct writer *w, struct pfz_buf *out, unsigned field, uint32_t key,
		     uint32_t value)
{
	put_number(&w->inner, PAIR_KEY, key);
	put_number(&w->inner, PAIR_VALUE, value);
	put_part(out, field, &w->inner);
}

static uint32_t add_text(struct writer *w, const char *text)
{
	pfz_escape_visible(&w->text, text);
	put_part(&w->file, PROFILE_STRING, &w->text);
	return w->string_count++;
}

static uint32_t string_id(struct writer *w, uint32_t string)
{
	if (string != PFZ_NO_TEXT && !w->strings[string])
		w->strings[string] = add_text(w, pfz_text(w->profile, string));
	return w->strings[string];
}

static uint32_t mapping_id(struct writer *w, uint32_t id)
{
	if (w->mappings[id])
		return w->mappings[id];
	const struct pfz_module *module = &w->profile->modules.at[id];
	put_number(&w->message, ANY_ID, ++w->mapping_count);
	put_number(&w->message, MAPPING_FILE, string_id(w, module->name));
	put_number(&w->message, MAPPING_BUILD_ID, string_id(w, module->build_id));
	put_number(&w->message, MAPPING_HAS_FUNCTIONS, 1); // so pprof looks for no binary
	put_part(&w->file, PROFILE_MAPPING, &w->message);
	return w->mappings[id] = w->mapping_count;
}

// There is no system name, for pprof would take it for a mangled one and shorten the name.
static uint32_t function_id(struct writer *w, const struct pfz_frame *frame)
{
	uint64_t key = pfz_pair(frame->name, frame->location.file);
	uint32_t known = pfz_map_get(&w->functions, key);
	if (known != PFZ_NONE)
		return known;
	put_number(&w->message, ANY_ID, ++w->function_count);
	put_number(&w->message, FUNCTION_NAME, string_id(w, frame->name));
	if (frame->location.file != PFZ_NO_TEXT)
		put_number(&w->message, FUNCTION_FILE, string_id(w, frame->location.file));
	put_part(&w->file, PROFILE_FUNCTION, &w->message);
	pfz_map_put(&w->functions, key, w->function_count);
	return w->function_count;
}

static uint32_t add_location(struct writer *w, uint32_t id)
{
	const struct pfz_frame *frame = &w->profile->frames.at[id];
	uint32_t mapping = mapping_id(w, frame->module), function = function_id(w, frame);
	put_number(&w->message, ANY_ID, ++w->location_count);
	put_number(&w->message, LOCATION_MAPPING, mapping);
	put_number(&w->inner, LINE_FUNCTION, function);
	if (frame->location.line)
		put_number(&w->inner, LINE_NUMBER, frame->location.line);
	put_part(&w->message, LOCATION_LINE, &w->inner);
	put_part(&w->file, PROFILE_LOCATION, &w->message);
	return w->locations[id] = w->location_count;
}

// `path` is scratch space.
static void add_sample(struct writer *w, const struct pfz_stack *stack, struct pfz_buf *path)
{
	const struct pfz_node *nodes = w->profile->tree.nodes.at;
	char *end = pfz_buf_room(path, (size_t)nodes[stack->node].depth * MAX_VARINT);
	for (uint32_t node = stack->node; node != PFZ_ROOT; node = nodes[node].parent) {
		uint32_t frame = nodes[node].key, known = w->locations[frame];
		end = encode_varint(end, known ? known : add_location(w, frame));
	}
	pfz_buf_cut(path, (size_t)(end - path->data));
	put_part(&w->message, SAMPLE_LOCATIONS, path);
	put_number(&w->message, SAMPLE_VALUE, stack->samples);
	if (pfz_export_weighted(w->in, w->event))
		put_number(&w->message, SAMPLE_VALUE, stack->weight);
	const struct pfz_thread *thread = &w->profile->threads.at[stack->thread];
	if (thread->program != PFZ_NO_TEXT)
		put_pair(w, &w->message, SAMPLE_LABEL, w->program_key,
			 string_id(w, thread->program));
	if (thread->name != PFZ_NO_TEXT)
		put_pair(w, &w->message, SAMPLE_LABEL, w->thread_key, string_id(w, thread->name));
	put_part(&w->file, PROFILE_SAMPLE, &w->message);
}

// Profile stores know processor time as "cpu", and file a profile under its period's type.
static void add_header(struct writer *w)
{
	const struct pfz_event *event = w->event;
	const char *name = pfz_text(w->profile, event->name);
	bool weighted = pfz_export_weighted(w->in, event);
	bool is_cpu =
		weighted && event->unit == PFZ_UNIT_NANOSECONDS && event->kind == PFZ_EVENT_CPU;
	add_text(w, "");
	uint32_t samples = add_text(w, "samples"), count = add_text(w, "count");
	uint32_t type = add_text(w, is_cpu ? "cpu" : name);
	uint32_t unit = add_text(w, pfz_export_unit(w->in, event));
	put_pair(w, &w->file, PROFILE_SAMPLE_TYPE, samples, count);
	if (weighted)
		put_pair(w, &w->file, PROFILE_SAMPLE_TYPE, type, unit);
	put_pair(w, &w->file, PROFILE_PERIOD_TYPE, type, unit);
	put_number(&w->file, PROFILE_PERIOD,
		   weighted && event->samples ? event->weight / event->samples : 1);
	put_number(&w->file, PROFILE_DURATION, w->profile->about.duration_ns);
	w->program_key = add_text(w, "program");
	w->thread_key = add_text(w, "thread");
}

// pprof takes the first mapping for the main program.
static void add_main_mapping(struct writer *w)
{
	const struct pfz_profile *profile = w->profile;
	const struct pfz_stack *heaviest = NULL;
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		if (stack->event == pfz_shown(w->in)->event &&
		    (!heaviest || stack->samples > heaviest->samples))
			heaviest = stack;
	}
	for (uint32_t i = 0; heaviest && i < profile->modules.len; i++) {
		if (profile->modules.at[i].name == profile->threads.at[heaviest->thread].program) {
			mapping_id(w, i);
			return;
		}
	}
}

// With room for the largest result, zlib can fail only for lack of memory.
static void gzip(const struct pfz_buf *plain, struct pfz_buf *out)
{
	z_stream stream = { .next_in = (const Bytef *)plain->data, .avail_in = (uInt)plain->len };
	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL - 1,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		pfz_out_of_memory();
	stream.avail_out = (uInt)deflateBound(&stream, plain->len);
	stream.next_out = (Bytef *)pfz_buf_room(out, stream.avail_out);
	if (deflate(&stream, Z_FINISH) != Z_STREAM_END)
		pfz_out_of_memory();
	pfz_buf_cut(out, out->len + stream.total_out);
	deflateEnd(&stream);
}

bool pfz_view_pprof(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	const struct pfz_profile *profile = pfz_shown(in)->profile;
	if (!pfz_export_fits(in, err))
		return false;
	AUTO_BUF struct pfz_buf path = { 0 };
	AUTO(writer_fini)
	struct writer w = {
		.in = in,
		.profile = profile,
		.event = &profile->events.at[pfz_shown(in)->event],
		.strings = pfz_array(profile->strings.items.len, sizeof(uint32_t)),
		.mappings = pfz_array(profile->modules.len, sizeof(uint32_t)),
		.locations = pfz_array(profile->frames.len, sizeof(uint32_t)),
	};
	add_header(&w);
	add_main_mapping(&w);
	for (size_t i = 0; i < profile->stacks.len; i++)
		if (profile->stacks.at[i].event == pfz_shown(in)->event)
			add_sample(&w, &profile->stacks.at[i], &path);
	gzip(&w.file, out);
	return true;
}
