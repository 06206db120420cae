#include "query/labels.h"

#include "base/escape.h"

void pfz_label_function(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	pfz_escape_visible(out, pfz_frame_name(profile, id));
}

void pfz_label_module(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	const char *module = pfz_text(profile, pfz_frame_module(profile, id)->name);
	if (*module)
		pfz_escape_visible(out, module);
	else if (profile->frames.at[id].origin == PFZ_ORIGIN_MARKER)
		pfz_label_function(out, profile, id);
	else
		pfz_buf_puts(out, PFZ_MARK_UNKNOWN);
}

void pfz_label_program(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	pfz_escape_visible(out, pfz_text(profile, profile->threads.at[id].program));
}

void pfz_label_thread(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	const struct pfz_thread *thread = &profile->threads.at[id];
	pfz_label_program(out, profile, id);
	if (thread->program != PFZ_NO_TEXT && thread->name != PFZ_NO_TEXT)
		pfz_buf_putc(out, '/');
	pfz_escape_visible(out, pfz_text(profile, thread->name));
}

static void label_any_program(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	pfz_label_program(out, profile, id);
	if (!out->len)
		pfz_buf_puts(out, PFZ_PROGRAM_UNKNOWN);
}

static void label_any_thread(struct pfz_buf *out, const struct pfz_profile *profile, uint32_t id)
{
	pfz_label_thread(out, profile, id);
	if (!out->len)
		pfz_buf_puts(out, PFZ_PROGRAM_UNKNOWN);
}

static const struct {
	const char *word;
	struct pfz_labeling labeling;
} groupings[] = {
	[PFZ_BY_DEFAULT] = { "function", { .frame = pfz_label_function } },
	[PFZ_BY_FUNCTION] = { "function", { .frame = pfz_label_function } },
	[PFZ_BY_MODULE] = { "module", { .frame = pfz_label_module } },
	[PFZ_BY_THREAD] = { "thread", { .thread = label_any_thread } },
	[PFZ_BY_PROGRAM] = { "program", { .thread = label_any_program } },
};

struct pfz_labeling pfz_labeling_by(enum pfz_grouping grouping)
{
	return groupings[grouping].labeling;
}

const char *pfz_grouping_word(enum pfz_grouping grouping)
{
	return groupings[grouping].word;
}
