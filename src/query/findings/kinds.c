// The table of the kinds of finding. A new kind is a file in this folder, and a row here.
#include "query/findings/analysis.h"

// A kind may look at what the rows before it have found.
static const struct {
	pfz_finder *find;
	bool of_one_profile, of_comparison;
} kinds[] = {
	{ pfz_find_waits, true, false },   { pfz_find_stalls, true, false },
	{ pfz_find_cpu, true, false },	   { pfz_find_allocations, true, false },
	{ pfz_find_changes, false, true }, { pfz_find_deadlocks, true, true },
	{ pfz_find_spawns, true, false },  { pfz_find_memory, true, false },
	{ pfz_find_quality, true, true },
};

static int compare_findings(const void *left, const void *right)
{
	const struct pfz_finding *a = left, *b = right;
	int order = PFZ_COMPARE(a->rank, b->rank);
	order = order ? order : PFZ_COMPARE(b->impact, a->impact);
	return order ? order : strcmp(pfz_buf_text(&a->text), pfz_buf_text(&b->text));
}

// A reason comes before what it explains: a lock before its holder's sleep, for one.
static void raise_reason(struct pfz_finding *reason, const pfz_findings *findings)
{
	for (size_t i = 0; i < findings->len; i++) {
		const struct pfz_finding *other = &findings->at[i];
		for (size_t j = 0;
		     j < reason->function_count && other->subjects && !other->explains; j++)
			if (strcmp(reason->functions[j], other->functions[0]) == 0)
				reason->impact = PFZ_MAX(reason->impact, other->impact + 0.1);
	}
}

pfz_findings pfz_find(const struct pfz_findings_request *request)
{
	struct pfz_analysis analysis = { .request = request };
	for (size_t side = 0; side < request->side_count; side++)
		pfz_reading_init(&analysis.sides[side], &request->sides[side]);
	analysis.wall = pfz_event_of_kind(&analysis, PFZ_EVENT_WALL);
	if (analysis.wall == PFZ_NONE)
		analysis.wall = pfz_event_of_kind(&analysis, PFZ_EVENT_THREADS);
	if (analysis.wall != PFZ_NONE)
		analysis.activity = pfz_sum_activity(analysis.sides, analysis.wall);
	for (size_t i = 0; i < PFZ_COUNT(kinds); i++)
		if (request->side_count == PFZ_SIDES ? kinds[i].of_comparison
						     : kinds[i].of_one_profile)
			kinds[i].find(&analysis);
	for (size_t side = 0; side < request->side_count; side++)
		pfz_reading_fini(&analysis.sides[side]);
	for (size_t i = 0; i < analysis.findings.len; i++)
		if (analysis.findings.at[i].explains)
			raise_reason(&analysis.findings.at[i], &analysis.findings);
	VEC_SORT(&analysis.findings, compare_findings);
	return analysis.findings;
}

void pfz_findings_fini(pfz_findings *findings)
{
	for (size_t i = 0; i < findings->len; i++)
		pfz_buf_fini(&findings->at[i].text);
	free(findings->at);
}
