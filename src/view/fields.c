// The labelled paragraphs that the summary and the information share.
#include "base/escape.h"
#include "profile/quality.h"
#include "view/figures.h"
#include "view/text_views.h"

const char *pfz_unit_word(const struct pfz_event *event, bool by_samples)
{
	static const char *const words[PFZ_UNIT_KINDS] = { "count", "nanoseconds", "bytes" };
	return by_samples || !event->weighted ? "samples" : words[event->unit];
}

void pfz_put_event(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	const struct pfz_event *event = &profile->events.at[id];
	const char *name = pfz_text(profile, event->name);
	pfz_put_counted(out, event->samples, "sample");
	if (strcmp(name, "samples") != 0) {
		pfz_buf_puts(out, " of ");
		pfz_escape_visible(out, name);
	}
	if (!event->weighted)
		return;
	pfz_buf_puts(out, " (");
	if (event->unit == PFZ_UNIT_COUNT)
		pfz_put_counted(out, event->weight, "event");
	else
		pfz_put_weight(out, (double)event->weight, event->unit);
	pfz_buf_putc(out, ')');
}

void pfz_put_field(struct pfz_buf *out, const struct pfz_view_input *in, const char *label,
		   struct pfz_buf *text)
{
	if (text->len)
		pfz_put_paragraph(out, in->options, PFZ_INK_PLAIN, label, PFZ_MARGIN, text->data);
	pfz_buf_cut(text, 0);
}

// Every line has the label, so that a note cannot pass for anything else.
void pfz_put_notes(struct pfz_buf *out, const struct pfz_view_input *in)
{
	AUTO_FREE char *notes = pfz_profile_notes(pfz_shown(in)->source);
	AUTO_BUF struct pfz_buf text = { 0 };
	for (char *rest = notes, *line; (line = strsep(&rest, "\n"));) {
		pfz_escape_visible(&text, line);
		pfz_put_field(out, in, "Note", &text);
	}
}

void pfz_put_quality(struct pfz_buf *out, const struct pfz_view_input *in,
		     const struct pfz_quality *quality)
{
	const struct pfz_profile *profile = pfz_shown(in)->source;
	AUTO_BUF struct pfz_buf text = { 0 };
	pfz_quality_put_figures(quality, &text);
	pfz_buf_puts(&text, profile->events.len > 1 ? ", over all events" : "");
	if (profile->about.approximate)
		pfz_buf_puts(&text, "; approximate, made from rounded percentages");
	pfz_put_field(out, in, "Quality", &text);
	pfz_quality_put_times(&profile->about, &text);
	pfz_put_field(out, in, "Time", &text);
}
