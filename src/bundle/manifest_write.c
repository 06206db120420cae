#include <jansson.h>

#include <pfz/bundle.h>

#include "base/escape.h"
#include "bundle/members.h"
#include "profile/removal.h"

// Every maker gives NULL when memory runs out. jansson takes that for a value, and fails in turn.

static json_t *make_text(const char *text)
{
	AUTO_BUF struct pfz_buf escaped = { 0 };
	pfz_escape_exact(&escaped, text);
	return escaped.failed ? NULL : json_string(pfz_buf_text(&escaped));
}

static json_t *make_number(uint64_t value)
{
	return json_integer((json_int_t)PFZ_MIN(value, (uint64_t)INT64_MAX));
}

// These two take over `value`. After a failure `*to` is NULL, and stays so.
static void put(json_t **to, const char *key, json_t *value)
{
	if (json_object_set_new(*to, key, value) != 0)
		json_decref(TAKE(*to));
}

static void append(json_t **to, json_t *value)
{
	if (json_array_append_new(*to, value) != 0)
		json_decref(TAKE(*to));
}

static void put_if_known(json_t **to, const char *key, const char *text)
{
	if (*text)
		put(to, key, make_text(text));
}

static json_t *make_policy(const struct pfz_profile *profile)
{
	json_t *policy = json_object(), *removed = json_array();
	for (unsigned kind = 0; kind < PFZ_REMOVED_COUNT; kind++)
		if (profile->about.removed >> kind & 1)
			append(&removed, json_string(pfz_removals[kind].key));
	put_if_known(&policy, "base", pfz_text(profile, profile->about.policy));
	put(&policy, "changed", json_boolean(profile->about.policy_changed));
	put(&policy, "removed", removed);
	return policy;
}

static json_t *make_run(const struct pfz_profile *profile)
{
	const struct pfz_about *about = &profile->about;
	json_t *run = json_object();
	put_if_known(&run, "arch", pfz_text(profile, about->arch));
	put_if_known(&run, "kernel_release", pfz_text(profile, about->kernel_release));
	put_if_known(&run, "cpu_model", pfz_text(profile, about->cpu_model));
	if (about->duration_ns)
		put(&run, "duration_ns", make_number(about->duration_ns));
	put(&run, "imported", json_boolean(about->imported));
	return run;
}

static json_t *make_quality(const struct pfz_about *about)
{
	json_t *quality = json_object();
	put(&quality, "approximate", json_boolean(about->approximate));
	for (size_t i = 0; i < PFZ_FIGURE_COUNT; i++)
		if (about->figures[i])
			put(&quality, pfz_figure_keys[i], make_number(about->figures[i]));
	return quality;
}

static json_t *make_event(const struct pfz_profile *profile, const struct pfz_bundle_event *row)
{
	const struct pfz_event *event = &profile->events.at[row->id];
	json_t *object = json_object();
	put(&object, "name", make_text(pfz_text(profile, event->name)));
	put(&object, "unit", json_string(pfz_unit_words[event->unit]));
	put(&object, "weighted", json_boolean(event->weighted));
	if (event->preferred)
		put(&object, "preferred", json_true());
	if (event->rate)
		put(&object, "rate", make_number(event->rate));
	put(&object, "period", make_number(row->period));
	put(&object, "samples", make_number(row->samples));
	put(&object, "weight", make_number(row->weight));
	return object;
}

static json_t *make_lines(const char *text)
{
	AUTO_FREE char *copy = strdup(text);
	json_t *lines = copy ? json_array() : NULL;
	for (char *rest = copy; rest;)
		append(&lines, make_text(strsep(&rest, "\n")));
	return lines;
}

static int add_piece(const char *piece, size_t len, void *out)
{
	pfz_buf_add(out, piece, len);
	return 0;
}

bool pfz_manifest_write(const struct pfz_profile *profile, const struct pfz_bundle_events *events,
			struct pfz_buf *out, struct pfz_error *err)
{
	json_auto_t *manifest = json_object();
	json_t *list = json_array();
	for (size_t i = 0; i < events->len; i++)
		append(&list, make_event(profile, &events->at[i]));
	put(&manifest, "pfz_format", json_integer(PFZ_BUNDLE_FORMAT));
	put(&manifest, "policy", make_policy(profile));
	put(&manifest, "run", make_run(profile));
	put(&manifest, "quality", make_quality(&profile->about));
	put(&manifest, "events", list);
	if (profile->about.note != PFZ_NO_TEXT)
		put(&manifest, "note", make_lines(pfz_text(profile, profile->about.note)));
	if (!manifest || json_dump_callback(manifest, add_piece, out, JSON_INDENT(2)) != 0)
		return pfz_fail_nomem(err);
	pfz_buf_putc(out, '\n');
	return pfz_buf_check(out, err);
}
