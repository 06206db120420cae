// What a bundle says of itself: its events, its run, its redaction and its quality.
#include <jansson.h>

#include "base/escape.h"
#include "base/grouped.h"
#include "profile/quality.h"
#include "profile/removal.h"
#include "query/events.h"
#include "view/figures.h"
#include "view/sheet.h"
#include "view/text_views.h"

struct module {
	const char *name, *build_id;
};

struct info {
	const struct pfz_view_input *in;
	const struct pfz_profile *profile;
	uint32_t *events;	    // ranked
	VEC(struct module) modules; // sorted, each once
	size_t functions;
};

static void info_fini(struct info *info)
{
	free(info->events);
	free(info->modules.at);
}

static int compare_modules(const void *left, const void *right)
{
	const struct module *a = left, *b = right;
	int order = strcmp(a->name, b->name);
	return order ? order : strcmp(a->build_id, b->build_id);
}

static bool gather(struct info *info)
{
	const struct pfz_profile *profile = info->profile;
	AUTO_FREE bool *seen = pfz_array(profile->strings.items.len, sizeof(*seen));
	info->events = pfz_events_ranked(profile);
	if (!seen || !info->events || !VEC_RESERVE(&info->modules, profile->modules.len))
		return false;
	for (size_t i = 0; i < profile->frames.len; i++) {
		info->functions += !seen[profile->frames.at[i].name];
		seen[profile->frames.at[i].name] = true;
	}
	struct module *modules = info->modules.at;
	for (size_t i = 0; i < profile->modules.len; i++)
		modules[i] = (struct module){ pfz_text(profile, profile->modules.at[i].name),
					      pfz_text(profile, profile->modules.at[i].build_id) };
	pfz_sort(modules, profile->modules.len, sizeof(*modules), compare_modules);
	for (size_t i = 0; i < profile->modules.len; i++)
		if (*modules[i].name &&
		    (!info->modules.len ||
		     compare_modules(&modules[info->modules.len - 1], &modules[i])))
			modules[info->modules.len++] = modules[i];
	return true;
}

// Adds an item to a list with commas, unless it is empty.
static void list_item(struct pfz_buf *list, const char *before, const char *item)
{
	if (!*item)
		return;
	pfz_buf_printf(list, "%s%s", list->len ? ", " : "", before);
	pfz_escape_visible(list, item);
}

static void put_run(struct pfz_buf *out, const struct info *info)
{
	const struct pfz_profile *profile = info->profile;
	const struct pfz_about *about = &profile->about;
	AUTO_BUF struct pfz_buf text = { 0 };
	for (size_t i = 0; i < profile->events.len; i++) {
		pfz_put_event(&text, profile, info->events[i]);
		if (profile->events.at[info->events[i]].rate) {
			pfz_buf_puts(&text, " at ");
			pfz_buf_grouped(&text, profile->events.at[info->events[i]].rate);
			pfz_buf_puts(&text, " Hz");
		}
		pfz_put_field(out, info->in, i ? "" : "Events", &text);
	}
	if (about->duration_ns)
		pfz_put_weight(&text, (double)about->duration_ns, PFZ_UNIT_NANOSECONDS);
	pfz_put_field(out, info->in, "Duration", &text);
	list_item(&text, "", pfz_text(profile, about->arch));
	list_item(&text, "kernel ", pfz_text(profile, about->kernel_release));
	list_item(&text, "", pfz_text(profile, about->cpu_model));
	pfz_put_field(out, info->in, "Machine", &text);
	pfz_put_counted(&text, profile->stacks.len, "stack");
	pfz_buf_puts(&text, ", ");
	pfz_put_counted(&text, info->functions, "function");
	pfz_buf_puts(&text, about->imported ? ", from another profiler's output" : "");
	pfz_put_field(out, info->in, "Contents", &text);
}

static void put_redaction(struct pfz_buf *out, const struct info *info)
{
	const struct pfz_about *about = &info->profile->about;
	AUTO_BUF struct pfz_buf text = { 0 };
	list_item(&text, "", pfz_text(info->profile, about->policy));
	list_item(&text, "", about->policy_changed ? "changed by the sender" : "");
	pfz_put_field(out, info->in, "Policy", &text);
	uint64_t removed = pfz_removals_to_tell(info->profile, about->removed);
	for (size_t i = 0; i < PFZ_REMOVED_COUNT; i++)
		list_item(&text, "", removed >> i & 1 ? pfz_removals[i].words : "");
	pfz_put_field(out, info->in, "Removed", &text);
}

static bool put_text(struct pfz_buf *out, const struct info *info, struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	pfz_escape_visible(&text, info->in->title);
	pfz_put_field(out, info->in, "Profile", &text);
	pfz_put_notes(out, info->in);
	put_run(out, info);
	put_redaction(out, info);
	for (size_t i = 0; i < info->modules.len; i++) {
		pfz_escape_visible(&text, info->modules.at[i].name);
		list_item(&text, "build-id ", info->modules.at[i].build_id);
		pfz_put_field(out, info->in, i ? "" : "Modules", &text);
	}
	return pfz_put_quality(out, info->in, err);
}

static void put_csv_row(struct pfz_sheet *sheet, const struct info *info, uint32_t id)
{
	const struct pfz_event *event = &info->profile->events.at[id];
	pfz_sheet_text(sheet, "name", pfz_text(info->profile, event->name));
	pfz_sheet_number(sheet, "samples", event->samples);
	pfz_sheet_number(sheet, "weight", event->weight);
	pfz_sheet_text(sheet, "unit", pfz_unit_word(event, false));
	pfz_sheet_end_row(sheet);
}

static bool put_csv(struct pfz_buf *out, const struct info *info, struct pfz_error *err)
{
	struct pfz_sheet sheet = pfz_sheet_begin(info->in, out);
	put_csv_row(&sheet, info, 0);
	for (size_t i = 0; i < info->profile->events.len; i++)
		put_csv_row(&sheet, info, info->events[i]);
	return pfz_sheet_end(&sheet, err);
}

// From here on NULL means that memory ran out, and jansson passes it up.

static json_t *text_or_null(const char *text)
{
	AUTO_BUF struct pfz_buf visible = { 0 };
	pfz_escape_message(&visible, text);
	if (visible.failed)
		return NULL;
	return *text ? json_string(visible.data) : json_null();
}

static json_t *count_json(uint64_t count)
{
	return json_integer((json_int_t)PFZ_MIN(count, PFZ_MAX_TOTAL));
}

static void append(json_t **array, json_t *item)
{
	if (json_array_append_new(*array, item) != 0)
		json_decref(TAKE(*array));
}

static json_t *events_json(const struct info *info)
{
	json_t *events = json_array();
	for (size_t i = 0; i < info->profile->events.len; i++) {
		const struct pfz_event *event = &info->profile->events.at[info->events[i]];
		append(&events,
		       json_pack("{so so so ss so}", "name",
				 text_or_null(pfz_text(info->profile, event->name)), "samples",
				 count_json(event->samples), "weight", count_json(event->weight),
				 "unit", pfz_unit_word(event, false), "rate",
				 event->rate ? count_json(event->rate) : json_null()));
	}
	return events;
}

static json_t *quality_json(const struct pfz_about *about, const struct pfz_quality *quality)
{
	json_t *object = json_pack(
		"{so so so sf sf sf sb}", "samples", count_json(quality->samples), "truncated",
		count_json(quality->truncated), "unnamed", count_json(quality->unnamed),
		"lost_percent", pfz_lost_percent(quality), "truncated_percent",
		pfz_percent(quality->truncated, quality->samples), "unnamed_percent",
		pfz_percent(quality->unnamed, quality->samples), "approximate", about->approximate);
	for (size_t i = 0; i < PFZ_FIGURE_COUNT; i++)
		if (json_object_set_new(object, pfz_figure_keys[i],
					count_json(about->figures[i])) != 0)
			json_decref(TAKE(object));
	return object;
}

static json_t *advice_json(const struct pfz_profile *profile, const struct pfz_quality *quality)
{
	struct pfz_advice advice[PFZ_MAX_ADVICE];
	size_t count = pfz_quality_advise(profile, quality, advice);
	json_t *list = json_array();
	for (size_t i = 0; i < count; i++)
		append(&list, json_pack("{ss ss ss}", "key", advice[i].key, "problem",
					advice[i].problem, "remedy", advice[i].remedy));
	return list;
}

static json_t *policy_json(const struct pfz_profile *profile)
{
	json_t *removed = json_array();
	for (size_t i = 0; i < PFZ_REMOVED_COUNT; i++)
		if (profile->about.removed >> i & 1)
			append(&removed, json_string(pfz_removals[i].key));
	return json_pack("{so sb so}", "name",
			 text_or_null(pfz_text(profile, profile->about.policy)), "changed",
			 profile->about.policy_changed, "removed", removed);
}

static json_t *modules_json(const struct info *info)
{
	json_t *modules = json_array();
	for (size_t i = 0; i < info->modules.len; i++)
		append(&modules,
		       json_pack("{so so}", "name", text_or_null(info->modules.at[i].name),
				 "build_id", text_or_null(info->modules.at[i].build_id)));
	return modules;
}

// json_dumps() can lose a key without a word when memory runs out. Here the failure stays.
static int add_dumped(const char *text, size_t len, void *out)
{
	pfz_buf_add(out, text, len);
	return 0;
}

static bool put_json(struct pfz_buf *out, const struct info *info, struct pfz_error *err)
{
	const struct pfz_profile *profile = info->profile;
	const struct pfz_about *about = &profile->about;
	struct pfz_quality quality;
	if (!pfz_quality_measure(profile, &quality, err))
		return false;
	AUTO_FREE char *notes = pfz_profile_notes(profile);
	const struct {
		const char *key;
		json_t *value;
	} members[] = {
		{ "events", events_json(info) },
		{ "quality", quality_json(about, &quality) },
		{ "advice", advice_json(profile, &quality) },
		{ "policy", policy_json(profile) },
		{ "note", notes ? text_or_null(notes) : NULL },
		{ "duration_ns",
		  about->duration_ns ? count_json(about->duration_ns) : json_null() },
		{ "arch", text_or_null(pfz_text(profile, about->arch)) },
		{ "kernel_release", text_or_null(pfz_text(profile, about->kernel_release)) },
		{ "cpu_model", text_or_null(pfz_text(profile, about->cpu_model)) },
		{ "imported", json_boolean(about->imported) },
		{ "stacks", count_json(profile->stacks.len) },
		{ "functions", count_json(info->functions) },
		{ "modules", modules_json(info) },
	};
	json_t *object = json_object();
	for (size_t i = 0; i < PFZ_COUNT(members); i++)
		if (json_object_set_new(object, members[i].key, members[i].value) != 0)
			json_decref(TAKE(object));
	int status = json_dump_callback(object, add_dumped, out,
					JSON_INDENT(2) | JSON_REAL_PRECISION(6));
	json_decref(object);
	pfz_buf_putc(out, '\n');
	return status == 0 || pfz_fail_nomem(err);
}

bool pfz_view_info(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	AUTO(info_fini) struct info info = { .in = in, .profile = pfz_shown(in)->source };
	if (!gather(&info))
		return pfz_fail_nomem(err);
	if (in->options->format == PFZ_FORMAT_NATIVE)
		return put_text(out, &info, err);
	return in->options->format == PFZ_FORMAT_JSON ? put_json(out, &info, err)
						      : put_csv(out, &info, err);
}
