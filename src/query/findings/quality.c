// Findings of the kind `quality`: what the recording cannot show, and how to get one that can. The
// sender sees the same advice (profile/quality.h).
#include <stdio.h>

#include "profile/quality.h"
#include "query/findings/analysis.h"

static void add_advice(struct pfz_analysis *analysis, size_t side)
{
	const struct pfz_profile *profile = analysis->request->sides[side].source;
	struct pfz_quality quality = pfz_quality_of(profile);
	struct pfz_advice advice[PFZ_MAX_ADVICE];
	size_t count = pfz_quality_advise(profile, &quality, advice);
	bool compares = analysis->request->side_count == PFZ_SIDES;
	for (size_t i = 0; i < count; i++) {
		const struct pfz_advice *it = &advice[i];
		// Nobody can record the past again, so only a grave flaw of the older side matters.
		if (side == PFZ_BEFORE && !it->hides_answer)
			continue;
		struct pfz_finding *finding = pfz_finding_add(
			analysis, "quality",
			it->hides_answer && !analysis->found_only_idleness ? PFZ_RANK_BLIND
									   : PFZ_RANK_REMARK,
			PFZ_NONE);
		finding->impact = it->percent;
		finding->key = it->key;
		snprintf(finding->command, sizeof(finding->command), "%s", it->command);
		if (compares)
			pfz_buf_printf(&finding->text, "In the %s profile, ",
				       side == PFZ_BEFORE ? "older" : "newer");
		pfz_advice_put(it, !compares, &finding->text);
	}
}

void pfz_find_quality(struct pfz_analysis *analysis)
{
	bool has_answer = analysis->findings.len;
	for (size_t side = 0; side < analysis->request->side_count; side++)
		add_advice(analysis, side);
	for (size_t i = 0; i < analysis->findings.len; i++)
		has_answer |= analysis->findings.at[i].rank == PFZ_RANK_BLIND;
	if (has_answer || pfz_tally_empty(analysis->request->sides->matched))
		return;
	// Then the best of the remarks may be the reason, so this comes after them.
	const struct pfz_side *side = analysis->request->sides;
	struct pfz_finding *finding =
		pfz_finding_add(analysis, "quality", PFZ_RANK_REMARK, side->event);
	finding->impact = -1;
	finding->key = "no-answer";
	finding->view = "hist";
	bool may_wait = side->source->events.at[side->event].kind == PFZ_EVENT_NATIVE &&
			!analysis->request->one_event;
	pfz_buf_puts(&finding->text,
		     may_wait
			     ? "The JVM's threads were sampled only in native code, where a flight "
			       "recording cannot tell running from waiting."
			     : "No named function has enough of the samples to stand out.");
}
