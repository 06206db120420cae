// The JSON of `jcmd Thread.dump_to_file -format=json`. Several may follow each other in one input.
#include "import/dumps/dumps.h"

#include "base/json_load.h"
#include "import/formats.h"

#define MAX_BYTES ((size_t)512 << 20)

static struct span without_space(struct span text)
{
	while (text.len && is_one_of(*text.at, " \t\r\n"))
		text = span_after(text, 1);
	return text;
}

bool pfz_java_json_sniff(struct cursor head)
{
	AUTO_BUF struct pfz_buf decoded = { 0 };
	struct pfz_error ignored;
	pfz_text_decode_head(head, &decoded, &ignored);
	struct span text = without_space(span_of_buf(&decoded));
	return span_take(&text, "{") && span_starts(without_space(text), "\"threadDump\"");
}

static struct span text_of(const json_t *value)
{
	return span_of(json_is_string(value) ? json_string_value(value) : "");
}

static void add_locks(struct pfz_dumps *dumps, const json_t *thread)
{
	struct span given_up = text_of(json_object_get(thread, "waitingOn"));
	struct span awaited = text_of(json_object_get(thread, "blockedOn"));
	if (!awaited.len)
		awaited =
			text_of(json_object_get(json_object_get(thread, "parkBlocker"), "object"));
	dumps->current->awaited = awaited.len ? pfz_dump_key(awaited) : 0;
	const json_t *frames = json_object_get(thread, "monitorsOwned");
	for (size_t i = 0; i < json_array_size(frames); i++) {
		const json_t *locks = json_object_get(json_array_get(frames, i), "locks");
		for (size_t j = 0; j < json_array_size(locks); j++) {
			struct span lock = text_of(json_array_get(locks, j));
			if (!span_equal(lock, given_up) && !span_equal(lock, awaited))
				pfz_dump_add_lock(dumps, pfz_dump_key(lock));
		}
	}
}

static bool add_thread(struct pfz_dumps *dumps, const json_t *thread)
{
	const json_t *stack = json_object_get(thread, "stack"),
		     *id = json_object_get(thread, "tid");
	pfz_dump_start_thread(dumps, "java", text_of(json_object_get(thread, "name")),
			      json_is_string(id) ? pfz_dump_key(text_of(id))
						 : (uint64_t)json_integer_value(id));
	pfz_java_set_state(dumps, text_of(json_object_get(thread, "state")));
	add_locks(dumps, thread);
	for (size_t i = 0; i < json_array_size(stack); i++)
		if (!pfz_java_add_frame(dumps, text_of(json_array_get(stack, i))))
			return false;
	return json_is_array(stack);
}

static bool add_dump(struct pfz_dumps *dumps, const json_t *root)
{
	const json_t *containers =
		json_object_get(json_object_get(root, "threadDump"), "threadContainers");
	for (size_t i = 0; i < json_array_size(containers); i++) {
		const json_t *threads = json_object_get(json_array_get(containers, i), "threads");
		for (size_t j = 0; j < json_array_size(threads); j++)
			if (!add_thread(dumps, json_array_get(threads, j)))
				return false;
	}
	pfz_dump_end(dumps);
	return json_is_array(containers);
}

bool pfz_java_json_read(struct pfz_source *source, const struct pfz_read_options *options,
			struct pfz_profile *into, struct pfz_error *err)
{
	AUTO(pfz_dumps_fini) struct pfz_dumps dumps = { into, options };
	AUTO_BUF struct pfz_buf whole = { 0 };
	AUTO_LINES struct pfz_lines lines = { .source = source };
	while (whole.len <= MAX_BYTES && pfz_lines_next_piece(&lines, err))
		pfz_buf_add(&whole, lines.text, lines.len);
	if (lines.failed)
		return false;
	if (whole.len > MAX_BYTES)
		return pfz_fail(err, PFZ_LIMIT, "the dump is past the limit of %zu MB",
				MAX_BYTES >> 20);
	for (struct span rest = span_of_buf(&whole); (rest = without_space(rest)).len;) {
		json_error_t fault;
		json_t *root = pfz_json_load(rest.at, rest.len, JSON_DISABLE_EOF_CHECK, &fault);
		bool is_json = root, ok = root && add_dump(&dumps, root);
		json_decref(root);
		if (!ok)
			return pfz_damaged(err,
					   is_json ? "a thread of the dump has no readable stack"
						   : "the JSON is damaged or cut short");
		rest = span_after(rest, (size_t)fault.position);
	}
	pfz_dumps_count(&dumps);
	return true;
}
