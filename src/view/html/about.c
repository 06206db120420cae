// What the report's About view says of one side.
#include "view/html/data.h"

#include <inttypes.h>

#include "profile/quality.h"
#include "profile/removal.h"
#include "query/events.h"
#include "view/exports.h"
#include "view/html/json.h"

static void write_events(struct pfz_buf *out, const struct pfz_view_input *in,
			 const struct pfz_profile *profile)
{
	pfz_buf_puts(out, "\n\"events\":[");
	for (uint32_t i = 0; i < profile->events.len; i++) {
		const struct pfz_event *event = &profile->events.at[i];
		pfz_buf_puts(out, "{\"name\":");
		put_text(out, pfz_text(profile, event->name));
		pfz_buf_printf(out,
			       "\"unit\":\"%s\",\"weighted\":%s,\"samples\":\"%" PRIu64
			       "\",\"weight\":\"%" PRIu64 "\"},",
			       pfz_export_unit(in, event), boolean(pfz_export_weighted(in, event)),
			       event->samples, event->weight);
	}
	close_with(out, "],");
}

static void write_run(struct pfz_buf *out, const struct pfz_profile *profile, uint64_t rate)
{
	const struct pfz_about *about = &profile->about;
	const struct {
		const char *term;
		uint32_t text;
	} facts[] = { { "Architecture", about->arch },
		      { "Kernel", about->kernel_release },
		      { "Processor", about->cpu_model } };
	pfz_buf_puts(out, "\n\"run\":[");
	if (about->duration_ns)
		pfz_buf_printf(out, "[\"Duration\",\"%g s\"],", (double)about->duration_ns / 1e9);
	if (rate)
		pfz_buf_printf(out, "[\"Rate\",\"%" PRIu64 " Hz\"],", rate);
	for (size_t i = 0; i < PFZ_COUNT(facts); i++)
		if (facts[i].text != PFZ_NO_TEXT)
			put_pair(out, facts[i].term, pfz_text(profile, facts[i].text));
	if (about->imported)
		put_pair(out, "Source", "another profiler's output");
	close_with(out, "],");
}

static bool write_quality(struct pfz_buf *out, const struct pfz_profile *profile,
			  struct pfz_error *err)
{
	struct pfz_quality quality;
	if (!pfz_quality_measure(profile, &quality, err))
		return false;
	pfz_buf_printf(
		out,
		"\n\"quality\":[[\"Lost samples\",\"%.1f%%\"],[\"Truncated stacks\",\"%.1f%%\"],"
		"[\"Samples in unnamed code\",\"%.1f%%\"],",
		pfz_lost_percent(&quality), pfz_percent(quality.truncated, quality.samples),
		pfz_percent(quality.unnamed, quality.samples));
	if (profile->about.figures[PFZ_FIGURE_SKIPPED_LINES])
		pfz_buf_printf(out, "[\"Unreadable lines\",\"%" PRIu64 "\"],",
			       profile->about.figures[PFZ_FIGURE_SKIPPED_LINES]);
	if (profile->about.approximate)
		put_pair(out, "Counts", "approximate: made from rounded percentages");
	close_with(out, "],\"advice\":[");
	struct pfz_advice advice[PFZ_MAX_ADVICE];
	size_t count = pfz_quality_advise(profile, &quality, advice);
	for (size_t i = 0; i < count; i++)
		put_pair(out, advice[i].problem, advice[i].remedy);
	close_with(out, "],");
	return true;
}

static void write_redaction(struct pfz_buf *out, const struct pfz_profile *profile)
{
	const struct pfz_about *about = &profile->about;
	pfz_buf_puts(out, "\n\"policy\":");
	put_text(out, pfz_text(profile, about->policy));
	pfz_buf_printf(out, "\"policyChanged\":%s,\"removed\":[", boolean(about->policy_changed));
	uint64_t removed = pfz_removals_to_tell(profile, about->removed);
	for (size_t i = 0; i < PFZ_REMOVED_COUNT; i++)
		if (removed >> i & 1)
			put_text(out, pfz_removals[i].words);
	close_with(out, "],\"notes\":[");
	AUTO_FREE char *notes = pfz_profile_notes(profile);
	out->failed |= !notes;
	for (char *rest = notes; rest && *rest;)
		put_text(out, strsep(&rest, "\n"));
	close_with(out, "],");
}

bool pfz_html_about(const struct pfz_view_input *in, const struct pfz_side *side,
		    struct pfz_buf *out, struct pfz_error *err)
{
	pfz_buf_puts(out, "\"about\":{\"name\":");
	put_text(out, pfz_base_name(side->name));
	write_events(out, in, side->source);
	write_run(out, side->source, side->source->events.at[side->event].rate);
	write_redaction(out, side->source);
	if (!write_quality(out, side->source, err))
		return false;
	close_with(out, "},");
	return true;
}

void pfz_html_reductions(const struct pfz_view_input *in, struct pfz_buf *out)
{
	const char *event = pfz_text(pfz_shown(in)->profile, pfz_shown_event(in)->name);
	const struct {
		bool done;
		const char *words;
	} steps[] = {
		{ strcmp(event, PFZ_CPU_EVENT_NAME) == 0,
		  "Events that measure CPU time are shown as the one event cpu." },
		{ in->alike->no_kernel,
		  "Samples in the kernel are left out, as a recording was made without it." },
		{ in->alike->no_kernel_names,
		  "The kernel is one function, as a bundle has no names in it." },
		{ in->alike->no_inlines,
		  "Where a bundle has no inline frames, inlined functions count as their callers." },
		{ in->pooled_threads,
		  "Numbered threads cannot be paired, so each program's are shown as one." },
	};
	pfz_buf_puts(out, "\n\"reductions\":[");
	for (size_t i = 0; i < PFZ_COUNT(steps); i++)
		if (steps[i].done)
			put_text(out, steps[i].words);
	close_with(out, "],");
}
