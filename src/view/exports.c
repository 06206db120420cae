#include "view/exports.h"

#include "view/text_views.h"

const char *pfz_export_unit(const struct pfz_view_input *in, const struct pfz_event *event)
{
	return pfz_export_weighted(in, event) ? pfz_unit_word(event, false) : "count";
}

bool pfz_export_fits(const struct pfz_view_input *in, struct pfz_error *err)
{
	const struct pfz_profile *profile = pfz_shown(in)->profile;
	uint64_t frames = 0;
	for (size_t i = 0; i < profile->stacks.len; i++)
		if (profile->stacks.at[i].event == pfz_shown(in)->event)
			frames += profile->tree.nodes.at[profile->stacks.at[i].node].depth;
	if (frames <= PFZ_MAX_EXPORTED_FRAMES)
		return true;
	pfz_error_set(err, PFZ_LIMIT, "the stacks are past the limit of %u frames for one export",
		      PFZ_MAX_EXPORTED_FRAMES);
	return pfz_hint(err, "narrow them with a matcher or --min-samples, or use --html");
}
