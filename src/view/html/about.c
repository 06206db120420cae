// What the report's About view says of one side.
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "profile/quality.h"
#include "profile/removal.h"
#include "view/exports.h"
#include "view/html/data.h"

// A term, and its value as for printf().
PFZ_PRINTF(3, 4) static void put_fact(struct pfz_json *json, const char *term, const char *fmt, ...)
{
	char value[64];
	va_list args;
	va_start(args, fmt);
	vsnprintf(value, sizeof(value), fmt, args);
	va_end(args);
	pfz_html_pair(json, NULL, term, value);
}

static void write_events(struct pfz_json *json, const struct pfz_view_input *in,
			 const struct pfz_profile *profile)
{
	pfz_json_array(json, "events");
	for (uint32_t i = 0; i < profile->events.len; i++) {
		const struct pfz_event *event = &profile->events.at[i];
		pfz_json_object(json, NULL);
		pfz_json_text(json, "name", pfz_text(profile, event->name));
		pfz_json_text(json, "unit", pfz_export_unit(in, event));
		pfz_json_flag(json, "weighted", pfz_export_weighted(in, event));
		pfz_json_flag(json, "hasWaits", pfz_event_has_waits(event));
		// JavaScript's numbers could not hold these two exactly.
		pfz_buf_printf(pfz_json_value(json, "samples"), "\"%" PRIu64 "\"", event->samples);
		pfz_buf_printf(pfz_json_value(json, "weight"), "\"%" PRIu64 "\"", event->weight);
		pfz_json_end(json);
	}
	pfz_json_end(json);
}

static void write_run(struct pfz_json *json, const struct pfz_profile *profile, uint64_t rate)
{
	const struct pfz_about *about = &profile->about;
	const struct {
		const char *term;
		uint32_t text;
	} facts[] = { { "Architecture", about->arch },
		      { "Kernel", about->kernel_release },
		      { "Processor", about->cpu_model } };
	pfz_json_array(json, "run");
	if (about->duration_ns)
		put_fact(json, "Duration", "%g s", (double)about->duration_ns / 1e9);
	if (rate)
		put_fact(json, "Rate", "%" PRIu64 " Hz", rate);
	for (size_t i = 0; i < PFZ_COUNT(facts); i++)
		if (facts[i].text != PFZ_NO_TEXT)
			pfz_html_pair(json, NULL, facts[i].term, pfz_text(profile, facts[i].text));
	if (about->imported)
		pfz_html_pair(json, NULL, "Source", "another profiler's output");
	pfz_json_end(json);
}

static void write_quality(struct pfz_json *json, const struct pfz_profile *profile)
{
	struct pfz_quality quality = pfz_quality_of(profile);
	pfz_json_array(json, "quality");
	put_fact(json, "Lost samples", "%.1f%%", pfz_lost_percent(&quality));
	put_fact(json, "Truncated stacks", "%.1f%%",
		 pfz_percent(quality.truncated, quality.samples));
	put_fact(json, "Samples in unnamed code", "%.1f%%",
		 pfz_percent(quality.unnamed, quality.samples));
	if (quality.unnamed_callers)
		put_fact(json, "Others with unnamed callers", "%.1f%%",
			 pfz_percent(quality.unnamed_callers, quality.samples));
	if (profile->about.figures[PFZ_FIGURE_SKIPPED_LINES])
		put_fact(json, "Unreadable lines", "%" PRIu64,
			 profile->about.figures[PFZ_FIGURE_SKIPPED_LINES]);
	if (profile->about.approximate)
		pfz_html_pair(json, NULL, "Counts", "approximate: made from rounded percentages");
	pfz_json_end(json);
	struct pfz_advice advice[PFZ_MAX_ADVICE];
	size_t count = pfz_quality_advise(profile, &quality, advice);
	pfz_json_array(json, "advice");
	for (size_t i = 0; i < count; i++)
		pfz_html_pair(json, NULL, advice[i].problem, advice[i].remedy);
	pfz_json_end(json);
}

static void write_redaction(struct pfz_json *json, const struct pfz_profile *profile)
{
	const struct pfz_about *about = &profile->about;
	pfz_json_text(json, "policy", pfz_text(profile, about->policy));
	pfz_json_flag(json, "policyChanged", about->policy_changed);
	uint64_t removed = pfz_removals_to_tell(profile, about->removed);
	pfz_json_array(json, "removed");
	for (size_t i = 0; i < PFZ_REMOVED_COUNT; i++)
		if (removed >> i & 1)
			pfz_json_text(json, NULL, pfz_removals[i].words);
	pfz_json_end(json);
	AUTO_FREE char *notes = pfz_profile_notes(profile);
	pfz_json_array(json, "notes");
	for (char *rest = notes; rest && *rest;)
		pfz_json_text(json, NULL, strsep(&rest, "\n"));
	pfz_json_end(json);
}

void pfz_html_about(struct pfz_json *json, const struct pfz_view_input *in,
		    const struct pfz_side *side)
{
	pfz_json_object(json, "about");
	pfz_json_text(json, "name", pfz_base_name(side->name));
	write_events(json, in, side->source);
	write_run(json, side->source, side->source->events.at[side->event].rate);
	write_redaction(json, side->source);
	write_quality(json, side->source);
	pfz_json_end(json);
}

static bool has_any(const char *const *list)
{
	return list && *list;
}

// Names each option that changed the stacks, and what it did to them.
static void write_options(struct pfz_json *json, const struct pfz_view_input *in)
{
	const struct pfz_query_options *query = in->query;
	AUTO_BUF struct pfz_buf process = { 0 }, rare = { 0 };
	if (query->process_name)
		pfz_buf_printf(&process,
			       "--process-name '%s', so other programs and threads are left out",
			       query->process_name);
	pfz_buf_printf(&rare, "--min-samples %" PRIu64 ", so rarer calls count as their callers",
		       query->min_samples);
	const struct {
		bool given;
		const char *words;
	} options[] = {
		{ query->no_waits, "--no-waits, so all waiting and idle time is left out" },
		{ query->no_idle && !query->no_waits, "--no-idle, so idle time is left out" },
		{ query->process_name, process.data },
		{ has_any(query->folds),
		  "--fold, so what some functions call counts as their own" },
		{ has_any(query->hides), "--hide, so some functions count as their callers" },
		{ has_any(query->rules),
		  "--rules, so some functions are folded, hidden or renamed" },
		{ has_any(query->renames), "--rename, so some functions have other names" },
		{ query->min_samples > 1, rare.data },
		{ query->collapse_recursion,
		  "--collapse-recursion, so recursive calls are shown as one" },
		{ query->rustc_query, "--rustc-query, so only the queries of rustc are shown" },
		{ query->weight == PFZ_WEIGHT_SAMPLES,
		  "--weight samples, so every sample counts the same" },
		{ in->matcher && in->options->relative,
		  "--relative, so shares are of the stacks that match" },
	};
	pfz_json_array(json, "options");
	for (size_t i = 0; i < PFZ_COUNT(options); i++)
		if (options[i].given)
			pfz_json_text(json, NULL, options[i].words);
	pfz_json_end(json);
	pfz_json_flag(json, "reshaped",
		      has_any(query->folds) || has_any(query->hides) || has_any(query->rules) ||
			      query->min_samples > 1 || query->rustc_query);
}

void pfz_html_caveats(struct pfz_json *json, const struct pfz_view_input *in)
{
	write_options(json, in);
	AUTO_FREE char *warnings = pfz_require_memory(strdup(in->warnings));
	pfz_json_array(json, "warnings");
	for (char *rest = warnings; rest && *rest;)
		pfz_json_text(json, NULL, strsep(&rest, "\n"));
	if (in->pooled_threads && !in->hides_threads)
		pfz_json_text(
			json, NULL,
			"numbered threads cannot be paired, so each program's are shown as one");
	pfz_json_end(json);
}
