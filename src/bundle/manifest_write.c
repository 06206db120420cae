#include <pfz/bundle.h>

#include "base/json.h"
#include "bundle/members.h"
#include "profile/removal.h"

// Many readers of JSON hold a number in a signed 64-bit integer.
static void put_number(struct pfz_json *json, const char *key, uint64_t value)
{
	pfz_json_number(json, key, PFZ_MIN(value, (uint64_t)INT64_MAX));
}

static void put_if_known(struct pfz_json *json, const char *key, const struct pfz_safe_text *text)
{
	if (*pfz_safe_chars(text))
		pfz_json_text(json, key, pfz_safe_chars(text));
}

static void put_policy(struct pfz_json *json, const struct pfz_safe_about *about)
{
	pfz_json_object(json, "policy");
	put_if_known(json, "base", about->policy);
	pfz_json_flag(json, "changed", about->policy_changed);
	pfz_json_array(json, "removed");
	for (unsigned kind = 0; kind < PFZ_REMOVED_COUNT; kind++)
		if (about->removed >> kind & 1)
			pfz_json_text(json, NULL, pfz_removals[kind].key);
	pfz_json_end(json);
	pfz_json_end(json);
}

static void put_run(struct pfz_json *json, const struct pfz_safe_about *about)
{
	pfz_json_object(json, "run");
	put_if_known(json, "arch", about->arch);
	put_if_known(json, "kernel_release", about->kernel_release);
	put_if_known(json, "cpu_model", about->cpu_model);
	if (about->duration_ns)
		put_number(json, "duration_ns", about->duration_ns);
	pfz_json_flag(json, "imported", about->imported);
	pfz_json_end(json);
}

static void put_quality(struct pfz_json *json, const struct pfz_safe_about *about)
{
	pfz_json_object(json, "quality");
	pfz_json_flag(json, "approximate", about->approximate);
	for (size_t i = 0; i < PFZ_FIGURE_COUNT; i++)
		if (about->figures[i])
			put_number(json, pfz_figure_keys[i], about->figures[i]);
	pfz_json_end(json);
}

static void put_event(struct pfz_json *json, const struct pfz_safe_event *event,
		      const struct pfz_bundle_event *row)
{
	pfz_json_object(json, NULL);
	pfz_json_text(json, "name", pfz_safe_chars(event->name));
	pfz_json_text(json, "unit", pfz_unit_words[event->unit]);
	pfz_json_flag(json, "weighted", event->weighted);
	if (event->preferred)
		pfz_json_flag(json, "preferred", true);
	if (event->rate)
		put_number(json, "rate", event->rate);
	put_number(json, "period", row->period);
	put_number(json, "samples", row->samples);
	put_number(json, "weight", row->weight);
	pfz_json_end(json);
}

static void put_note(struct pfz_json *json, const struct pfz_safe_text *note)
{
	AUTO_FREE char *lines = pfz_require_memory(strdup(pfz_safe_chars(note)));
	pfz_json_array(json, "note");
	for (char *rest = lines; rest;)
		pfz_json_text(json, NULL, strsep(&rest, "\n"));
	pfz_json_end(json);
}

void pfz_manifest_write(const struct pfz_safe_profile *profile,
			const struct pfz_bundle_events *events, struct pfz_buf *out)
{
	struct pfz_json json = { out, pfz_escape_exact, .indented = true };
	pfz_json_object(&json, NULL);
	pfz_json_number(&json, "pfz_format", PFZ_BUNDLE_FORMAT);
	put_policy(&json, &profile->about);
	put_run(&json, &profile->about);
	put_quality(&json, &profile->about);
	pfz_json_array(&json, "events");
	for (size_t i = 0; i < events->len; i++)
		put_event(&json, &profile->events.at[events->at[i].id], &events->at[i]);
	pfz_json_end(&json);
	if (profile->about.note)
		put_note(&json, profile->about.note);
	pfz_json_end(&json);
	pfz_buf_putc(out, '\n');
}
