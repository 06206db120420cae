#include <pfz/bundle.h>

#include "base/escape.h"
#include "base/json_load.h"
#include "bundle/members.h"
#include "profile/removal.h"

struct reader {
	struct pfz_profile *into;
	struct pfz_strays *strays;
	struct pfz_map known; // the keys that were asked for, by where they are in memory
	const char *bad_key;  // the first whose value is wrong; it stays set
};

static void reader_fini(struct reader *reader)
{
	pfz_map_fini(&reader->known);
}

static uint64_t member_id(const json_t *object, const char *key)
{
	return (uintptr_t)json_object_iter_at((json_t *)object, key);
}

static const json_t *look_up(struct reader *reader, const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	if (value)
		pfz_map_put(&reader->known, member_id(object, key), 0);
	return value;
}

// Call it once all of `object` has been read.
static void note_unknown_keys(struct reader *reader, const json_t *object)
{
	for (void *at = json_object_iter((json_t *)object); at;
	     at = json_object_iter_next((json_t *)object, at))
		if (pfz_map_get(&reader->known, (uintptr_t)at) == PFZ_NONE)
			pfz_stray(reader->strays, PFZ_STRAY_KEY,
				  "manifest.json has the unknown key '%.200s'",
				  json_object_iter_key(at));
}

// The value if `good`, and otherwise NULL, which every getter of jansson takes.
static const json_t *expect(struct reader *reader, const char *key, const json_t *value, bool good)
{
	if (!good && !reader->bad_key)
		reader->bad_key = key;
	return good ? value : NULL;
}

// NULL for a key that is absent. JSON_TRUE stands for either boolean.
static const json_t *get(struct reader *reader, const json_t *object, const char *key,
			 json_type type)
{
	const json_t *value = look_up(reader, object, key);
	bool good =
		!value || json_typeof(value) == type || (type == JSON_TRUE && json_is_false(value));
	return expect(reader, key, value, good);
}

static bool get_flag(struct reader *reader, const json_t *object, const char *key)
{
	const json_t *value = get(reader, object, key, JSON_TRUE);
	return json_is_true(value);
}

static uint64_t get_number(struct reader *reader, const json_t *object, const char *key)
{
	const json_t *value = get(reader, object, key, JSON_INTEGER);
	value = expect(reader, key, value, json_integer_value(value) >= 0);
	return (uint64_t)json_integer_value(value);
}

static void add_text(struct reader *reader, const char *key, const json_t *value,
		     struct pfz_buf *out)
{
	const char *text = json_string_value(value);
	expect(reader, key, value, text && pfz_unescape(out, text, json_string_length(value)));
}

static uint32_t get_text(struct reader *reader, const json_t *object, const char *key)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	const json_t *value = look_up(reader, object, key);
	if (value)
		add_text(reader, key, value, &text);
	return pfz_profile_bytes(reader->into, text.data, text.len);
}

static uint32_t get_lines(struct reader *reader, const json_t *object, const char *key)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	const json_t *lines = get(reader, object, key, JSON_ARRAY);
	for (size_t i = 0; i < json_array_size(lines); i++) {
		pfz_buf_puts(&text, i ? "\n" : "");
		add_text(reader, key, json_array_get(lines, i), &text);
	}
	return pfz_profile_bytes(reader->into, text.data, text.len);
}

static void get_policy(struct reader *reader, const json_t *policy)
{
	struct pfz_about *about = &reader->into->about;
	about->policy = get_text(reader, policy, "base");
	about->policy_changed = get_flag(reader, policy, "changed");
	const json_t *removed = get(reader, policy, "removed", JSON_ARRAY);
	for (size_t i = 0; i < json_array_size(removed); i++) {
		const char *key = json_string_value(json_array_get(removed, i));
		expect(reader, "removed", removed, key != NULL);
		unsigned kind = 0;
		while (key && kind < PFZ_REMOVED_COUNT && strcmp(key, pfz_removals[kind].key) != 0)
			kind++;
		if (kind < PFZ_REMOVED_COUNT)
			about->removed |= PFZ_REMOVAL_BIT(kind);
		else
			pfz_stray(reader->strays, PFZ_STRAY_FLAG,
				  "manifest.json has the unknown word '%.200s'", key);
	}
	note_unknown_keys(reader, policy);
}

static void get_about(struct reader *reader, const json_t *manifest)
{
	struct pfz_about *about = &reader->into->about;
	get_policy(reader, get(reader, manifest, "policy", JSON_OBJECT));
	about->note = get_lines(reader, manifest, "note");

	const json_t *run = get(reader, manifest, "run", JSON_OBJECT);
	about->arch = get_text(reader, run, "arch");
	about->kernel_release = get_text(reader, run, "kernel_release");
	about->cpu_model = get_text(reader, run, "cpu_model");
	about->duration_ns = get_number(reader, run, "duration_ns");
	about->imported = get_flag(reader, run, "imported");

	const json_t *quality = get(reader, manifest, "quality", JSON_OBJECT);
	about->approximate = get_flag(reader, quality, "approximate");
	for (size_t i = 0; i < PFZ_FIGURE_COUNT; i++)
		about->figures[i] = get_number(reader, quality, pfz_figure_keys[i]);
	look_up(reader, manifest, "pfz_format");
	note_unknown_keys(reader, run);
	note_unknown_keys(reader, quality);
	note_unknown_keys(reader, manifest);
}

static struct pfz_bundle_event get_event(struct reader *reader, const json_t *object)
{
	expect(reader, "events", object, json_is_object(object));
	const json_t *word = get(reader, object, "unit", JSON_STRING);
	uint32_t unit = word ? pfz_word_index(pfz_unit_words, json_string_value(word),
					      json_string_length(word))
			     : PFZ_NONE;
	struct pfz_event event = { .unit = unit == PFZ_NONE ? PFZ_UNIT_COUNT
							    : (enum pfz_unit)unit };
	if (word && unit == PFZ_NONE)
		pfz_stray(reader->strays, PFZ_STRAY_FLAG,
			  "manifest.json has the unknown unit '%.200s'", json_string_value(word));
	event.name = get_text(reader, object, "name");
	event.weighted = get_flag(reader, object, "weighted");
	event.preferred = get_flag(reader, object, "preferred");
	event.rate = get_number(reader, object, "rate");
	struct pfz_bundle_event row = { .id = pfz_profile_event(reader->into, event) };
	row.period = get_number(reader, object, "period");
	row.samples = get_number(reader, object, "samples");
	row.weight = get_number(reader, object, "weight");
	note_unknown_keys(reader, object);
	return row;
}

static bool get_events(struct reader *reader, const json_t *manifest,
		       struct pfz_bundle_events *events, struct pfz_error *err)
{
	const json_t *list = get(reader, manifest, "events", JSON_ARRAY);
	events->at = pfz_array(json_array_size(list), sizeof(*events->at));
	for (; events->len < json_array_size(list) && !reader->bad_key; events->len++) {
		events->at[events->len] = get_event(reader, json_array_get(list, events->len));
		if (!pfz_profile_check(reader->into, err))
			return false;
		if (!reader->bad_key && reader->into->events.len <= events->len)
			return pfz_fail(err, PFZ_CORRUPT, "two events have one name");
	}
	return true;
}

static bool check_format(const json_t *manifest, struct pfz_error *err)
{
	json_int_t format = json_integer_value(json_object_get(manifest, "pfz_format"));
	if (format < 1)
		return pfz_fail(err, PFZ_CORRUPT,
				"it has no \"pfz_format\", so this is not a bundle");
	if (format <= PFZ_BUNDLE_FORMAT)
		return true;
	pfz_error_set(err, PFZ_UNSUPPORTED,
		      "the bundle has format %lld, and pfz " PFZ_VERSION " reads up to format %d",
		      (long long)format, PFZ_BUNDLE_FORMAT);
	return pfz_hint(err, "upgrade pfz to open it");
}

bool pfz_manifest_read(struct cursor text, struct pfz_profile *into,
		       struct pfz_bundle_events *events, struct pfz_strays *strays,
		       struct pfz_error *err)
{
	json_error_t fault;
	json_auto_t *manifest = pfz_json_load(text.base, text.len, JSON_REJECT_DUPLICATES, &fault);
	if (!manifest)
		return pfz_fail(err, PFZ_CORRUPT, "line %d: this is not valid JSON", fault.line);
	AUTO(reader_fini) struct reader reader = { .into = into, .strays = strays };
	if (!check_format(manifest, err) || !get_events(&reader, manifest, events, err))
		return false;
	get_about(&reader, manifest);
	if (reader.bad_key)
		return pfz_fail(err, PFZ_CORRUPT, "the value of \"%s\" is not valid",
				reader.bad_key);
	return pfz_profile_check(into, err);
}
