#include <pfz/bundle.h>

#include "bundle/json.h"
#include "bundle/members.h"
#include "profile/removal.h"

static json_t *make_number(uint64_t value)
{
	return json_integer((json_int_t)PFZ_MIN(value, (uint64_t)INT64_MAX));
}

static void put_if_known(json_t **to, const char *key, const char *text)
{
	if (*text)
		pfz_json_put(to, key, pfz_json_text(text));
}

static json_t *make_policy(const struct pfz_safe_profile *profile)
{
	json_t *policy = json_object(), *removed = json_array();
	for (unsigned kind = 0; kind < PFZ_REMOVED_COUNT; kind++)
		if (profile->about.removed >> kind & 1)
			pfz_json_append(&removed, json_string(pfz_removals[kind].key));
	put_if_known(&policy, "base", pfz_safe_chars(profile->about.policy));
	pfz_json_put(&policy, "changed", json_boolean(profile->about.policy_changed));
	pfz_json_put(&policy, "removed", removed);
	return policy;
}

static json_t *make_run(const struct pfz_safe_profile *profile)
{
	const struct pfz_safe_about *about = &profile->about;
	json_t *run = json_object();
	put_if_known(&run, "arch", pfz_safe_chars(about->arch));
	put_if_known(&run, "kernel_release", pfz_safe_chars(about->kernel_release));
	put_if_known(&run, "cpu_model", pfz_safe_chars(about->cpu_model));
	if (about->duration_ns)
		pfz_json_put(&run, "duration_ns", make_number(about->duration_ns));
	pfz_json_put(&run, "imported", json_boolean(about->imported));
	return run;
}

static json_t *make_quality(const struct pfz_safe_about *about)
{
	json_t *quality = json_object();
	pfz_json_put(&quality, "approximate", json_boolean(about->approximate));
	for (size_t i = 0; i < PFZ_FIGURE_COUNT; i++)
		if (about->figures[i])
			pfz_json_put(&quality, pfz_figure_keys[i], make_number(about->figures[i]));
	return quality;
}

static json_t *make_event(const struct pfz_safe_profile *profile,
			  const struct pfz_bundle_event *row)
{
	const struct pfz_safe_event *event = &profile->events.at[row->id];
	json_t *object = json_object();
	pfz_json_put(&object, "name", pfz_json_text(pfz_safe_chars(event->name)));
	pfz_json_put(&object, "unit", json_string(pfz_unit_words[event->unit]));
	pfz_json_put(&object, "weighted", json_boolean(event->weighted));
	if (event->preferred)
		pfz_json_put(&object, "preferred", json_true());
	if (event->rate)
		pfz_json_put(&object, "rate", make_number(event->rate));
	pfz_json_put(&object, "period", make_number(row->period));
	pfz_json_put(&object, "samples", make_number(row->samples));
	pfz_json_put(&object, "weight", make_number(row->weight));
	return object;
}

static json_t *make_lines(const char *text)
{
	AUTO_FREE char *copy = strdup(text);
	json_t *lines = copy ? json_array() : NULL;
	for (char *rest = copy; rest;)
		pfz_json_append(&lines, pfz_json_text(strsep(&rest, "\n")));
	return lines;
}

bool pfz_manifest_write(const struct pfz_safe_profile *profile,
			const struct pfz_bundle_events *events, struct pfz_buf *out,
			struct pfz_error *err)
{
	json_auto_t *manifest = json_object();
	json_t *list = json_array();
	for (size_t i = 0; i < events->len; i++)
		pfz_json_append(&list, make_event(profile, &events->at[i]));
	pfz_json_put(&manifest, "pfz_format", json_integer(PFZ_BUNDLE_FORMAT));
	pfz_json_put(&manifest, "policy", make_policy(profile));
	pfz_json_put(&manifest, "run", make_run(profile));
	pfz_json_put(&manifest, "quality", make_quality(&profile->about));
	pfz_json_put(&manifest, "events", list);
	if (profile->about.note)
		pfz_json_put(&manifest, "note", make_lines(pfz_safe_chars(profile->about.note)));
	pfz_json_dump(manifest, out);
	return pfz_buf_check(out, err);
}
