// What a bundle says of itself: its events, its run, its redaction and its quality.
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
	struct pfz_quality quality;
	struct pfz_advice advice[PFZ_MAX_ADVICE];
	size_t advice_count;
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

static void gather(struct info *info)
{
	const struct pfz_profile *profile = info->profile;
	AUTO_FREE bool *seen = pfz_array(profile->strings.items.len, sizeof(*seen));
	info->events = pfz_events_ranked(profile);
	info->quality = pfz_quality_of(profile);
	info->advice_count = pfz_quality_advise(profile, &info->quality, info->advice);
	VEC_RESERVE(&info->modules, profile->modules.len);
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

static void put_text(struct pfz_buf *out, const struct info *info)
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
	pfz_put_quality(out, info->in, &info->quality);
	for (size_t i = 0; i < info->advice_count; i++) {
		pfz_buf_cut(&text, 0);
		pfz_buf_printf(&text, "%s: %s", info->advice[i].problem, info->advice[i].remedy);
		pfz_put_paragraph(out, info->in->options, PFZ_INK_CAUTION, "Advice", PFZ_MARGIN,
				  pfz_buf_text(&text));
	}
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

static void put_text_or_null(struct pfz_json *json, const char *key, const char *text)
{
	pfz_json_text(json, key, *text ? text : NULL);
}

static void put_count(struct pfz_json *json, const char *key, uint64_t count)
{
	pfz_json_number(json, key, PFZ_MIN(count, PFZ_MAX_TOTAL));
}

static void put_count_or_null(struct pfz_json *json, const char *key, uint64_t count)
{
	if (count)
		put_count(json, key, count);
	else
		pfz_json_text(json, key, NULL);
}

static void put_json_events(struct pfz_json *json, const struct info *info)
{
	pfz_json_array(json, "events");
	for (size_t i = 0; i < info->profile->events.len; i++) {
		const struct pfz_event *event = &info->profile->events.at[info->events[i]];
		pfz_json_object(json, NULL);
		put_text_or_null(json, "name", pfz_text(info->profile, event->name));
		put_count(json, "samples", event->samples);
		put_count(json, "weight", event->weight);
		pfz_json_text(json, "unit", pfz_unit_word(event, false));
		put_count_or_null(json, "rate", event->rate);
		pfz_json_end(json);
	}
	pfz_json_end(json);
}

static void put_json_quality(struct pfz_json *json, const struct info *info)
{
	const struct pfz_quality *quality = &info->quality;
	pfz_json_object(json, "quality");
	put_count(json, "samples", quality->samples);
	put_count(json, "truncated", quality->truncated);
	put_count(json, "unnamed", quality->unnamed);
	put_count(json, "unnamed_callers", quality->unnamed_callers);
	pfz_json_real(json, "lost_percent", pfz_lost_percent(quality));
	pfz_json_real(json, "truncated_percent", pfz_percent(quality->truncated, quality->samples));
	pfz_json_real(json, "unnamed_percent", pfz_percent(quality->unnamed, quality->samples));
	pfz_json_flag(json, "approximate", info->profile->about.approximate);
	for (size_t i = 0; i < PFZ_FIGURE_COUNT; i++)
		put_count(json, pfz_figure_keys[i], info->profile->about.figures[i]);
	pfz_json_end(json);
	pfz_json_array(json, "advice");
	for (size_t i = 0; i < info->advice_count; i++) {
		pfz_json_object(json, NULL);
		pfz_json_text(json, "key", info->advice[i].key);
		pfz_json_text(json, "problem", info->advice[i].problem);
		pfz_json_text(json, "remedy", info->advice[i].remedy);
		pfz_json_end(json);
	}
	pfz_json_end(json);
}

static void put_json_policy(struct pfz_json *json, const struct pfz_profile *profile)
{
	pfz_json_object(json, "policy");
	put_text_or_null(json, "name", pfz_text(profile, profile->about.policy));
	pfz_json_flag(json, "changed", profile->about.policy_changed);
	pfz_json_array(json, "removed");
	for (size_t i = 0; i < PFZ_REMOVED_COUNT; i++)
		if (profile->about.removed >> i & 1)
			pfz_json_text(json, NULL, pfz_removals[i].key);
	pfz_json_end(json);
	pfz_json_end(json);
}

static void put_json(struct pfz_buf *out, const struct info *info)
{
	const struct pfz_profile *profile = info->profile;
	const struct pfz_about *about = &profile->about;
	AUTO_FREE char *notes = pfz_profile_notes(profile);
	struct pfz_json json = { out, pfz_escape_message, .indented = true };
	pfz_json_object(&json, NULL);
	put_json_events(&json, info);
	put_json_quality(&json, info);
	put_json_policy(&json, profile);
	put_text_or_null(&json, "note", notes);
	put_count_or_null(&json, "duration_ns", about->duration_ns);
	put_text_or_null(&json, "arch", pfz_text(profile, about->arch));
	put_text_or_null(&json, "kernel_release", pfz_text(profile, about->kernel_release));
	put_text_or_null(&json, "cpu_model", pfz_text(profile, about->cpu_model));
	pfz_json_flag(&json, "imported", about->imported);
	put_count(&json, "stacks", profile->stacks.len);
	put_count(&json, "functions", info->functions);
	pfz_json_array(&json, "modules");
	for (size_t i = 0; i < info->modules.len; i++) {
		pfz_json_object(&json, NULL);
		put_text_or_null(&json, "name", info->modules.at[i].name);
		put_text_or_null(&json, "build_id", info->modules.at[i].build_id);
		pfz_json_end(&json);
	}
	pfz_json_end(&json);
	pfz_json_end(&json);
	pfz_buf_putc(out, '\n');
}

bool pfz_view_info(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	AUTO(info_fini) struct info info = { .in = in, .profile = pfz_shown(in)->source };
	gather(&info);
	if (in->options->format == PFZ_FORMAT_CSV)
		return put_csv(out, &info, err);
	(in->options->format == PFZ_FORMAT_JSON ? put_json : put_text)(out, &info);
	return true;
}
